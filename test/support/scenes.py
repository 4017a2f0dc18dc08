"""Inputs of a policy step, made by hand."""

import numpy as np

from copilot_core.command import Command
from copilot_core.geometry import Pose
from copilot_core.policy_step import Inputs, PolicySpec, apply_action, fresh_memory, observe
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task

BOUNDS = load_task("peg").assistance
SPEC = PolicySpec(assistance=BOUNDS, compliance=load_robot("gripper").compliance, uses_force=True)
FULL = np.ones((1, 6))


def pose(x, y, z, orientation=(0.0, 0, 0, 1)):
    return Pose(np.array([[x, y, z]], float), np.array([orientation], float))


def scene(x=0.002, tracking_error=-0.005, force=5.0, gripper=0.0, height=0.0, tool=0.041):
    """A peg at `x` and `height` from the hole, and a command `tracking_error` above the tool."""
    down = (1.0, 0, 0, 0)
    command = Command(pose(x, 0, height + tool + tracking_error, down), np.array([[gripper]]))
    wrench = np.array([[0.3, 0, force, 0, 0.02, 1e-3 * (height + tool)]])
    fingertips = pose(x, 0, height + tool, down)
    return Inputs(command, fingertips, wrench, pose(0, 0, 0), pose(x, 0, height))


def run(scenes, action=FULL, spec=SPEC, memory=None):
    memory = memory or fresh_memory(scenes[0])
    for inputs in scenes:
        memory = apply_action(observe(inputs, memory, spec), action, spec)
    return memory
