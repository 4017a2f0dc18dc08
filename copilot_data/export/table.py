"""One episode's features as they are gathered, on a grid of times."""

from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, suggest
from copilot_data.export.model import Feature

POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
POSE_UNITS = ("m", "m", "m", "1", "1", "1", "1")
_SLACK = 1000  # ns. A message that rounding put just after a step still belongs to it.
_STALE = 0.5  # s, and three of the stream's usual periods


class Omissions:
    """The names of `--without`, and those that it could have had."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = {name.lower(): name for name in names}
        self._offered: set[str] = set()

    def keeps(self, *names: str) -> bool:
        """Return whether to export something that a bag has, and that goes by these names."""
        self._offered.update(lowered := [name.lower() for name in names])
        return self._names.keys().isdisjoint(lowered)

    def require_known(self) -> None:
        """Refuse a name that nothing in the bags goes by."""
        if unknown := sorted(self._names.keys() - self._offered):
            cure = suggest(unknown[0], self._offered) if self._offered else "Leave the flag out."
            raise UserError(f"--without {self._names[unknown[0]]}: the bags have no such. {cure}")


class Table:
    """Features, their columns, and what the user should know of them."""

    def __init__(self, path: Path, start: int, end: int, rate: int, omissions: Omissions) -> None:
        """The steps run from `start` to `end`, in ns, at `rate` Hz."""
        self.path, self.rate, self.keeps = path, rate, omissions.keeps
        steps = (end - start + _SLACK) * rate // 10**9 + 1
        self.times = start + np.arange(steps) * 10**9 // rate
        self.features: list[Feature] = []
        self.columns: dict[str, Array] = {}
        self.frames: dict[str, str] = {}
        self.notes: list[str] = []

    def add(self, feature: Feature, values: Array | None, frame: str = "") -> None:
        """Add a feature. An image has no values here."""
        self.features.append(feature)
        if values is not None:
            self.columns[feature.name] = values.astype(feature.dtype)
        if frame:
            self.frames[feature.name] = frame

    def latest(self, stamps: Array, times: Array | None = None) -> Array:
        """Return the index of the newest of sorted `stamps` at each step, or else the first."""
        times = self.times if times is None else times
        return np.maximum(np.searchsorted(stamps, times + _SLACK, side="right") - 1, 0)

    def add_stamps(self, name: str, stamps: Array) -> None:
        """Keep, for each step, the true stamp of the newest message behind a feature."""
        about = f"the stamp of the newest message of {name}"
        feature = Feature(f"stamp_{name}", "stamp", "int64", (), about, units=("ns",))
        self.add(feature, stamps[self.latest(stamps)])

    def require_overlap(self, name: str, stamps: Array, cure: str) -> None:
        """Refuse a stream that misses the episode, as one on another clock does."""
        if stamps[0] > self.times[-1] or stamps[-1] < self.times[0] - _STALE * 1e9:
            raise UserError(
                f"{self.path}: {name} and the operator's commands share no moment in time. Stamp "
                f"them by one clock, {cure}."
            )

    def note_silence(self, name: str, stamps: Array) -> None:
        """Note a sensor that is slower than the steps, or that falls silent."""
        period = np.median(np.diff(stamps)) if len(stamps) > 2 else 0
        limit = max(_STALE * 1e9, 3 * period)
        apart = np.abs(self.times - stamps[self.latest(stamps)])
        if period > 1.2e9 / self.rate:
            self.notes.append(f"{name} comes at {1e9 / period:.0f} Hz, which is under the rate")
        if apart.max() > limit:
            self.notes.append(
                f"{name} is silent for up to {apart.max() / 1e9:.1f} s, which leaves it stale at "
                f"{(apart > limit).sum()} of {len(apart)} steps"
            )


def unflipped(poses: Array, reference: Array) -> Array:
    """Return (n, 7) poses whose unit quaternions start on `reference`'s side and never flip."""
    rotations = poses[:, 3:7] / np.linalg.norm(poses[:, 3:7], axis=1, keepdims=True)
    before = np.vstack([reference, rotations[:-1]])
    signs = np.cumprod(np.where((rotations * before).sum(axis=1) < 0, -1.0, 1.0))
    return np.hstack([poses[:, :3], rotations * signs[:, None]])


class QuaternionSigns:
    """Gives every episode's rotations the sign of the first episode's.

    A rule such as w > 0 would not do: a gripper that points down has w near 0.
    """

    def __init__(self) -> None:
        self._references: dict[str, Array] = {}

    def align(self, name: str, poses: Array) -> Array:
        """Return the poses of `name` without flips."""
        first = poses[0, 3:7]
        positive = first * np.sign(first[np.abs(first).argmax()])
        return unflipped(poses, self._references.setdefault(name, positive))
