"""Whether the robot can have been following its commands, as the map has them read."""

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import Stream
from copilot_data.mapping import sanity
from copilot_data.mapping.map_file import COMMANDS, MapEntry, MapFile


def require_following(
    bag: Bag, full: MapFile, topics: dict[str, str], roles: dict[str, Stream]
) -> None:
    """Refuse a command that lies elsewhere, or that is turned as if its w came first."""
    # Our own bridge may rightly have refused to follow.
    for role in () if bag.native else (role for role in COMMANDS if role in roles):
        topic, entry = topics[role], full.sources.get(role, MapEntry())
        placed = topic.strip("/") in full.settings.origins or entry.increments
        if not placed and (fault := sanity.apart(roles[role], roles["robot/pose"])):
            cure = (
                f"If it holds increments, write `{role}: {{topic: {topic}, increments: true}}`"
                if sanity.near_origin(roles[role])
                else "If one is the flange, give it a `tool_length`; if the command's frame lies "
                f"elsewhere, write `origins: {{{topic}: [x, y, z, qx, qy, qz, qw]}}`"
            )
            raise UserError(
                f"{bag.path}: {topic} and {topics['robot/pose']} {fault}. {cure} in --map."
            )
    pairs = [(role, "robot/pose") for role in COMMANDS if role in roles]
    for role, other in (*pairs, ("robot/pose", "operator/pose")):
        if role in full and full.sources[role].quaternion == "xyzw":
            continue
        if fault := sanity.scalar_first_beside(roles[role], roles[other]):
            raise UserError(
                f"{bag.path}: beside {topics[other]}, on {topics[role]} the {fault}. Put w last, "
                f"or write `{role}: {{topic: {topics[role]}, quaternion: wxyz}}` in --map."
            )
