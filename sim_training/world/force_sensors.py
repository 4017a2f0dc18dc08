"""What a robot reports of the wrench on its tool. Only the judge sees the true one."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Protocol

import numpy as np

from copilot_core.arrays import Array, constant, namespace, norm, upload, zeros
from copilot_core.errors import UserError, first_line, suggest
from copilot_core.files.user_classes import import_class
from copilot_core.geometry import Pose, cross, to_matrix

_WANDER_OVER = 0.4  # m of travel over which an estimate's error forgets its past
_LEVER = 0.05  # m of travel that a radian of the tool's turn counts for
_DRIFT_OVER = 60.0  # s, likewise for a strain gauge's drift
_PAYLOAD_AT = (0.0, 0.0, -0.06)  # m from the fingertips, in the tool's axes


def _six(force: float, torque: float) -> tuple[float, ...]:
    return (force,) * 3 + (torque,) * 3


class Errors(NamedTuple):
    """A kind of sensor. Sizes are standard deviations, in N and N m on each axis."""

    noise: tuple[float, ...] = _six(0, 0)
    wander: tuple[float, ...] = _six(0, 0)  # an offset that changes as the arm moves
    drift: tuple[float, ...] = _six(0, 0)  # one that changes with time
    bias: tuple[float, ...] = _six(0, 0)  # what zeroing left, the same in every trial
    payload: float = 0.0  # N of the tool's weight that is misjudged, which shows as it tilts
    scale_error: float = 0.0
    seconds: float = 0.008  # the time constant of its filter
    gain: float = 1.0


_WRIST = Errors(noise=_six(0.15, 0.006), drift=_six(1.0, 0.03), payload=1.5, scale_error=0.02)
# `wander` is fitted to the logs of a real FR3: docs/simulation.md has the comparison.
_JOINT_TORQUE = Errors(
    noise=_six(0.1, 0.02), wander=(2.0, 2.0, 1.45, 0.75, 0.75, 0.32), scale_error=0.05, seconds=0.03
)
BROKEN = {  # for finding out whether a copilot notices
    "frozen": Errors(bias=(1.4, -0.4, 1.7, 0.3, -0.3, 0.1), gain=0.0),
    "reversed": _JOINT_TORQUE._replace(gain=-1.0),
    "offset": _JOINT_TORQUE._replace(bias=(5.0, -4.0, 20.0, 0.8, 0.8, 0.1)),
}
SENSORS = {
    "ideal": Errors(noise=_six(0.1, 0.003)),
    "wrist": _WRIST,
    "joint_torque": _JOINT_TORQUE,
    "none": Errors(gain=0.0),
    **BROKEN,
}


class ForceSensor(Protocol):
    """n sensors, as a cell uses them."""

    def reset(self, which: Array) -> None:
        """Start new trials where the (n,) mask is true."""

    def read(self, tool: Pose, wrenches: Array, seconds: float) -> Array:
        """Return the (n, 6) reading, given the last `seconds`' (n, steps, 6) true wrenches."""


def open_sensor(names: Sequence[str], n: int, rng: np.random.Generator) -> ForceSensor:
    """Return n sensors: each trial draws one of `SENSORS` from `names`, or all are a user's."""
    if ":" in names[0]:
        return _UserSensor(names[0], n, rng)
    for name in names:
        if name not in SENSORS:
            raise UserError(f"there is no sensor {name}. {suggest(name, SENSORS)}")
    return ModelledSensor([SENSORS[name] for name in names], n, rng)


class ModelledSensor:
    """Sensors with `Errors`. Each is zeroed when its trial starts, as arming does."""

    def __init__(self, kinds: list[Errors], n: int, rng: np.random.Generator) -> None:
        self._rng, like = rng, rng.random(0)
        self._kinds = upload([np.hstack(kind) for kind in kinds], like)
        self._own = zeros((n, self._kinds.shape[1]), like) + self._kinds[:1]
        self._walks = zeros((2, n, 6), like)  # of the wander and the drift, with unit variance
        self._zero, self._filtered = zeros((2, n, 6), like)
        self._tool = Pose(zeros((n, 3), like), zeros((n, 4), like))
        self._new = zeros((n, 1), like) == 0

    def reset(self, which: Array) -> None:
        """Draw a kind and its errors for each new trial."""
        where, rng, n, new = namespace(which).where, self._rng, len(which), which[:, None]
        own = self._kinds[rng.integers(len(self._kinds), size=n)]
        own[:, 24:26] *= rng.standard_normal((n, 2))
        self._own = where(new, own, self._own)
        self._walks = where(new, rng.standard_normal((2, n, 6)), self._walks)
        self._new = self._new | new

    def read(self, tool: Pose, wrenches: Array, seconds: float) -> Array:
        """Return the reading."""
        wrench, steps = wrenches[:, -1], wrenches.shape[1]
        xp, own = namespace(wrench), self._own
        draws = self._rng.standard_normal((3, len(wrench), 6))
        noise, wander, drift, bias = (own[:, i : i + 6] for i in range(0, 24, 6))
        payload, scale_error, lag, gain = (own[:, i : i + 1] for i in range(24, 28))

        before, self._tool = self._tool, tool
        turned = 2 * xp.minimum(*(norm(tool.orientation + s * before.orientation) for s in (1, -1)))
        travel = norm(tool.position - before.position) + _LEVER * turned
        spent = xp.stack([travel / _WANDER_OVER, xp.zeros_like(travel) + seconds / _DRIFT_OVER])
        kept = xp.exp(-spent)
        self._walks = kept * self._walks + (1 - kept**2) ** 0.5 * draws[:2]

        # Zeroing takes the misjudged weight out in the sensor's own axes, which then turn.
        axes, weight = to_matrix(tool.orientation), payload * constant([0, 0, -1.0], wrench)
        weighed = xp.concat([weight, cross(axes @ constant(_PAYLOAD_AT, axes), weight)], axis=1)
        offset = (wander * self._walks[0] + drift * self._walks[1] + weighed).reshape(-1, 2, 3)
        self._zero = xp.where(self._new, (offset @ axes).reshape(-1, 6), self._zero)
        zeroed = offset - self._zero.reshape(-1, 2, 3) @ xp.matrix_transpose(axes)

        kept = xp.exp(-seconds / steps / lag)
        shares = (1 - kept) * kept ** constant(np.arange(steps)[::-1], kept)
        filtered = kept**steps * self._filtered + (shares[:, None] @ wrenches)[:, 0]
        self._filtered = xp.where(self._new, wrench, filtered)
        self._new = xp.zeros_like(self._new)
        signal = (1 + scale_error) * self._filtered + zeroed.reshape(-1, 6) + noise * draws[2]
        return gain * signal + bias


class _UserSensor:
    """Holds a user's sensor to the protocol, so that a slip gives a message, not wrong figures."""

    def __init__(self, name: str, n: int, rng: np.random.Generator) -> None:
        self._name = name
        try:
            self._sensor: Any = import_class("sensor", name, ("reset", "read"))(n, rng)
        except TypeError as error:
            raise UserError(
                f"the sensor {name} cannot be made ({first_line(error)}): take (n, rng)."
            ) from error

    def reset(self, which: Array) -> None:
        self._sensor.reset(which.copy())

    def read(self, tool: Pose, wrenches: Array, seconds: float) -> Array:
        wrench = wrenches[:, -2:].mean(axis=1)  # A single step's may hold a whole impact.
        reading = self._sensor.read(deepcopy(tool), wrench)
        if np.shape(reading) != wrench.shape or not np.isfinite(reading).all():
            raise UserError(f"the sensor {self._name} must return from read (n, 6) finite numbers.")
        return np.array(reading, float)
