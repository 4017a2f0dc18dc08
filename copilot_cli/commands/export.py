"""Write bags as a LeRobot, RLDS or robomimic HDF5 dataset. Needs no ROS."""

import json
import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.options import add_bags, add_json, chosen_bags, names
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_data.export import FORMATS

EXAMPLE = "export bags/ --format lerobot --out dataset/"

_USUAL_RATE, _HIGHEST_RATE = 15, 1000
_SIDES = range(16, 4097)  # pixels
_NOTES_SHOWN = 12


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser, outcome="success")
    parser.add_argument("--format", type=str.lower, choices=FORMATS, required=True)
    text = "a new folder for the dataset; for hdf5, it may also be a new .hdf5 file"
    parser.add_argument("--out", type=Path, required=True, help=text)
    text = f"steps a second, a whole number (default: {_USUAL_RATE})"
    parser.add_argument("--rate", type=_rate, default=_USUAL_RATE, metavar="HZ", help=text)
    text = "scale every image to this, such as 320x240 (default: as recorded)"
    parser.add_argument("--size", type=_size, metavar="WIDTHxHEIGHT", help=text)
    text = "leave these out: a camera's name, cameras, color, depth, wrench, joints, parts, gripper"
    parser.add_argument(
        "--without", type=names, action="extend", default=[], metavar="NAMES", help=text
    )
    parser.add_argument("--sentence", default="", help="the task in words, for bags that lack it")
    text = "for lerobot: its name on the Hugging Face Hub. Nothing is uploaded"
    parser.add_argument("--repo-id", type=_repository, default="", metavar="USER/NAME", help=text)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Export and report."""
    from copilot_core.files.outputs import require_unused
    from copilot_data.export.dataset import export
    from copilot_data.export.drafts import Options
    from copilot_data.mapping.topic_map import load_map

    out, kind, rate = arguments.out, arguments.format, arguments.rate
    if (name := arguments.repo_id) and kind != "lerobot":
        raise UserError("--repo-id names a LeRobot dataset: drop it, or give --format lerobot.")
    require_unused(out)
    choices = (rate, arguments.size, tuple(arguments.without), arguments.sentence)
    options = Options(*choices, load_map(arguments.map), name)
    done = export(chosen_bags(arguments), out, kind, options)

    for note, bags in list(done.notes.items())[:_NOTES_SHOWN]:
        more = f" and {len(bags) - 1} more" if len(bags) > 1 else ""
        say(f"note: {bags[0]}{more}: {note}" if bags else f"note: {note}")
    if len(done.notes) > _NOTES_SHOWN:
        say(
            f"note: {len(done.notes) - _NOTES_SHOWN} more are in --json, and in the episodes' notes"
        )
    train = _train_command(out, name, done.description["features"]) if kind == "lerobot" else None
    upload = _upload_commands(out, name) if name else []
    if arguments.json:
        totals = {"episodes": done.episodes, "steps": done.steps, "seconds": done.steps / rate}
        notes = [{"note": note, "bags": bags} for note, bags in done.notes.items()]
        report = {"format": kind, "out": str(out), **totals, **done.description}
        print_json(report | {"notes": notes, "train": train, "upload": upload})
        return
    rows = [["feature", "shape", "units", "frame"]]
    for key, feature in done.description["features"].items():
        if feature["shape"]:
            units = ", ".join(unit for unit in dict.fromkeys(feature["units"]) if unit != "1")
            shape, frames = " x ".join(map(str, feature["shape"])), ", ".join(feature["frames"])
            rows.append([key, shape, units or "-", frames or "-"])
    print_table(rows)
    print(f"{done.episodes} episode(s), {done.steps} steps at {rate} Hz, are in {out}.")
    if train:
        print(f"To train on it:\n  {shlex.join(train)}")
    if upload:
        print("To put it on the Hub, privately:", *map(shlex.join, upload), sep="\n  ")


def _upload_commands(out: Path, name: str) -> list[list[str]]:
    """LeRobot loads only a dataset that has its format's version as a tag."""
    return [
        ["hf", "upload", name, str(out), ".", "--repo-type=dataset", "--private"],
        ["hf", "repos", "tag", "create", name, "v3.0", "--repo-type=dataset"],
    ]


def _train_command(out: Path, name: str, features: dict[str, Any]) -> list[str] | None:
    """Return LeRobot's command for ACT, which fails on depth unless it is told its inputs."""
    inputs = {
        key: {"type": "VISUAL", "shape": [3, *feature["shape"][:2]]}
        for key, feature in features.items()
        if feature["dtype"] == "uint8"
    }
    if not inputs:
        if (parts := "observation.environment_state") not in features:
            return None
        inputs[parts] = {"type": "ENV", "shape": features[parts]["shape"]}
    inputs["observation.state"] = {"type": "STATE", "shape": features["observation.state"]["shape"]}
    return [
        *("lerobot-train", f"--dataset.repo_id={name or 'local/dataset'}", f"--dataset.root={out}"),
        *("--policy.type=act", "--policy.push_to_hub=false"),
        f"--policy.input_features={json.dumps(inputs, separators=(',', ':'))}",
    ]


def _repository(text: str) -> str:
    word = r"\w([\w.-]{0,94}\w)?"
    if text and not re.fullmatch(f"{word}/{word}", text, re.ASCII):
        raise ArgumentTypeError(f"give USER/NAME, such as ada/peg, not {text}")
    return text


def _rate(text: str) -> int:
    if not re.fullmatch(r"\d+(\.0*)?", text) or not 1 <= float(text) <= _HIGHEST_RATE:
        raise ArgumentTypeError(f"give a whole number from 1 to {_HIGHEST_RATE}, not {text}")
    return int(float(text))


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*[xX,]\s*(\d+)\s*", text)
    if not match or any(int(side) not in _SIDES for side in match.groups()):
        raise ArgumentTypeError(
            f"give WIDTHxHEIGHT, each from {_SIDES[0]} to {_SIDES[-1]}, such as 320x240, not {text}"
        )
    return int(match[1]), int(match[2])
