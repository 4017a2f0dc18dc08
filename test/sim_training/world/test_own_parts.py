"""A lab's own parts in the simulator, and what `check` says of them."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold, OpType
from PIL import Image

from copilot_cli.main import main
from copilot_core.errors import UserError
from copilot_core.geometry import relative, to_matrix, to_rotvec
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.episodes.episode import load_episodes
from sim_training.augmentation.seeds import recorded_parts, to_seed
from sim_training.checking.check import check, ready_to_train
from sim_training.fixtures import pieces_of
from sim_training.rig import Rig, Setup
from sim_training.world.parts import parts_of
from sim_training.world.realtime import RealTimeCell
from surrogate.knn.fit import fit
from surrogate.pilots import find_pilots
from surrogate.taught_poses import teach

from support.clock import Clock
from support.own_parts import BAR, BLOCK, KEYED, PIN, PLUG, SOCKET, box, write_meshes, write_task
from support.trials import record

GRIPPER = load_robot("gripper")


def fault(path, robot=GRIPPER):
    findings = check(Setup(load_task(path), robot))
    return next((finding.text for finding in findings if finding.level == "fault"), "")


def pillar(radius, low, high, sides=96):
    return Manifold.cylinder(high - low, radius, radius, sides).translate((0, 0, low))


SHAPES = {
    "round": (pillar(5, -12, 25), BLOCK - pillar(5.1, -12, 1)),
    "cross": (BAR + box(4, 12, -12, 25), SOCKET - box(4.2, 12.2, -12, 1)),
    "cap": (
        box(16, 12, -10, 20) - box(10.2, 6.2, -11, 0),
        box(10, 6, -14, 0) + box(40, 40, -18, -14),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_convex_pieces_cover_a_part_and_leave_its_clearance(tmp_path, name):
    pair = parts_of(load_task(write_meshes(tmp_path, *SHAPES[name]))).pair
    assert pair.misfit is None
    held, fixed = (
        Manifold.batch_boolean(pieces, OpType.Add)
        for pieces in (pair.held_pieces, pair.fixed_pieces)
    )
    assert (pair.held - held).volume() < 0.01 * pair.held.volume()
    assert (pair.fixed - fixed).volume() < 0.01 * pair.fixed.volume()
    gap = held.translate((0, 0, -pair.depth / 2)).min_gap(fixed, 0.001)
    assert 0.00005 < gap < 0.00012


def test_the_part_stays_in_its_holder_upside_down(tmp_path):
    task, clock = load_task(write_task(tmp_path, "round", PIN, layout={"approach": "up"})), Clock()
    world = RealTimeCell(task, GRIPPER, 0, clock)
    before = world.truth.held
    assert to_matrix(before.orientation)[0, 2, 2] == pytest.approx(-1)
    for _ in range(50):
        clock.now += 0.1
        world.advance()
    assert 0 < (before.position - world.truth.held.position)[0, 2] < 0.0005


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda f: write_meshes(f, box(10.4, 6, -12, 25)), "do not fit, and overlap"),
        (lambda f: write_meshes(f, box(10.2, 6.2, -12, 25)), "nominal"),
        (
            lambda f: write_meshes(f, BAR + box(12, 6, -12, -9), SOCKET - box(13, 7, -12, -8)),
            "cannot go straight in",
        ),
        (lambda f: write_meshes(f, BAR + box(70, 70, 5, 25)), "too wide for the gripper"),
        (lambda f: write_task(f, grasp={"height": 0.012}), "fingers would hit the fixture"),
        (lambda f: write_task(f, parts={"length": 0.2}, grasp={"height": 0.05}), "palm"),
        (lambda f: write_task(f, layout={"held": [0.5, 0.04]}), "open gripper would meet"),
        (lambda f: write_task(f, layout={"fixed": [0.9, 0]}), "outside the workspace"),
        (lambda f: write_task(f, layout={"approach": "+y", "origin": [0.5, 0, 0.05]}), "table"),
        (
            lambda f: write_task(f, layout={"approach": "+x", "origin": [0.5, 0, 0.2]}),
            "reach of fr3",
        ),
        (lambda f: write_task(f, rules={"time_limit": 0.5}), "0 of 6.*time_limit"),
    ],
)
def test_check_names_the_fault(tmp_path, write, words):
    assert re.search(words, fault(write(tmp_path), load_robot("fr3")))


def test_check_sees_a_collision_model_that_closes_the_hole(tmp_path, monkeypatch):
    monkeypatch.setattr("sim_training.world.own_parts.convex.MOST_PIECES", 6)
    path = write_meshes(tmp_path, pillar(4, -12, 25, 32), BLOCK - pillar(4.1, -12, 1, 32))
    assert "collision model closes the hole" in fault(path)
    with pytest.raises(UserError, match="closes the hole"):
        RealTimeCell(load_task(path), GRIPPER, 0, Clock())


def test_the_command_proves_a_task_and_draws_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    picture = tmp_path / "cut.png"
    assert main(["check", "connector", "--robot", "gripper", f"--picture={picture}", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert "6 of 6" in report["findings"][-1]["text"]
    assert report["task"]["parts"]["depth"] == 0.01
    assert (0xE3, 0xAC, 0x45) in {colour for _, colour in Image.open(picture).getcolors(10**5)}
    assert main(["check", str(write_task(tmp_path, grasp={"height": 0.012}))]) == 2


@pytest.mark.slow
@pytest.mark.parametrize("approach", ["down", "up", "+x", "+y", "-y", [0, 1, -1]])
@pytest.mark.parametrize(
    ("kind", "sizes"), [("round", PIN), ("keyed", KEYED), ("rectangular", PLUG)]
)
def test_the_default_layout_can_be_done_on_an_arm(tmp_path, kind, sizes, approach):
    task = load_task(write_task(tmp_path, kind, sizes, layout={"approach": approach}))
    assert {finding.level for finding in check(Setup(task, load_robot("fr3")))} == {"ok"}


def test_operators_line_up_the_heading_as_well_as_they_can_see_it(tmp_path):
    task = load_task(write_task(tmp_path, layout={"heading_spread": 0.3, "holder": False}))
    rig = Rig(Setup(task, GRIPPER, threads=1), *find_pilots("demonstrator", task).values(), 12, 0)
    errors = np.full(12, np.nan)
    for _ in range(150):
        rig.step()
        held = relative(rig.cell.truth.fixed, rig.cell.truth.held)
        near = rig.running & (abs(held.position).max(axis=1) < 0.003)
        errors[near] = to_rotvec(held.orientation)[near, 2]
        rig.abandon(near)
    assert np.isfinite(errors).sum() >= 9
    assert 0.005 < np.sqrt(np.nanmean(errors**2)) < 0.04


@pytest.fixture(scope="module")
def sideways(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    record(folder, GRIPPER, 5, task="plug", seed=1)
    return load_episodes(folder)


def test_bags_are_in_the_base_frame_and_the_surrogate_in_the_cell_s(sideways):
    done = next(episode for episode in sideways if episode.succeeded)
    last_stretch = done.tool.position[-1] - done.tool.position[-5]
    assert last_stretch[1] > 0.9 * np.linalg.norm(last_stretch)  # along +y
    pushed = np.vstack([episode.wrench for episode in sideways])[:, 1]
    assert pushed.min() < -max(5, pushed.max())  # The socket pushes back along -y.
    steps = fit(sideways, measure=False).steps
    assert to_matrix(steps.command[:, 3:7])[:, 2, 2].max() < -0.98
    assert to_matrix(to_seed(done).command[:, 3:7])[:, 2, 2].max() < -0.98


def test_a_sideways_fixture_is_taught_and_staged_where_it_was(sideways):
    done, task = next(episode for episode in sideways if episode.succeeded), load_task("plug")
    taught = np.hstack(teach([done], task).parts["fixed"].pose)[0]
    for pose in (taught, recorded_parts(done, task)[:7]):
        np.testing.assert_allclose(pose[:3], done.fixed.position[0], atol=0.009)
        assert abs(done.fixed.orientation[0] @ pose[3:]) > np.cos(0.05 / 2)


def test_training_takes_the_layout_from_the_bags_and_refuses_a_fault(sideways):
    task, said, surrogate = load_task("plug"), [], fit(sideways, measure=False)
    layout = task.layout.model_copy(update={"held": (0.05, 0.1), "heading": 0.5})
    setup = Setup(task.model_copy(update={"layout": layout}), GRIPPER)
    found = ready_to_train(setup, surrogate, said.append).task.layout
    assert found.held == pytest.approx(task.layout.held, abs=0.004)
    assert found.heading == pytest.approx(0, abs=0.03)
    assert len(said) == 2
    low = task.model_copy(update={"grasp": task.grasp.model_copy(update={"height": 0.016})})
    with pytest.raises(UserError, match="fingers would hit"):
        ready_to_train(replace(setup, task=low), surrogate, said.append)


@pytest.mark.parametrize("name", ["plug", "connector"])
def test_a_printed_part_goes_into_its_printed_fixture_and_holder(name):
    task = load_task(name)
    fixture, part, holder = (piece.solid for piece in pieces_of(task, clearance=0.2))
    halfway = 1000 * (parts_of(task).mouth_height - task.parts.depth / 2)
    assert part.translate((0, 0, halfway)).min_gap(fixture, 1) == pytest.approx(0.2, abs=0.005)
    assert 0.2 < part.min_gap(holder, 1) < 0.5
