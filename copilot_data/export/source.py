"""A bag's topics, looked up by the roles that they have in an export."""

from copilot_core.errors import UserError
from copilot_data.bag import Bag
from copilot_data.export.survey import JOINT_STATE, Survey
from copilot_data.streams import Stream, read_contents
from copilot_data.topic_map import TopicMap, assign_roles, matching


class Source:
    """One bag, read but for its images.

    Attributes:
        roles: Its motion, by our topics' names.
        assumed: A sentence for each thing that had to be assumed.
    """

    def __init__(self, bag: Bag, topic_map: TopicMap) -> None:
        self.bag, self.topic_map, self.contents = bag, topic_map, read_contents(bag)
        self.roles, self.assumed = assign_roles(self.contents, topic_map)
        for role in ("robot/command", "target/pose"):
            if role not in self.roles and (stream := self.pose(role)):
                self.roles[role] = stream
        joints = self.topic("robot/joint_states", (JOINT_STATE,))
        self.survey = Survey(bag, self.contents.types, joints, self.topic("robot/status"))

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

    def pose(self, role: str) -> Stream | None:
        """Return the poses of a role, if the bag has its topic."""
        if not (topic := self.topic(role)):
            return None
        stream = self.contents.streams.get(topic)
        if stream is None or stream.kind != "pose" or not len(stream.stamps):
            raise UserError(
                f"{self.bag.path}: {topic} holds no valid pose for {role}: name another topic in "
                "--map."
            )
        return stream

    def frame(self, stream: Stream) -> str:
        """Return the frame id that a stream's messages carry, if any."""
        topics = (topic for topic, other in self.contents.streams.items() if other is stream)
        return self.survey.frames.get(next(topics, ""), "")
