"""Run a blinded user study in the console, or report on one. The same command carries on."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.commands import run
from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import figure
from copilot_nodes.session import Session

if TYPE_CHECKING:
    from copilot_data.study.session import StudySession

EXAMPLE = "study study/ --participant P01 --protocol short --task gear --device spacemouse"

_RIG = ("robot", "device", "seat", "console", "tls", "cameras", "parts", "namespace", "network")


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="of the study")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--participant", metavar="ID", help="run their next task")
    what.add_argument("--report", action="store_true", help="print the statistics, and write CSV")
    add_json(parser)
    new = parser.add_argument_group("for a new study")
    new.add_argument("--protocol", default="", help="published (default), short, or a YAML file")
    new.add_argument("--task", default="", help="only this one: a shipped task, or a YAML file")
    new.add_argument("--copilot", default="", help="a folder, in place of the shipped one")
    rig = parser.add_argument_group("as for `run`")
    for spec in fields(Session):
        if spec.name in _RIG:
            default = "keyboard" if spec.name == "device" else spec.default
            run.add_flag(rig.add_argument, spec, default)


def execute(arguments: Namespace) -> int:
    """Run one study session until Ctrl-C, or report."""
    if arguments.report:
        return _report(arguments)
    from copilot_core.files.config import load_config
    from copilot_core.robot import load_robot
    from copilot_data.study.folder import BAGS, PROTOCOL, Study
    from copilot_data.study.protocol import load_protocol
    from copilot_data.study.session import StudySession

    folder, chosen = arguments.folder, (arguments.protocol, arguments.task, arguments.copilot)
    protocol = None
    if any(chosen) or not (folder / PROTOCOL).exists():
        protocol = load_protocol(chosen[0] or "published", *chosen[1:])
    study, robot = Study(folder, protocol), load_robot(arguments.robot).name
    if not (due := study.next_for(arguments.participant, robot, Path(arguments.device).stem)):
        raise UserError(f"{arguments.participant} has finished: give the next participant's id.")
    study_session = due.session
    rig: dict[str, Any] = {name: getattr(arguments, name) for name in _RIG} | {
        "task": due.task,
        "copilot": next(
            method.copilot for method in study_session.methods.values() if method.copilot
        ),
        "gain": 0.0,
        "operator": study_session.participant,
        "seed": (10**6 * study.seed + 10**3 * study_session.number + study_session.started) % 2**32,
    }
    session = Session(**rig, record=str(folder / BAGS), sitting=str(due.path))
    run.check(Session(**rig))  # before anything is written
    with study.book(due):
        say(f"{study_session.participant}, {study_session.task}: {_progress(study_session)}")
        status = run.run(session)
    study_session = load_config(StudySession, due.path)
    left = study.next_for(study_session.participant, study_session.robot, study_session.device)
    then = f"The same command goes on, with {left.session.task}." if left else "That was all."
    say(f"{study_session.participant}, {study_session.task}: {_progress(study_session)}. {then}")
    return status


def _progress(study_session: "StudySession") -> str:
    form = ", and a form is due" * bool(study_session.form_due)
    return f"{len(study_session.trials)} of {len(study_session.order)} trials are done{form}"


def _report(arguments: Namespace) -> int:
    from copilot_data.study.analysis import MEASURES, analyse
    from copilot_data.study.folder import Study
    from copilot_data.study.tables import write_tables

    sessions = Study(arguments.folder).sessions()
    report = analyse(sessions)
    if written := write_tables(sessions, arguments.folder):
        say(f"wrote {', '.join(map(str, written))}")
    if arguments.json:
        print_json(report)
        return 0
    if methods := report["methods"]:
        keys, first = [key for key in MEASURES if key in methods[0]], methods[0]["method"]
        print("Means over participants [95 % interval]. A failure counts as the time limit.")
        _table(methods, "task", "method", "participants", "trials", *keys)
        if any(row["pairs"] > 1 for row in report["comparisons"]):
            print(f"\nAgainst {first}, paired by participant, by Wilcoxon's signed-rank test.")
            columns = ["measure", "pairs", "difference", "p", "p_holm"]
            _table(report["comparisons"], "task", "method", *columns)
        print(f"\nEach participant against {first}, paired by round. The difference is in seconds.")
        columns = ["pairs", "successes", "difference", "p", "verdict", "repeated"]
        _table(report["operators"], "task", "participant", "method", *columns)
    for row in report["unfinished"]:
        lacks = [f"{row['trials']} of {row['of']} trials are done"] * (row["trials"] < row["of"])
        lacks += ["a form is not filled in"] * row["form_due"]
        print(f"Left out: {row['participant']} on {row['task']}, since {' and '.join(lacks)}.")
    if report["voided"]:
        print("\nVoided trials, which count nowhere above.")
        _table(report["voided"], "task", "participant", "trial", "method", "outcome", "reason")
    return 0


def _table(rows: list[dict[str, Any]], *keys: str) -> None:
    def cell(row: dict[str, Any], key: str) -> object:
        if key == "successes":
            return "{} to {}".format(*row[key])
        return figure(row, key, 2) if f"{key}_interval" in row else row[key]

    print_table([keys, *([cell(row, key) for key in keys] for row in rows)])
