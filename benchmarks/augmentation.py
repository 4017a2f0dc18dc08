"""The share of `augment`'s replays that succeed, without the shipped copilot and with it.

The seeds are the simulated demonstrator's successes among a few trials on the FR3.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from identification import record
from user_command import command

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table
from copilot_core.formatting import figure
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.rig import Setup


def main() -> int:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg", choices=("peg", "gear", "nut"))
    parser.add_argument("--trials", type=count, default=10, help="recorded (default: 10)")
    parser.add_argument("--episodes", type=count, default=30, help="generated (default: 30)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    task, report = arguments.task, {}
    with TemporaryDirectory() as scratch:
        seeds = Path(scratch) / "seeds"
        record(Setup(load_task(task), load_robot("fr3")), seeds, arguments.trials, arguments.seed)
        for way, more in (("without", ()), ("with", ("--copilot", task))):
            flags = ("--episodes", arguments.episodes, "--seed", arguments.seed, *more)
            report[way] = command("augment", seeds, "--out", Path(scratch) / way, *flags)
    if arguments.json:
        print_json(report)
    else:
        rows = [
            [way, len(found["seeds"]), found["trials"], figure(found, "success", 2)]
            for way, found in report.items()
        ]
        print_table([["copilot", "seeds", "replays", "success"], *rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())
