"""Write printable marker boards and a calibration card, and add the boards to a parts file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, say
from copilot_core.errors import UserError

EXAMPLE = "markers --task peg --parts parts.yaml --out markers.pdf"
_STANDS_ON_IT = {"fixed": "the fixture", "held": "the part's holder"}


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--task", default="peg", help="a task or a YAML file (default: peg)")
    text = "a parts file, to make or add to: each part with no source gets a marker board"
    parser.add_argument("--parts", type=Path, required=True, help=text)
    parser.add_argument("--out", type=Path, required=True, help="a new PDF file")
    parser.add_argument("--paper", choices=("a4", "letter"), default="a4", help="(default: a4)")
    parser.add_argument("--camera", default="", help="which one looks for the new boards")
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Draw the file's marker boards, adding those that it lacks."""
    from copilot_core.files.outputs import whole_file
    from copilot_core.perception.marker_sheet import Page, write_sheets
    from copilot_core.perception.markers import card_board, part_board
    from copilot_core.perception.parts_file import (
        CARD_IDS,
        PARTS,
        PoseSource,
        parts_to_update,
        update_parts,
    )
    from copilot_core.task_file import load_task
    from sim_training.world.parts import parts_of

    task, out, path = load_task(arguments.task), arguments.out, arguments.parts
    if out.exists() or out.suffix.lower() != ".pdf":
        raise UserError(f"{out} is not a new .pdf file: choose another --out, or move it away.")
    parts = parts_to_update(path, task.name)
    free = sorted(
        set(range(CARD_IDS[0]))
        - {n for marker_board in parts.boards.values() for n in marker_board.ids}
    )
    heights = {"fixed": round(parts_of(task).mouth_height, 6), "held": 0.0}
    added: dict[str, Any] = {}
    for part in PARTS:
        if part not in parts.sources:
            marker_board = {"ids": free[4 * len(added) :][:4], "size": 0.03, "spread": 0.05}
            marker_board |= {"camera": arguments.camera} if arguments.camera else {}
            added[part] = {
                "markers": marker_board,
                "offset": {"position": [0.0, 0.0, heights[part]]},
            }
    sources = parts.sources | {part: PoseSource(**entry) for part, entry in added.items()}

    pages = []
    for part, source in sources.items():
        if source.markers:
            x, y, z = (f"{1000 * value:g}" for value in source.offset.position)
            point = "mouth" if part == "fixed" else "leading end"
            lines = [
                f"Glue this flat, and fasten {_STANDS_ON_IT[part]} on it.",
                f"{path.name} puts the part's {point} at x {x}, y {y} and z {z} mm from the cross.",
                f"Markers {', '.join(map(str, source.markers.ids))} of ArUco's 4x4_50.",
            ]
            title = f"{task.name}: the {part} part's marker board"
            pages.append(Page(part_board(source.markers), title, lines, cross=True))
    lines = [
        "Glue this to a stiff, flat board.",
        "For a wrist camera, fasten it to the table. For a fixed camera, hold it in the gripper.",
    ]
    pages.append(Page(card_board(), "Hand-eye calibration card", lines, cross=False))
    with whole_file(out) as scratch:
        write_sheets(pages, arguments.paper, scratch)
        if added:
            update_parts(path, {"task": task.name, **added})

    for part in added:
        mm = 1000 * heights[part]
        say(
            f"assumed: the {part} part is {mm:g} mm above its board; measure it, and set its offset"
        )
    if arguments.json:
        print_json({"out": str(out), "pages": [p.title for p in pages], "added": list(added)})
    else:
        print(f"{out} has {len(pages)} page(s). Print them at 100 %, and check the 100 mm line.")
