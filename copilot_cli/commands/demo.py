"""See a copilot at work, then make one in simulation: record, train, evaluate, assist live."""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.commands import evaluate, train
from copilot_cli.options import add_json, add_seed, count, positive
from copilot_cli.printing import figure, print_json, print_table, say
from copilot_core.errors import UserError
from copilot_nodes.session import Session

if TYPE_CHECKING:
    from sim_training.rig import Setup

_FIRST_TRIALS, _FIRST_FRAMES = 8, 60

EXAMPLE = "demo --out runs/first"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--out", type=Path, help="a new folder (default: runs/demo-DATE-TIME)")
    parser.add_argument(
        "--task", default="peg", help="a shipped task or a YAML file (default: peg)"
    )
    sizes = (
        ("--episodes", count, 12, "demonstrations to record"),
        ("--minutes", positive, 1.0, "of training"),
        ("--trials", count, 120, "per condition in the evaluation"),
        ("--live", count, 3, "assisted episodes in the live session"),
    )
    for flag, kind, default, text in sizes:
        parser.add_argument(flag, type=kind, default=default, help=f"{text} (default: {default})")
    add_seed(parser)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Run the five stages, each as its own command would."""
    began = time.monotonic()
    train.require_training_libraries()
    from copilot_core.files.outputs import require_unused, whole_folder
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from copilot_data.episodes.episode import load_episodes
    from copilot_nodes.session.supervisor import require_ros
    from sim_training.augmentation.trial_bags import demonstrate
    from sim_training.evaluation.trials import summarise
    from sim_training.rig import Setup
    from sim_training.world.parts import parts_of
    from surrogate.knn.fit import MIN_EPISODES, fit

    out = arguments.out or Path("runs", time.strftime("demo-%Y%m%d-%H%M%S"))
    require_ros()
    require_unused(out)
    session = Session(task=arguments.task, console="off")
    setup = Setup(load_task(session.task), load_robot(session.robot))
    parts_of(setup.task)  # Bad dimensions are said here, not in a node's log.
    if arguments.episodes < MIN_EPISODES:
        raise UserError(f"too few demonstrations to fit: give --episodes {MIN_EPISODES} or more.")
    seed, copilot = arguments.seed, str(out / "copilot")

    say("[1/5] Filming the shipped copilot, with a simulated novice")
    _first_sight(setup, seed, out / "first_sight.webp")

    say(f"[2/5] Recording {arguments.episodes} simulated demonstrations, and fitting the surrogate")
    with whole_folder(out / "demonstrations") as folder:
        shown = summarise(demonstrate(setup, arguments.episodes, seed, folder))
    surrogate = fit(load_episodes(out / "demonstrations"))
    with whole_folder(out / "operator") as folder:
        surrogate.save(folder)

    say(f"[3/5] Training a copilot for {arguments.minutes:g} minutes")
    from sim_training.learning import train as learning  # torch would delay the first sight.

    options = learning.Options(minutes=arguments.minutes, seed=seed)
    trained = learning.train(surrogate, setup, Path(copilot), options, say)

    say("[4/5] Evaluating it on held-out simulated operators")
    chosen = {"pilot": "held_out", "task": None, "robot": session.robot, "seed": seed}
    chosen["report"] = out / "report"
    judged = evaluate.measure(Namespace(copilot=copilot, trials=arguments.trials, **chosen))

    say(f"[5/5] Running {arguments.live} assisted episodes through ROS")
    session = replace(session, record=str(out / "assisted"), episodes=arguments.live, seed=seed ^ 1)
    live = _perform(replace(session, copilot=copilot, pilot="held_out"), out / "assisted.log")

    report = judged | {"demonstrations": shown, "live": live, "out": str(out)}
    report |= {"error_mm": surrogate.manifest.error_mm, "surrogate": trained.evaluation}
    report["minutes"] = round((time.monotonic() - began) / 60, 1)
    (print_json if arguments.json else _print)(report)


def _first_sight(setup: "Setup", seed: int, path: Path) -> None:
    """Write a clip of one scene without the shipped copilot and with it."""
    from copilot_core.bundle import Copilot, shipped_for
    from copilot_core.files.outputs import whole_file
    from sim_training.evaluation.evaluate import evaluate as run
    from sim_training.evaluation.footage import Footage
    from sim_training.report.clip import NoClipError, draw_clip
    from surrogate.pilots import find_pilots

    task, footage = setup.task, Footage()
    copilot = Copilot(shipped_for(task)).working_on(task, setup.robot)
    novice = dict([next(iter(find_pilots("held_out", task).items()))])
    run(setup, novice, copilot, _FIRST_TRIALS, seed, intent=False, footage=footage)
    try:
        clip = draw_clip(pair := footage.choose(), task.rules.force_limit, _FIRST_FRAMES)
    except NoClipError as error:
        say(f"warning: {error}")
        return
    with whole_file(path) as scratch:
        scratch.write_bytes(clip)
    say(f"See it in a browser: {path.resolve().as_uri()}\n{pair.caption}")


def _perform(session: Session, log: Path) -> dict[str, Any]:
    """Run a recorded session in a DDS domain of its own, and sum up its bags."""
    from tqdm import tqdm

    from copilot_core.intervals import share_summary
    from copilot_data.bags.bag import Bag, find_bags
    from copilot_nodes.session.supervisor import Graph, private_domain

    log.parent.mkdir(parents=True, exist_ok=True)
    bags = Path(session.record)
    with (
        log.open("w") as file,
        Graph(session, private_domain(), file) as graph,
        tqdm(total=session.episodes, unit="episode", leave=False, disable=None) as bar,
    ):
        while (status := graph.poll()) is None:
            time.sleep(0.2)
            bar.update(len(list(bags.glob("ep_*"))) - bar.n)
    if status:
        raise UserError(f"the live session ended early: {log} says why.")
    return share_summary([Bag(path).labels["outcome"] == "success" for path in find_bags(bags)])


def _print(report: dict[str, Any]) -> None:
    print()
    evaluate.print_report(report)
    print()
    lines = {
        "demonstrator, unassisted": report["demonstrations"],
        "its surrogate, unassisted": report["surrogate"]["unassisted"],
        "held-out operators, without the copilot": report["unassisted"],
        "held-out operators, with the copilot": report["assisted"],
        "held-out operators, live in ROS, with it": report["live"],
    }
    rows = [[name, figure(s, "success", 2), s["trials"]] for name, s in lines.items()]
    print_table([["", "success", "trials"], *rows])
    print(f"\nDone in {report['minutes']} minutes. Bags, copilot and report: {report['out']}")
