"""The second engine gives the same signals by the same conventions, and judges a copilot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import from_rotvec, multiply, relative
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.backends import open_backend
from sim_training.rig import Setup
from sim_training.world.layout import POINTING_DOWN, draw_placement

from support import cli, commands

pytest.importorskip("pydrake")
ONLY = np.array([0])


def scene(backend, name):
    setup = Setup(load_task(name), load_robot("gripper"))
    physics, _ = open_backend(backend, setup, 1, 1, [], 1.0)
    return physics, draw_placement(setup.task, 1, np.random.default_rng(0))


def hold(physics, position, orientation, gripper, steps):
    target = np.r_[position, orientation, gripper]
    physics.step(ONLY, np.tile(target, (1, steps, 1)))
    return physics.read()


def test_a_tilted_press_on_the_table_reads_as_it_does_in_mujoco():
    pressed = []
    for backend in ("cpu", "drake"):
        physics, placement = scene(backend, "peg")
        tilted = multiply(from_rotvec(np.array([0.15, 0.05, 0.8])), POINTING_DOWN)
        start = placement.tool._replace(
            position=np.array([[0.3, 0.2, 0.016]]), orientation=tilted[None]
        )
        physics.place(ONLY, placement._replace(tool=start))
        pressed.append(hold(physics, [0.3, 0.2, 0.0], tilted, 1.0, 90))
        assert_allclose(physics.batch.qpos[0, :3], pressed[-1].tool.position[0], atol=1e-4)
    ours, theirs = pressed
    assert ours.wrench[0, 2] > 5 and np.linalg.norm(ours.wrench[0, 3:]) > 0.2
    assert_allclose(theirs.wrench[0, :3], ours.wrench[0, :3], atol=1.5)
    assert_allclose(theirs.wrench[0, 3:], ours.wrench[0, 3:], atol=0.1)
    assert_allclose(theirs.tool.position, ours.tool.position, atol=0.001)


@pytest.mark.parametrize(("name", "off", "depth"), [
    ("peg", 0.0, 0.025), ("peg", 0.003, 0.0), ("connector", 0.003, 0.0), ("gear", 0.003, 0.0),
])  # fmt: skip
def test_a_part_that_is_let_go_falls_in_only_if_it_is_over_its_hole(name, off, depth):
    physics, placement = scene("drake", name)
    tool, fixed, _ = placement
    held = fixed._replace(position=fixed.position + np.array([off, 0, 0.0002]))
    physics.place(ONLY, placement._replace(held=held))
    truth = hold(physics, tool.position[0], tool.orientation[0], 1.0, 15 if depth else 4)
    assert -relative(truth.fixed, truth.held).position[0, 2] == pytest.approx(depth, abs=0.0005)


def test_evaluate_runs_whole_trials_in_it():
    who = ("--pilot", "tuning.experienced", "--trials", 1, "--no-intent", "--engine", "drake")
    report = commands.report("evaluate", "peg", *who)
    assert (report["engine"], report["robot"]) == ("drake", "gripper") and report["drake"]
    assert report["assisted"]["success"] == 1


def test_an_arm_is_refused_with_the_cure():
    done = cli.run("evaluate", "peg", "--engine", "drake", "--robot", "fr3", "--no-report")
    assert done.returncode == 2 and "--robot gripper" in done.stderr
