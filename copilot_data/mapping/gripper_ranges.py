"""A bag's grippers by our convention: their ends from the map, or from all the robot's bags."""

from collections import defaultdict
from contextlib import suppress

from copilot_core.errors import UserError
from copilot_data.bags.streams import Contents, Stream, read_contents, to_stream
from copilot_data.mapping import grippers
from copilot_data.mapping.grippers import Travel
from copilot_data.mapping.map_file import MapEntry
from copilot_data.mapping.role_reader import RoleReader
from copilot_data.mapping.shared_map import SharedMap, robot_of
from copilot_data.mapping.topic_map import Assigned

_COMMAND, _MEASURED = _ROLES = ("operator/gripper", "robot/gripper")
_BEYOND = 0.25  # of the range that the map gives


class GripperRanges:
    """Brings the grippers among one bag's roles to 0, shut, and 1, open."""

    def __init__(self, contents: Contents, peers: SharedMap, assigned: Assigned) -> None:
        self._contents, self._peers, self._path = contents, peers, contents.bag.path
        self._roles, self._assumed = assigned.roles, assigned.sources.assumed
        self._topics = {role: assigned.topics[role] for role in _ROLES if role in self._roles}

    def settle(self, start: int) -> None:
        """Replace the streams, so that they hold from the ns of `start` on, or refuse."""
        roles = self._roles
        for role in reversed(self._topics):
            roles[role] = grippers.scaled(roles[role], *self._ends(role))
        if (command := roles.get(_COMMAND)) is None:
            return
        measured = roles.get(_MEASURED)
        given = all(self._entry(role).open is not None for role in _ROLES)
        if measured and not given and grippers.opposed(command, measured):
            role = next(role for role in _ROLES if self._entry(role).open is None)
            raise UserError(
                f"{self._path}: {self._topics[_MEASURED]} grows as {self._topics[_COMMAND]} "
                f"shrinks. Give the ends of both in --map, as in {self._cure(role)}."
            )
        if grippers.comes_late(command, start):
            roles[_COMMAND] = grippers.begun_with(command, start, self._initial(start))

    def _entry(self, role: str) -> MapEntry:
        return self._peers.sources.get(role, MapEntry())

    def _cure(self, role: str, keys: str = "open: NUMBER, closed: NUMBER") -> str:
        joint = f" joint: {joint}," if (joint := self._entry(role).joint) else ""
        return f"`{role}: {{topic: {self._topics[role]},{joint} {keys}}}`"

    def _ends(self, role: str) -> tuple[float, float]:
        """Return what it reads when shut, and when open."""
        entry, topic, bag = self._entry(role), self._topics[role], self._contents.bag
        own = Travel.of(self._roles[role].values)
        if entry.open is not None and entry.closed is not None:
            low, high = sorted((entry.open, entry.closed))
            if max(low - own.least, own.most - high) > _BEYOND * (high - low):
                raise UserError(
                    f"{self._path}: {topic} runs from {own.least:.3g} to {own.most:.3g}, far "
                    f"beyond its ends in --map: give open and closed for {role} in its own unit."
                )
            return entry.closed, entry.open
        by_our_name = f"/{topic}".endswith(f"/{role}") and "imported_from" not in bag.recorded
        if by_our_name and (bag.native or grippers.is_share([own], certainly=True)):
            return 0, 1
        travels = self._travels()[role]
        if by_our_name and grippers.is_share(travels):
            return 0, 1
        opened, ambiguity = grippers.guess_open(travels, topic in self._contents.joints)
        if ambiguity:
            raise UserError(
                f"{self._path}: the gripper on {topic} {ambiguity}. Give what it reads at "
                f"its two ends in --map: {self._cure(role)}."
            )
        if opened != 1:
            self._assumed.append(
                f"{topic} is taken to be shut at 0 and open at {opened:.4g}, its widest value in "
                "any of the bags"
            )
        return 0, opened

    def _travels(self) -> dict[str, list[Travel]]:
        bag, topics = self._contents.bag, self._topics
        if (key := (robot_of(bag), *topics.values())) not in self._peers.travels:
            found = self._peers.travels[key] = defaultdict(list)
            for peer in self._peers.like(bag):
                with suppress(UserError):  # That bag is refused when its own turn comes.
                    contents = (
                        self._contents if peer is bag else read_contents(peer, topics.values())
                    )
                    for role in (role for role in topics if topics[role] in contents.logs):
                        found[role] += self._travel(contents, role)
        return self._peers.travels[key]

    def _travel(self, contents: Contents, role: str) -> list[Travel]:
        log = RoleReader(contents, self._peers).log(role, self._topics[role])
        if not len((stream := to_stream(log._replace(stamps=log.received))).stamps):
            return []
        begun = contents.bag.window[0] if contents.bag.window else contents.bag.start
        if role == _MEASURED or not grippers.comes_late(stream, begun):
            return [Travel.of(stream.values)]
        travel = Travel.of(stream.values, grippers.sent_on_change(stream))
        # The fingers will show which way it goes.
        return [travel._replace(first=travel.most) if _MEASURED in self._topics else travel]

    def _initial(self, start: int) -> float:
        command: Stream = self._roles[_COMMAND]
        if given := self._entry(_COMMAND).initial:
            return float(given == "open")
        if (value := grippers.before_first(command, self._roles.get(_MEASURED))) is None:
            raise UserError(
                f"{self._path}: the first command on {self._topics[_COMMAND]} comes after "
                f"{(command.stamps[0] - start) / 1e9:.1f} s, and nothing shows the one before it. "
                f"Write {self._cure(_COMMAND, 'initial: open')} in --map, or `closed`."
            )
        return value
