"""A bag's topics, looked up by the roles that they have in an export."""

from collections.abc import Callable

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bags.streams import Contents, Stream
from copilot_data.episodes.check import check
from copilot_data.export.survey import Survey
from copilot_data.mapping.map_file import in_full
from copilot_data.mapping.topic_map import TopicMap

_GOES_BY = {"robot/wrench": "wrench", "scene/fixed_pose": "parts", "scene/held_pose": "parts"} | {
    f"{who}/gripper": "gripper" for who in ("operator", "robot", "target")
}


class BagTopics:
    """One bag, read but for its images.

    Attributes:
        checked: What the check of an episode made of it.
        roles: Its motion, by our topics' names.
        used: The topics that have been given a role so far.
    """

    def __init__(
        self, contents: Contents, topic_map: TopicMap, keeps: Callable[[str], bool]
    ) -> None:
        """`keeps` says whether to read what goes by a name of `--without`."""
        self.bag, self.topic_map, self.contents = contents.bag, in_full(topic_map), contents
        self.checked = check(contents, topic_map, lambda r: r not in _GOES_BY or keeps(_GOES_BY[r]))
        self.roles, self.used = self.checked.roles, set(self.checked.topics.values())
        entries = self.topic_map.sources
        for role in ("operator/pose", "robot/command"):  # One topic is one stream.
            if role in entries and entries[role] == entries.get("robot/pose"):
                self.roles[role] = self.roles["robot/pose"]
        operator = self.topic("operator/status") if self.bag.policy else ""
        self.survey = Survey(self.bag, self.topic("robot/status"), operator, self.stamps)

    def topic(self, role: str, types: tuple[str, ...] = ()) -> str:
        """Return the topic of a role, which must be of one of the `types`. Empty if it has none."""
        path, known = self.bag.path, self.contents.types
        found = self.topic_map.find(list(known), role)
        if not found and role in self.topic_map:
            others = ", ".join(sorted(t for t, kind in known.items() if kind in types))
            cure = f"name one of {others} in --map" if others else "correct that line of --map"
            raise UserError(f"{path} has no topic {self.topic_map[role]} (for {role}): {cure}.")
        topic = self.only(found, role) if found else ""
        if topic and types and known[topic] not in types:
            raise UserError(
                f"{path}: {topic} is a {known[topic]}, but {role} needs a {' or '.join(types)}: "
                "name another topic in --map."
            )
        self.used.add(topic)
        return topic

    def only(self, topics: list[str], role: str) -> str:
        """Return the one topic that could have a role, and refuse several."""
        if len(topics) > 1:
            several = " and ".join(topics)
            raise UserError(f"{self.bag.path} has {several} for {role}: name one in --map.")
        return topics[0]

    def stamps(self, topic: str, otherwise: str = "") -> Array:
        """Return the stamps of a topic's messages, in the order stored, on the motion's clock."""
        return self.checked.sources.clock.stamps(self.contents.timing[topic], topic, otherwise)

    def camera_pose(self, camera: str) -> Stream | None:
        """Return a camera's poses, if the bag has them. The map may take them from tf."""
        role, contents = f"camera/{camera}/pose", self.contents
        entry = self.topic_map.sources.get(role)
        by_frame = entry and not entry.topic and contents.links
        if not (topic := next(iter(contents.links)) if by_frame else self.topic(role)):
            return None
        stream = contents.streams.get(topic)
        if topic not in contents.links and not (
            stream and stream.kind == "pose" and len(stream.stamps)
        ):
            raise UserError(
                f"{self.bag.path}: {topic} holds no valid pose for {role}: name another topic in "
                f"--map, or give --without {camera}."
            )
        if entry is None:  # It stays in its own frame, which the feature names.
            return self.checked.sources.clock.stream(contents.logs[topic], topic, seen=True)
        return self.checked.sources.read(role, topic)
