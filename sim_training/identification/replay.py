"""Recorded commands, played to the simulator itself."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, as_pose, displacement
from copilot_core.robot import RobotProfile
from copilot_core.robot.dynamics import Dynamics
from copilot_core.task_file import load_task
from copilot_data.episodes.motion import Motion
from sim_training.identification.model import predict_wrench, smoothed, to_track
from sim_training.world.physics import Physics, Placement
from sim_training.world.scene import STROKE


class Replay(NamedTuple):
    """What the simulated robot does with one motion's commands. A row per step."""

    tool: Array  # (steps, 7), while the recorded wrench pushes on it
    opening: Array  # (steps,), with nothing between the fingers
    wrench: Array  # (steps, 6) that it would meet if it were made to move as recorded


def dynamics_of(robot: RobotProfile) -> Dynamics:
    """Return the dynamics that the simulator gives a profile."""
    return robot.dynamics or Dynamics(**dict(robot.compliance), mass=robot.moved_mass)


def replay(motions: list[Motion], robot: RobotProfile) -> list[Replay]:
    """Replay each motion from its first pose on, with no further look at the recorded one."""
    n, longest = len(motions), max(map(len, motions))
    targets, wrenches = np.ones((n, longest, 8)), np.zeros((n, longest, 6))
    for row, motion in enumerate(motions):
        targets[row, : len(motion), :7] = motion.command
        if motion.gripper is not None:
            targets[row, : len(motion), 7] = motion.gripper
        if motion.wrench is not None:
            wrenches[row, : len(motion)] = motion.wrench

    physics = Physics(load_task("peg"), robot, n, 1)  # Any task will do: nothing touches.
    batch, ends = physics.batch, np.array([len(motion) for motion in motions])
    batch.expand("opt.disableflags")[:] |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    aside = Pose(np.zeros((n, 3)), np.tile([0.0, 0, 0, 1], (n, 1)))
    start = as_pose(np.array([motion.tool[0] for motion in motions]))
    physics.place(np.arange(n), Placement(start, aside, aside))
    for row, motion in enumerate(motions):
        if motion.opening is not None:
            batch.joint("left").qpos[row] = STROKE * motion.opening[0]
    batch.joint("right").qpos[:] = batch.joint("left").qpos
    batch.ctrl[:, -1] = STROKE * targets[:, 0, 7]
    physics.restore(np.arange(n), physics.save(np.arange(n)))

    states, pushed = np.zeros((n, longest, 8)), batch.body("tool").xfrc_applied
    for step in range(longest):
        rows = np.flatnonzero(step < ends)
        pushed[:] = wrenches[:, step]
        physics.step(rows, targets[rows, step, None])
        states[rows, step] = physics.traced()[:, 0, :8]
    dynamics = dynamics_of(robot)
    return [
        Replay(state[:end, :7], state[:end, 7], predict_wrench(to_track(motion), dynamics))
        for motion, state, end in zip(motions, states, ends, strict=True)
    ]


def replay_errors(motions: list[Motion], replays: list[Replay]) -> dict[str, Any]:
    """Return root mean squares of the replays' distances from the recordings."""
    pairs = list(zip(motions, replays, strict=True))
    off = np.vstack([displacement(as_pose(m.tool), as_pose(r.tool)) for m, r in pairs])
    force = [(r.wrench - smoothed(m.wrench))[:, :3] for m, r in pairs if m.wrench is not None]
    fingers = [
        (np.maximum(r.opening, m.opening.min()) - m.opening)[:, None]  # A part stops real ones.
        for m, r in pairs
        if not (m.gripper is None or m.opening is None)
    ]

    def size(rows: Array, unit: float) -> float:
        return round(float(unit * np.sqrt(np.mean(np.sum(rows**2, axis=1)))), 3)

    return {
        "position_mm": size(off[:, :3], 1000),
        "angle_degrees": size(off[:, 3:], 180 / np.pi),
        "force_n": size(np.vstack(force), 1) if force else None,
        "finger_mm": size(np.vstack(fingers), 1000 * STROKE) if fingers else None,
    }
