"""The Warp back end beside the CPU's. Without a GPU, Warp runs the same graphs in its CPU mode."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from copilot_core.arrays import to_numpy, upload
from copilot_core.bundle import Copilot
from copilot_core.command import Command
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.backends import choose_backend
from sim_training.gpu.device import device_name, has_gpu
from sim_training.gpu.draws import Draws
from sim_training.learning.env import TrainingEnv
from sim_training.learning.ppo import Learner
from sim_training.learning.rollout import collect
from sim_training.rig import Conditions, Rig, Setup
from sim_training.world.cell import Cell
from sim_training.world.judge import Outcome
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate
from surrogate.knn.pilot import KnnPilot

from support.host_watch import HostTransfer, no_host_transfers
from support.trials import detuned
from support.workbench import Workbench

PEG, GRIPPER = load_task("peg"), load_robot("gripper")


@pytest.fixture(scope="module")
def gpu():
    """The back end's modules, with kernels that are quick to compile and slow to run."""
    warp = pytest.importorskip("warp", reason="the extra `gpu` is not installed")
    if not has_gpu():
        warp.config.optimization_level, warp.config.cpu_compiler_flags = 0, ""
    warp.config.enable_backward = False
    import sim_training.gpu.check

    return sim_training.gpu


def follower(gpu, bench):
    """Return a cell on Warp that starts where the bench is, and gets its targets from then on."""
    physics, lead = gpu.physics.WarpPhysics(bench.task, GRIPPER, bench.n), bench.cell.step
    rng = Draws(np.random.default_rng(0), physics.like)
    cell = Cell(bench.task, GRIPPER, bench.n, rng, physics=physics)
    states = upload(gpu.physics.states_of(bench.cell.physics, bench.rows), physics.like)
    cell.join(bench.rows, states, np.zeros(bench.n))
    bench.cell.join(bench.rows, bench.cell.physics.save(bench.rows), np.zeros(bench.n))
    bench.cell.step = lambda rows, targets: (lead(rows, targets), cell.step(rows, targets))
    return cell


def assert_same_end(bench, cell, metres=2e-5):
    assert cell.judge.outcome.tolist() == bench.outcome.tolist()
    ours, theirs = bench.cell.truth, cell.truth
    assert to_numpy(theirs.held.position) == pytest.approx(ours.held.position, abs=metres)
    assert to_numpy(cell.judge.peak_force) == pytest.approx(bench.cell.judge.peak_force, abs=0.5)


def surrogate_rig(name, n, robot=GRIPPER, backend="warp"):
    copilot = Copilot(name)
    surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER)
    conditions = Conditions(friction=(0.6, 2.0), inertia=(6.0, 0.1))
    setup = Setup(load_task(name), robot, conditions, surrogate.starts, backend=backend)
    return Rig(setup, partial(KnnPilot, surrogate, noise=0.0005), n, 0)


def test_asking_for_warp_checks_it_on_a_pick_a_carry_a_press_and_an_insertion(gpu):
    said = []
    assert choose_backend("warp", Setup(PEG, GRIPPER), said.append) == "warp"
    assert has_gpu() or "no GPU" in said[0]


@pytest.mark.slow
def test_a_peg_goes_in_is_blocked_and_is_forced_as_on_the_cpu(gpu):
    bench = Workbench("peg", np.zeros(3)).move(0.4, x=np.array([0.0007, 0.004, 0.008]))
    cell = follower(gpu, bench.move(0.2, z=0.002))
    bench.move(0.8, z=np.array([-0.026, -0.02, -0.05])).move(0.3)
    assert list(bench.outcome) == [Outcome.SUCCESS, Outcome.RUNNING, Outcome.FORCE]
    assert_same_end(bench, cell)


@pytest.mark.slow
def test_a_step_of_an_identified_robot_is_the_cpu_s_and_never_involves_the_host(gpu):
    robot = detuned(delay=0.03, friction=1.0, payload=0.3, gripper_lag=0.1, mass=2.0, spread=0.2)
    rig, twin = (surrogate_rig("peg", 2, robot, on) for on in ("warp", "cpu"))

    def both(which, targets):
        twin.cell.advance(to_numpy(which), to_numpy(targets).astype(float))
        Cell.advance(rig.cell, which, targets)

    start, rig.cell.advance = twin.cell.truth.tool.position, both
    rig.abandon(upload([False, True], rig.like))
    for _ in range(8):
        rig.step()
    assert abs(twin.cell.truth.tool.position - start)[0].max() > 0.001
    for ours, theirs in zip(twin.cell.truth.tool, rig.cell.truth.tool, strict=True):
        assert to_numpy(theirs) == pytest.approx(ours, abs=1e-5)  # The ended trial stood still.

    del rig.cell.advance
    with no_host_transfers():
        rig.step()


def test_training_learns_on_the_device_and_a_rollout_never_involves_the_host(gpu, monkeypatch):
    copilot, bench = Copilot("peg"), Workbench("peg", np.zeros(2))
    bench.move(0.4, x=np.array([0.002, -0.002])).move(0.3, z=0.0)
    start_states = gpu.physics.states_of(bench.cell.physics, bench.rows)
    surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER)
    setup = Setup(PEG, GRIPPER, starts=surrogate.starts, backend="warp")
    like = torch.zeros(0, device=device_name())
    env = TrainingEnv(setup, surrogate, copilot.spec, 2, 0, upload(start_states, like))
    learner = Learner(0, like.device)
    before = [weights.clone() for weights in learner.nets.critic.parameters()]
    assert all(np.isfinite(learner.iterate(env, 0.0).reward) for _ in range(2))
    for old, new in zip(before, learner.nets.critic.parameters(), strict=True):
        assert new.isfinite().all() and not new.equal(old)

    noise = like.new_zeros(2, env.n, 6)
    monkeypatch.setattr(env, "restart", lambda: None)  # It ends a rollout, and does use the host.
    with no_host_transfers():
        rollout = collect(env, learner.nets, noise)
    assert rollout.running.any()


@pytest.mark.slow
def test_a_step_that_loses_contacts_is_taken_back_and_many_stop_the_run(gpu, monkeypatch):
    bench = Workbench("peg", np.zeros(6))
    monkeypatch.setattr(gpu.worlds, "CONTACTS", 1)
    monkeypatch.setattr(gpu.worlds, "_OTHER_ROWS", 3 * 96 + 32 - 3)  # The kernels stay the same.
    cell = follower(gpu, bench)
    before = cell.physics.save(bench.rows)
    bench.move(0.4, z=0.02)
    assert (cell.physics.save(bench.rows) == before).all(1).any()
    with pytest.raises(UserError, match="--backend cpu"):
        cell.physics.restore(bench.rows, before)


@pytest.mark.parametrize(
    "transfer",
    [
        lambda x: bool((x > 0).any()),
        lambda x: x[x > 0],
        lambda x: x[[1, 0]],
        lambda x: x[np.arange(2)],
        lambda x: np.linalg.norm(x),
        lambda x: upload([1.0], x),
        lambda x: torch.zeros(3),
    ],
)
def test_the_watch_sees_each_kind_of_transfer(transfer):
    values = torch.ones(3)
    with pytest.raises(HostTransfer), no_host_transfers():
        transfer(values)


@pytest.mark.slow
def test_the_check_notices_other_physics(gpu, monkeypatch):
    monkeypatch.setattr(gpu.physics.WarpPhysics, "vary", lambda *_: None)
    assert "differs" in gpu.check.disagreement(PEG, GRIPPER)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gear", "nut", "plug", "connector"])
def test_other_tasks_agree_and_keep_off_the_host(gpu, name):
    assert gpu.check.disagreement(load_task(name), GRIPPER) is None
    still = SimpleNamespace(reset=lambda *_: None, act=lambda view: Command(*view[:2]))
    rig = Rig(Setup(load_task(name), GRIPPER, backend="warp"), lambda *_: still, 2, 0)
    rig.step()
    with no_host_transfers():
        rig.step()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_the_states_in_which_a_surrogate_presses_agree(gpu, name):
    rig, met = surrogate_rig(name, 24, backend="cpu"), []

    def noting(which, targets):
        rows = np.flatnonzero(which & (np.linalg.norm(rig.cell.truth.wrench[:, :3], axis=1) > 3))
        met.extend(zip(rig.cell.physics.save(rows), targets[rows], strict=True))
        Cell.advance(rig.cell, which, targets)

    rig.cell.advance = noting
    while rig.running.any():
        rig.step()
    states, targets = map(np.array, zip(*met[:: len(met) // 200][:200], strict=True))
    gaps = gpu.check.gaps(rig.setup.task, GRIPPER, states, targets)
    within = np.all(np.transpose(gaps) < gpu.check.TOLERANCE, axis=1)
    print(name, within.sum(), "of", len(within), np.percentile(gaps, [50, 95, 100], axis=1))
    # In single precision, a grazing contact is now and then found a step early or late.
    assert within.mean() > 0.8 and np.percentile(gaps.metres, 95) < 1e-4


@pytest.mark.slow
def test_tooth_on_tooth_blocks_a_gear_and_a_twist_seats_it_as_on_the_cpu(gpu):
    tooth = 2 * np.pi / 40
    bench = Workbench("gear", tooth * np.array([0, 0.5, 0.5]))
    cell = follower(gpu, bench)
    bench.move(1.2, z=-0.014).move(0.6, yaw=np.array([0, 0, tooth])).move(0.6, yaw=0)
    bench.move(1, z=-0.03)
    assert list(bench.outcome) == [Outcome.SUCCESS, Outcome.RUNNING, Outcome.SUCCESS]
    assert_same_end(bench, cell, metres=1e-4)


@pytest.mark.slow
def test_a_nut_is_threaded_by_turning_and_not_by_pushing_as_on_the_cpu(gpu):
    bench = Workbench("nut", np.zeros(2))
    cell = follower(gpu, bench)
    bench.move(1, z=-0.009).move(3, yaw=np.array([-4, 0]), z=np.array([-0.012, -0.035])).move(0.3)
    assert list(bench.outcome) == [Outcome.SUCCESS, Outcome.RUNNING]
    assert_same_end(bench, cell, metres=1e-4)
