"""Play one episode's commands on any robot, through the bridge and its limits."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from copilot_cli.options import add_bags, chosen_bags
from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_nodes.replay.session import ReplaySession
from copilot_nodes.session import Session

if TYPE_CHECKING:
    from copilot_data.episodes.episode import Episode

EXAMPLE = "replay bags/ep_0003 --robot my_arm.yaml --device spacemouse --speed 0.5"
_SHARED = ("robot", "namespace", "network", "console", "tls", "cameras")  # with `run`


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    parser.add_argument("--task", help="the parts that a simulator shows (default: the bag's)")
    add_bags(parser, also=", of which the filters must leave one")
    text = "whose deadman lets it play (default: keyboard; on a simulated robot, nobody's)"
    parser.add_argument("--device", help=text)
    text = "the share of the recorded speed, from 0.05 to 1 (default: 1)"
    parser.add_argument("--speed", type=_speed, default=1.0, help=text)
    for spec in (spec for spec in fields(Session) if spec.name in _SHARED):
        text = spec.metadata["help"]
        if isinstance(spec.default, bool):
            parser.add_argument(f"--{spec.name}", action="store_true", help=text)
        else:
            text += f" (default: {spec.default})" if spec.default else ""
            parser.add_argument(f"--{spec.name}", default=spec.default, help=text)


def execute(arguments: Namespace) -> int:
    """Play until the episode ends, or until Ctrl-C."""
    import numpy as np

    from copilot_cli.commands.run import check
    from copilot_core.robot import load_robot
    from copilot_data.episodes.motion import RATE, read_motion
    from copilot_data.mapping.topic_map import load_map
    from copilot_nodes.replay.player import Trajectory
    from copilot_nodes.session.supervisor import Graph, private_domain

    robot, bags = load_robot(arguments.robot), chosen_bags(arguments)
    if len(bags) > 1:
        raise UserError(
            f"{arguments.bags} holds {len(bags)} episodes: give one, as {bags[0].path}."
        )
    device = arguments.device or ("keyboard" if robot.real else "sim")
    if robot.real and device == "sim":
        raise UserError(f"{robot.name} never moves unattended: give a --device with a deadman.")
    motion = read_motion(bags[0], load_map(arguments.map))
    if len(motion) < 2:
        raise UserError(f"{bags[0].path} shows no motion with the deadman held: give another bag.")
    take = Trajectory(
        motion.command, motion.tool, np.zeros(0) if motion.gripper is None else motion.gripper
    )
    take.require_reachable(robot)
    for note in motion.episode.assumed:
        say(f"assumed: {note}")

    session = ReplaySession(
        device=device, speed=arguments.speed, **{key: getattr(arguments, key) for key in _SHARED}
    )
    with TemporaryDirectory() as scratch:
        session = replace(session, take=f"{scratch}/take.npz")
        check(session)
        take.save(Path(session.take))
        if not robot.real:
            session = _staged(session, motion.episode, arguments.task, Path(scratch))
        # With nobody on a deadman, its commands must not be able to reach another session's arm.
        with Graph(session, private_domain() if device == "sim" else None) as graph:
            say(f"replaying {len(motion) / RATE:.1f} s of {bags[0].path}; Ctrl-C stops it")
            return graph.wait()


def _staged(
    session: ReplaySession, episode: "Episode", name: str | None, scratch: Path
) -> ReplaySession:
    """Return the session with the recorded scene in its simulator, and with no time limit."""
    from copilot_core.files.paths import presets
    from copilot_core.task_file import load_task
    from sim_training.augmentation.seeds import recorded_parts

    own = episode.bag.labels.get("task", "")
    if not name and own not in presets("tasks"):
        say(f"assumed: the bag names no shipped task, so the simulator shows {session.task}")
    task = load_task(name or (own if own in presets("tasks") else session.task))
    parts = recorded_parts(episode, task)
    rules = task.rules.model_copy(update={"time_limit": 1e6})
    (scratch / "task.yaml").write_text(task.model_copy(update={"rules": rules}).model_dump_json())
    return replace(session, task=str(scratch / "task.yaml"), scene=json.dumps(parts))


def _speed(text: str) -> float:
    if not 0.05 <= float(text) <= 1:
        raise ArgumentTypeError(f"give a number from 0.05 to 1, not {text}")
    return float(text)
