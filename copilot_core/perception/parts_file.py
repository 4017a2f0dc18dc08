"""The file of `--parts`: where each part's pose comes from, and where the cameras are."""

import math
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from copilot_core.cameras import is_topic
from copilot_core.errors import UserError
from copilot_core.files.config import Config, Vector, load_config, read_settings
from copilot_core.files.outputs import whole_file
from copilot_core.geometry import Pose

PARTS = ("fixed", "held")
CARD_IDS = tuple(range(41, 50))  # of the calibration card's markers
_SOURCES = ("taught", "markers", "topic", "frame")
_FARTHEST = 20.0  # m. Positions beyond this are not in metres.


class Place(Config):
    """A pose: metres, and a quaternion in the order x, y, z, w."""

    position: Vector = (0.0, 0.0, 0.0)
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if abs(math.hypot(*self.orientation) - 1) > 0.02:
            raise ValueError("the orientation is no unit quaternion: give x, y, z, w.")
        if math.hypot(*self.position) > _FARTHEST:
            raise ValueError(f"the position is beyond {_FARTHEST:g} m: give it in metres.")
        return self

    @property
    def pose(self) -> Pose:
        """The same, as a batch of one."""
        length = math.hypot(*self.orientation)
        return Pose(np.array([self.position]), np.array([self.orientation]) / length)


class Mounted(Place):
    """A frame that stands still in the base frame, or rides on the wrist."""

    mount: Literal["fixed", "wrist"] = "fixed"  # on the wrist, it is given from the fingertips


class Calibration(Mounted):
    """A camera's optical frame: z forward, y down."""

    frame: str = ""  # its images' frame_id, in which an estimator may give poses too
    residual_mm: NonNegativeFloat | None = None  # as `hand-eye` reported them
    residual_degrees: NonNegativeFloat | None = None


class MarkerBoard(Config):
    """Four printed markers around a part. Its frame is the cross between them, with z up."""

    ids: tuple[int, int, int, int]  # clockwise from the top left
    size: float = Field(0.03, ge=0.005, le=0.5)  # m along the black square's side
    spread: float = Field(0.05, gt=0, le=1)  # m along x and y from the cross to each centre
    camera: str = ""  # which one looks for it; needed only where there is a choice

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.ids)) < 4 or not all(0 <= n < CARD_IDS[0] for n in self.ids):
            raise ValueError(f"give four different ids from 0 to {CARD_IDS[0] - 1}.")
        if self.spread < 2 * self.size / 3:
            raise ValueError("the markers touch: make spread at least two thirds of size.")
        return self


class PoseSource(Config):
    """Where one part's pose comes from: exactly one of the first four."""

    taught: Place | None = None  # in the base frame
    markers: MarkerBoard | None = None
    topic: str | None = None  # of PoseStamped, in any frame
    frame: str | None = None  # of tf
    offset: Place = Place()  # the part, in the frame that the source gives
    timeout: PositiveFloat = 2.0  # s after which a sighting is stale

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(bool(getattr(self, key)) for key in _SOURCES) != 1:
            raise ValueError(f"give exactly one of {', '.join(_SOURCES)}.")
        if self.topic and not is_topic(self.topic):
            raise ValueError(f"{self.topic} is no ROS topic: give a name such as /peg/pose.")
        return self

    @property
    def kind(self) -> str:
        """Which of the four it is."""
        return next(key for key in _SOURCES if getattr(self, key))


class Fingers(Config):
    """What the gripper's opening says about a grasp."""

    axis: Literal["x", "y", "none"] = "y"  # of the tool: closing along it centres the part
    empty_below: float = Field(default=0.02, ge=0, lt=0.9)  # 0 if it only echoes its command


class PartsFile(Config):
    """One YAML file."""

    version: int = 1
    task: str | None = None
    fixed: PoseSource | None = None
    held: PoseSource | None = None
    cameras: dict[str, Calibration] = {}
    frames: dict[str, Mounted] = {}  # any others in which an estimator gives poses
    fingers: Fingers = Fingers()
    drift: PositiveFloat = 0.003  # m off the fixed part's axis at which seatings draw a warning

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [number for marker_board in self.boards.values() for number in marker_board.ids]
        if len(set(ids)) < len(ids):
            raise ValueError("both parts use the same marker: give each its own ids.")
        return self

    @property
    def sources(self) -> dict[str, PoseSource]:
        """The parts that have a source."""
        return {part: source for part in PARTS if (source := getattr(self, part))}

    @property
    def boards(self) -> dict[str, MarkerBoard]:
        """The parts that markers find."""
        return {part: s.markers for part, s in self.sources.items() if s.markers}


def load_parts(path: str | Path, task: str | None = None) -> PartsFile:
    """Read a parts file, and refuse one that was made for another task than `task`."""
    parts = load_config(PartsFile, Path(path).expanduser())
    if task and parts.task and parts.task != task:
        raise UserError(f"{path} is for the task {parts.task}, not {task}: use another file.")
    return parts


def parts_to_update(path: Path, task: str | None = None) -> PartsFile:
    """Return what a file that is about to be written holds already, if it exists."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UserError(f"{path} is to be a YAML file: end its name in .yaml.")
    return load_parts(path, task) if path.exists() else PartsFile()


def as_place(pose: Pose) -> dict[str, Any]:
    """Return a batch of one as a `Place`'s keys."""
    position, orientation = ((row[0].round(6) + 0.0).tolist() for row in pose)
    return {"position": position, "orientation": orientation}


def update_parts(path: Path, entries: dict[str, Any]) -> None:
    """Set entries of a file, new or not, and keep its comments. `a.b` is `b` within `a`."""
    yaml = YAML()
    data: Any = yaml.load(read_settings(path)) if path.exists() else {"version": 1}
    for key, value in entries.items():
        section, _, name = key.rpartition(".")
        (data.setdefault(section, {}) if section else data)[name] = _on_one_line(value)
    with whole_file(path.resolve()) as scratch, scratch.open("wb") as file:
        yaml.dump(data, file)


def _on_one_line(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _on_one_line(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    return value
