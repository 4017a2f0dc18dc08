"""What a copilot under a policy does for it, and what a round of takeovers above it does.

Assisted demonstrations are written as bags, and `imitate` trains a policy on them. With
--takeovers, that policy then drives while a simulated operator watches, and takes over once the
part has stopped short. Those episodes are recorded too, and a second policy trains on all the bags.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from user_command import command

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table
from copilot_core.arrays import Array, norm, select
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE, Command
from copilot_core.diffusion.policy import Policy
from copilot_core.formatting import figure
from copilot_core.pilot import PilotFactory, View
from copilot_core.policies import OwnPolicy
from copilot_core.robot import load_robot
from copilot_core.task import Task
from copilot_core.task_file import load_task
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.messages import driver_message
from sim_training.augmentation.trial_bags import TrialLog
from sim_training.imitation.pilot import PolicyPilot
from sim_training.rig import Rig, Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots

_EPOCH = 1_700_000_000 * 10**9
_NEAR, _HEADWAY, _PATIENCE = 0.015, 0.001, 0.7  # m from the mouth, and m of descent in so many s


class Supervised:
    """A policy, and an operator who takes over for good when the part stalls at the fixture."""

    def __init__(
        self, policy: PilotFactory, operator: PilotFactory, task: Task, n: int, rng: Any
    ) -> None:
        self._policy, self._operator = policy(task, n, rng), operator(task, n, rng)
        self._lowest, self._stalled = np.full(n, np.inf), np.zeros(n)
        self.driven = np.zeros(n, int)  # steps for which the policy has driven
        self.taken = np.zeros(n, bool)

    def reset(self, which: Array, view: View) -> None:
        """Start the trials."""
        self._policy.reset(which, view)
        self._operator.reset(which, view)

    def act(self, view: View) -> Command:
        """Return the next commands."""
        offset = view.held.position - view.fixed.position
        near = (norm(offset[:, :2])[:, 0] < _NEAR) & (offset[:, 2] < _NEAR)
        lower = ~near | (offset[:, 2] < self._lowest - _HEADWAY)
        self._lowest = np.where(lower, offset[:, 2], self._lowest)
        self._stalled = np.where(lower, 0, self._stalled + 1 / POLICY_RATE)
        takes_over = ~self.taken & (self._stalled > _PATIENCE)
        self._operator.reset(takes_over, view)
        self.taken |= takes_over
        self.driven += ~self.taken
        return select(self.taken, self._operator.act(view), self._policy.act(view))


def record(setup: Setup, pilot: PilotFactory, folder: Path, n: int, seed: int) -> int:
    """Write n assisted attempts as bags, and return how many the operator took over."""
    rig = Rig(setup, pilot, n, seed)
    log = TrialLog(rig, Copilot(setup.task.name).working_on(setup.task, setup.robot)).run()
    supervised = rig.pilot if isinstance(rig.pilot, Supervised) else None
    for trial in range(n):
        take, writer, start = log.take(trial), EpisodeWriter(folder), _EPOCH + trial * 10**11
        if supervised:
            writer.write(driver_message(start, by_policy=True))
            handed = start + int(supervised.driven[trial]) * 10**9 // POLICY_RATE
            writer.write(driver_message(handed, by_policy=not supervised.taken[trial]))
        for message in take.messages(start):
            writer.write(message)
        writer.finish(take.labels | ({"policy": "first"} if supervised else {}))
    return int(supervised.taken.sum()) if supervised else 0


def measure(arguments: argparse.Namespace, folder: Path) -> dict[str, Any]:
    """Return the figures of each policy."""
    setup, seed = Setup(load_task(arguments.task), load_robot(arguments.robot)), arguments.seed
    operators = partial(MixedPilots, list(find_pilots("held_out", setup.task).values()))
    bags, first, second = folder / "bags", folder / "first", folder / "second"
    judged = ("--robot", arguments.robot, "--trials", arguments.trials, "--seed", seed + 1)
    record(setup, operators, bags / "shown", arguments.episodes, seed)
    command("imitate", bags, "--out", first, "--seed", seed)
    both = command("evaluate", first, *judged, "--copilot", arguments.task)
    report = {"alone": both["unassisted"], "with the copilot under it": both["assisted"]}
    if arguments.takeovers:
        policy = partial(PolicyPilot, OwnPolicy(Policy(first)), sensor=setup.robot.sensor)
        watched = partial(Supervised, policy, operators)
        taken = record(setup, watched, bags / "round", arguments.takeovers, seed + 2)
        command("imitate", bags, "--out", second, "--seed", seed)
        report[f"alone, after {taken} takeovers"] = command("evaluate", second, *judged)
    return report


def main() -> int:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=("peg", "gear", "nut"), default="peg")
    parser.add_argument("--robot", default="gripper", help="a profile (default: gripper)")
    parser.add_argument("--episodes", type=count, default=50, help="demonstrated (default: 50)")
    parser.add_argument("--takeovers", type=count, help="attempts in a supervised round")
    parser.add_argument("--trials", type=count, default=200, help="for each row (default: 200)")
    parser.add_argument("--keep", type=Path, help="a new folder for the bags and the policies")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        report = measure(arguments, arguments.keep or Path(scratch))
    if arguments.json:
        print_json(report)
    else:
        rows = [[name, figure(r, "success", 2), r["trials"]] for name, r in report.items()]
        print_table([["the policy", "success", "trials"], *rows])
    return 0


if __name__ == "__main__":
    sys.exit(main())
