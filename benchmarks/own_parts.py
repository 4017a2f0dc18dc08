"""The two examples of docs/own_parts.md, from demonstrations to held-out success.

For each, the simulated demonstrator's trials are written as bags. Then `train` and `evaluate` run
as a user runs them. On an idle machine, training takes at most its CPU seconds.
"""

import argparse
import os
import tempfile
from pathlib import Path

from user_command import command

from copilot_cli.printing import print_table
from copilot_core.formatting import figure
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.augmentation.trial_bags import demonstrate
from sim_training.rig import Setup


def measure(task: str, folder: Path, arguments: argparse.Namespace) -> list[list[object]]:
    """Return a row for each robot."""
    bags, copilot, seed = folder / "bags", folder / "copilot", arguments.seed
    demonstrate(Setup(load_task(task), load_robot("fr3")), arguments.episodes, seed, bags)
    budget = ("--steps", arguments.steps, "--seed", seed)
    before = sum(os.times()[2:4])
    command("train", bags, "--task", task, "--out", copilot, *budget)
    seconds = sum(os.times()[2:4]) - before
    rows = []
    for robot in arguments.robots.split(","):
        how = ("--robot", robot, "--pilot", arguments.pilot, "--trials", arguments.trials)
        report = command("evaluate", copilot, *how, "--no-intent", "--no-report")
        ways = [report[way] for way in ("unassisted", "assisted")]
        changes = [" to ".join(f"{w[key]:.1f}" for w in ways) for key in ("seconds", "peak_force")]
        shares = [figure(way, "success", 3) for way in ways]
        rows.append([task, f"{seconds:.0f}", robot, *shares, *changes])
    return rows


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", default="plug,connector", help="names or YAML files")
    parser.add_argument("--robots", default="gripper,fr3,xarm7")
    parser.add_argument("--pilot", default="held_out")
    parser.add_argument("--episodes", type=int, default=24, help="demonstrations")
    parser.add_argument("--steps", type=int, default=240_000)
    parser.add_argument("--trials", type=int, default=200, help="per condition")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a new folder, to keep the bags and copilots")
    arguments = parser.parse_args()
    rows: list[list[object]] = [
        ["task", "training, CPU s", "robot", "without", "with the copilot", "seconds", "peak, N"]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for task in arguments.tasks.split(","):
            rows += measure(task, (arguments.out or Path(scratch)) / Path(task).stem, arguments)
    print(f"{arguments.trials} trials per condition of {arguments.pilot} operators [95 % interval]")
    print_table(rows)


if __name__ == "__main__":
    main()
