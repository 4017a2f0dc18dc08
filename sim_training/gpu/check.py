"""Warp beside the CPU: the same states and the same targets must give the same next states."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm, to_numpy, upload, zeros
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import Pose, displacement
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.gpu.draws import Draws
from sim_training.gpu.physics import STEPS, WarpPhysics, states_of
from sim_training.world.cell import Cell
from sim_training.world.layout import POINTING_DOWN
from sim_training.world.physics import Physics, Placement

_MISSES = np.array([[0.0, 0, 0], [0.003, 0, 0]])  # m by which each of two scripts aims wrong
_PRESS = 0.012  # m below the mouth
_SHARE = 95  # % of the states that must agree: as a contact begins, rounding can matter


class Gaps(NamedTuple):
    """How far apart two back ends are after one policy step, from each state."""

    metres: Array
    radians: Array
    newtons: Array


TOLERANCE = Gaps(metres=1e-5, radians=5e-4, newtons=0.1)


def disagreement(task: Task, robot: RobotProfile, least: int = 0) -> str | None:
    """Return how Warp departs from the CPU in a scripted pick, carry and press, or None.

    Its states are repeated to fill at least `least` worlds: Warp picks its kernels by that number.
    """
    states, targets = _rehearse(task, robot)
    rows = np.arange(max(least, len(states))) % len(states)
    found = np.percentile(gaps(task, robot, states[rows], targets[rows]), _SHARE, axis=1)
    for gap, most, unit in zip(found, TOLERANCE, Gaps._fields, strict=True):
        if not gap <= most:
            return f"its physics differs from the CPU's by {gap:.2g} {unit}"
    return None


def gaps(task: Task, robot: RobotProfile, states: Array, targets: Array) -> Gaps:
    """Step both back ends from n of the CPU's saved states, towards (n, STEPS, 8) targets."""
    n = len(states)
    rows, rng = np.arange(n), np.random.default_rng(0)
    friction, gains = rng.uniform(0.7, 1.3, n), rng.uniform(0.7, 1.3, (2, n, 2))

    here, physics = Cell(task, robot, n, rng), WarpPhysics(task, robot, n)
    there = Cell(task, robot, n, Draws(rng, physics.like).as_generator(), physics=physics)
    here.join(rows, states, np.zeros(n))
    there.join(rows, upload(states_of(here.physics, rows), physics.like), np.zeros(n))
    for cell in (here, there):
        like = cell.physics.like
        cell.physics.vary(rows, friction, *gains)
        cell.advance(~zeros(n, like, bool), upload(targets, like))

    tool, held = (
        displacement(ours, Pose(*map(to_numpy, theirs)))
        for ours, theirs in [
            (here.truth.tool, there.truth.tool),
            (here.truth.held, there.truth.held),
        ]
    )
    force = here.truth.wrench[:, :3] - to_numpy(there.truth.wrench)[:, :3]
    metres, radians = (np.maximum(norm(tool[:, i]), norm(held[:, i])) for i in np.s_[:3, 3:])
    return Gaps(metres[:, 0], radians[:, 0], norm(force)[:, 0])


def _rehearse(task: Task, robot: RobotProfile) -> tuple[Array, Array]:
    """Return the CPU's states along the scripts, and the targets that followed each."""
    n = len(_MISSES)
    physics, rows = Physics(task, robot, n, 1), np.arange(n)
    up, down = np.array([0.0, 0, 1]), np.tile(POINTING_DOWN, (n, 1))
    mouth = np.tile([*task.layout.fixed, physics.parts.mouth_height], (n, 1))
    stand, upright = np.tile([*task.layout.held, 0.0], (n, 1)), np.tile([0.0, 0, 0, 1], (n, 1))
    at = stand + task.grasp.height * up
    physics.place(rows, Placement(Pose(at, down), Pose(mouth, upright), Pose(stand, upright)))

    touch = mouth + _MISSES + task.grasp.height * up
    lifted, above = at + (mouth[:, 2:] + 0.01) * up, touch + 0.01 * up
    legs = [(0.5, at), (0.3, lifted), (0.6, above), (0.3, touch), (0.7, touch - _PRESS * up)]
    states, targets = [], []
    for seconds, goal in legs:
        steps = round(seconds * POLICY_RATE)
        path = np.linspace(at, goal, steps * STEPS, axis=1)
        for piece in np.split(path, steps, axis=1):
            closed = np.broadcast_to([*POINTING_DOWN, 0.0], (n, STEPS, 5))
            states.append(physics.save(rows))
            targets.append(np.concatenate([piece, closed], axis=-1))
            physics.step(rows, targets[-1])
        at = goal
    return np.concatenate(states), np.concatenate(targets)
