"""Turn a few demonstrations into many, by replaying them in new simulated scenes. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import (
    add_bags,
    add_json,
    add_ray,
    add_seed,
    between,
    chosen_bags,
    count,
    task_of,
)
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import figure

if TYPE_CHECKING:
    from copilot_core.bundle import Copilot
    from copilot_core.robot import RobotProfile
    from copilot_core.task import Task
    from copilot_data.bags.bag import Bag
    from sim_training.augmentation.seeds import Seed

EXAMPLE = "augment bags/ --out generated/ --episodes 200 --copilot peg --cameras wrist"
_WIDEST = 100  # mm


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--task", help="a shipped task or a YAML file (default: the bags' own)")
    add_bags(parser, outcome="success", recorded=True)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the bags")
    parser.add_argument("--episodes", type=count, default=100, help="to make (default: 100)")
    parser.add_argument("--robot", default="sim", help="the profile to simulate (default: sim)")
    parser.add_argument("--copilot", help="a folder or a shipped copilot, to assist the replays")
    text = "standard deviation of each part's place (default: the task's, 20 for the shipped ones)"
    parser.add_argument("--spread", type=between(0, _WIDEST), metavar="MM", help=text)
    parser.add_argument("--cameras", default="", help="wrist, scene or both, with a comma")
    add_seed(parser)
    add_ray(parser)
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Generate and report. The status is 1 if fewer episodes came of it than were asked for."""
    from tqdm import tqdm

    from copilot_core.files.outputs import require_unused
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.augmentation.augment import Augmenter
    from sim_training.fan_out import spread_over
    from sim_training.rig import Setup
    from sim_training.world.opengl import require_opengl

    require_unused(arguments.out)
    robot, task = load_robot(arguments.robot), arguments.task and load_task(arguments.task)
    bags = chosen_bags(arguments, task.name if task else None)
    if not (task := task or task_of(bags)):
        raise UserError("the bags name no task that is shipped: give its name or file as --task.")
    if arguments.spread is not None:
        layout = task.layout.model_copy(update={"position_spread": arguments.spread / 1000})
        task = task.model_copy(update={"layout": layout})
    copilot = _copilot(arguments.copilot, task, robot) if arguments.copilot else None
    if (cameras := _cameras(arguments.cameras)) and not arguments.ray:
        require_opengl()
    with ExitStack() as stack:
        spread = stack.enter_context(spread_over(arguments.ray, say))
        seeds = _seeds(bags, task, arguments)
        augmenter = Augmenter(seeds, Setup(task, robot), arguments.out, copilot, cameras, spread)
        bar = stack.enter_context(
            tqdm(total=arguments.episodes, desc="generating", unit="bag", leave=False, disable=None)
        )
        try:
            augmenter.run(arguments.episodes, arguments.seed, bar.update)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"the {len(augmenter.kept)} finished bags are kept.") from None

    report = augmenter.report() | {"task": task.name, "robot": robot.name}
    (print_json if arguments.json else _print)(report | {"out": str(arguments.out)})
    if report["episodes"] < arguments.episodes:
        say(
            f"error: only {report['episodes']} of {report['trials']} replays succeeded: check that "
            f"the seeds show the task {task.name}, or try a --copilot or a smaller --spread."
        )
        return 1
    return 0


def _copilot(name: str, task: "Task", robot: "RobotProfile") -> "Copilot":
    from copilot_core.bundle import Copilot

    copilot = Copilot(name).working_on(task, robot)
    for warning in copilot.untrained_gains(robot.measured):
        say(f"warning: {warning}")
    return copilot


def _cameras(names: str) -> list[str]:
    from copilot_core.cameras import parse_cameras

    cameras = parse_cameras(names)
    if real := [camera.name for camera in cameras if not camera.simulated]:
        raise UserError(f"the camera {real[0]} is not simulated: give wrist, scene or both.")
    return [camera.name for camera in cameras]


def _seeds(bags: "list[Bag]", task: "Task", arguments: Namespace) -> "list[Seed]":
    from tqdm import tqdm

    from copilot_core.command import POLICY_RATE
    from copilot_data.episodes.check import together
    from copilot_data.episodes.motion import read_motion
    from copilot_data.mapping.topic_map import load_map
    from sim_training.augmentation.seeds import to_seed

    topic_map = together(bags, load_map(arguments.map))
    bar = tqdm(bags, "reading", unit="bag", leave=False, disable=None, delay=1)
    seeds = [seed for bag in bar if (seed := to_seed(read_motion(bag, topic_map).episode))]
    if not seeds:
        raise UserError(
            "no episode shows an open gripper closing and carrying a part off: record whole "
            "pick-and-assemble episodes, or name operator/gripper in --map."
        )
    if len(seeds) < len(bags):
        say(f"note: {len(bags) - len(seeds)} episode(s) show no pick, and are left out")
    if slow := sum(len(seed.command) > task.rules.time_limit * POLICY_RATE for seed in seeds):
        say(
            f"warning: {slow} seed(s) last longer than the task's {task.rules.time_limit:g} s, so "
            "their replays may time out: trim them with `label`, or raise rules.time_limit."
        )
    for note in dict.fromkeys(note for seed in seeds for note in seed.episode.assumed):
        say(f"assumed: {note}")
    return seeds


def _print(report: dict[str, Any]) -> None:
    rows = [[seed["bag"], seed["trials"], figure(seed, "success", 2)] for seed in report["seeds"]]
    rows.append(["all", report["trials"], figure(report, "success", 2)])
    print_table([["seed", "replays", "success [95 % interval]"], *rows])
    if report["failures"]:
        print("Not kept:", ", ".join(f"{n} {cause}" for cause, n in report["failures"].items()))
    if report["episodes"]:
        print(f"{report['episodes']} generated episode(s) are in {report['out']}.")
