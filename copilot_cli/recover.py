"""Make whole bags of the episodes that a killed recorder or a full disk left cut off."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, say
from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT

EXAMPLE = "recover bags/"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    text = "a folder that was recorded into, or one with such folders at any depth"
    parser.add_argument("folder", type=Path, metavar="BAGS", help=text)
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Recover every cut episode that no running recorder holds."""
    from tqdm import tqdm

    from copilot_data.bag import UNFINISHED
    from copilot_data.recovery import recover, unfinished

    given = arguments.folder.expanduser()
    if not given.exists():
        raise UserError(f"{given} does not exist: give the folder that was recorded into.")
    # A path into the hidden folder, as `inspect` prints it, stands for the folder around that.
    inside = [
        path for path in (given.resolve(), *given.resolve().parents) if path.name == UNFINISHED
    ]
    if not (inside or given.is_dir()):
        raise UserError(f"{given} is a file: give the folder that was recorded into.")
    hidden = inside[:1] or sorted(given.rglob(UNFINISHED))
    cut = [scratch for folder in hidden for scratch in unfinished(folder.parent)]
    bar = tqdm(cut, "recovering", unit="bag", leave=False, disable=None, delay=1)
    results = [recover(scratch) for scratch in bar]
    if arguments.json:
        print_json({"episodes": [r._asdict() | {"path": str(r.path)} for r in results]})
    elif not results:
        print(f"no episode in {given} is cut off")
    for result in results:
        if result.state == "failed":
            say(f"error: {result.sentence}.")
        elif not arguments.json:
            print(result.sentence)
    return BAD_INPUT if any(result.state == "failed" for result in results) else 0
