"""What only the whole of a set of bags can tell about one of them."""

from collections.abc import Sequence
from pathlib import Path

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.mapping.grippers import Travel
from copilot_data.mapping.map_file import MapFile, TopicMap, in_full


class SharedMap(MapFile):
    """A map that knows the bags that it is used for, and remembers what they have shown.

    Attributes:
        travels: By a robot's label and its grippers' topics, each role's travel in each bag.
    """

    def __init__(self, bags: Sequence[Bag], topic_map: TopicMap) -> None:
        full = in_full(topic_map)
        super().__init__(full.sources, full.settings)
        self._bags = bags
        self._frames: dict[tuple[str, str], tuple[str, Path]] = {}
        self.travels: dict[tuple[str, ...], dict[str, list[Travel]]] = {}

    def like(self, bag: Bag) -> list[Bag]:
        """Return the bags of the same robot as this one, itself included."""
        others = [other for other in self._bags if other.path != bag.path]
        return [bag, *(other for other in others if robot_of(other) == robot_of(bag))]

    def require_frame(self, bag: Bag, what: str, frame: str, cure: str) -> None:
        """Refuse a frame other than that of the robot's first bag. `cure` may name {0} and {1}."""
        if not frame:
            return
        usual, first = self._frames.setdefault((robot_of(bag), what), (frame, bag.path))
        if frame != usual:
            raise UserError(
                f"{bag.path} has its {what} in the frame {frame}, but {first} in {usual}. "
                f"{cure.format(usual, frame)}"
            )


def robot_of(bag: Bag) -> str:
    """Return a bag's label `robot`. Those that have none are taken to be of one robot."""
    return bag.labels.get("robot", "").strip().casefold()
