"""Which of a bag's topics plays which of our roles."""

import re
from pathlib import Path

from copilot_core.config import read_mapping
from copilot_core.errors import UserError, suggest
from copilot_data.streams import Contents, Kind, Stream

ROLES: dict[str, Kind] = {
    "operator/pose": "pose",
    "operator/gripper": "number",
    "operator/engaged": "number",
    "robot/pose": "pose",
    "robot/wrench": "wrench",
    "robot/gripper": "number",
    "scene/fixed_pose": "pose",
    "scene/held_pose": "pose",
}

OTHERS = (
    "robot/command",
    "robot/joint_states",
    "target/pose",
    "target/gripper",
    "copilot/residual",
)
"""Our topics that a map may name, though an episode does without them."""

_CAMERA = re.compile(r"(camera/\w+/(color|depth|camera_info|pose))(/compressed|/image_raw)*")

TopicMap = dict[str, str]
"""Our topic: the bag's topic."""


def load_map(path: Path | None) -> TopicMap:
    """Read a `--map` file: one line `our topic: the bag's topic` for each, and maybe a version."""
    if path is None:
        return {}
    entries = read_mapping(path)
    if (version := entries.pop("version", 1)) != 1:
        raise UserError(f"{path} has format version {version}: upgrade teleop_copilot.")
    topic_map = {}
    for key, topic in entries.items():
        role = str(key).strip().strip("/").lower()
        if camera := _CAMERA.fullmatch(role):
            role = camera[1]
        elif role not in (*ROLES, *OTHERS):
            swapped = str(topic).strip("/") in ROLES
            cure = "Our topic goes on the left." if swapped else suggest(role, ROLES)
            raise UserError(f"{path} has the unknown key {key}. {cure}")
        if role in topic_map:
            raise UserError(f"{path} names {role} twice: remove one of those lines.")
        if not isinstance(topic, str) or not topic.strip():
            raise UserError(f"{path} gives no topic for {key}: name one, or remove that line.")
        topic_map[role] = topic.strip()
    return topic_map


def matching(topics: list[str], name: str) -> list[str]:
    """Return the topic called `name`, or failing that, those called so in some namespace."""
    name = name.strip("/")
    exact = [topic for topic in topics if topic.strip("/") == name]
    return exact or [topic for topic in topics if topic.endswith(f"/{name}")]


def assign_roles(contents: Contents, topic_map: TopicMap) -> tuple[dict[str, Stream], list[str]]:
    """Return the streams by role, and a sentence for each thing that had to be assumed.

    Only the operator's pose is needed. The robot's stands in for it, or else the only pose topic.
    """
    path, assumed = contents.bag.path, []
    roles = {}
    for role, kind in ROLES.items():
        found = matching(list(contents.types), topic_map.get(role, role))
        if len(found) > 1:
            raise UserError(f"{path} has {_join(found)} for {role}: name one in --map.")
        if not found:
            if role in topic_map:
                raise _missing(contents, f"{topic_map[role]} (for {role})", kind)
            continue
        stream = contents.streams.get(found[0])
        if stream is None or stream.kind != kind:
            raise UserError(
                f"{path}: {found[0]} is a {contents.types[found[0]]}, but {role} needs a {kind}: "
                "name another topic in --map."
            )
        if len(stream.stamps) == 0:
            raise UserError(f"{path}: every message on {found[0]} is invalid: name another topic.")
        roles[role] = stream

    if "operator/pose" not in roles:
        poses = _topics_of(contents, "pose")
        if "robot/pose" in roles:
            roles["operator/pose"] = roles["robot/pose"]
            assumed.append("there is no operator/pose, so the robot's pose is taken as the command")
        elif len(poses) == 1 and not any(stream.kind == "pose" for stream in roles.values()):
            roles["operator/pose"] = contents.streams[poses[0]]
            assumed.append(f"the only pose topic, {poses[0]}, is taken as the operator's command")
        else:
            raise _missing(contents, "operator/pose", "pose")
    elif "robot/pose" not in roles:
        assumed.append("there is no robot/pose, so the robot is taken to be where it was sent")
    roles.setdefault("robot/pose", roles["operator/pose"])
    return roles, assumed


def _topics_of(contents: Contents, kind: Kind) -> list[str]:
    return sorted(t for t, s in contents.streams.items() if s.kind == kind and len(s.stamps))


def _join(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _missing(contents: Contents, what: str, kind: Kind) -> UserError:
    topics = _topics_of(contents, kind)
    cure = f"It has no {kind} topic at all: use a bag that recorded one."
    if topics:
        verb = "topics are" if len(topics) > 1 else "topic is"
        cure = f"Its {kind} {verb} {_join(topics)}: name one in --map."
    return UserError(f"{contents.bag.path} has no topic {what}. {cure}")
