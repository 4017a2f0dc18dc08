"""The live graph's control loop, over n simulated cells: pilot, residual, limits, robot."""

from dataclasses import dataclass

import numpy as np

from copilot_core.arrays import Array, clamp, namespace, select, upload, zeros
from copilot_core.command import POLICY_RATE, Command, blend
from copilot_core.geometry import Pose, same_side
from copilot_core.pilot import PilotFactory, View
from copilot_core.policy_step import Inputs, fresh_memory
from copilot_core.robot import RobotProfile
from copilot_core.robot.limits import limit
from copilot_core.robot.shaping import feed_forward
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.backends import Backend, open_backend
from sim_training.workers import usable_cores
from sim_training.world.cell import Cell
from sim_training.world.judge import Outcome
from sim_training.world.layout import draw_placement
from sim_training.world.random_robots import UNSHAPED, draw_arms
from sim_training.world.scene import PHYSICS_RATE
from sim_training.world.shaper import Shaper

SUBSTEPS = PHYSICS_RATE // POLICY_RATE


@dataclass(frozen=True)
class Conditions:
    """The ranges from which each trial draws its dynamics."""

    gain_spread: float = 0.05  # share by which stiffness and damping vary
    friction: tuple[float, float] = (1.0, 1.0)  # factor on the task's friction
    delay: tuple[float, float] = (0.01, 0.03)  # s from a target to the robot, before its own
    sensors: tuple[str, ...] = ()  # in place of the profile's
    any_arm: bool = False  # whether each trial draws its gains widely, and a floating one its mass


@dataclass(frozen=True)
class Setup:
    """What is simulated, whoever drives."""

    task: Task
    robot: RobotProfile
    conditions: Conditions = Conditions()
    starts: Array | None = None  # recorded scenes to start from; see `draw_placement`
    threads: int = 0  # 0 takes every core that the process may use
    backend: Backend = "cpu"


class Rig:
    """Steps n trials at the policy rate. The caller runs the copilot and sets `memory`.

    Its arrays are of the kind of `like`. `rows` are sorted indices, and always on the host.
    """

    def __init__(self, setup: Setup, pilot: PilotFactory, n: int, seed: int) -> None:
        self.setup, self.n = setup, n
        # Separate streams, so that a copilot changes neither the scenes nor the pilot's draws.
        self._rng, sensors, hands, self._dynamics_rng = np.random.default_rng(seed).spawn(4)
        threads = setup.threads or usable_cores()
        physics, (sensors, hands) = open_backend(
            setup.backend, setup, n, threads, [sensors, hands], setup.conditions.friction[0]
        )
        self.cell = Cell(setup.task, setup.robot, n, sensors, 1, physics, setup.conditions.sensors)
        self.like = like = physics.like
        self.pilot = pilot(setup.task, n, hands)
        self._limited = CellFrame.of(setup.task).robot(setup.robot)
        knots = 2 + int(np.ceil(setup.conditions.delay[1] * POLICY_RATE))
        self._targets = zeros((n, knots, 8), like)  # one per policy step, the newest last
        self._weights = zeros((n, SUBSTEPS, knots), like)
        gains = feed_forward(setup.robot) or (UNSHAPED if setup.conditions.any_arm else None)
        self._shaper = gains and Shaper(gains, n, like)

        everyone = np.arange(n)
        self.cell.start(everyone, draw_placement(setup.task, n, self._rng, setup.starts))
        self.command = Command(self.cell.truth.tool, zeros((n, 1), like) + 1)
        self.memory = fresh_memory(self.inputs())
        self._begin(everyone, gripper=1.0)

    @property
    def running(self) -> Array:
        """The (n,) mask of trials that have not ended."""
        return self.cell.judge.outcome == Outcome.RUNNING

    @property
    def target(self) -> Array:
        """The (n, 8) targets last sent, after the limits: position, quaternion and gripper."""
        return self._targets[:, -1]

    def inputs(self) -> Inputs:
        """Return what the copilot is told now."""
        sensed = self.cell.sensed
        scene = (sensed.fixed, sensed.held, self.cell.scene_age)
        return Inputs(self.command, sensed.tool, sensed.wrench, *scene, sensed.gripper)

    def view(self) -> View:
        """Return what the pilot could see now."""
        return View(*self.cell.truth, self.memory.residual, self.setup.robot.max_tracking_error)

    def step(self, gain: float = 1.0) -> None:
        """Advance the running trials by one policy step.

        Command and residual both move in a straight line between policy steps, as they do under
        the live servo step, and reach the robot after the trial's delay.
        """
        xp = namespace(self.like)
        self.command = self.pilot.act(self.view())
        wanted = blend(self.command, self.memory.residual, gain)
        last, sensed = self._targets[:, -1], self.cell.sensed
        previous = Pose(last[:, :3], last[:, 3:7])
        dt = 1 / POLICY_RATE
        pose = limit(wanted.pose, previous, sensed.tool, sensed.wrench, self._limited, dt)
        orientation = same_side(pose.orientation, previous.orientation)
        target = xp.concat([pose.position, orientation, clamp(wanted.gripper, 0.0, 1.0)], axis=1)
        self._targets = xp.concat([self._targets[:, 1:], target[:, None]], axis=1)
        targets = self._weights @ self._targets
        if self.setup.robot.dynamics:  # A gripper's lag is measured from a command that steps.
            targets[..., 7] = target[:, 7:]
        if self._shaper:
            targets = self._shaper.apply(targets, sensed.tool, self._limited.max_tracking_error)
        self.cell.advance(self.running, targets)

    def abandon(self, which: Array) -> None:
        """Spend no more physics on the trials of a mask."""
        judge, where = self.cell.judge, namespace(which).where
        judge.outcome = where(which & self.running, int(Outcome.TIMEOUT), judge.outcome)

    def restart(self, rows: Array) -> None:
        """Begin new trials in new scenes."""
        setup = self.setup
        self.cell.start(rows, draw_placement(setup.task, len(rows), self._rng, setup.starts))
        self._begin(rows, gripper=1.0)

    def join(self, rows: Array, states: Array, seconds: Array) -> None:
        """Begin new trials from saved physics states in which the part is already carried.

        `states` are as `physics.save` gave them. `seconds`, on the host, are the trials' clocks.
        """
        self.cell.join(rows, states, seconds)
        self._begin(rows, gripper=0.0)

    def _begin(self, rows: Array, gripper: float) -> None:
        conditions, count = self.setup.conditions, len(rows)
        gains = 1 + conditions.gain_spread * self._rng.uniform(-1, 1, (2, count, 1)) * np.ones(2)
        if self._shaper:
            self._shaper.rest(
                rows, namespace(self.like).concat(list(self.cell.truth.tool), axis=1)[rows]
            )
            if conditions.any_arm:
                arms = draw_arms(self.setup.robot, count, self._dynamics_rng)
                if not self.setup.robot.arm:
                    self.cell.physics.set_inertia(rows, arms.inertia, arms.dead_band)
                self._shaper.tune(rows, arms.feed_forward)
                gains *= [arms.stiffness, arms.damping]
        self.cell.physics.vary(rows, _draw(conditions.friction, count, self._rng), *gains)
        if dynamics := self.setup.robot.dynamics:
            factors = 1 + dynamics.spread * self._dynamics_rng.uniform(-1, 1, (count, 4))
            self.cell.physics.vary_dynamics(rows, factors)
        delay = _draw(conditions.delay, (count, 1), self._rng) * POLICY_RATE
        knots = self._targets.shape[1]
        when = knots - 2 + np.arange(1, SUBSTEPS + 1) / SUBSTEPS - delay
        weights = np.maximum(1 - abs(when[..., None] - np.arange(knots)), 0)
        self._weights[rows] = upload(weights, self.like)

        which = zeros(self.n, self.like, bool)
        which[rows] = True
        here = Command(self.cell.truth.tool, zeros((self.n, 1), self.like) + gripper)
        self.command = select(which, here, self.command)
        target = namespace(which).concat([*here.pose, here.gripper], axis=1)
        self._targets[rows] = target[rows][:, None]
        self.memory = select(which, fresh_memory(self.inputs()), self.memory)
        self.pilot.reset(which, self.view())


def _draw(
    ends: tuple[float, float], size: int | tuple[int, int], rng: np.random.Generator
) -> Array:
    """Draw evenly in the logarithm, so that a wide range still has mostly ordinary values."""
    low, high = ends
    return low * (high / low) ** rng.random(size) if low else high * rng.random(size)
