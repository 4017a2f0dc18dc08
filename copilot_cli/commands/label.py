"""Relabel, tag, trim or exclude episodes, or take that back. No bag is touched. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_bags, add_json, add_labels, chosen_filters, interval, names
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError

if TYPE_CHECKING:
    from copilot_data.bags.bag import Bag
    from copilot_data.bags.edits import Edit

EXAMPLE = "label bags/ep_0003 bags/ep_0007 --set outcome=failure --add-tag slipped"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    changes = parser.add_argument_group("changes", "Without one, the labels are only shown.")
    add_labels(changes)
    for flag, text in (
        ("--unset", "go back to the recorded value of these labels"),
        ("--add-tag", "tag the episodes"),
        ("--remove-tag", "take these tags off"),
    ):
        changes.add_argument(
            flag, type=names, action="extend", default=[], metavar="NAMES", help=text
        )
    trim = changes.add_mutually_exclusive_group()
    trim.add_argument(
        "--trim",
        type=interval,
        metavar="FROM:TO",
        help="keep these seconds, counted from the bag's first message; either may be left out",
    )
    trim.add_argument(
        "--untrim", action="store_const", const=(0, None), dest="trim", help="keep all of it again"
    )
    use = changes.add_mutually_exclusive_group()
    for flag, text in (("--exclude", "every command leaves it out"), ("--include", "take it back")):
        const = flag == "--exclude"
        use.add_argument(flag, action="store_const", const=const, dest="excluded", help=text)
    changes.add_argument("--undo", action="store_true", help="take back the latest `label` command")
    add_bags(parser, "; or several of those", several=True)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Check the change against every chosen bag, make it, and show the result."""
    from dataclasses import replace

    from copilot_data.curation.labelling import choose, edit_all, undo_latest

    change = _change(arguments)
    bags = choose(arguments.bags, replace(chosen_filters(arguments), with_excluded=True))
    changed = []
    if arguments.undo:
        if change:
            raise UserError("--undo goes with no other change: give it alone.")
        changed = undo_latest(bags)
    elif change:
        changed = edit_all(bags, change)
    episodes = [_describe(bag) | {"changed": bag in changed} for bag in bags]
    if arguments.json:
        print_json({"changed": len(changed), "episodes": episodes})
        return
    _print(episodes)
    if change or arguments.undo:
        say(f"{len(changed)} of {len(bags)} bag(s) changed.")
    else:
        say("Nothing was changed. To relabel, give for instance --set outcome=failure.")


def _change(arguments: Namespace) -> "Edit | None":
    from copilot_data.bags.edits import Edit
    from copilot_data.curation.labelling import checked_labels, checked_text

    unset = dict.fromkeys(key.lower() for key in arguments.unset)
    change = Edit(
        labels={**unset, **checked_labels(arguments.set)},
        add_tags=tuple(checked_text(tag).casefold() for tag in arguments.add_tag),
        remove_tags=tuple(tag.casefold() for tag in arguments.remove_tag),
        trim=arguments.trim,
        excluded=arguments.excluded,
    )
    return None if change == Edit(time=change.time) else change


def _describe(bag: "Bag") -> dict[str, Any]:
    return {
        "path": str(bag.path),
        "labels": bag.labels,
        "relabelled": {key: bag.recorded.get(key) for key in bag.later.labels},
        "tags": sorted(bag.later.tags),
        "trim": bag.later.trim,
        "excluded": bag.later.excluded,
    }


def _print(episodes: list[dict[str, Any]]) -> None:
    usual = ["outcome", "task", "operator"]
    keys = usual + sorted({key for e in episodes for key in e["relabelled"]}.difference(usual))
    rows: list[list[object]] = [["bag", *keys, "tags", "trim, s", "excluded"]]
    for e in episodes:
        cells = []
        for key in keys:
            value, was = e["labels"].get(key) or "-", e["relabelled"].get(key)
            cells.append(f"{value} (was {was})" if was and was != value else value)
        trim = e["trim"] and ":".join("" if end is None else f"{end:g}" for end in e["trim"])
        excluded = "yes" if e["excluded"] else None
        rows.append([e["path"], *cells, ",".join(e["tags"]) or None, trim, excluded])
    print_table(rows)
