"""Repeat the published experiments. After an interruption, the same command carries on."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from copilot_cli.commands.train import require_training_libraries
from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, say

EXAMPLE = "experiment table1 --out runs/paper"
_NAMES = ("table1", "ablation", "table2")


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument(
        "name",
        choices=(*_NAMES, "all"),
        help="copilots by pilots; ours less each of its additions; or imitation learning",
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="a new folder, or an earlier experiment's"
    )
    parser.add_argument(
        "--size", default="small", help="small (default), paper, tiny, or a YAML file"
    )
    parser.add_argument("--cores", type=count, help="stages that run at once (default: every core)")
    add_seed(parser)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Run what is not done yet, and print the tables."""
    require_training_libraries()
    from sim_training.experiments.run import run_experiments
    from sim_training.experiments.size import load_size

    names = _NAMES if arguments.name == "all" else [arguments.name]
    size, cores = load_size(arguments.size), arguments.cores or len(os.sched_getaffinity(0))
    try:
        results = run_experiments(names, size, arguments.seed, arguments.out, cores, say)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("run the same command to carry on.") from None
    if arguments.json:
        print_json(results)
    else:
        print("\n".join(result["markdown"] for result in results.values()))
