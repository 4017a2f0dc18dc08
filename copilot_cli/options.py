"""Flags that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from copilot_data.bag import Bag
    from copilot_data.episode import Episode


def add_bags(parser: ArgumentParser, also: str = "") -> None:
    """Add the BAGS argument and `--map`."""
    text = f"a bag, a bare storage file, or a folder of bags{also}"
    parser.add_argument("bags", type=Path, metavar="BAGS", help=text)
    parser.add_argument("--map", type=Path, help="a YAML file that names the bags' topics")


def chosen_bags(arguments: Namespace) -> "list[Bag]":
    """Return the bags that the flags of `add_bags` select."""
    from copilot_data.bag import Bag, find_bags

    return [Bag(path) for path in find_bags(arguments.bags)]


def chosen_episodes(arguments: Namespace) -> "list[Episode]":
    """Return those bags as episodes."""
    from copilot_data.episode import load_episodes
    from copilot_data.topic_map import load_map

    return load_episodes(arguments.bags, load_map(arguments.map))


def add_json(parser: ArgumentParser) -> None:
    """Add `--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")


def add_seed(parser: ArgumentParser) -> None:
    """Add `--seed`."""
    parser.add_argument("--seed", type=_seed, default=0, help="of every random draw (default: 0)")


def positive(text: str) -> float:
    """Parse a number above zero."""
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"give a number above 0, not {text}")
    return float(text)


def count(text: str) -> int:
    """Parse a whole number above zero."""
    positive(text)
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"give a whole number from 0 to {2**32 - 1}, not {text}")
    return int(text)
