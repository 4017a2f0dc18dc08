"""Faults in mid-insertion, through the live graph. Run it on an idle computer.

A scripted operator presses the peg on the hole's rim with the deadman down, and keeps pressing
through each fault. What the bridge sends to the simulated arm is then judged. A real robot's own
faults come in a second session, with a rehearsed one. The exit status is 1 if any answer was wrong.
"""

import argparse
import math
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import fault_robot
import numpy as np
import rclpy
from browser import open_console, reserve_console
from fault_kinds import FAULTS, Answer, Fault
from fault_peg import CREEP, PegRig, Target
from fault_rig import Result
from fault_robot import ROBOT_FAULTS, RobotRig, write_profile
from rclpy.signals import SignalHandlerOptions

from copilot_cli.options import add_json, add_seed, count
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.files.paths import config_dir
from copilot_core.geometry import same_side
from copilot_core.robot import RobotProfile, load_robot
from copilot_data.bags.bag import Bag
from copilot_nodes.ros.dds import PROFILE_VARIABLES, configure_dds
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import private_domain

_ALLOWED = 0.03  # s beyond the watchdog's timeout, for a hold: 150 ms with the shipped profiles
_GONE = 0.0005  # m between target and command that count as no correction
_STAYS_GONE = 0.1  # s
_ERROR = 0.002  # m, since a target is set beside a pose or a command that is a moment older
_SETTLING = 0.0005  # m. After a stall, a bridge that holds latches the measured pose again.
_TURNING = 0.005  # likewise, of a quaternion's parts: 0.01 rad
_TO_STOP = 1.0  # s
_EPISODE = 4  # faults
_KINDS = {fault.name: fault for fault in FAULTS}
_LEASE = """<builtin><discovery_config>
  <leaseDuration><sec>3</sec></leaseDuration>
  <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
</discovery_config></builtin>"""


def _too_fast(targets: list[Target], speed: float, slack: float = 1e-9) -> bool:
    """A target is decided between the stamp before it and its own, which bounds each step."""
    times, places = np.array([t.time for t in targets]), np.array([t.position for t in targets])
    if len(targets) < 3:
        return False
    steps = np.linalg.norm(places[2:] - places[1:-1], axis=1)
    return bool((steps > speed * (times[2:] - times[:-2]) + slack).any())


def _moved(targets: list[Target]) -> bool:
    turns = np.array([same_side(t.orientation, targets[0].orientation) for t in targets])
    places = np.array([target.position for target in targets])
    return bool(np.ptp(places, axis=0).max() > _SETTLING or np.ptp(turns, axis=0).max() > _TURNING)


def _outside_limits(targets: list[Target], profile: RobotProfile) -> Iterator[str]:
    limits, places = profile.limits, np.array([target.position for target in targets])
    if not ((places >= limits.workspace_low) & (places <= limits.workspace_high)).all():
        yield "a target was outside the workspace, or not finite"


def inject(rig: PegRig, fault: Fault, profile: RobotProfile) -> Result:
    """Bring about one fault, let it pass, and judge what the arm was sent."""
    correcting = rig.miss_the_hole()
    while not rig.following:  # A busy computer has tripped a watchdog.
        rig.note_surprise()
        correcting = rig.miss_the_hole()
    timeout, began = profile.timeouts.operator, time.time()
    rig.targets, rig.changes, rig.peak_force = rig.targets[-1:], rig.changes[-1:], 0.0
    with fault.lasting(rig):
        rig.wait(began + timeout + rig.rng.uniform(0.1, 0.3) - time.time())
        plain = fault.answer == Answer.PLAIN and rig.wait(1.5, lambda: _plain(rig))
        gone = max(_last_correction(rig) - began, 0) if plain else None
    ended = time.time()
    rig.wait(0.2)
    # DDS keeps a publisher's order. A late `pressed` after the next release would be a new press.
    rig.require(lambda: rig.wires.drained, "the delayed messages have arrived")
    rig.require(lambda: rig.status.time > ended, "the bridge is heard")

    held = next((change.time for change in rig.changes if change.mode != "following"), None)
    resumed = held and any(c.mode == "following" for c in rig.changes if c.time > held)
    if fault.answer == Answer.HOLD_AFTER and fault.name != "robot_bridge: frozen":
        # A new bridge has a new simulator, and another pose.
        held = held and min(held, *(t.time for t in rig.targets if t.time > held - 0.01))
    moving = [t for t in rig.targets if held is None or t.time < held]
    problems = [*_outside_limits(rig.targets, profile)]
    if _too_fast(moving, profile.limits.speed):
        problems.append("a target broke the speed limit")
    if any(
        np.linalg.norm(t.position - t.tool) > profile.max_tracking_error[0] + _ERROR for t in moving
    ):
        problems.append("a target led the arm by more than the force limit allows")
    if rig.peak_force > profile.limits.force:
        problems.append(f"the force reached {rig.peak_force:.0f} N")
    seconds = gone
    if held is not None:
        still = [t for t in rig.targets if t.time >= held]
        if resumed:
            problems.append("it followed again without a new press")
        elif _moved(still) and fault.name != "robot_bridge: restarted":
            problems.append("the target moved during the hold")  # A new simulator starts elsewhere.
    if fault.answer in (Answer.HOLD, Answer.HOLD_AFTER):
        since = began if fault.answer == Answer.HOLD else ended
        seconds = None if held is None else max(held - since, 0)
        if seconds is None:
            problems.append("no hold was sent")
        elif seconds > timeout + _ALLOWED:
            problems.append(f"the answer took {1000 * seconds:.0f} ms")
    elif fault.answer == Answer.STOP:
        stopped = next((c.time for c in rig.changes if c.mode in ("stopped", "fault")), None)
        seconds = None if stopped is None else max(stopped - rig.began, 0)
        if seconds is None:
            problems.append("it did not stop")
        elif seconds > _TO_STOP:
            problems.append(f"the answer took {1000 * seconds:.0f} ms")
    elif held is not None and fault.answer != Answer.EITHER:
        problems.append("the arm held, where teleoperation should have gone on")
    elif fault.answer == Answer.PLAIN:
        if not plain:
            problems.append("the correction stayed")
        if _too_fast(moving, profile.limits.correction_speed + CREEP, _GONE):
            problems.append("the target jumped")
    return Result(fault.name, correcting, seconds, problems)


def _last_correction(rig: PegRig) -> float:
    corrected = (t for t in reversed(rig.targets) if math.dist(t.position, t.command) >= _GONE)
    return next(corrected, rig.targets[0]).time


def _plain(rig: PegRig) -> bool:
    return rig.following and rig.targets[-1].time > _last_correction(rig) + _STAYS_GONE


def _on_the_peg(rig: PegRig, names: list[str]) -> Iterator[Result]:
    """Episodes are recorded throughout."""
    profile, recording = load_robot(rig.session.robot), False
    for done, name in enumerate(names, 1):
        if not recording:
            rig.pressed &= rig.following  # A device that was lost is silent until it is let go.
            rig.call("recorder/start")
        yield inject(rig, _KINDS[name], profile)
        recording = name not in ("recorder: killed", "recorder: restarted")
        if recording and (done % _EPISODE == 0 or done == len(names)):
            rig.finished_episodes.append(Path(rig.call("recorder/success").rpartition(":")[0]))
            recording = False


def _told(results: Iterator[Result]) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        for problem in result.problems:
            say(f"fault {done}, {result.name}: {problem}")
        if done % 50 == 0:
            say(f"{done} faults are done")
        yield result


def _whole(path: Path) -> bool:
    bag = Bag(path)
    return bag.labels["outcome"] == "success" and sum(1 for _ in bag.messages()) > 0


def _forget_the_dead_soon(folder: Path) -> None:
    """DDS counts a killed node for 20 s, and waiting that out would be a third of the run."""
    shipped = (config_dir() / "fastdds_loopback.xml").read_text()
    (path := folder / "dds.xml").write_text(shipped.replace("</rtps>", f"{_LEASE}</rtps>"))
    os.environ |= dict.fromkeys(PROFILE_VARIABLES, str(path))


def measure(
    robot: str, kinds: list[str], number: int, seed: int, cameras: str = ""
) -> dict[str, Any]:
    """Run the sessions in a DDS domain of their own. Each kind comes once in a round.

    With `cameras`, the peg's session records those too, and a browser shows its console.
    """
    rng, names, results, surprises, episodes = random.Random(seed), list[str](), [], [], []
    while len(names) < number:
        names += rng.sample(kinds, min(len(kinds), number - len(names)))
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.NamedTemporaryFile("w", prefix="faults-", suffix=".log", delete=False) as log,
    ):
        folder = Path(scratch)
        plain = Session("peg", robot, "topic", seed=seed, console="off")
        os.environ |= plain.environment() | {"ROS_DOMAIN_ID": private_domain()}
        _forget_the_dead_soon(folder)
        configure_dds()
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        if chosen := [name for name in names if name in ROBOT_FAULTS]:
            session = replace(plain, robot=write_profile(folder, load_robot(robot)))
            with closing(RobotRig(session, log, seed)) as real:
                results += list(_told(fault_robot.inject(real, name) for name in chosen))
            surprises += real.surprises
        if chosen := [name for name in names if name in _KINDS]:
            session = replace(plain, copilot="peg", record=str(folder / "bags"))
            page: AbstractContextManager[object] = nullcontext()
            if cameras:
                port, link = reserve_console()
                session, page = replace(session, cameras=cameras, console=port), open_console(link)
            with closing(PegRig(session, log, seed)) as rig, page:
                results += list(_told(_on_the_peg(rig, chosen)))
            surprises += rig.surprises
            episodes += [_whole(path) for path in rig.finished_episodes]
        rclpy.try_shutdown()
    Path(log.name).unlink()
    report = {"results": results, "surprises": surprises}
    return report | {"episodes": len(episodes), "whole": sum(episodes)}


def _table(results: list[Result]) -> list[list[Any]]:
    groups, order = defaultdict(list), [*_KINDS, *ROBOT_FAULTS]
    for result in sorted(results, key=lambda result: order.index(result.name)):
        kind = _KINDS.get(result.name)
        groups[(kind.group, kind.answer) if kind else (result.name, "a still arm")].append(result)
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
    parser.add_argument("--cameras", default="", help="to record, and to show in a browser")
    add_seed(parser)
    add_json(parser)
    given = parser.parse_args()
    names = [*_KINDS, *ROBOT_FAULTS]
    if not (faults := [name for name in names if any(word in name for word in given.only)]):
        parser.error(f"no fault has such a name: choose from {names}")
    try:
        if load_robot(given.robot).real:
            raise UserError("faults are never tried on a real robot: give a simulated one.")
        report = measure(given.robot, faults, given.faults, given.seed, given.cameras)
    except UserError as error:
        sys.exit(f"error: {error}")
    results = report["results"]
    if given.json:
        listed = [result._asdict() for result in results]
        print_json(report | {"results": listed, "table": _table(results)[1:]})
    else:
        print_table(_table(results))
        print(f"{report['whole']} of {report['episodes']} finished episodes are whole.")
        print(f"Holds and refused presses between faults: {len(report['surprises'])}")
        for surprise, times in Counter(report["surprises"]).items():
            print(f"  {times} x {surprise}")
    return int(report["whole"] < report["episodes"] or any(r.problems for r in results))


if __name__ == "__main__":
    sys.exit(main())
