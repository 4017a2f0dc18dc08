"""The `--map` file: which of a bag's topics plays which of our roles, and how to read it."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, ValidationError, field_validator

from copilot_core.config import Config, ConfigT, explain, read_mapping
from copilot_core.errors import UserError, suggest
from copilot_data.reading.logs import Kind

ROLES: dict[str, Kind] = {
    "robot/pose": "pose",
    "operator/pose": "pose",
    "operator/gripper": "number",
    "operator/engaged": "number",
    "robot/wrench": "wrench",
    "robot/gripper": "number",
    "scene/fixed_pose": "pose",
    "scene/held_pose": "pose",
}
FURTHER: dict[str, Kind] = {
    "robot/command": "pose",
    "target/pose": "pose",
    "target/gripper": "number",
    "copilot/residual": "pose",
}
"""Roles that an episode does without. Only a map that names one insists on it."""

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_CAMERA = re.compile(r"(camera/\w+/(color|depth|camera_info|pose))(/compressed|/image_raw)*", re.I)
_UNCHECKED = ("robot/joint_states",)

TopicMap = dict[str, str]
"""Our topic: the bag's topic."""


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class Source(Config):
    """The long form of one entry."""

    topic: str = ""
    frame: str = ""  # of tf, whose pose is taken
    joint: str = ""  # of a JointState
    length: Literal["m", "cm", "mm"] = "m"
    angle: Literal["rad", "deg"] = "rad"  # of a twist
    quaternion: Literal["xyzw", "wxyz"] | None = None  # what its four fields hold
    axes: Literal["base", "tool"] | None = None  # of a twist or a wrench; else by its header
    speed: PositiveFloat = 1.0  # m/s for which a twist without units reads 1
    angular_speed: PositiveFloat = 1.0  # rad/s likewise

    _any_case = field_validator("length", "angle", "quaternion", "axes", mode="before")(_lower)


class Settings(Config):
    """What holds for every entry."""

    version: int = 1
    base_frame: str = ""  # in which all poses are wanted; else that of the robot's pose
    stamps: Literal["header", "received"] = "header"

    _any_case = field_validator("stamps", mode="before")(_lower)


class MapFile(TopicMap):
    """A topic map that also knows the rest of its file."""

    def __init__(self, sources: dict[str, Source], settings: Settings) -> None:
        super().__init__({role: source.topic or "/tf" for role, source in sources.items()})
        self.sources, self.settings = sources, settings

    def __bool__(self) -> bool:
        return bool(self.sources) or self.settings != Settings()


def in_full(topic_map: TopicMap) -> MapFile:
    """Return a map with its long forms, which a plain dictionary leaves at their defaults."""
    if isinstance(topic_map, MapFile):
        return topic_map
    return MapFile({role: Source(topic=topic) for role, topic in topic_map.items()}, Settings())


def load_map(path: Path | None) -> TopicMap:
    """Read a `--map` file: one line `our topic: the bag's topic` for each, and some settings."""
    if path is None:
        return {}
    entries: dict[str, Any] = {}
    for key, value in read_mapping(path).items():
        role = str(key).strip().strip("/")
        camera = _CAMERA.fullmatch(role)
        role = (camera[1] if camera else role).lower()
        if role in entries:
            raise UserError(f"{path} names {role} twice: remove one of those lines.")
        if not camera and role not in (known := (*ROLES, *FURTHER, *_UNCHECKED, *_SETTINGS)):
            swapped = str(value).strip("/").lower() in ROLES
            cure = "Our topic goes on the left." if swapped else suggest(role, known)
            raise UserError(f"{path} has the unknown key {key}. {cure}")
        entries[role] = value
    given = {key: entries.pop(key) for key in _SETTINGS if key in entries}
    settings = _checked(Settings, given, f"{path}")
    if settings.version != 1:
        raise UserError(f"{path} has format version {settings.version}: upgrade teleop_copilot.")
    return MapFile({role: _source(path, role, entry) for role, entry in entries.items()}, settings)


_SETTINGS = tuple(Settings.model_fields)


def _source(path: Path, role: str, entry: Any) -> Source:
    long = entry if isinstance(entry, dict) else {"topic": entry if isinstance(entry, str) else ""}
    tidy = {_lower(k): v.strip() if isinstance(v, str) else v for k, v in long.items()}
    source = _checked(Source, tidy, f"{path}, {role}")
    if not (source.topic or source.frame):
        raise UserError(f"{path} gives no topic for {role}: name one, or remove that line.")
    return source


def _checked(kind: type[ConfigT], data: dict[str, Any], where: str) -> ConfigT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{where}: {explain(error)}") from error


def matching(topics: list[str], name: str) -> list[str]:
    """Return the topic called `name`, or failing that, those called so in some namespace."""
    name = name.strip("/")
    exact = [topic for topic in topics if topic.strip("/") == name]
    return exact or [topic for topic in topics if topic.endswith(f"/{name}")]
