"""A copilot in your own control loop."""

import math
import time as clock
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from copilot_core import bundle
from copilot_core.corrector import Corrector
from copilot_core.errors import UserError
from copilot_core.inbox import Sample, flaw, sample_pose
from copilot_core.one_robot import displace
from copilot_core.robot import load_robot, with_gains
from copilot_core.task_file import load_task

_POSE = "x, y, z, qx, qy, qz, qw"
_FARTHEST = 20.0  # m from the base


class Status(NamedTuple):
    """What the copilot is doing."""

    reason: str
    """In words, such as `waiting for contact`, `assisting` or `the fixture's pose jumped`."""
    healthy: bool
    """False while it distrusts an input."""
    correction: NDArray[np.float64]
    """(6,): what it added to the command, as metres and a rotation vector, in base axes."""


class Copilot:
    """Corrects the commands of one robot that is under Cartesian impedance or admittance control.

    It has the bounds, ramps and input checks of a live session's copilot. It has none of that
    session's deadman, watchdogs, or limits on workspace, speed and force.
    """

    def __init__(
        self,
        name: str | Path = "any",
        *,
        task: str | Path | None = None,
        robot: str | Path = "fr3",
        stiffness: float | None = None,
        damping: float | None = None,
        gain: float = 1.0,
    ) -> None:
        """Load a copilot.

        Args:
            name: A shipped copilot, or a folder made by `train`.
            task: A shipped task or a YAML file, whose bounds apply. By default, the copilot's own.
            robot: A robot profile, for its gains and its limits on a correction.
            stiffness: Your controller's, in N/m, in place of the profile's.
            damping: Likewise, in N s/m. With only a stiffness, the profile's lag is kept.
            gain: The share of the correction to apply, from 0 to 1.
        """
        loaded, profile = bundle.Copilot(name), with_gains(load_robot(robot), stiffness, damping)
        chosen = load_task(task) if task else loaded.manifest.task
        for warning in loaded.untrained_parts(chosen) + loaded.untrained_gains(profile.measured):
            warnings.warn(warning, stacklevel=2)
        if not loaded.uses_engagement_rules:
            raise UserError(f"{name} {bundle.ALWAYS_ON} Give one made by `train`.")
        self._spec, self._frame = loaded.spec, profile.base_frame
        self._feels = loaded.spec.uses_force and profile.sensor != "none"
        self._corrector = Corrector(loaded.working_on(chosen, profile), profile, _share(gain))

    @property
    def gain(self) -> float:
        """The share of the correction that is applied. A new one takes effect within 0.5 s."""
        return self._corrector.assistant.gain

    @gain.setter
    def gain(self, value: float) -> None:
        self._corrector.assistant.gain = _share(value)

    def reset(self) -> None:
        """Drop the correction at once. Call this when your target jumps, as at a new episode."""
        self._corrector.reset()

    def step(
        self,
        command: ArrayLike,
        pose: ArrayLike,
        wrench: ArrayLike | None = None,
        gripper: float = 0.0,
        *,
        fixed: ArrayLike | None = None,
        held: ArrayLike | None = None,
        time: float | None = None,
    ) -> tuple[NDArray[np.float64], Status]:
        """Return the (7,) pose to send to the controller in place of `command`, and the status.

        Call it for every command, at any rate from 10 Hz up. The network runs 15 times a second,
        and the correction is ramped in between. A call that raises changes nothing.

        Args:
            command: (7,): the pose that the operator asks for, without any earlier correction.
            pose: (7,): the measured pose.
            wrench: (6,): the N and N m of the surroundings on the tool, in base axes, about the
                fingertips. It need not be zeroed.
            gripper: The operator's command, from 0 (closed) to 1 (open). It is never changed.
            fixed: (7,): the centre of the hole's mouth, with z out of it. Not needed by `any`.
            held: (7,): the centre of the part's leading end, with z along it. Likewise.
            time: Seconds on any clock, such as a simulator's. By default, the computer's.
        """
        samples = {
            "operator/pose": self._pose("command", command),
            "robot/pose": self._pose("pose", pose),
            "operator/gripper": Sample([_share(gripper, "gripper")]),
        }
        if self._feels:
            values = _numbers("wrench", wrench, 6, "fx, fy, fz, tx, ty, tz")
            samples["robot/wrench"] = Sample(values, frame=self._frame)
        if self._spec.uses_poses:
            samples["scene/fixed_pose"] = self._pose("fixed", fixed)
            samples["scene/held_pose"] = self._pose("held", held)
        if not math.isfinite(now := clock.monotonic() if time is None else time):
            raise UserError(f"time is {time}: give seconds.")
        correction = self._corrector.advance(samples.get, now)
        target = sample_pose(samples["operator/pose"])
        if correction.any():
            target = displace(target, correction)
        reason, healthy, _ = self._corrector.report
        return np.concatenate(target, axis=1)[0], Status(reason, healthy, correction[0].copy())

    def _pose(self, name: str, values: ArrayLike | None) -> Sample:
        sample = Sample(_numbers(name, values, 7, _POSE), frame=self._frame)
        if problem := flaw(sample, self._frame):
            raise UserError(f"{name} is unusable, since {problem}: give {_POSE}.")
        if math.hypot(*sample.values[:3]) > _FARTHEST:
            raise UserError(f"{name} is over {_FARTHEST:g} m from the base: give it in metres.")
        return sample


def _numbers(name: str, values: ArrayLike | None, size: int, parts: str) -> list[float]:
    if values is None:
        raise UserError(f"this copilot needs `{name}`: give {parts}.")
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} is not an array of numbers: give {parts}.") from error
    if array.shape != (size,):
        raise UserError(f"{name} has the shape {array.shape}: give ({size},), as {parts}.")
    if not all(map(math.isfinite, numbers := array.tolist())):
        raise UserError(f"{name} holds NaN or infinity: leave out the step until it is valid.")
    return numbers


def _share(value: float, name: str = "gain") -> float:
    if np.ndim(value) or not 0 <= value <= 1:
        raise UserError(f"{name} is {value}: give one number from 0 to 1.")
    return float(value)
