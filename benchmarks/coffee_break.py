"""How soon a lab has a good copilot, and why. Run it on an idle computer.

time        from bags to a good copilot, from nothing and from a shipped one
throughput  training beside bare physics, and two cores beside one
surrogate   the cost of ten times the demonstrations

After an interruption, the same command carries on from the work folder.
"""

import argparse
import math
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import surrogate_scaling
import training
from adaptation_bench import Bench
from user_command import command

from copilot_cli.printing import print_table
from copilot_core.bundle import Copilot
from copilot_core.formatting import figure

GOOD = {"peg": 0.95, "gear": 0.90, "nut": 0.90}  # held-out success
_BUDGETS = (10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600)  # s, tried in turn
_FIRST = {"peg": 20, "gear": 20, "nut": 60}  # the first that is tried from nothing
_BAGS = 4.5  # minutes of demonstrations

Rows = list[list[Any]]


def time_to_good(bench: Bench, warm: bool, backend: str) -> dict[str, Any]:
    """Run the whole `train` command with ever larger budgets, until its copilot is good."""
    bags = bench.bags("demonstrator", _BAGS)

    def run(budget: int, out: Path) -> float:
        words = ["train", bags, "--task", bench.task, "--out", out, "--minutes", budget / 60]
        words += ["--seed", bench.seed, "--backend", backend, *("--from", bench.task) * warm]
        began = time.perf_counter()
        command(*words)
        return round(time.perf_counter() - began, 1)

    for budget in (b for b in _BUDGETS if warm or b >= _FIRST[bench.task]):
        out = bags.with_name(f"copilot-{backend}-{'warm' if warm else 'cold'}-{budget}")
        seconds = bench.kept(f"seconds-{out.name}", partial(run, budget, out))
        if warm and Copilot(out).policy == Copilot(bench.task).policy:
            continue  # It had no time to learn, so judging it would measure nothing.
        summary = bench.judge("held_out", str(out))
        if summary["success"] >= GOOD[bench.task]:
            return summary | {"took": seconds, "out": out}
    return summary | {"took": math.inf, "out": out}


def times(benches: list[Bench], backend: str) -> Rows:
    """Return each seed's time and success, and the median time."""
    rows: Rows = [
        ["task", "start", "median s", *(["s", "success"] * len({b.seed for b in benches}))]
    ]
    for task in dict.fromkeys(bench.task for bench in benches):
        for warm in (False, True):
            runs = [time_to_good(bench, warm, backend) for bench in benches if bench.task == task]
            cells = [cell for run in runs for cell in (run["took"], figure(run, "success", 3))]
            start = "shipped copilot" if warm else "nothing"
            rows.append([task, start, median(run["took"] for run in runs), *cells])
    return rows


def _listed(records: list[dict[str, Any]]) -> Rows:
    keys = list(records[0])
    cells = ([record.get(key) for key in keys] for record in records)
    return [keys, *([round(c, 2) if isinstance(c, float) else c for c in row] for row in cells)]


def main() -> None:
    """Measure and print."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = ["time", "throughput", "surrogate"]
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--tasks", nargs="+", default=list(GOOD), choices=GOOD)
    parser.add_argument("--seeds", type=int, default=3, help="each has bags of its own")
    parser.add_argument("--trials", type=int, default=400, help="for each success")
    parser.add_argument("--backend", default="cpu", choices=("cpu", "warp"))
    parser.add_argument("--work", type=Path, default=Path("build/coffee_break"))
    given = parser.parse_args()
    benches = [
        Bench(task, given.work.resolve(), given.trials, seed)
        for task in given.tasks
        for seed in range(given.seeds)
    ]

    def show(title: str, rows: Rows) -> None:
        print(f"\n{title}")
        print_table(rows)
        sys.stdout.flush()

    if "time" in given.parts:
        show(f"{given.trials} held-out trials each [95 % interval]", times(benches, given.backend))
    if "throughput" in given.parts:
        for task in given.tasks:
            show("median [quartiles] of 20 rounds", training.throughput(task, 20))
    if "surrogate" in given.parts:
        scaling = surrogate_scaling.measure()
        ratios = f"time x{figure(scaling, 'time_ratio', 2)}, memory x{scaling['memory_ratio']:.1f}"
        show(f"the surrogate: {ratios}", _listed([scaling["few"], scaling["many"]]))


if __name__ == "__main__":
    main()
