"""The one check of an episode, which every command that uses its motion goes through.

Where the recording settles how to read it, the streams come out by our conventions. Where it does
not, the bag is refused in one line that names the cause and the setting that resolves it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bags.bag import METADATA, Bag
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Contents, Stream
from copilot_data.mapping import grippers
from copilot_data.mapping.gripper_ranges import GripperRanges
from copilot_data.mapping.map_file import COMMANDS
from copilot_data.mapping.role_reader import RoleReader
from copilot_data.mapping.shared_map import SharedMap
from copilot_data.mapping.topic_map import TopicMap, assign

_LONGEST = 6 * 3600  # s. Stamps that span more than this have jumped.
_SILENCE = (2, 60)  # s with no pose at all, beyond which that is said, and refused
_UNHEARD = 1.5  # s, and three of its periods, for which a sensor may be silent while the arm moves
_MOVES = 0.005  # m, or a tenth of the radians of a joint
_STEADY = 10  # messages
_STRAYS = 0.03  # m from a command that has stopped


class Checked(NamedTuple):
    """A bag that has passed. Its roles are in SI units, one frame and one clock.

    A gripper runs from 0, shut, to 1, open. A bag of joints alone has no poses among its roles.
    """

    contents: Contents
    roles: dict[str, Stream]
    topics: dict[str, str]  # of the roles that it has one for
    sources: RoleReader  # which reads more of it
    extent: tuple[int, int]  # ns: the first and the last command within the trim
    start: int  # ns: the first press of the deadman within those
    end: int  # ns: its last release

    @property
    def assumed(self) -> list[str]:
        """A sentence for each thing that had to be assumed."""
        return list(dict.fromkeys(self.sources.assumed))

    def require_heard(self, name: str, stamps: Array, otherwise: str = "") -> None:
        """Refuse a sensor that falls silent while the arm moves: its last value would be a lie."""
        roles = self.roles
        witness = _robot(roles)
        if stamps is witness.stamps:
            witness = roles.get("robot/command") or _command(roles)
        for first, last in self._silences(stamps):
            # A stream that stood still in a pause may resume a moment after the other.
            values = resample(witness, np.linspace(first + 0.25e9, last - 0.25e9, 20, dtype=int))
            places = values[:, :3] if witness.kind == "pose" else values / 10
            if np.ptp(places, axis=0).max() > _MOVES:
                raise self._silent(name, first, last, otherwise)

    def require_commanded(self, role: str) -> None:
        """Refuse a command that falls silent while the arm goes elsewhere."""
        command = self.roles[role]
        for first, last in self._silences(command.stamps):
            moments = np.linspace(first, last - 0.25e9, 20, dtype=int)
            offsets = resample(self.roles["robot/pose"], moments) - resample(command, moments)
            distances = np.linalg.norm(offsets[:, :3], axis=1)
            if distances.max() - distances[0 if first >= command.stamps[0] else -1] > _STRAYS:
                raise self._silent(self.topics[role], first, last)

    def _silences(self, stamps: Array) -> Iterator[Array]:
        period = np.median(np.diff(stamps)) if len(stamps) > 2 else 0
        heard = np.clip(np.concatenate([[self.start], stamps, [self.end]]), self.start, self.end)
        longest = max(_UNHEARD * 1e9, 3 * period)
        return (heard[at : at + 2] for at in np.flatnonzero(np.diff(heard) > longest))

    def _silent(self, name: str, first: int, last: int, otherwise: str = "") -> UserError:
        bag, command = self.contents.bag, _command(self.roles)
        delay = 0 if command.received is None else int(np.median(command.received - command.stamps))
        since, until = (max(stamp + delay - bag.start, 0) / 1e9 for stamp in (first, last))
        return UserError(
            f"{bag.path}: {name} is silent from {since:.1f} s to {until:.1f} s, while the arm "
            "moves. Trim that off with `teleop-copilot label --trim`, or leave the bag out with "
            f"`--exclude`{otherwise}."
        )

    def require_base_axes(self) -> None:
        """Refuse a wrench in its sensor's own axes, for what cannot name their frame."""
        wrench, base = self.roles.get("robot/wrench"), _robot(self.roles).frame
        if wrench and base and wrench.frame not in ("", base):
            raise UserError(
                f"{self.contents.bag.path}: {(topic := self.topics['robot/wrench'])} is in the "
                f"frame {wrench.frame}, which no tf joins to {base}. Write `robot/wrench: {{topic: "
                f"{topic}, axes: tool}}` in --map, or `axes: base`."
            )


def together(bags: Sequence[Bag], topic_map: TopicMap) -> TopicMap:
    """Return the map with which to check each of these bags as one of a set."""
    return SharedMap(bags, topic_map)


def check(
    contents: Contents, topic_map: TopicMap, wanted: Callable[[str], bool] = lambda role: True
) -> Checked:
    """Return those of a bag's roles that are `wanted`, or refuse it."""
    bag = contents.bag
    peers = topic_map if isinstance(topic_map, SharedMap) else SharedMap((), topic_map)
    roles, topics, sources = assigned = assign(contents, peers, wanted)
    first, last = _extent(contents, roles, sources.assumed)
    for role, stream in roles.items():
        _require_overlap(bag, topics.get(role, role), role, stream, first, last)
    GripperRanges(contents, peers, assigned).settle(first)
    if (engaged := roles.get("operator/engaged")) and grippers.comes_late(engaged, first):
        pressed = bool(engaged.values[0, 0])  # If it is sent on change, it was otherwise before.
        before = not pressed and grippers.sent_on_change(engaged)
        roles["operator/engaged"] = grippers.begun_with(engaged, first, before)
    checked = Checked(contents, roles, topics, sources, (first, last), *_span(roles, first, last))
    _require_no_silence(checked)
    _require_usual_frames(peers, checked)
    sources.assumed.extend(_remarks(bag))
    return checked


def troubles(labels: dict[str, str]) -> Iterator[str]:
    """Yield what a bag's own labels say against it."""
    if labels.get("dropped", "0") not in ("", "0"):
        yield f"the recorder lost {labels['dropped']} messages"
    if labels.get("warnings"):
        yield f"the recorder warned: {labels['warnings']}"
    verdict = labels.get("sim_outcome", "")
    if labels.get("outcome") == "success" and verdict not in ("", "success"):
        yield f"labelled a success, but the simulator says {verdict}"


def _remarks(bag: Bag) -> Iterator[str]:
    if len(bag.files) > 1 and not (bag.path / METADATA).is_file():
        yield f"numbered files with no {METADATA} are one recording, since each continues the last"


def _command(roles: dict[str, Stream]) -> Stream:
    names = ("operator/pose", "operator/joint_states", "robot/joint_states")
    return next(roles[name] for name in names if name in roles)


def _robot(roles: dict[str, Stream]) -> Stream:
    return roles.get("robot/pose") or roles.get("robot/joint_states") or _command(roles)


def _extent(contents: Contents, roles: dict[str, Stream], assumed: list[str]) -> tuple[int, int]:
    """Return the command's first and last stamp within the trim."""
    path, command = contents.bag.path, _command(roles)
    start, end = map(int, command.stamps[[0, -1]])
    if (window := contents.bag.window) and command.received is not None:
        start = min(start + max(window[0] - int(command.received[0]), 0), end)
    if end - start > _LONGEST * 1e9:
        raise UserError(
            f"{path}: the pose stamps jump by hours. Cut it there with `teleop-copilot split`, or "
            "trim it with `label`."
        )
    heard = np.concatenate([[start, end], command.stamps, _robot(roles).stamps])
    stamps = np.sort(np.clip(heard, start, end), kind="stable") - start
    at = np.argmax(np.diff(stamps))
    if (silence := (stamps[at + 1] - stamps[at]) / 1e9) > _SILENCE[1]:
        raise UserError(
            f"{path}: the stamps jump forward by {silence:.0f} s after {stamps[at] / 1e9:.1f} s, "
            "with no pose in between. Cut it there with `teleop-copilot split --by gap`, or trim "
            "it."
        )
    if silence > _SILENCE[0]:
        assumed.append("a gap of some seconds in the stamps is a pause, not a jump of the clock")
    return start, end


def _require_overlap(bag: Bag, topic: str, role: str, stream: Stream, start: int, end: int) -> None:
    """Refuse a stream that misses the episode, although it was received when it was stamped."""
    moving = len(stream.stamps) >= _STEADY and (stream.values != stream.values[0]).any()
    sensor = role in ("robot/pose", "robot/wrench", "robot/joint_states")
    early, late = stream.stamps[-1] < start, stream.stamps[0] > end
    if (early and (sensor or moving)) or (late and (sensor or moving or "gripper" in role)):
        raise UserError(
            f"{bag.path}: {topic} and the operator's commands share no moment in time. Stamp them "
            f"by one clock, write `stamps: received` in --map, or leave {role} out of it."
        )


def _span(roles: dict[str, Stream], start: int, end: int) -> tuple[int, int]:
    if (engaged := roles.get("operator/engaged")) is None:
        return start, end
    moments = np.unique(np.clip([start, *engaged.stamps, end], start, end))
    pressed = np.flatnonzero(resample(engaged, moments))
    if len(pressed) == 0:
        return start, start
    return int(moments[pressed[0]]), int(moments[min(pressed[-1] + 1, len(moments) - 1)])


def _require_no_silence(checked: Checked) -> None:
    roles, topics = checked.roles, checked.topics
    for role in ("robot/pose", "robot/joint_states", "robot/wrench"):
        if role in roles and role in topics:
            checked.require_heard(topics[role], roles[role].stamps)
    fingers = roles.get("robot/gripper")
    # Some drivers report only changes, and some nothing while they grasp.
    if fingers and (np.diff(fingers.values[:, 0]) == 0).sum() >= _STEADY:
        unbroken = np.arange(fingers.stamps[0], fingers.stamps[-1] + 1, 10**8)
        checked.require_heard(topics["robot/gripper"], unbroken)
    sent = next((role for role in COMMANDS if role in topics), "")
    if sent and "robot/pose" in topics and not checked.contents.bag.native:
        checked.require_commanded(sent)


def _require_usual_frames(peers: SharedMap, checked: Checked) -> None:
    bag, roles = checked.contents.bag, checked.roles
    if poses := roles.get("robot/pose"):
        cure = (
            "Write `base_frame: {0}` in --map, and unless tf leads there, `origins: {{{1}: [x, y, "
            "z, qx, qy, qz, qw]}}`: [0, 0, 0] if the two are one."
        )
        peers.require_frame(bag, "poses", poses.frame or roles["operator/pose"].frame, cure)
    if wrench := roles.get("robot/wrench"):
        cure = "Give robot/wrench `axes: tool` or `axes: base` in --map, or use the bags apart."
        peers.require_frame(bag, "wrench", wrench.frame, cure)
