"""The `--map` file: which of a bag's topics plays which of our roles, and how to read it."""

import math
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PositiveFloat, ValidationError, field_validator, model_validator

from copilot_core.errors import UserError, suggest
from copilot_core.files.config import Config, ConfigT, explain, read_mapping
from copilot_data.bags.lerobot.roles import KINDS, Columns
from copilot_data.bags.reading.logs import Kind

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

COMMANDS = ("robot/command", "target/pose", "operator/pose")
"""The nearest to the robot first. These may be twists."""

JOINT_ROLES = {"robot/joint_states": "robot/pose", "operator/joint_states": "operator/pose"}
"""The joints of an arm and of its leader, and the pose that each may stand in for."""

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
FARTHEST = 20.0  # m from the base
_ARM_ROLES = ("robot/pose", "operator/pose", *JOINT_ROLES)
_CAMERA = re.compile(r"(camera/\w+/(color|depth|camera_info|pose))(/compressed|/image_raw)*", re.I)

TopicMap = dict[str, str]
"""Our topic: the bag's topic."""


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class MapEntry(Config):
    """The long form of one entry."""

    topic: str = ""
    frame: str = ""  # of tf, whose pose is taken
    joint: str = ""  # of a JointState
    length: Literal["m", "cm", "mm"] = "m"
    angle: Literal["rad", "deg"] = "rad"  # of a twist, or of joints
    quaternion: Literal["xyzw", "wxyz"] | None = None  # what its four fields hold
    axes: Literal["base", "tool"] | None = None  # of a twist or a wrench; else by its header
    speed: PositiveFloat = 1.0  # m/s for which a twist without units reads 1
    angular_speed: PositiveFloat = 1.0  # rad/s likewise
    increments: bool = False  # whether each pose is a step from the one before
    tool_length: float = 0.0  # m along a pose's z to the fingertips
    open: float | None = None  # what a gripper reads then
    closed: float | None = None
    initial: Literal["open", "closed"] | None = None  # a gripper's command before its first message
    arm: str = ""  # of joints: a shipped arm, or its file
    joints: tuple[str, ...] = ()  # those of that arm, from its base outwards

    METRES = {"tool_length": 1.0}
    _any_case = field_validator("length", "angle", "quaternion", "axes", "initial", mode="before")(
        _lower
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.open, self.closed) != (None, None) and len({self.open, self.closed} - {None}) < 2:
            raise ValueError("give both open and closed: the gripper's two different readings.")
        return self

    def says(self, key: str) -> bool:
        """Return whether the file gives this key, even as its default."""
        return key in self.model_fields_set


class Settings(Config):
    """What holds for every entry."""

    version: int = 1
    base_frame: str = ""  # in which all poses are wanted; else that of the robot's pose
    stamps: Literal["header", "received", "trusted"] = "header"
    origins: dict[str, tuple[float, ...]] = {}  # a frame, or a topic's: its pose in the base frame
    features: dict[str, Columns] = {}  # of a LeRobot dataset, by role

    _any_case = field_validator("stamps", mode="before")(_lower)

    @field_validator("features")
    @classmethod
    def _known_roles(cls, features: dict[str, Columns]) -> dict[str, Columns]:
        for role in features.keys() - KINDS.keys():
            raise ValueError(f"there is no role {role}. {suggest(role, KINDS)}")
        return features

    @field_validator("origins")
    @classmethod
    def _whole_poses(cls, origins: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        whole = {}
        for name, pose in origins.items():
            length = math.hypot(*pose[3:]) if len(pose) == 7 else float(len(pose) == 3)
            if abs(length - 1) > 0.02 or math.hypot(*pose[:3]) > FARTHEST:
                raise ValueError(
                    f"give {name} as [x, y, z] in metres, or as [x, y, z, qx, qy, qz, qw] with a "
                    "quaternion of length 1."
                )
            whole[name.strip("/ ")] = (*pose[:3], *(q / length for q in pose[3:] or (0, 0, 0, 1)))
        return whole


class MapFile(TopicMap):
    """A topic map that also knows the rest of its file."""

    def __init__(self, sources: dict[str, MapEntry], settings: Settings) -> None:
        super().__init__({role: source.topic or "/tf" for role, source in sources.items()})
        self.sources, self.settings = sources, settings

    def __bool__(self) -> bool:
        return bool(self.sources) or self.settings != Settings()

    def find(self, topics: list[str], role: str) -> list[str]:
        """Return the topics that could play a role. Those of another arm are not among them."""
        if role in self:
            return matching(topics, self[role])
        found, arms = _by_namespace(topics, role), _arms(topics)
        named = [t for r in _ARM_ROLES if r in self for t in matching(topics, self[r])]
        homes = [home for r in _ARM_ROLES for home in _by_namespace(named, r)] or list(arms)
        if not named and len(homes) > 1 and role in _ARM_ROLES:
            return list(found.values())
        if homes and homes[0] in found and (named or len(homes) == 1):
            return [found[homes[0]]]
        theirs = arms.keys() - {homes[0]} if named and homes else set()
        return matching([topic for home, topic in found.items() if home not in theirs], role)


def _by_namespace(topics: list[str], role: str) -> dict[str, str]:
    whole = {f"/{topic.strip('/')}": topic for topic in topics}
    return {name.removesuffix(role): t for name, t in whole.items() if name.endswith(f"/{role}")}


def _arms(topics: list[str]) -> dict[str, str]:
    """Return the namespaces that hold an arm of their own."""
    by_role = (_by_namespace(topics, role) for role in _ARM_ROLES)
    return next((found for found in by_role if found), {})


def in_full(topic_map: TopicMap) -> MapFile:
    """Return a map with its long forms, which a plain dictionary leaves at their defaults."""
    if isinstance(topic_map, MapFile):
        return topic_map
    return MapFile({role: MapEntry(topic=topic) for role, topic in topic_map.items()}, Settings())


def features_of(topic_map: TopicMap) -> dict[str, Columns]:
    """Return what a map says of a LeRobot dataset's features."""
    return in_full(topic_map).settings.features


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
        if not camera and role not in (known := (*ROLES, *FURTHER, *JOINT_ROLES, *_SETTINGS)):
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


def _source(path: Path, role: str, entry: Any) -> MapEntry:
    long = entry if isinstance(entry, dict) else {"topic": entry if isinstance(entry, str) else ""}
    tidy = {_lower(k): v.strip() if isinstance(v, str) else v for k, v in long.items()}
    source = _checked(MapEntry, tidy, f"{path}, {role}")
    if not (source.topic or source.frame):
        raise UserError(f"{path} gives no topic for {role}: name one, or remove that line.")
    if source.arm and (beside := path.parent / source.arm).is_file():
        return source.model_copy(update={"arm": str(beside)})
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
