"""Coordinate frames through time: from tf, from calibrations and from the robot's own pose."""

from bisect import bisect_left
from collections import deque

import numpy as np

from copilot_core.geometry import Pose, compose, displace, displacement, relative
from copilot_core.task.grasp import UPRIGHT

_KEPT = 10 * 10**9  # ns of history
_HELD = 2 * 10**8  # ns for which a transform stands in for one that has not come
_GAP = 15 * 10**8  # ns between two transforms, beyond which nothing is known in between
_ORIGIN = Pose(np.zeros((1, 3)), UPRIGHT[None])


class NoTransformError(Exception):
    """The message says why, as a clause."""


class _Link:
    """A child's poses in its parent. A static one has the single stamp 0."""

    def __init__(self, parent: str, child: str) -> None:
        self.parent, self.child = parent, child
        self.stamps: list[int] = []
        self.poses: list[Pose] = []

    def add(self, pose: Pose, stamp: int) -> None:
        stamps = self.stamps
        # Time that jumps far back is a clock that was set, and the history no longer applies.
        if not stamp or (stamps and (not stamps[-1] or stamp < stamps[-1] - _GAP)):
            del stamps[:], self.poses[:]
        at = bisect_left(stamps, stamp)
        stamps.insert(at, stamp)
        self.poses.insert(at, pose)
        old = bisect_left(stamps, stamp - _KEPT)
        del stamps[:old], self.poses[:old]

    def at(self, stamp: int) -> Pose:
        stamps, poses = self.stamps, self.poses
        after = min(bisect_left(stamps, stamp), len(stamps) - 1)
        before = max(after - 1, 0)
        gap = stamps[after] - stamps[before]
        if stamps[before] < stamp < stamps[after] and gap <= _GAP:
            share = (stamp - stamps[before]) / gap
            return displace(poses[before], share * displacement(poses[before], poses[after]))
        nearest = min(before, after, key=lambda index: abs(stamps[index] - stamp))
        if stamps[nearest] and abs(stamps[nearest] - stamp) > _HELD:
            raise NoTransformError(f"nothing says where {self.child} was at that time")
        return poses[nearest]


class Frames:
    """Finds any frame in the base frame.

    Unlike tf's, these may form a loop, as when a calibrated camera's driver publishes its frames
    too. The shortest way to the base counts.
    """

    def __init__(self, base: str) -> None:
        self.base = base.lstrip("/")
        self._links: dict[str, dict[str, _Link]] = {}

    def add(self, parent: str, child: str, pose: Pose, stamp: int = 0) -> None:
        """Take a child's pose in its parent at `stamp`, in ns, or with 0 for all time."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.setdefault(child, {}).get(parent)
        if link is None or link.child != child:
            link = self._links[child][parent] = _Link(parent, child)
            self._links.setdefault(parent, {})[child] = link
        link.add(pose, stamp)

    def reaches(self, frame: str) -> bool:
        """Return whether a frame is joined to the base."""
        return self._way(frame) is not None

    def newest(self, frame: str) -> int | None:
        """Return the last time at which a frame's place is known; None if it never moves."""
        return min(filter(None, (link.stamps[-1] for link, _ in self._need(frame))), default=None)

    def pose(self, frame: str, stamp: int) -> Pose:
        """Return where a frame was at `stamp`."""
        pose = _ORIGIN
        for link, downward in self._need(frame):
            step = link.at(stamp)
            pose = compose(pose, step if downward else relative(step, _ORIGIN))
        return pose

    def _need(self, frame: str) -> list[tuple[_Link, bool]]:
        if (way := self._way(frame)) is None:
            raise NoTransformError(
                f"nothing joins the frame '{frame}' to '{self.base}'; publish it on tf, calibrate "
                "its camera with hand-eye, or add it to the parts file's frames"
            )
        return way

    def _way(self, frame: str) -> list[tuple[_Link, bool]] | None:
        frame, queue = frame.lstrip("/"), deque([self.base])
        ways: dict[str, list[tuple[_Link, bool]]] = {self.base: []}
        while queue and frame not in ways:
            here = queue.popleft()
            for there, link in self._links.get(here, {}).items():
                if there not in ways:
                    ways[there] = [*ways[here], (link, link.child == there)]
                    queue.append(there)
        return ways.get(frame)
