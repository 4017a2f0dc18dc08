"""Flags that several commands share."""

from argparse import ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_core.formatting import one_line

if TYPE_CHECKING:
    from argparse import _ArgumentGroup

    from copilot_core.task import Task
    from copilot_data.bags.bag import Bag
    from copilot_data.bags.selection import Filters
    from copilot_data.episodes.episode import Episode

_LATEST = 1e8  # s into a bag. More is a stamp, not a time from its start.


def add_bags(
    parser: ArgumentParser,
    also: str = "",
    outcome: str | None = None,
    recorded: bool = False,
    several: bool = False,
    optional: bool = False,
) -> None:
    """Add the BAGS argument, `--map` and the filters.

    A command may have a `--task` or an `--operator` of its own, added before these or after. The
    filter then keeps only its longer name.

    Args:
        parser: The command's.
        also: What else BAGS may be.
        outcome: The outcomes that are taken unless `--outcome` is given.
        recorded: Whether generated episodes are left out unless `--generated` is given. Those
            in which a policy drove are then left out too.
        several: Whether BAGS is a list of paths.
        optional: Whether BAGS may be left out.
    """
    text = f"a bag, a bare storage file, a folder of bags, or a LeRobot dataset{also}"
    many = "+" if several else "?" if optional else None
    parser.add_argument("bags", type=Path, nargs=many, metavar="BAGS", help=text)
    parser.add_argument("--map", type=Path, help="a YAML file that names the bags' topics")
    group = parser.add_argument_group("filters", "Commas part several values; case is ignored.")

    def add_names(*flags: str, text: str, dest: str) -> None:
        group.add_argument(
            *flags, type=names, action="extend", dest=dest, metavar="NAMES", help=text
        )

    for key in ("task", "operator"):
        about = {"text": f"only episodes of one of these {key}s", "dest": f"only_{key}"}
        try:
            add_names(f"--{key}", f"--only-{key}", **about)
        except ArgumentError:
            add_names(f"--only-{key}", **about)
    parser._optionals.conflict_handler = "resolve"  # argparse has no public way to this group.
    text = f"success, failure, interrupted, unlabelled or any (default: {outcome or 'any'})"
    add_names("--outcome", text=text, dest="outcome")
    parser.set_defaults(usual_outcome=outcome, recorded=recorded)
    add_names("--tag", text="only episodes with all of these tags", dest="tag")
    add_names("--without-tag", text="only episodes with none of these tags", dest="without_tag")
    for key, opposite, text in (
        ("assisted", "--unassisted", "that a copilot corrected"),
        ("generated", "--not-generated", "that `augment` made"),
    ):
        either = group.add_mutually_exclusive_group()
        for flag, wanted in ((f"--{key}", True), (opposite, False)):
            says = f"only episodes {text}" if wanted else "only the others"
            either.add_argument(flag, action="store_const", const=wanted, dest=key, help=says)
    group.add_argument("--with-excluded", action="store_true", help="also those that are excluded")


def names(text: str) -> list[str]:
    """Parse a list with commas in it."""
    if not (found := [name.strip() for name in text.split(",") if name.strip()]):
        raise ArgumentTypeError("give a name, or several with commas between them")
    return found


def chosen_filters(arguments: Namespace) -> "Filters":
    """Return the filters that the flags of `add_bags` set."""
    from copilot_data.bags.selection import Filters

    given = vars(arguments)
    usual = names(given["usual_outcome"]) if given.get("usual_outcome") else ()
    return Filters(
        tasks=given.get("only_task") or (),
        operators=given.get("only_operator") or (),
        outcomes=given.get("outcome") or usual,
        tags=given.get("tag") or (),
        without_tags=given.get("without_tag") or (),
        assisted=given.get("assisted"),
        generated=given.get("generated"),
        with_excluded=given.get("with_excluded", False),
    )


def chosen_bags(arguments: Namespace, task: str | None = None) -> "list[Bag]":
    """Return the bags that the flags of `add_bags` select, and refuse if there are none.

    Args:
        arguments: The parsed flags.
        task: The name of the task that the command itself was given. Unless `--only-task` says
            otherwise, bags of other tasks are left out, and those that name none are kept.
    """
    from dataclasses import replace

    from copilot_data.bags.selection import select
    from copilot_data.mapping.map_file import features_of, load_map

    filters = replace(
        chosen_filters(arguments), for_task=task, with_policies=not vars(arguments).get("recorded")
    )
    if filters.generated is None and vars(arguments).get("recorded"):
        filters = replace(filters, generated=False)
    selection = select(arguments.bags, filters, None, features_of(load_map(arguments.map)))
    if selection.left_out:
        say(f"note: {selection.sentence()}")
    if vars(arguments).get("recorded"):  # A dataset has these among its notes.
        _warn_of_troubles(selection.bags)
    return selection.bags


def _warn_of_troubles(bags: "list[Bag]") -> None:
    from copilot_data.episodes.check import troubles

    if found := [f"{bag.path}: {trouble}" for bag in bags for trouble in troubles(bag.labels)]:
        more = f" (`inspect` shows {len(found) - 1} more)" if len(found) > 1 else ""
        say(one_line(f"warning: {found[0]}{more}"))


def chosen_episodes(arguments: Namespace, task: str | None = None) -> "list[Episode]":
    """Return those bags as episodes."""
    from copilot_data.episodes.episode import read_episodes
    from copilot_data.mapping.topic_map import load_map

    topic_map = load_map(arguments.map)
    return read_episodes(chosen_bags(arguments, task), topic_map)


def task_of(bags: "list[Bag]") -> "Task | None":
    """Return the shipped task that the bags name, if they name one. Refuse a mixture."""
    from copilot_core.files.paths import presets
    from copilot_core.task_file import load_task

    named = sorted({bag.labels.get("task", "") for bag in bags} - {""})
    if len(named) > 1:
        raise UserError(f"the bags are of {' and '.join(named)}: choose one with --task.")
    return load_task(named[0]) if named and named[0] in presets("tasks") else None


def add_labels(parser: "ArgumentParser | _ArgumentGroup") -> None:
    """Add `--set`."""
    text = "give a label, such as outcome=success, task=peg or operator=ada; may be repeated"
    parser.add_argument(
        "--set", type=_pair, action="append", default=[], metavar="KEY=VALUE", help=text
    )


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"give KEY=VALUE, such as outcome=success, not {text}")
    return key.strip(), value.strip()


def interval(text: str) -> tuple[float, float | None]:
    """Parse FROM:TO in seconds. Without FROM it is 0, and without TO it is None."""
    try:
        first, last = (float(end) if end.strip() else None for end in text.split(":"))
    except ValueError:
        raise ArgumentTypeError(f"give seconds as FROM:TO, such as 1.5:12, not {text}") from None
    if not 0 <= (first or 0) < (_LATEST if last is None else last) <= _LATEST:
        raise ArgumentTypeError(f"give seconds from the bag's start, the earlier first, not {text}")
    return first or 0.0, last


def add_json(parser: ArgumentParser) -> None:
    """Add `--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")


def add_seed(parser: ArgumentParser) -> None:
    """Add `--seed`."""
    parser.add_argument("--seed", type=_seed, default=0, help="of every random draw (default: 0)")


def add_ray(parser: ArgumentParser) -> None:
    """Add `--ray`."""
    text = "share the work among the nodes of the Ray cluster whose head is at HOST:PORT"
    parser.add_argument("--ray", metavar="ADDRESS", help=text)


def seeds(text: str) -> list[int]:
    """Parse seeds with commas between them."""
    return list(dict.fromkeys(map(_seed, names(text))))


def between(least: float, most: float) -> Callable[[str], float]:
    """Return a parser of the numbers in that range."""

    def number(text: str) -> float:
        with suppress(ValueError):
            if least <= float(text) <= most:
                return float(text)
        raise ArgumentTypeError(f"give a number from {least:g} to {most:,.10g}, not {text}")

    return number


def up_to(most: int) -> Callable[[str], int]:
    """Return a parser of the whole numbers from 1 to `most`."""

    def whole(text: str) -> int:
        with suppress(ValueError):
            if 1 <= int(text) <= most:
                return int(text)
        raise ArgumentTypeError(f"give a whole number from 1 to {most:,}, not {text}")

    return whole


positive = between(1e-6, 1e6)
"""Seconds, minutes or millimetres."""

count = up_to(10**6)
"""Trials, episodes and the like, of which each takes some memory."""

steps = up_to(10**11)
"""Steps of training."""


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 10 or int(text) >= 2**32:
        raise ArgumentTypeError(f"give a whole number from 0 to {2**32 - 1}, not {text}")
    return int(text)
