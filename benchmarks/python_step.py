"""How long the library's `step` takes, on the inputs of simulated trials, beside its network."""

import argparse
import sys
import time

import numpy as np

import teleop_copilot
from copilot_cli.options import add_json, count
from copilot_cli.printing import print_json, print_table
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.policy_step import OBSERVATION_SIZE, Inputs
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.rig import Setup
from surrogate.pilots import find_pilots


def step_times(name: str, rate: int, inputs: list[Inputs], calls: int) -> list[float]:
    """Return the seconds of each call, in a loop of that rate whose clock is simulated."""
    copilot, times = teleop_copilot.Copilot(name), []
    for call in range(calls):
        now = inputs[call * POLICY_RATE // rate % len(inputs)]
        poses = (now.command.pose, now.tool, now.fixed, now.held)
        command, tool, fixed, held = (np.hstack(pose)[0] for pose in poses)
        wrench, gripper = now.wrench[0], now.command.gripper.item()
        began = time.perf_counter()
        copilot.step(command, tool, wrench, gripper, fixed=fixed, held=held, time=call / rate)
        times.append(time.perf_counter() - began)
    return times


def network_times(calls: int) -> list[float]:
    """Return the seconds of the network alone."""
    copilot, seen, times = Copilot("any"), np.zeros((1, OBSERVATION_SIZE)), []
    for _ in range(calls):
        began = time.perf_counter()
        copilot.infer(seen)
        times.append(time.perf_counter() - began)
    return times


def main() -> int:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=count, default=5000, help="for each row (default: 5000)")
    add_json(parser)
    arguments, inputs = parser.parse_args(), list[Inputs]()
    setup = Setup(load_task("peg"), load_robot("fr3"))
    (pilot,) = find_pilots("tuning.novice", setup.task).values()
    for seed in range(3):
        run_trials(setup, pilot, Copilot("any"), 1, seed, lambda rig: inputs.append(rig.inputs()))
    measured = {"the network alone": network_times(arguments.calls)}
    for name in ("any", "peg"):
        for rate in (POLICY_RATE, 100, 1000):
            measured[f"{name} at {rate} Hz"] = step_times(name, rate, inputs, arguments.calls)
    rows = {k: (1000 * np.percentile(v, [50, 99])).round(3).tolist() for k, v in measured.items()}
    if arguments.json:
        print_json(rows)
        return 0
    alone = rows["the network alone"][1]
    table = [[name, *ms, round(ms[1] / alone, 1)] for name, ms in rows.items()]
    print_table([["ms", "median", "99th percentile", "that over the network's"], *table])
    return 0


if __name__ == "__main__":
    sys.exit(main())
