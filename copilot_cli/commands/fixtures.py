"""Write a task's fixture, parts and part holder as STL files to print. Needs no ROS."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table

EXAMPLE = "fixtures --task peg --clearance 0.2 --out stl/"
_MOST = 2  # mm


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument(
        "--task", default="peg", help="a shipped task or a YAML file (default: peg)"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the files")
    text = "added to the diameter of each hole, to make up for the printer (default: 0)"
    parser.add_argument("--clearance", type=_clearance, default=0.0, metavar="MM", help=text)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Write and list the files."""
    from copilot_core.files.outputs import whole_folder
    from copilot_core.task_file import load_task
    from sim_training.fixtures import pieces_of
    from sim_training.fixtures.solids import to_stl

    task, files = load_task(arguments.task), list[dict[str, Any]]()
    pieces = pieces_of(task, arguments.clearance)
    with whole_folder(arguments.out) as folder:
        for piece in pieces:
            name, box = f"{piece.name}.stl", piece.solid.bounding_box()
            (folder / name).write_bytes(to_stl(piece))
            size = [round(high - low, 1) for low, high in zip(box[:3], box[3:], strict=True)]
            files.append({"file": str(arguments.out / name), "size_mm": size, "about": piece.about})
    if arguments.json:
        print_json({"task": task.name, "clearance_mm": arguments.clearance, "files": files})
        return
    rows = [[f["file"], " x ".join(f"{n:g}" for n in f["size_mm"]), f["about"]] for f in files]
    print_table([["file", "size, mm", ""], *rows])
    print("The files are in millimetres, and stand as they are to be printed.")


def _clearance(text: str) -> float:
    if not 0 <= float(text) <= _MOST:
        raise ArgumentTypeError(f"give millimetres from 0 to {_MOST}, not {text}")
    return float(text)
