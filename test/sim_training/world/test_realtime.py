"""The live simulator on a computer that cannot keep up."""

import numpy as np
import pytest

from copilot_core.command import clamp_pose
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.world.realtime import RealTimeCell

from support.clock import Clock

ROBOT, TASK = load_robot("fr3"), load_task("peg")


def touch_the_table(tick):
    """Return the peak force of a touch at 3 cm/s, if the simulator gets a turn that often."""
    clock = Clock()
    world = RealTimeCell(TASK, ROBOT, 0, clock)
    command = world.truth.tool
    for seconds, speed, lowest, ticks in ((1 / 75, 0.15, 0.03, 90), (tick, 0.03, -0.01, 120)):
        for _ in range(ticks):
            clock.now += seconds
            height = max(command.position[0, 2] - speed * seconds, lowest)
            command = command._replace(position=np.array([[*command.position[0, :2], height]]))
            world.set_target(clamp_pose(command, world.truth.tool, *ROBOT.max_tracking_error), None)
            world.advance(4)
    return world.cell.judge.peak_force[0]


def test_a_gentle_touch_stays_gentle_when_the_simulator_falls_behind():
    prompt, late = touch_the_table(1 / 75), touch_the_table(0.5)
    assert 5 < late < 1.5 * prompt


def test_a_stall_is_made_up_for_in_slices_and_only_so_far():
    clock = Clock()
    world = RealTimeCell(TASK, ROBOT, 0, clock)
    tool = world.truth.tool
    world.set_target(tool._replace(position=tool.position + 0.001), None)
    clock.now += 5.001
    slices = [world.cell.judge.seconds[0] for _ in iter(lambda: world.advance(4), False)]
    assert 150 * np.array(slices) == pytest.approx([4, 8, 12, 16, 19])
