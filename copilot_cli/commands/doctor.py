"""Check ROS, the device, the robot, the cameras and the copilot, and give each fault's cure."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from copilot_cli.commands import run
from copilot_cli.options import add_json, positive
from copilot_cli.printing import print_json, print_table, say
from copilot_nodes.session import Session

EXAMPLE = "doctor --robot franka --device spacemouse --cameras top=/top/image_raw --copilot peg"


def configure(parser: ArgumentParser) -> None:
    """Add the flags of `run`, so that a command line can be checked as it is."""
    run.configure(parser)
    text = "to listen to the topics and the device (default: 2)"
    parser.add_argument("--seconds", type=positive, default=2.0, help=text)
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Print the findings. The exit status is 1 if any is a fault."""
    from copilot_nodes.tools.doctor.examine import examine

    session = Session(**{spec.name: getattr(arguments, spec.name) for spec in fields(Session)})
    if not arguments.json:
        say("listening; leave the device at rest")
    findings = examine(session, arguments.seconds, say)
    faults, warnings = (sum(f.level == level for f in findings) for level in ("fault", "warning"))
    if arguments.json:
        listed = [finding._asdict() for finding in findings]
        print_json({"faults": faults, "warnings": warnings, "findings": listed})
    else:
        rows = []
        for area, level, text, cure in findings:
            rows.append([level if level == "ok" else level.upper(), area, text])
            rows += [["", "", f"cure: {cure}"]] if cure else []
        print_table(rows)
        print(f"faults: {faults}, warnings: {warnings}")
    return int(faults > 0)
