"""Bags that hold the same recording, under whatever name and in whatever storage."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag

_PROVENANCE = ("imported_from", "split_from")


def find_copies(bags: Iterable[Bag]) -> dict[Path, Path]:
    """Return each bag that is a copy, and the bag that stands for it.

    That is the one that was labelled last, so a stale backup brings back no old outcome. Copies
    that are trimmed to different parts of the recording are episodes of their own.
    """
    groups = [list(bags)]
    # Real recordings differ in their start, so only true copies are read here.
    for key in (lambda bag: bag.start, Bag.count, _digest):
        groups = [alike for group in groups for alike in _alike(group, key)]
    copies = {}
    for group in groups:
        kept: list[Bag] = []
        for bag in sorted(group, key=_standing, reverse=True):
            if original := next((other for other in kept if _same_episode(bag, other)), None):
                copies[bag.path] = original.path
            else:
                kept.append(bag)
    return copies


def find_split(bags: Sequence[Bag]) -> set[Path]:
    """Return the long bags whose pieces are among the bags too."""
    pieces = defaultdict(list)
    for bag in bags:
        pieces[bag.recorded.get("split_from")].append(bag)
    return {
        bag.path
        for bag in bags
        if any(_is_piece(piece, bag) for piece in pieces.get(bag.path.name, ()) if piece is not bag)
    }


def _is_piece(piece: Bag, whole: Bag) -> bool:
    """Another day's bag may have the same name, but not the same time."""
    seconds = re.findall(r"\d+\.?\d*", piece.recorded.get("split_seconds", ""))
    return bool(seconds) and 0 <= piece.start - whole.start <= float(seconds[-1]) * 1e9


def _alike(bags: list[Bag], key: Callable[[Bag], Hashable]) -> Iterator[list[Bag]]:
    groups = defaultdict(list)
    for bag in bags:
        with suppress(UserError):  # Whoever reads that bag is told what is wrong with it.
            groups[key(bag)].append(bag)
    return (group for group in groups.values() if len(group) > 1)


def _digest(bag: Bag) -> int:
    """Return a hash of the messages that does not depend on the order in which they are stored."""
    hashes = (
        hashlib.sha256(f"{topic} {received} ".encode() + data).digest()
        for topic, _, received, data in bag.messages(trimmed=False)
    )
    return sum(map(int.from_bytes, hashes))


def _standing(bag: Bag) -> tuple[str, bool, int]:
    """A copy's name is usually the longer: `ep_0001 (copy)`, or `backup/ep_0001`."""
    return bag.edits[-1].time if bag.edits else "", bool(bag.recorded), -len(str(bag.path))


def _same_episode(one: Bag, other: Bag) -> bool:
    said = [{k: v for k, v in b.recorded.items() if k not in _PROVENANCE} for b in (one, other)]
    if all(said) and said[0] != said[1]:
        return False
    if not (one.window and other.window):
        return True
    return one.window[0] < other.window[1] and other.window[0] < one.window[1]
