"""Which of a bag's topics plays which of our roles."""

from copilot_core.errors import UserError
from copilot_data.mapping import sanity
from copilot_data.mapping.map_file import (
    FURTHER,
    ROLES,
    MapFile,
    TopicMap,
    in_full,
    load_map,
    matching,
)
from copilot_data.mapping.sources import Sources
from copilot_data.reading.logs import Kind
from copilot_data.streams import Contents, Stream

__all__ = [
    "ROLES",
    "TopicMap",
    "assign_roles",
    "command_topic",
    "load_map",
    "matching",
    "role_topics",
]

_COMMANDS = ("operator/pose", "robot/command", "target/pose")  # These may be twists.
_LISTED = 8  # tf frames in a message


def role_topics(contents: Contents, topic_map: TopicMap) -> dict[str, str]:
    """Return the topic of each role that the bag has one for."""
    path, full, topics = contents.bag.path, in_full(topic_map), {}
    for role, kind in (ROLES | FURTHER).items():
        found = matching(list(contents.types), full.get(role, role))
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


def assign_roles(contents: Contents, topic_map: TopicMap) -> tuple[dict[str, Stream], list[str]]:
    """Return the streams by role, and a sentence for each thing that had to be assumed.

    They are in SI units and one frame, and have passed the checks of `sanity`. Only the operator's
    pose is needed. The robot's stands in for it, or else the only pose topic.
    """
    full, topics = in_full(topic_map), role_topics(contents, topic_map)
    sources = Sources(contents, full)
    assumed = sources.assumed
    if "operator/pose" not in topics and "robot/pose" not in topics:
        if not (only := command_topic(contents, topic_map)):
            raise _missing(contents, "operator/pose", "pose")
        topics = {"operator/pose": only} | topics
        assumed.append(f"the only pose topic, {only}, is taken as the operator's command")
    roles = {role: sources.read(role, topic) for role, topic in topics.items()}
    if "operator/pose" not in roles:
        roles["operator/pose"] = roles["robot/pose"]
        assumed.append("there is no operator/pose, so the robot's pose is taken as the command")
    elif "robot/pose" not in roles:
        roles["robot/pose"] = roles["operator/pose"]
        assumed.append("there is no robot/pose, so the robot is taken to be where it was sent")
    else:
        _require_one_order(contents, full, topics, roles)
    return roles, list(dict.fromkeys(assumed))


def _require_one_order(
    contents: Contents, full: MapFile, topics: dict[str, str], roles: dict[str, Stream]
) -> None:
    for role, other in (("operator/pose", "robot/pose"), ("robot/pose", "operator/pose")):
        if role in full and full.sources[role].quaternion == "xyzw":
            continue
        if fault := sanity.scalar_first_beside(roles[role], roles[other]):
            raise UserError(
                f"{contents.bag.path}: beside {topics[other]}, on {topics[role]} the {fault}. Put "
                f"w last, or write `{role}: {{topic: {topics[role]}, quaternion: wxyz}}` in --map."
            )


def _suits(contents: Contents, topic: str, role: str, kind: Kind) -> bool:
    if topic in contents.links:
        return kind == "pose"
    found = contents.streams[topic].kind if topic in contents.streams else None
    return found == kind or (found == "twist" and role in _COMMANDS)


def _topics_of(contents: Contents, kind: Kind) -> list[str]:
    return sorted(t for t, s in contents.streams.items() if s.kind == kind and len(s.stamps))


def _join(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _missing(contents: Contents, topic: str, kind: Kind, purpose: str = "") -> UserError:
    offers = []
    for what in (kind, "twist") if kind == "pose" else (kind,):
        if topics := _topics_of(contents, what):
            verb = "topics are" if len(topics) > 1 else "topic is"
            offers.append(f"Its {what} {verb} {_join(topics)}: name one in --map.")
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
