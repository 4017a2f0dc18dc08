"""The bridge on a computer that stalls once, in mid-trial, just after a state was measured."""

import sys
import time

from copilot_nodes.robot_bridge import node
from copilot_nodes.robots.drivers.sim import SimulatedRobot

read, stalls = SimulatedRobot.read, [1.5]


def read_and_stall(robot):
    state = read(robot)
    if stalls and robot._world.cell.judge.seconds[0] > 0.5:
        time.sleep(stalls.pop())
    return state


if __name__ == "__main__":
    SimulatedRobot.read = read_and_stall
    sys.exit(node.main())
