"""The copilot `any` in a control loop of your own. Here the robot is our simulated gripper.

The operator is a script that comes down beside the hole and pushes on. Run it with no arguments.
"""

import numpy as np

import teleop_copilot
from copilot_core.geometry import Pose
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.world.realtime import RealTimeCell

RATE = 50  # Hz
MISS = np.array([0.0015, 0.0, 0.0])  # m by which the operator misjudges the hole


def insert(gain: float) -> tuple[float, float]:
    """Return how many millimetres the peg went in, and the last force in newtons."""
    now, task = 0.0, load_task("peg")
    robot = RealTimeCell(task, load_robot("gripper"), seed=0, clock=lambda: now)
    start = robot.cell.truth
    grasp = start.held.position[0] + [0, 0, task.grasp.height]
    mouth = start.fixed.position[0] + [0, 0, task.grasp.height] + MISS
    up = np.array([0, 0, 0.05])
    path = [
        start.tool.position[0],
        grasp + up,
        grasp,
        grasp,
        grasp + up,
        mouth + up / 5,
        mouth - up,
    ]
    times = [0, 1.5, 3, 4, 5, 7, 10]

    copilot = teleop_copilot.Copilot("any", robot="gripper", gain=gain)
    for now in np.arange(0, times[-1], 1 / RATE):
        robot.advance()
        state = robot.sensed
        place = [np.interp(now, times, axis) for axis in np.transpose(path)]
        command, gripper = [*place, 1, 0, 0, 0], float(now < 3.3)
        pose, wrench = np.hstack(state.tool)[0], state.wrench[0]

        target, _status = copilot.step(command, pose, wrench, gripper, time=now)

        robot.set_target(Pose(target[None, :3], target[None, 3:]), gripper)
    end = robot.cell.truth
    depth = (end.fixed.position - end.held.position)[0, 2]
    return 1000 * depth, float(np.linalg.norm(end.wrench[0, :3]))


if __name__ == "__main__":
    for name, gain in (("without the copilot", 0.0), ("with the copilot", 1.0)):
        print("{}: the peg is {:.0f} mm in, under {:.0f} N".format(name, *insert(gain)))
