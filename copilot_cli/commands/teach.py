"""Teach where the parts are by one manual pick and assembly, for a cell with no camera."""

import math
import time
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_bags, add_json, chosen_episodes
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_nodes.session import Session

if TYPE_CHECKING:
    from copilot_core.perception.parts_file import PartsFile

EXAMPLE = "teach teaching/ --live --task peg --robot sim --device keyboard --out parts.yaml"
_LIVE = ("robot", "device", "seat", "console", "tls", "namespace", "network")


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--task", default="peg", help="a task or a YAML file (default: peg)")
    add_bags(parser, also="; with --live, the folder to record into")
    parser.add_argument("--out", type=Path, required=True, help="a parts file, to make or add to")
    parser.add_argument("--part", choices=("fixed", "held"), help="teach only this one")
    parser.add_argument("--replace", action="store_true", help="what the file says of them now")
    parser.add_argument("--tilted", action="store_true", help="they lean as the gripper did")
    add_json(parser)
    live = parser.add_argument_group("recording it now")
    live.add_argument("--live", action="store_true", help="run a session until one success")
    for spec in fields(Session):
        if spec.name in _LIVE:
            switch: dict[str, Any] = {"action": "store_true"} if spec.default is False else {}
            live.add_argument(f"--{spec.name}", help=spec.metadata["help"], **switch)


def execute(arguments: Namespace) -> None:
    """Teach, save and report."""
    from copilot_core.perception.parts_file import PARTS, as_place, parts_to_update, update_parts
    from copilot_core.task_file import load_task
    from surrogate.taught_poses import teach

    task, out = load_task(arguments.task), arguments.out
    before, wanted = parts_to_update(out, task.name), [arguments.part] if arguments.part else PARTS
    if not arguments.replace and (taken := [part for part in wanted if part in before.sources]):
        raise UserError(f"{out} has the {taken[0]} part already: give --replace, or another --out.")
    given = {name: value for name in _LIVE if (value := getattr(arguments, name))}
    if arguments.live:
        arguments.bags = _record(Session(arguments.task, record=str(arguments.bags), **given))
    elif given:
        raise UserError(f"--{next(iter(given))} is for a session: add --live, or leave it out.")

    taught = teach(chosen_episodes(arguments, task.name), task, arguments.tilted)
    report: dict[str, dict[str, Any]] = {
        part: as_place(taught.parts[part].pose)
        | {"scatter_mm": round(1000 * taught.parts[part].scatter, 1)}
        for part in wanted
    }
    entries = {part: {"taught": as_place(taught.parts[part].pose)} for part in wanted}
    update_parts(out, {"task": task.name, **entries})
    warnings = _warnings(report, before)
    for line in [*(f"assumed: {n}" for n in taught.assumed), *(f"warning: {w}" for w in warnings)]:
        say(line)
    if arguments.json:
        about = {"episodes": taught.episodes, "assumed": taught.assumed, "warnings": warnings}
        print_json(report | about | {"out": str(out)})
        return
    rows = [
        [part, *(f"{1000 * value:.1f}" for value in found["position"]), found["scatter_mm"]]
        for part, found in report.items()
    ]
    print_table([["part", "x, mm", "y", "z", "scatter"], *rows])
    print(f"Taught from {taught.episodes} episode(s). Use it with `--parts {out}`.")


def _warnings(report: dict[str, dict[str, Any]], before: "PartsFile") -> list[str]:
    warnings = []
    # Picks scatter along the fingers' pads however still the holder stands.
    if (scatter := report.get("fixed", {}).get("scatter_mm", 0)) > 3000 * before.drift:
        warnings.append(
            f"seated positions lie up to {scatter} mm from their middle: fasten the fixture, and "
            "teach from episodes since it last moved"
        )
    for part, source in before.sources.items():
        if source.taught and part in report:
            moved = math.dist(source.taught.position, report[part]["position"])
            if moved > before.drift:
                warnings.append(
                    f"the {part} part is {1000 * moved:.1f} mm from where it was taught"
                )
    return warnings


def _successes(folder: Path) -> set[Path]:
    from copilot_data.bags.bag import METADATA, Bag

    bags = (Bag(path.parent) for path in folder.glob(f"*/{METADATA}"))
    return {bag.path for bag in bags if bag.labels.get("outcome") == "success"}


def _record(session: Session) -> Path:
    """Run a session until an episode is labelled a success, and return its bag."""
    from copilot_cli.commands.run import check
    from copilot_nodes.session.supervisor import Graph

    check(session)
    folder = Path(session.record).expanduser()
    old = _successes(folder)
    say("Start an episode with the gripper open, pick the part, seat it, and label it a success.")
    with Graph(session) as graph:
        while True:
            ended = graph.poll() is not None
            if new := _successes(folder) - old:
                return min(new)
            if ended:
                raise UserError("the session ended before a success: see above why, and try again.")
            time.sleep(0.25)
