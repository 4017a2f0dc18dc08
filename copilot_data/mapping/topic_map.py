"""Which of a bag's topics plays which of our roles."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from copilot_core.errors import UserError
from copilot_core.files.paths import presets
from copilot_core.topics import JOINTS
from copilot_data.bags.reading.logs import Kind
from copilot_data.bags.streams import Contents, Stream
from copilot_data.mapping import joints
from copilot_data.mapping.following import require_following
from copilot_data.mapping.map_file import (
    COMMANDS,
    FURTHER,
    JOINT_ROLES,
    ROLES,
    MapEntry,
    MapFile,
    TopicMap,
    in_full,
    load_map,
    matching,
)
from copilot_data.mapping.role_reader import RoleReader

__all__ = [
    "ROLES",
    "Assigned",
    "TopicMap",
    "assign",
    "assign_roles",
    "command_topic",
    "joint_topics",
    "load_map",
    "matching",
    "require_poses",
    "role_topics",
]

_FINGERS = 2  # joints that a topic may have without being an arm's
_LISTED = 8  # tf frames in a message


def role_topics(contents: Contents, topic_map: TopicMap) -> dict[str, str]:
    """Return the topic of each role that the bag has one for."""
    path, full, topics = contents.bag.path, in_full(topic_map), {}
    for role, kind in (ROLES | FURTHER).items():
        found = full.find(list(contents.types), role)
        if role in full and not full.sources[role].topic:  # A frame, on whichever tf topic.
            found = list(contents.links)[:1]
        unsuited = [topic for topic in found if not _suits(contents, topic, role, kind)]
        if role in FURTHER and role not in full and (unsuited or len(found) > 1):
            continue
        if len(found) > 1:
            raise UserError(f"{path} has {_join(found)} for {role}: name one in --map.")
        if unsuited:
            raise UserError(
                f"{path}: {found[0]} is a {contents.types[found[0]]}, but {role} needs a {kind}: "
                "name another topic in --map."
            )
        if found:
            topics[role] = found[0]
        elif role in full:
            raise _missing(contents, full[role], kind, f" (for {role})")
    return topics


def command_topic(contents: Contents, topic_map: TopicMap) -> str:
    """Return the topic that gives the operator's pose or stands in for it; nothing if none does."""
    topics, poses = role_topics(contents, topic_map), _topics_of(contents, "pose")
    alone = len(poses) == 1 and not any(ROLES.get(role) == "pose" for role in topics)
    return topics.get("operator/pose") or topics.get("robot/pose") or (poses[0] if alone else "")


def joint_topics(contents: Contents, topic_map: TopicMap) -> dict[str, str]:
    """Return the topics of the arm's joints and of its leader's, as far as the bag has them."""
    path, full, topics = contents.bag.path, in_full(topic_map), {}
    for role in JOINT_ROLES:
        found = full.find(list(contents.types), role)
        if len(found) > 1:
            raise UserError(f"{path} has {_join(found)} for {role}: name one in --map.")
        if found and found[0] not in contents.joints:
            raise UserError(
                f"{path}: {found[0]} is a {contents.types[found[0]]}, but {role} needs a {JOINTS}: "
                "name another topic in --map."
            )
        if found:
            topics[role] = found[0]
        elif role in full:
            raise _missing(contents, full[role], "joints", f" (for {role})")
    return topics


class Assigned(NamedTuple):
    """A bag's streams by role. One of joints alone has `JOINT_ROLES` in the place of the poses."""

    roles: dict[str, Stream]
    topics: dict[str, str]  # that each was read from
    sources: RoleReader  # which reads more of the bag, on the same clock and in the same frame


def assign_roles(contents: Contents, topic_map: TopicMap) -> tuple[dict[str, Stream], list[str]]:
    """Return the streams by role, and a sentence for each thing that had to be assumed.

    They are in SI units and one frame, but grippers are as recorded: see `check` for an episode.
    """
    assigned = assign(contents, topic_map)
    require_poses(contents, assigned.topics)
    return assigned.roles, list(dict.fromkeys(assigned.sources.assumed))


def assign(
    contents: Contents, topic_map: TopicMap, wanted: Callable[[str], bool] = lambda role: True
) -> Assigned:
    """Read the roles that are `wanted`. Only one pose is needed, or else an arm's joints."""
    full, topics = in_full(topic_map), role_topics(contents, topic_map)
    sources, roles = RoleReader(contents, full), dict[str, Stream]()
    modelled = any(full.sources[role].arm for role in JOINT_ROLES if role in full)
    if "operator/pose" not in topics and "robot/pose" not in topics and not modelled:
        if only := command_topic(contents, topic_map):
            topics = {"operator/pose": only} | topics
            sources.assumed.append(
                f"the only pose topic, {only}, is taken as the operator's command"
            )
        else:
            modelled = True
    if "robot/pose" in topics:
        roles["robot/pose"] = sources.read("robot/pose", topics["robot/pose"])
    if modelled:
        _from_joints(contents, full, Assigned(roles, topics, sources))
    for role, topic in topics.items():
        if role not in roles and wanted(role):
            roles[role] = sources.read(role, topic)
    if "operator/pose" in roles and "robot/pose" in roles:
        require_following(contents.bag, full, topics, roles)
    elif "robot/pose" in roles:
        roles["operator/pose"] = roles["robot/pose"]
        sources.assumed.append(
            "there is no operator/pose, so the robot's pose is taken as the command"
        )
    elif "operator/pose" in roles:
        roles["robot/pose"] = roles["operator/pose"]
        sources.assumed.append(
            "there is no robot/pose, so the robot is taken to be where it was sent"
        )
    return Assigned(roles, topics, sources)


def require_poses(contents: Contents, topics: dict[str, str]) -> None:
    """Refuse a bag of joints alone, which only an export can use."""
    if "operator/pose" not in topics and "robot/pose" not in topics:
        role = next(role for role in JOINT_ROLES if role in topics)
        raise UserError(
            f"{contents.bag.path} has joints but no pose, so it can only be exported. To derive "
            f"poses, write `{role}: {{topic: {topics[role]}, arm: ARM, tool_length: METRES}}` in "
            f"--map, where ARM is {', '.join(presets('arms'))} or an arm's file."
        )


def _from_joints(contents: Contents, full: MapFile, assigned: Assigned) -> None:
    """Add the joints to the roles, and the poses that they give where none is recorded."""
    roles, topics, sources = assigned
    found, candidates = joint_topics(contents, full), _topics_of(contents, "joints")
    if not found:
        if len(candidates) != 1 or _topics_of(contents, "pose") or _topics_of(contents, "twist"):
            raise _missing(contents, "operator/pose", "pose")
        found = {"robot/joint_states": candidates[0]}
        sources.assumed.append(f"there is no pose, so {candidates[0]} is taken as the arm's joints")
    for role, topic in found.items():
        if (angles := sources.joints(role, topic)) is None:
            raise UserError(f"{contents.bag.path}: {topic} has no positions: name another topic.")
        roles[role], topics[role] = angles, topic
    # A leader's joints command the arm's, so what is said of one holds for the other.
    entries = [full.sources[role] for role in found if role in full]
    model = next((entry for entry in entries if entry.arm), None) or _named_model(
        contents, assigned
    )
    for role, topic in found.items():
        if model and (pose := JOINT_ROLES[role]) not in topics:
            own = full.sources.get(role, MapEntry())
            source = own if own.arm else model.model_copy(update={"joints": own.joints})
            if tool := own.tool_length or max(entry.tool_length for entry in (model, *entries)):
                source = source.model_copy(update={"tool_length": tool})
            roles[pose], topics[pose] = sources.derive(role, topic, roles[role], source), topic
            where = f"{1000 * tool:g} mm beyond" if tool else "at"
            sources.assumed.append(
                f"{pose} is derived from {topic}, {where} the flange of the {Path(source.arm).stem}"
            )


def _named_model(contents: Contents, assigned: Assigned) -> MapEntry | None:
    """Return the arm that the bag itself names, if all its joints are found and within range."""
    streams = [assigned.roles[role] for role in JOINT_ROLES if role in assigned.roles]
    arm = joints.named_arm(streams[0].names, contents.bag.labels.get("robot", ""))
    return (
        MapEntry(arm=arm) if arm and all(joints.fits(stream, arm) for stream in streams) else None
    )


def _suits(contents: Contents, topic: str, role: str, kind: Kind) -> bool:
    if topic in contents.links:
        return kind == "pose"
    found = contents.streams[topic].kind if topic in contents.streams else None
    return found == kind or (found == "twist" and role in COMMANDS)


def _topics_of(contents: Contents, kind: Kind) -> list[str]:
    if kind == "joints":
        return sorted(topic for topic, logs in contents.joints.items() if len(logs) > _FINGERS)
    return sorted(t for t, s in contents.streams.items() if s.kind == kind and len(s.stamps))


def _join(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _missing(contents: Contents, topic: str, kind: Kind, purpose: str = "") -> UserError:
    offers = []
    for what in (kind, "twist", "joints") if kind == "pose" else (kind,):
        if topics := _topics_of(contents, what):
            verb = "topics are" if len(topics) > 1 else "topic is"
            role = " as robot/joint_states" if what == "joints" and not purpose else ""
            offers.append(f"Its {what} {verb} {_join(topics)}: name one in --map{role}.")
    links = [link for own in contents.links.values() for link in own]
    frames = sorted({child for _, child in links} - {parent for parent, _ in links})
    if kind == "pose" and frames:
        ends = _join(frames[:_LISTED]) + (", among others" if len(frames) > _LISTED else "")
        offers.append(f"Its tf chains end at {ends}: name a frame in --map as `{{frame: NAME}}`.")
    if other_case := matching([name.lower() for name in contents.types], topic.lower()):
        spelt = next(name for name in contents.types if name.lower() == other_case[0])
        offers = [f"Letter case counts in a topic's name: write {spelt} in --map."]
    cure = " ".join(offers) or f"It has no {kind} topic at all: use a bag that recorded one."
    return UserError(f"{contents.bag.path} has no topic {topic}{purpose}. {cure}")
