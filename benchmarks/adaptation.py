"""How a copilot keeps up with its operators, judged on the held-out simulated ones.

leaning    operators who over-rely on the copilot: alone, with a first copilot, and after a refit
controls   a refit on unchanged habits, and the over-reliant bags trained from nothing
operators  one operator's bags against several operators'
minutes    what one, two and five minutes of demonstrations give
trainee    trainees who improve, and trainees who do not, under the gain schedule

After an interruption, the same command carries on from the work folder.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from adaptation_bench import Bench

from copilot_cli.printing import print_table
from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.formatting import figure
from copilot_core.intervals import mean_interval, share_summary
from copilot_nodes.copilot.fading import Attempt, level_after
from sim_training.evaluation.trials import run_to_end, run_trials
from sim_training.rig import Rig
from sim_training.world.judge import Outcome
from surrogate.pilots import find_habits, simulated
from surrogate.simulated.habits import Habits, between
from surrogate.simulated.over_reliance import over_reliant, reliance_after

STEPS = {"peg": 100_000, "gear": 150_000, "nut": 200_000}  # from nothing
REFIT_SHARE = 1 / 3  # of those steps
_SESSIONS, _SESSION = 3, 10  # in which operators learn to over-rely, and the episodes of each
_EPISODES, _BLOCK = 60, 10  # of each trainee, and of each row of their table
_PRACTICE = 15  # episodes in which a trainee comes 63 % of the way from novice to experienced

Rows = list[list[Any]]
_HEAD = ["copilot", "episodes", "core-s", "operators", "success", "seconds", "peak force, N"]


def _first(bench: Bench, steps: int) -> dict[str, Any]:
    """Train the copilot that a lab would start with."""
    return bench.train(bench.bags("demonstrator", 5), steps)


def _row(bench: Bench, label: str, family: str, trained: dict[str, Any] | None) -> list[Any]:
    cost: list[int | None] = [None, None]
    if trained:
        cost = [trained["demonstrations"]["episodes"], round(trained["core_seconds"])]
    summary = bench.judge(family, trained["out"] if trained else "")
    shown = (("success", 3), ("seconds", 1), ("peak_force", 1))
    return [label, *cost, family, *(figure(summary, key, digits) for key, digits in shown)]


def _learn_to_over_rely(bench: Bench, name: str) -> list[float]:
    """Return how far each held-out operator over-relies after some assisted sessions."""
    copilot, task, reached = Copilot(name), bench.setup.task, []
    for habits in find_habits("held_out", task).values():
        reliance = 0.0
        for session in range(_SESSIONS):
            pilot = simulated(over_reliant(habits, reliance), task)
            trials = run_trials(bench.setup, pilot, copilot, _SESSION, bench.seed + session)
            reliance = reliance_after(trials.outcome == Outcome.SUCCESS, reliance)
        reached.append(round(reliance, 2))
    return reached


def _refit(bench: Bench, family: str, steps: int) -> dict[str, Any]:
    start = _first(bench, steps)["out"]
    refitted = bench.train(bench.bags(family, 5, start), round(REFIT_SHARE * steps), start)
    print(f"{family}: {refitted['refit']['sentence']}")
    return refitted


def over_reliant_operators(bench: Bench, steps: int) -> Rows:
    """Refit a copilot on the assisted bags of a demonstrator who has come to over-rely on it."""
    first = _first(bench, steps)
    reached = bench.kept(f"reliance-{steps}", lambda: _learn_to_over_rely(bench, first["out"]))
    print(f"reliance after {_SESSIONS * _SESSION} assisted episodes, of 1 at most: {reached}")
    copilots = {"first": first, "refitted": _refit(bench, "demonstrator_leaning", steps)}
    return [
        _HEAD,
        _row(bench, "none", "held_out_leaning", None),
        *(
            _row(bench, label, family, trained)
            for family in ("held_out_leaning", "held_out")
            for label, trained in copilots.items()
        ),
    ]


def controls(bench: Bench, steps: int) -> Rows:
    """Tell what a refit owes to the new bags from what it owes to more training."""
    bags = bench.bags("demonstrator_leaning", 5, _first(bench, steps)["out"])
    copilots = {
        "refitted, on unchanged habits": _refit(bench, "demonstrator", steps),
        "from nothing, on the over-reliant bags": bench.train(bags, steps),
    }
    return [_HEAD, *(_row(bench, label, "held_out_leaning", c) for label, c in copilots.items())]


def several_operators(bench: Bench, steps: int) -> Rows:
    """Train on five minutes in all, of one operator and of four."""
    rows = [_HEAD]
    for label, family in (("one operator", "demonstrator"), ("four operators", "tuning")):
        rows.append(_row(bench, label, "held_out", bench.train(bench.bags(family, 5), steps)))
    return rows


def minutes_of_bags(bench: Bench, steps: int) -> Rows:
    """Train on the first one, two and five minutes of the same session."""
    rows = [_HEAD, _row(bench, "none", "held_out", None)]
    for minutes in (1, 2, 5):
        trained = bench.train(bench.bags("demonstrator", minutes), steps)
        rows.append(_row(bench, f"{minutes} min", "held_out", trained))
    return rows


def _practise(bench: Bench, name: str, start: Habits, end: Habits) -> list[list[Attempt]]:
    """Return each trainee's attempts. They learn by practice alone, whatever the gain."""
    copilot, count = Copilot(name), max(bench.trials // _BLOCK, 2)
    attempts: list[list[Attempt]] = [[] for _ in range(count)]
    for episode in range(_EPISODES):
        pilot = simulated(between(start, end, 1 - np.exp(-episode / _PRACTICE)), bench.setup.task)
        gains: Array = np.array([[level_after(own).gain] for own in attempts])
        rig = Rig(bench.setup, pilot, count, 1000 * bench.seed + episode)
        trials = run_to_end(rig, copilot, gains)
        for own, outcome, gain in zip(attempts, trials.outcome, gains, strict=True):
            own.append(Attempt(bool(outcome == Outcome.SUCCESS), float(gain[0])))
    return attempts


def trainees(bench: Bench, steps: int) -> Rows:
    """Follow held-out novices under the schedule, as they become experienced or stay novices."""
    family = find_habits("held_out", bench.setup.task)
    novice, rows = family["held_out.novice"], [["trainees", "episodes", "mean gain", "success"]]
    for label, end in (("improving", family["held_out.experienced"]), ("stalled", novice)):
        practise = partial(_practise, bench, _first(bench, steps)["out"], novice, end)
        attempts = np.array(bench.kept(f"trainees-{label}-{steps}-{bench.trials}", practise))
        for first in range(0, _EPISODES, _BLOCK):
            succeeded, gains = attempts[:, first : first + _BLOCK].transpose(2, 0, 1)
            gain = {"gain": gains.mean(), "gain_interval": mean_interval(gains.mean(axis=1))}
            shown = [
                figure(gain, "gain", 2),
                figure(share_summary(succeeded.ravel()), "success", 2),
            ]
            rows.append([label, f"{first + 1} to {first + _BLOCK}", *shown])
    return rows


PARTS: dict[str, Callable[[Bench, int], Rows]] = {
    "leaning": over_reliant_operators,
    "controls": controls,
    "operators": several_operators,
    "minutes": minutes_of_bags,
    "trainee": trainees,
}


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--task", default="peg", choices=STEPS)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    parser.add_argument("--trials", type=int, default=200, help="for each figure")
    parser.add_argument("--steps", type=int, help="of a training from nothing")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, default=Path("build/adaptation"))
    arguments = parser.parse_args()
    bench = Bench(arguments.task, arguments.work.resolve(), arguments.trials, arguments.seed)
    for part in arguments.parts:
        print(f"\n{bench.task}, {part}: {bench.trials} trials a figure [95 % interval]", flush=True)
        print_table(PARTS[part](bench, arguments.steps or STEPS[bench.task]))


if __name__ == "__main__":
    main()
