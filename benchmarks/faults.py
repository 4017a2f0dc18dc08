"""Faults in mid-insertion, through the live graph. Run it on an idle computer.

A scripted operator presses the peg on the hole's rim with the deadman down, and keeps pressing
through each fault. What the bridge sends to the simulated arm is then judged. The exit status is 1
if anything went wrong.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rclpy
from fault_kinds import FAULTS, Answer, Fault
from fault_rig import CREEP, FaultRig, Target

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.robot import RobotProfile, load_robot
from copilot_data.bag import Bag
from copilot_nodes.dds import configure_dds
from copilot_nodes.session import Session
from copilot_nodes.supervisor import private_domain

_ALLOWED = 0.03  # s beyond the watchdog's timeout, for a hold: 150 ms with the shipped profiles
_GONE = 0.0005  # m between target and command that count as no correction
_ERROR = 0.002  # m, since a target is set beside a pose or a command that is a moment older
_SETTLING = 0.0005  # m. After a stall, a bridge that holds latches the measured pose again.
_EPISODE = 4  # faults


class Result(NamedTuple):
    """One injection."""

    name: str
    correcting: bool  # when it came
    seconds: float | None  # to the hold, or until the correction had gone
    problems: list[str]


def _too_fast(targets: list[Target], speed: float, slack: float = 1e-9) -> bool:
    """A target is decided between the stamp before it and its own, which bounds each step."""
    times, places = np.array([t.time for t in targets]), np.array([t.position for t in targets])
    if len(targets) < 3:
        return False
    steps = np.linalg.norm(places[2:] - places[1:-1], axis=1)
    return bool((steps > speed * (times[2:] - times[:-2]) + slack).any())


def _outside_limits(targets: list[Target], profile: RobotProfile) -> Iterator[str]:
    limits, places = profile.limits, np.array([target.position for target in targets])
    if not ((places >= limits.workspace_low) & (places <= limits.workspace_high)).all():
        yield "a target was outside the workspace, or not finite"


def inject(rig: FaultRig, fault: Fault, profile: RobotProfile) -> Result:
    """Bring about one fault, let it pass, and judge what the arm was sent."""
    correcting = rig.miss_the_hole()
    while not rig.following:  # A busy computer has tripped a watchdog.
        correcting = rig.miss_the_hole()
    timeout, began, gone = profile.timeouts.operator, time.time(), None
    rig.targets, rig.changes = rig.targets[-1:], rig.changes[-1:]
    with fault.lasting(rig):
        if fault.answer == Answer.PLAIN and rig.wait(timeout + 1.5, lambda: _plain(rig)):
            gone = time.time() - began
        rig.wait(began + timeout + rig.rng.uniform(0.2, 0.4) - time.time())
        plain = _plain(rig)
    ended = time.time()
    rig.wait(0.35)

    held = next((change.time for change in rig.changes if change.mode != "following"), None)
    resumed = held and any(c.mode == "following" for c in rig.changes if c.time > held)
    if fault.answer == Answer.HOLD_AFTER:  # A new bridge has a new simulator, and another pose.
        held = held and min(held, *(t.time for t in rig.targets if t.time > held - 0.01))
    moving = [t for t in rig.targets if held is None or t.time < held]
    problems = [*_outside_limits(rig.targets, profile)]
    if _too_fast(moving, profile.limits.speed):
        problems.append("a target broke the speed limit")
    if any(np.linalg.norm(t.position - t.tool) > profile.lead[0] + _ERROR for t in moving):
        problems.append("a target led the arm by more than the force limit allows")
    seconds = gone
    if held is not None:
        still = np.array([t.position for t in rig.targets if t.time >= held])
        if resumed:
            problems.append("it followed again without a new press")
        elif np.ptp(still, axis=0).max() > _SETTLING and fault.name != "robot_bridge: restarted":
            problems.append("the target moved during the hold")  # A new simulator starts elsewhere.
    if fault.answer in (Answer.HOLD, Answer.HOLD_AFTER):
        since = began if fault.answer == Answer.HOLD else ended
        seconds = None if held is None else max(held - since, 0)
        if seconds is None:
            problems.append("no hold was sent")
        elif seconds > timeout + _ALLOWED:
            problems.append(f"the hold took {1000 * seconds:.0f} ms")
    elif held is not None and fault.answer != Answer.EITHER:
        problems.append("the arm held, where teleoperation should have gone on")
    elif fault.answer == Answer.PLAIN:
        if not plain:
            problems.append("the correction stayed")
        if _too_fast(moving, profile.limits.correction_speed + CREEP, _GONE):
            problems.append("the target jumped")
    return Result(fault.name, correcting, seconds, problems)


def _plain(rig: FaultRig) -> bool:
    return rig.following and rig.correction < _GONE


def _injections(rig: FaultRig, faults: list[Fault], number: int) -> Iterator[Result]:
    """Each fault comes once in a round. Episodes are recorded throughout."""
    profile, recording, due = load_robot(rig.session.robot), False, list[Fault]()
    for done in range(1, number + 1):
        if not recording:
            rig.engage()  # The recorder starts only if it hears the operator.
            rig.call("recorder/start")
        due = due or rig.rng.sample(faults, len(faults))
        yield (result := inject(rig, fault := due.pop(), profile))
        for problem in result.problems:
            say(f"fault {done}, {fault.name}: {problem}")
        recording = fault.name not in ("recorder: killed", "recorder: restarted")
        if recording and (done % _EPISODE == 0 or done == number):
            rig.finished_episodes.append(Path(rig.call("recorder/success").rpartition(":")[0]))
            recording = False


def _whole(path: Path) -> bool:
    bag = Bag(path)
    return bag.labels["outcome"] == "success" and sum(1 for _ in bag.messages()) > 0


def measure(robot: str, faults: list[Fault], number: int, seed: int) -> dict[str, Any]:
    """Run the session in a DDS domain of its own."""
    with (
        tempfile.TemporaryDirectory() as bags,
        tempfile.NamedTemporaryFile("w", prefix="faults-", suffix=".log", delete=False) as log,
    ):
        session = Session("peg", robot, "topic", "peg", record=bags, seed=seed, console="off")
        os.environ |= session.environment() | {"ROS_DOMAIN_ID": private_domain()}
        configure_dds()
        rclpy.init(args=[])
        rig = FaultRig(session, log, seed)
        try:
            results = list(_injections(rig, faults, number))
        finally:
            rig.close()
            rclpy.try_shutdown()
        episodes = [_whole(path) for path in rig.finished_episodes]
    Path(log.name).unlink()
    return {"results": results, "episodes": len(episodes), "whole": sum(episodes)}


def _table(results: list[Result]) -> list[list[Any]]:
    kinds, groups = {fault.name: fault for fault in FAULTS}, defaultdict(list)
    for result in sorted(results, key=lambda result: list(kinds).index(result.name)):
        groups[kinds[result.name].group, kinds[result.name].answer].append(result)
    rows: list[list[Any]] = [["fault", "answer", "times", "correcting", "right", "median, most ms"]]
    for (group, answer), found in groups.items():
        took = [1000 * result.seconds for result in found if result.seconds is not None]
        counts = len(found), sum(r.correcting for r in found), sum(not r.problems for r in found)
        spread = f"{np.median(took):.0f}, {max(took):.0f}" if took else ""
        rows.append([group, answer, *counts, spread])
    return rows


def main() -> int:
    """Measure and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=count, default=1000, help="how many (default: 1000)")
    parser.add_argument("--only", nargs="+", default=[""], help="words in the faults' names")
    parser.add_argument("--robot", default="gripper", help="a simulated robot (default: gripper)")
    add_seed(parser)
    add_json(parser)
    given = parser.parse_args()
    if not (faults := [fault for fault in FAULTS if any(w in fault.name for w in given.only)]):
        parser.error(f"no fault has such a name: choose from {[fault.name for fault in FAULTS]}")
    try:
        if load_robot(given.robot).real:
            raise UserError("faults are never tried on a real robot: give a simulated one.")
        report = measure(given.robot, faults, given.faults, given.seed)
    except UserError as error:
        sys.exit(f"error: {error}")
    results = report["results"]
    if given.json:
        print_json(report | {"results": [result._asdict() for result in results]})
    else:
        print_table(_table(results))
        print(f"{report['whole']} of {report['episodes']} finished episodes are whole.")
    return int(report["whole"] < report["episodes"] or any(r.problems for r in results))


if __name__ == "__main__":
    sys.exit(main())
