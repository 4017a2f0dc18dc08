"""Cut long bags into a bag for each episode. The long ones stay as they are. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_bags, add_json, add_labels, chosen_bags, interval, positive
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError

if TYPE_CHECKING:
    from copilot_data.bags.streams import Contents
    from copilot_data.curation.pieces import Piece
    from copilot_data.mapping.topic_map import TopicMap

EXAMPLE = "split afternoon.bag --map topics.yaml --by rest --out bags/ --set task=peg"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser)
    parser.add_argument(
        "--out", type=Path, help="a new folder; without it, the cuts are only shown"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--by",
        choices=("deadman", "rest", "gap"),
        help="cut where the deadman is released, the command rests, or its messages stop "
        "(default: the deadman if there is one, else rests)",
    )
    where.add_argument(
        "--at",
        type=interval,
        nargs="+",
        action="extend",
        metavar="FROM:TO",
        help="or give each episode's seconds from the bag's first message",
    )
    for flag, default, metavar, text in (
        ("--pause", 2.0, "S", "a shorter one stays inside its episode"),
        ("--still", 5.0, "MM/S", "a slower command is at rest"),
        ("--shortest", 1.0, "S", "a shorter piece is left out"),
    ):
        text = f"{text} (default: {default:g})"
        parser.add_argument(flag, type=positive, default=default, metavar=metavar, help=text)
    add_labels(parser)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Find the episodes, write them and list them."""
    from tqdm import tqdm

    from copilot_core.files.outputs import whole_folder
    from copilot_data.bags.streams import read_contents
    from copilot_data.curation.labelling import checked_labels
    from copilot_data.curation.splitting import uncopied, write_pieces
    from copilot_data.mapping.topic_map import load_map

    labels, topic_map, out = checked_labels(arguments.set), load_map(arguments.map), arguments.out
    bags, episodes, notes = chosen_bags(arguments), list[dict[str, Any]](), list[str]()
    if arguments.at and len(bags) > 1:
        raise UserError(f"--at cuts one bag, and {arguments.bags} has {len(bags)}: name one.")
    if out and any(out.resolve().is_relative_to(bag.path.resolve()) for bag in bags):
        raise UserError(f"{out} is inside a bag: choose another --out.")
    with whole_folder(out) if out else nullcontext() as folder:
        for bag in tqdm(bags, "splitting", unit="bag", leave=False, disable=None, delay=1):
            contents = read_contents(bag)
            pieces = _pieces(contents, topic_map, arguments, notes)
            paths: list[str | None] = [None] * len(pieces)
            if folder:
                written = write_pieces(contents, pieces, folder, labels, topic_map)
                paths = [str(out / path.name) for path in written]
            if lost := uncopied(contents):
                notes.append(f"{', '.join(lost)} cannot go into a ROS 2 bag, and stay behind.")
            for path, piece in zip(paths, pieces, strict=True):
                first, last = (round((end - bag.start) / 1e9, 3) for end in piece)
                episodes.append({"source": str(bag.path), "from": first, "to": last, "path": path})
    for note in dict.fromkeys(notes):
        say(f"note: {note}")
    if arguments.json:
        print_json({"episodes": episodes})
        return
    print_table([["source", "from, s", "to, s", "bag"], *([*e.values()] for e in episodes)])
    ending = f"are in {out}" if out else "found. To write them, add --out"
    print(f"\n{len(episodes)} episode(s) {ending}.")


def _pieces(
    contents: "Contents", topic_map: "TopicMap", arguments: Namespace, notes: list[str]
) -> "list[Piece]":
    from copilot_data.curation.pieces import find_pieces, pieces_at

    if arguments.at:
        return pieces_at(contents, arguments.at)
    path, still = contents.bag.path, arguments.still / 1000
    found, by = find_pieces(contents, topic_map, arguments.by, arguments.pause, still)
    pieces = [(first, last) for first, last in found if last - first >= arguments.shortest * 1e9]
    if not pieces:
        raise UserError(
            f"--by {by} finds no episode of {arguments.shortest:g} s in {path}: try another --by, "
            "a lower --still or --shortest, or --at."
        )
    if short := len(found) - len(pieces):
        notes.append(f"{short} piece(s) of {path} are under {arguments.shortest:g} s: left out.")
    if len(found) == 1:
        notes.append(f"--by {by} finds no pause of {arguments.pause:g} s inside {path}.")
    return pieces
