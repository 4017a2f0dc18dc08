"""Poses of one tf frame in another, through the chain of links between them."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, suggest
from copilot_core.geometry import Pose, as_pose, compose, relative
from copilot_data.bags.reading.logs import Log
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Contents, Stream

Link = tuple[str, str, Log]  # the topic, the parent, and the child's pose in it


class Tree:
    """The frames of a bag's tf topics."""

    def __init__(
        self, contents: Contents, to_stream: Callable[[Log, str], Stream], topic: str = ""
    ) -> None:
        """Take every tf topic, or one and its static twin. `to_stream` gets a log and its name."""
        self._path, self._to_stream = contents.bag.path, to_stream
        self._links: defaultdict[str, list[Link]] = defaultdict(list)
        self.frames: set[str] = set()
        for name, links in contents.links.items():
            if not topic or name in (topic, f"{topic}_static"):
                for (parent, child), log in links.items():
                    self._links[child].append((name, parent, log))
                    self.frames |= {parent, child}

    def root(self, frame: str) -> str:
        """Return the frame at the top of this one's tree."""
        return self._ancestry(frame)[-1]

    def joins(self, frame: str, base: str) -> bool:
        """Return whether a chain leads from one frame to the other."""
        return {frame, base} <= self.frames and self.root(frame) == self.root(base)

    def stream(self, frame: str, base: str) -> Stream:
        """Return the frame's pose in `base`, whenever a link between them is published."""
        chains = self._chains(frame, base)
        moving = [stream for chain in chains for stream, static in chain if not static]
        streams = moving or [stream for chain in chains for stream, _ in chain]
        if not streams:
            raise UserError(f"{self._path}: {frame} is the base frame itself: name another frame.")
        stamps, index = np.unique(np.concatenate([s.stamps for s in streams]), return_index=True)
        received = np.concatenate([np.asarray(s.received) for s in streams])[index]
        # Before every moving link has been heard, the chain is not known.
        known = stamps >= max(stream.stamps[0] for stream in streams)
        values = np.hstack(_along(chains, stamps[known]))
        invalid = sum(stream.invalid for stream in streams)
        return Stream("pose", stamps[known], values, invalid, received[known], base)

    def poses(self, frame: str, base: str, stamps: Array) -> Pose:
        """Return the frame's pose in `base` at those stamps."""
        return _along(self._chains(frame, base), stamps)

    def _ancestry(self, frame: str) -> list[str]:
        if frame not in self.frames:
            cure = suggest(frame, self.frames) if self.frames else "It recorded no tf at all."
            raise UserError(f"{self._path} has no tf frame {frame}. {cure}")
        line = [frame]
        while links := self._links.get(line[-1]):
            if len(links) > 1 or links[0][1] in line:
                said = " and ".join(f"{parent} (on {topic})" for topic, parent, _ in links)
                raise UserError(
                    f"{self._path}: tf is no tree, since {line[-1]} hangs from {said}. Name one "
                    "tf topic in --map, or a pose topic instead."
                )
            line.append(links[0][1])
        return line

    def _chains(self, frame: str, base: str) -> list[list[tuple[Stream, bool]]]:
        """Return the links down to `base` and down to `frame`, from where their lines part."""
        lines = [self._ancestry(base), self._ancestry(frame)]
        if lines[0][-1] != lines[1][-1]:
            raise UserError(
                f"{self._path}: no tf chain leads from {base} to {frame}, whose tree starts at "
                f"{lines[1][-1]}. Change base_frame in --map, or record /tf_static too."
            )
        shared = set(lines[0]) & set(lines[1])
        return [[self._link(f) for f in reversed(line) if f not in shared] for line in lines]

    def _link(self, child: str) -> tuple[Stream, bool]:
        topic, parent, log = self._links[child][0]
        if static := topic.endswith("_static"):  # Its stamp means nothing, and the last one holds.
            log = log._replace(stamps=log.stamps[-1:], received=log.received[-1:])
            log = log._replace(values=log.values[-1:])
        return self._to_stream(log, f"tf from {parent} to {child}"), static


def _along(chains: list[list[tuple[Stream, bool]]], stamps: Array) -> Pose:
    ends = []
    for chain in chains:
        pose = as_pose(np.tile([0, 0, 0, 0, 0, 0, 1.0], (len(stamps), 1)))
        for stream, _ in chain:
            pose = compose(pose, as_pose(resample(stream, stamps)))
        ends.append(pose)
    return relative(*ends)
