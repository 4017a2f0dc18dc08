"""Make whole bags of episodes that a kill or a full disk cut off, or bring a discarded one back."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, say
from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT

if TYPE_CHECKING:
    from copilot_data.bags.writing.recovery import Recovery

EXAMPLE = "recover bags/"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    text = "a folder that was recorded into, a bag in its .discarded, or with --out any MCAP bag"
    parser.add_argument("bags", type=Path, metavar="BAGS", help=text)
    parser.add_argument("--out", type=Path, help="a new bag, for what can be read of a single one")
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Recover what is named, and say what became of each episode."""
    given = arguments.bags
    if not given.exists():
        raise UserError(f"{given} does not exist: give the folder that was recorded into.")
    results = _recover(given, arguments.out)
    if arguments.json:
        print_json({"episodes": [r._asdict() | {"path": str(r.path)} for r in results]})
    elif not results:
        print(f"no recorder left an episode cut off in {given}")
    for result in results:
        if result.state == "failed":
            say(f"error: {result.sentence}.")
        elif not arguments.json:
            print(result.sentence)
    return BAD_INPUT if any(result.state == "failed" for result in results) else 0


def _recover(given: Path, out: Path | None) -> "list[Recovery]":
    from tqdm import tqdm

    from copilot_data.bags.bag import DISCARDED, METADATA
    from copilot_data.bags.reading.storage import UNFINISHED
    from copilot_data.bags.writing.episode_store import restore
    from copilot_data.bags.writing.recovery import Recovery, recover, recover_copy, unfinished

    if out:
        return [recover_copy(given, out)]
    whole = given.resolve()
    if whole.parent.name == DISCARDED and (whole / METADATA).is_file():
        path = restore(whole)
        return [Recovery("recovered", path, f"{path} is back")]
    # A path into the hidden folder, as `inspect` prints it, stands for the folder around that.
    hidden = [path for path in (whole, *whole.parents) if path.name == UNFINISHED][:1]
    hidden = hidden or sorted(given.rglob(UNFINISHED))
    if not hidden and (given.is_file() or any(given.glob("*.mcap")) or any(given.glob("*.db3"))):
        raise UserError(
            f"{given} is a single bag, which is never changed: name a new one by --out."
        )
    cut = [scratch for folder in hidden for scratch in unfinished(folder.parent)]
    bar = tqdm(cut, "recovering", unit="bag", leave=False, disable=None, delay=1)
    return [recover(scratch) for scratch in bar]
