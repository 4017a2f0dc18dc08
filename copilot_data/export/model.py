"""What every format is given: a dataset's layout, and then its episodes one by one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from copilot_core.arrays import Array
from copilot_data.export.picture import Picture

VERSION = 1
"""Of what we put into the formats: names, units and meanings."""

CONVENTIONS = {
    "poses": "x, y, z in metres, then a unit quaternion x, y, z, w, in the feature's frame",
    "signs": "no quaternion changes sign within an episode, and all episodes start on one side",
    "gripper": "0 is closed and 1 is open",
    "time": "step k is at k / rate seconds; stamps are nanoseconds on the recording's own clock",
    "resampling": "motion is interpolated and is held across pauses; an image is the latest one",
}

Kind = Literal["action", "observation", "color", "depth", "extra", "stamp"]


@dataclass(frozen=True)
class Feature:
    """One thing that each step has. An `extra` is no input for a policy."""

    name: str
    kind: Kind
    dtype: str
    shape: tuple[int, ...]  # () for one number; (height, width, channels) for an image
    about: str
    names: tuple[str, ...] = ()  # of a vector's parts
    units: tuple[str, ...] = ()  # of each part, or of the whole

    @property
    def is_image(self) -> bool:
        """Whether it comes from `Take.pictures` and not from `Take.columns`."""
        return self.kind in ("color", "depth")

    def describe(self) -> dict[str, Any]:
        """Return what a reader must know of it, for JSON."""
        parts = {"names": list(self.names), "units": list(self.units)}
        return {"about": self.about, "dtype": self.dtype, "shape": list(self.shape), **parts}


@dataclass(frozen=True)
class Layout:
    """What all of a dataset's episodes share."""

    name: str
    version: str  # the user's, as in 1.0.0
    rate: int  # Hz
    features: tuple[Feature, ...]
    frames: dict[str, list[str]]  # by feature: the frame ids that its messages carry
    robots: tuple[str, ...]

    def describe(self, key: Callable[[Feature], str]) -> dict[str, Any]:
        """Return rate, frames and units for JSON, under the keys that a format uses."""
        features = {
            key(feature): feature.describe() | {"frames": self.frames.get(feature.name, [])}
            for feature in self.features
        }
        return {
            "teleop_copilot_export": VERSION,
            "rate": self.rate,
            "conventions": CONVENTIONS,
            "features": features,
        }


@dataclass(frozen=True)
class Take:
    """One episode at the dataset's rate."""

    facts: dict[str, str | bool]  # the same keys on every episode: sentence, robot, outcome, ...
    columns: dict[str, Array]  # by feature: a row per step
    pictures: Callable[[Feature], Iterator[Picture]]  # one per step, read from disk as needed

    def __len__(self) -> int:
        return len(self.columns["action"])


class Writer(Protocol):
    """A format. It is made as `Writer(folder, layout)`, and holds at most a few images at once."""

    def add(self, take: Take) -> None:
        """Write the next episode."""

    def finish(self) -> dict[str, Any]:
        """Write what describes the whole, and return the layout's description as it is stored."""

    def close(self) -> None:
        """Let go of open files, finished or not."""


BY_POLICY = Feature(
    "by_policy", "extra", "bool", (), "whether a policy drove, and not the operator"
)
"""Only bags of a session with a policy tell. In the others of a dataset, it is false."""
