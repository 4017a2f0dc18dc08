"""How well `identify` recovers a simulated arm whose dynamics it is not told.

The simulated demonstrator works a detuned FR3, and its trials are written as bags. `identify`
gets those bags and the nominal profile. With --copilots, one copilot is then trained for each of
the nominal and the identified profile, and both are judged on the detuned arm.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from user_command import command

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table, say
from copilot_core.bundle import Copilot
from copilot_core.files.paths import config_dir
from copilot_core.formatting import figure
from copilot_core.robot import load_robot
from copilot_core.robot.dynamics import Dynamics
from copilot_core.task_file import load_task
from sim_training.augmentation.trial_bags import TrialLog
from sim_training.evaluation.trials import pooled, run_trials, summarise
from sim_training.rig import Conditions, Rig, Setup
from surrogate.pilots import find_pilots

NOMINAL = "fr3"
HIDDEN = Dynamics(
    stiffness=620,
    damping=70,
    angular_stiffness=6.5,
    angular_damping=0.5,
    delay=0.07,
    friction=1.0,
    angular_friction=0.03,
    payload=0.2,
    gripper_lag=0.15,
    gripper_speed=0.07,
    binary_gripper=True,
    spread=0,
)
_EPOCH = 1_700_000_000 * 10**9


def record(setup: Setup, folder: Path, episodes: int, seed: int) -> None:
    """Write the demonstrator's trials as bags, with no variation from one to the next."""
    steady = Setup(setup.task, setup.robot, Conditions(gain_spread=0, delay=(0, 0)))
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    log = TrialLog(Rig(steady, pilot, episodes, seed)).run()
    for trial in range(episodes):
        log.write(trial, folder, _EPOCH, {"operator": "demonstrator"})


def judge(setup: Setup, copilot: Copilot | None, trials: int, seed: int) -> dict[str, Any]:
    """Return the held-out operators' results. One seed gives the same scenes to every copilot."""
    pilots = find_pilots("held_out", setup.task).values()
    each = -(-trials // len(pilots))
    groups = [run_trials(setup, pilot, copilot, each, seed + i) for i, pilot in enumerate(pilots)]
    return summarise(pooled(groups))


def measure(arguments: argparse.Namespace, folder: Path) -> dict[str, Any]:
    """Return the hidden values, what `identify` reports, and the copilots' results."""
    detuned = {"dynamics": HIDDEN, "friction_compensation": 0.7}
    setup = Setup(load_task("peg"), load_robot(NOMINAL).model_copy(update=detuned))
    bags, profile = folder / "bags", folder / "identified.yaml"
    record(setup, bags, arguments.episodes, arguments.seed)
    found = command("identify", bags, "--robot", NOMINAL, "--out", profile)
    report = {"hidden": HIDDEN.model_dump(), "identified": found, "copilots": {}}
    if arguments.copilots:
        surrogate, results = config_dir() / "copilots" / "peg" / "surrogate", {}
        results["no copilot"] = judge(setup, None, arguments.trials, arguments.seed)
        for name, robot in (("without the fit", NOMINAL), ("with the fit", profile)):
            say(f"training {name}")
            budget = ("--steps", arguments.steps, "--seed", arguments.seed)
            trained = command("train", surrogate, "--robot", robot, "--out", folder / name, *budget)
            results[name] = judge(setup, Copilot(folder / name), arguments.trials, arguments.seed)
            results[name]["surrogate"] = trained["surrogate"]
        report["copilots"] = results
    return report


def show(report: dict[str, Any]) -> None:
    """Print the tables."""
    found = report["identified"]
    sides = (found["profile"], report["hidden"], found["dynamics"])
    keys = [key for key in report["hidden"] if key != "spread"]
    print_table(
        [["", "nominal", "hidden", "identified"], *([k, *(s[k] for s in sides)] for k in keys)]
    )
    before, after = found["replay_error"]["before"], found["replay_error"]["after"]
    rows = [[k, before[k], after[k], f"{before[k] / max(after[k], 1e-3):.1f}"] for k in before]
    print()
    print_table([["held-out replay error", "before", "after", "ratio"], *rows])
    rows = [
        [
            name,
            figure(r, "success", 2),
            r["trials"],
            figure(r, "seconds", 1),
            figure(r, "peak_force", 0),
        ]
        for name, r in report["copilots"].items()
    ]
    if rows:
        print()
        print_table([["on the hidden arm", "success", "trials", "seconds", "peak force"], *rows])


def main() -> int:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=count, default=12, help="recorded (default: 12)")
    parser.add_argument("--copilots", action="store_true", help="also train and judge; minutes")
    parser.add_argument("--steps", type=count, default=200_000, help="each (default: 200000)")
    parser.add_argument("--trials", type=count, default=200, help="each (default: 200)")
    parser.add_argument("--keep", type=Path, help="a new folder for the bags, plot and copilots")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        report = measure(arguments, arguments.keep or Path(scratch))
    (print_json if arguments.json else show)(report)
    return 0


if __name__ == "__main__":
    sys.exit(main())
