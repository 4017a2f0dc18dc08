"""Make a bag of each CSV log. The logs stay as they are. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.options import add_json, add_labels, between
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import one_line

EXAMPLE = "import-csv logs/ --out bags/ --rotation wxyz --length mm --set task=peg"
_SUFFIXES = (".csv", ".tsv", ".dat", ".txt")
_UNITS = {
    "time": ("s", "ms", "us", "ns"),
    "length": ("m", "cm", "mm", "in"),
    "angle": ("rad", "deg"),
    "force": ("n", "kn", "lbf"),
    "torque": ("nm", "nmm"),
}


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    text = f"a log of one episode, or a folder of {', '.join(_SUFFIXES)} files"
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOGS", help=text)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the bags")
    add_labels(parser)
    add_json(parser)
    said = parser.add_argument_group("what the header does not say")
    said.add_argument("--columns", type=Path, help="a YAML file that says which column is what")
    said.add_argument(
        "--rotation",
        type=str.lower,
        choices=("xyzw", "wxyz", "rpy", "rotvec"),
        help="what the rotation's columns hold, in their order",
    )
    for quantity, units in _UNITS.items():
        said.add_argument(f"--{quantity}", type=str.lower, choices=units, help="its unit")
    said.add_argument(
        "--increments",
        type=str.lower,
        choices=("base", "tool", "none"),
        help="each row is a step from the one before, along the base's or the tool's axes",
    )
    said.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    text = "rows a second, in place of a time column"
    said.add_argument("--rate", type=between(0.1, 100_000), help=text)


def execute(arguments: Namespace) -> None:
    """Import every log, or none."""
    from tqdm import tqdm

    from copilot_core.files.outputs import whole_folder
    from copilot_data.bags.writing.new_bags import write_streams
    from copilot_data.csv_logs.columns import load_columns
    from copilot_data.csv_logs.log import Reading, read_log
    from copilot_data.curation.labelling import checked_labels

    reading = Reading(
        columns=load_columns(arguments.columns) if arguments.columns else None,
        decimal={"point": ".", "comma": ","}.get(arguments.decimal, ""),
        rate=arguments.rate,
        **{key: vars(arguments)[key] or "" for key in ("rotation", "increments", *_UNITS)},
    )
    labels, episodes = checked_labels(arguments.set), list[dict[str, Any]]()
    paths = dict.fromkeys(log for path in arguments.logs for log in _logs(path))
    with whole_folder(arguments.out) as folder:
        for path in tqdm(paths, "importing", unit="log", leave=False, disable=None, delay=1):
            streams, columns, notes = read_log(path, reading)
            bag = write_streams(folder, path.stem, streams, {"imported_from": path.name} | labels)
            ends = [int(end) for stream in streams.values() for end in stream.stamps[[0, -1]]]
            episode = {"source": str(path), "path": str(arguments.out / bag.name)}
            episodes.append(
                episode
                | {"seconds": round((max(ends) - min(ends)) / 1e9, 3)}
                | {"messages": sum(len(stream.stamps) for stream in streams.values())}
                | {"columns": columns, "notes": notes}
            )
    for done in episodes:
        for note in done["notes"]:
            say(one_line(f"note: {done['source']}: {note}."))
    if arguments.json:
        print_json({"episodes": episodes})
        return
    read_as = {(role, ", ".join(own)): 1 for e in episodes for role, own in e["columns"].items()}
    print_table([["read as", "columns"], *read_as])
    print()
    keys = ("source", "path", "seconds", "messages")
    print_table([["log", "bag", *keys[2:]], *([e[key] for key in keys] for e in episodes)])


def _logs(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and file.suffix.lower() in _SUFFIXES and file.name[0] not in ".~"
    ]
    if not found:
        raise UserError(f"{path} holds no {', '.join(_SUFFIXES)} file: name the logs themselves.")
    return found
