"""A bag's topics, looked up by the roles that they have in an export."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.topics import JOINTS
from copilot_data.export.survey import Survey
from copilot_data.mapping.map_file import in_full
from copilot_data.mapping.sources import Sources
from copilot_data.streams import OTHER_CLOCK, Contents, Stream, filled
from copilot_data.topic_map import TopicMap, assign_roles, matching, role_topics


class Source:
    """One bag, read but for its images.

    Attributes:
        roles: Its motion, by our topics' names.
        assumed: A sentence for each thing that had to be assumed.
    """

    def __init__(self, contents: Contents, topic_map: TopicMap) -> None:
        bag = contents.bag
        self.bag, self.topic_map, self.contents = bag, in_full(topic_map), contents
        self.roles, self.assumed = assign_roles(self.contents, topic_map)
        entries = self.topic_map.sources
        for role in ("operator/pose", "robot/command"):  # One topic is one stream.
            if role in entries and entries[role] == entries.get("robot/pose"):
                self.roles[role] = self.roles["robot/pose"]
        joints = self.topic("robot/joint_states", (JOINTS,))
        operator = self.topic("operator/status") if bag.policy else ""
        self.survey = Survey(bag, joints, self.topic("robot/status"), self.stamps, operator)

    def topic(self, role: str, types: tuple[str, ...] = ()) -> str:
        """Return the topic of a role, which must be of one of the `types`. Empty if it has none."""
        path, known = self.bag.path, self.contents.types
        found = matching(list(known), self.topic_map.get(role, role))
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
        return topic

    def only(self, topics: list[str], role: str) -> str:
        """Return the one topic that could have a role, and refuse several."""
        if len(topics) > 1:
            several = " and ".join(topics)
            raise UserError(f"{self.bag.path} has {several} for {role}: name one in --map.")
        return topics[0]

    def stamps(self, topic: str) -> Array:
        """Return the stamps of a topic's messages, in the order stored, on the motion's clock."""
        received, stamps = self.contents.timing[topic]
        if self.topic_map.settings.stamps == "received":
            return received
        if stamps is not None and stamps.any():
            return filled(stamps, received)
        robot = self.roles["robot/pose"]
        offset = 0 if robot.received is None else int(np.median(robot.stamps - robot.received))
        return received + (offset if abs(offset) > OTHER_CLOCK else 0)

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
        if entry is None:
            return stream
        sources = Sources(contents, self.topic_map)
        if robot := role_topics(contents, self.topic_map).get("robot/pose"):
            sources.read("robot/pose", robot)  # which settles the base frame
        return sources.read(role, topic)
