"""How many times faster than real time each simulated robot runs, on one core.

A simulated operator does the task on the cell that the live bridge uses, advanced at the bridge's
rate. Only the cell's processor time counts: physics, the arm's controller, sensors and judge.
"""

import argparse
import sys
import time
from typing import Any

import numpy as np

from copilot_cli.options import add_json, add_seed, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.pilot import View
from copilot_core.robot import RobotProfile, load_robot, simulated_robots
from copilot_core.task import Task
from copilot_core.task_file import load_task
from sim_training.world.judge import Outcome
from sim_training.world.realtime import RealTimeCell
from surrogate.pilots import find_pilots


def measure(task: Task, robot: RobotProfile, seconds: float, seed: int) -> dict[str, Any]:
    """Return the real-time factor, and the cost of one of the bridge's ticks."""
    costs: list[float] = []
    world = RealTimeCell(task, robot, seed, lambda: len(costs) / robot.state_rate)
    (factory,) = find_pilots("demonstrator", task).values()
    pilot, everyone = factory(task, 1, np.random.default_rng(seed)), np.ones(1, bool)

    def view() -> View:
        return View(*world.cell.truth, np.zeros((1, 6)), robot.max_tracking_error)

    pilot.reset(everyone, view())
    for step in range(1, max(round(seconds * POLICY_RATE), 1) + 1):
        command = pilot.act(view())
        world.set_target(command.pose, command.gripper[0, 0])
        while len(costs) / robot.state_rate < step / POLICY_RATE:
            began = time.process_time()
            world.advance()
            costs.append(time.process_time() - began)
        if world.cell.judge.outcome[0] != Outcome.RUNNING:
            world.reset()
            pilot.reset(everyone, view())
    return {
        "real_time_factor": round(len(costs) / robot.state_rate / sum(costs), 1),
        "tick_ms_p50": round(1000 * float(np.median(costs)), 2),
        "tick_ms_p99": round(1000 * float(np.percentile(costs, 99)), 2),
    }


def main() -> int:
    """Measure every shipped simulated robot."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg", help="a task or a YAML file (default: peg)")
    parser.add_argument("--seconds", type=positive, default=30, help="simulated (default: 30)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    try:
        task = load_task(arguments.task)
        report = {
            name: measure(task, load_robot(name), arguments.seconds, arguments.seed)
            for name in simulated_robots()
        }
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if arguments.json:
        print_json(report)
    else:
        rows = [[name, *figures.values()] for name, figures in report.items()]
        print_table([["robot", "x real time", "tick ms, p50", "p99"], *rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())
