"""The one check of an episode, which every command that uses its motion goes through."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copilot_core.errors import UserError
from copilot_data.bag import Bag
from copilot_data.resample import resample
from copilot_data.streams import Contents, Stream
from copilot_data.topic_map import TopicMap, assign_roles

_LONGEST = 6 * 3600  # s. Stamps that span more than this have jumped.
_SILENCE = (2, 60)  # s with no pose at all, beyond which that is said, and refused


class Checked(NamedTuple):
    """A bag that has passed."""

    contents: Contents
    roles: dict[str, Stream]
    assumed: list[str]
    start: int  # ns: the first press of the deadman, within the trim
    end: int  # ns: its last release


def together(bags: Sequence[Bag], topic_map: TopicMap) -> TopicMap:
    """Return the map with which to check each of these bags as one of a set."""
    return topic_map


def check(contents: Contents, topic_map: TopicMap) -> Checked:
    """Return a bag's streams by our conventions, or refuse it in one line."""
    roles, assumed = assign_roles(contents, topic_map)
    return Checked(contents, roles, assumed, *span(contents, roles))


def _extent(contents: Contents, roles: dict[str, Stream]) -> tuple[int, int]:
    path, command = contents.bag.path, roles["operator/pose"]
    start, end = map(int, command.stamps[[0, -1]])
    if (window := contents.bag.window) and command.received is not None:
        start = min(start + max(window[0] - int(command.received[0]), 0), end)
    if end - start > _LONGEST * 1e9:
        raise UserError(
            f"{path}: the pose stamps jump by hours. Cut it there with `teleop-copilot split`, or "
            "trim it with `label`."
        )
    if (silence := _silence(roles, start, end))[0] > _SILENCE[1]:
        raise UserError(
            f"{path}: the stamps jump forward by {silence[0]:.0f} s after {silence[1]:.1f} s, with "
            "no pose in between. Cut it there with `teleop-copilot split --by gap`, or trim it."
        )
    for role in ("robot/pose", "robot/wrench"):
        if role in roles and (roles[role].stamps[0] > end or roles[role].stamps[-1] < start):
            raise UserError(
                f"{path}: {role} and operator/pose share no moment in time. Stamp them by one "
                f"clock, write `stamps: received` in --map, or leave {role} out of it."
            )
    return start, end


def _silence(roles: dict[str, Stream], start: int, end: int) -> tuple[float, float]:
    """Return the longest time in which neither command nor robot is heard, and when it begins."""
    heard = [[start, end], roles["operator/pose"].stamps, roles["robot/pose"].stamps]
    stamps = np.sort(np.clip(np.concatenate(heard), start, end), kind="stable") - start
    at = np.argmax(np.diff(stamps))
    return (stamps[at + 1] - stamps[at]) / 1e9, stamps[at] / 1e9


def span(contents: Contents, roles: dict[str, Stream]) -> tuple[int, int]:
    """Return the episode's first and last stamp, in ns.

    It lies within the trim, and runs from the first press of the deadman to its last release.
    """
    start, end = _extent(contents, roles)
    if (engaged := roles.get("operator/engaged")) is None:
        return start, end
    moments = np.unique(np.clip([start, *engaged.stamps, end], start, end))
    pressed = np.flatnonzero(resample(engaged, moments))
    if len(pressed) == 0:
        return start, start
    return int(moments[pressed[0]]), int(moments[min(pressed[-1] + 1, len(moments) - 1)])
