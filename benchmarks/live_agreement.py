"""Does the live graph behave as `evaluate` says? Held-out operators, without and with a copilot.

Both graphs run at once, in real time, each in a DDS domain of its own. The assisted bags are then
replayed through the training side's policy step.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from copilot_cli.commands.run import check
from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_file
from copilot_core.formatting import figure
from copilot_core.intervals import share_summary
from copilot_data.bags.bag import Bag, find_bags
from copilot_nodes.session import BAD_INPUT, Session
from copilot_nodes.session.supervisor import Graph, private_domain
from sim_training.evaluation.replay import replay_residuals

_WAYS = ("unassisted", "assisted")


def run_live(session: Session, out: Path) -> None:
    """Record the session into a folder of `out` for each condition."""
    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        graphs = {}
        for way, copilot in zip(_WAYS, ("", session.copilot), strict=True):
            log = stack.enter_context((out / f"{way}.log").open("w"))
            own = replace(session, copilot=copilot, record=str(out / way))
            graphs[way] = stack.enter_context(Graph(own, private_domain(), log))
        bar = stack.enter_context(
            tqdm(total=2 * session.episodes, unit="trial", leave=False, disable=None)
        )
        while graphs:
            time.sleep(0.5)
            bar.update(len(list(out.glob("*/ep_*"))) - bar.n)
            for way, graph in list(graphs.items()):
                if status := graph.poll():
                    raise UserError(f"the {way} session ended early: {out / way}.log says why.")
                if status == 0:
                    graphs.pop(way).stop()


def summarise_live(folder: Path) -> dict[str, Any]:
    """Return the success of a folder of bags, and the mean time of the successes."""
    labels = [Bag(path).labels for path in find_bags(folder)]
    seconds = [float(each["sim_seconds"]) for each in labels if each["outcome"] == "success"]
    summary = share_summary([each["outcome"] == "success" for each in labels])
    return summary | {"seconds": round(float(np.mean(seconds)), 3) if seconds else None}


def run_evaluate(session: Session, trials: int) -> dict[str, Any]:
    """Return the report of `teleop-copilot evaluate` for the same task, robot and operators."""
    command = [sys.executable, "-m", "copilot_cli", "evaluate", session.copilot, "--json"]
    command += [f"--{key}={getattr(session, key)}" for key in ("task", "robot", "pilot", "seed")]
    done = subprocess.run([*command, f"--trials={trials}"], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise UserError("`evaluate` failed, as it says above. The live bags are kept.")
    return json.loads(done.stdout)


def replay(folder: Path, copilot: Copilot) -> dict[str, Any]:
    """Return how far the replayed residuals lie from the live ones, over every bag."""
    bags = tqdm(find_bags(folder), "replaying", unit="bag", leave=False, disable=None)
    results = [replay_residuals(Bag(path), copilot) for path in bags]
    live = np.vstack([result.live for result in results])
    difference = np.abs(live - np.vstack([result.replayed for result in results]))
    return {
        "steps": len(live),
        "correcting_steps": int(live.any(axis=1).sum()),
        "skipped_steps": sum(result.skipped for result in results),
        "largest_difference": float(difference.max()) if len(live) else None,
    }


def measure(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the report, which is also saved beside the bags."""
    out = arguments.out or Path("runs", time.strftime("agreement-%Y%m%d-%H%M%S"))
    session = Session(
        task=arguments.task,
        robot=arguments.robot,
        copilot=arguments.copilot or arguments.task,
        pilot="held_out",
        console="off",
        episodes=arguments.trials,
        seed=arguments.seed,
    )
    require_unused(out)
    check(session)
    run_live(session, out)
    judged = run_evaluate(session, arguments.evaluate_trials or arguments.trials)
    report = {key: getattr(session, key) for key in ("task", "robot", "copilot", "seed")}
    for way in _WAYS:
        live = summarise_live(out / way)
        report[way] = {"live": live, "evaluate": {key: judged[way][key] for key in live}}
        report[way]["difference"] = round(live["success"] - judged[way]["success"], 4)
    report |= {"replay": replay(out / "assisted", Copilot(session.copilot)), "out": str(out)}
    with whole_file(out / "report.json") as path:
        path.write_text(json.dumps(report, indent=1))
    return report


def print_report(report: dict[str, Any]) -> None:
    """Print the report for a person."""
    rows: list[list[object]] = [["", "", "trials", "success [95 %]", "seconds", "live - evaluate"]]
    for way in _WAYS:
        for where in ("live", "evaluate"):
            summary = report[way][where]
            figures = [summary["trials"], figure(summary, "success", 2), summary["seconds"]]
            gap = f"{report[way]['difference']:+.2f}" if where == "live" else ""
            rows.append([way, where, *figures, gap])
    print_table(rows)
    print(
        "Replay: the largest difference is {largest_difference} over {steps} policy steps, "
        "{correcting_steps} of them correcting; {skipped_steps} more lacked a recorded "
        "input.".format(**report["replay"])
    )
    print(f"The bags and report.json are in {report['out']}.")


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="peg", help="a name or a YAML file (default: peg)")
    parser.add_argument("--copilot", help="a folder or a name (default: the task's shipped one)")
    parser.add_argument("--robot", default="sim", help="a robot profile (default: sim)")
    parser.add_argument(
        "--trials", type=count, default=100, help="live, per condition (default: 100)"
    )
    parser.add_argument(
        "--evaluate-trials",
        type=count,
        help="per condition: with the copilot, and without (default: as --trials)",
    )
    parser.add_argument("--out", type=Path, help="a new folder (default: runs/agreement-DATE-TIME)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    try:
        (print_json if arguments.json else print_report)(measure(arguments))
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
