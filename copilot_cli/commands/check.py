"""Say what is wrong with a task, and prove that it can be done. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT

EXAMPLE = "check my_plug.yaml --robot fr3 --picture my_plug.png"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("task", metavar="TASK", help="a shipped task or a YAML file")
    parser.add_argument("--robot", default="sim", help="that is to do it (default: sim, an FR3)")
    text = "a new file for sections through the seated parts"
    parser.add_argument("--picture", type=Path, metavar="PNG", help=text)
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Check and report. A fault gives the status of bad input."""
    from copilot_core.files.outputs import whole_file
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.checking.check import check
    from sim_training.checking.picture import draw
    from sim_training.rig import Setup
    from sim_training.world.own_parts.model import OwnParts
    from sim_training.world.parts import parts_of

    task, robot, picture = load_task(arguments.task), load_robot(arguments.robot), arguments.picture
    if picture:
        if picture.exists() or picture.suffix.lower() != ".png":
            raise UserError(f"{picture} is not a new .png file: choose another --picture.")
        if not isinstance(parts := parts_of(task), OwnParts):
            raise UserError(f"the kind {task.parts.kind} has no drawing: leave out --picture.")
        with whole_file(picture) as scratch:
            draw(parts).save(scratch)
    findings = check(Setup(task, robot))
    faults = [finding for finding in findings if finding.level == "fault"]
    if arguments.json:
        settings = task.model_dump(exclude={"parts": {"shapes"}})
        print_json(
            {"ok": not faults, "findings": [f._asdict() for f in findings], "task": settings}
        )
    else:
        print_table([[finding.level, finding.area, finding.text] for finding in findings])
    if faults:
        say(f"error: {task.name} cannot be done as it stands: mend its {faults[0].area}, as above.")
    return BAD_INPUT if faults else 0
