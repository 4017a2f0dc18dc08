"""Faults of a real robot, on the rehearsal of an xArm under an admittance controller."""

import json
import math
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from pathlib import Path
from typing import IO

import numpy as np
from fault_rig import FaultRig, Result
from geometry_msgs.msg import PoseStamped, WrenchStamped

from copilot_core.inbox import Sample
from copilot_core.robot import RobotProfile, load_robot
from copilot_nodes.session import NodeSpec, Session

_ROOT = Path(__file__).resolve().parents[1]
_ALLOWED = 0.5  # s to the answer. A controller's state is asked for, and not announced.
_SETTLING, _WATCHED = 0.3, 0.3  # s that the arm gets to stop, and for which it must then be still
_STILL = 0.002  # m
_SWEEP, _SPEED = np.array([0, 0.05, 0]), 0.03  # m to each side of the start, and m/s
_PUSH = 20.0  # N


def write_profile(folder: Path, like: RobotProfile) -> str:
    """Write the rehearsed robot's profile, with another's workspace and watchdogs."""
    keys = {
        "extends": "xarm7_ros2",
        "limits": like.limits.model_dump(include={"workspace_low", "workspace_high"}),
        "timeouts": like.timeouts.model_dump() | {"answer": 60},
        "wrench": {"verified": True},
    }
    (path := folder / "xarm.yaml").write_text(json.dumps(keys))
    return str(path)


class RobotRig(FaultRig):
    """The hand sweeps to and fro in free air. `path` logs where the arm truly is."""

    def __init__(self, session: Session, log: IO[str], seed: int) -> None:
        # The vendors' message types are generated as the tests do it, and kept in their cache.
        interfaces = runpy.run_path(str(_ROOT / "test" / "support" / "interfaces.py"))
        with redirect_stdout(sys.stderr):  # The first build says much.
            environment = interfaces["with_interfaces"](
                _ROOT / ".pytest_cache" / "d" / "interfaces"
            )
        services = ("robot/arm", "sim/reflex", "sim/deactivate", "sim/claim")
        super().__init__(session, log, seed, services)
        self.environment |= environment
        self.specs.append(NodeSpec("rehearsal", {"robot": session.robot, "seed": seed}))
        self.path: list[tuple[float, ...]] = []
        self.fed, self.unfed_at, self.problems = 0.0, math.inf, list[str]()
        self._middle: float | None = None
        names = load_robot(session.robot).ros2
        assert names
        self.offer("sim/push", kind=WrenchStamped)
        self.listen_for_samples("sim/tool_pose", self._note_tool, kind=PoseStamped)
        self.listen_for_samples(names.wrench_feed, self._note_feed, kind=WrenchStamped)
        self.start_all()

    def sweep(self) -> None:
        """Arm the robot, and get it moving."""
        self.require(lambda: self.status.mode, "the bridge is heard")
        while not self.status.armed:
            if self.status.mode == "fault":
                self.recover()
            self.see_through("robot/arm", "arming")
        while True:
            self.engage()
            here = self.hand.position
            self._middle = here[0, 1] if self._middle is None else self._middle
            self.aim(here + _SWEEP * (1 if here[0, 1] <= self._middle else -1), _SPEED)
            if not self.wait(self.rng.uniform(0.3, 0.5), lambda: not self.following):
                return
            self.note_surprise()

    def push(self, newtons: float) -> None:
        """Push the tool along x, until told otherwise."""
        self.require(lambda: self.wanted("sim/push"), "the arm can be pushed")
        self.send("sim/push", self.now(), np.array([[newtons, 0, 0, 0, 0, 0]], float))

    def _note_tool(self, tool: Sample) -> None:
        self.path.append((tool.stamp / 1e9, *tool.values[:3]))

    def _note_feed(self, wrench: Sample) -> None:
        self.fed = math.hypot(*wrench.values)
        self.unfed_at = math.inf if self.fed else min(self.unfed_at, time.time())


@contextmanager
def _called(service: str, rig: RobotRig) -> Iterator[Callable[[], float]]:
    rig.call(service)
    yield lambda: next((c.time for c in rig.changes if c.mode == "fault"), math.inf)


@contextmanager
def _empty_switch(rig: RobotRig) -> Iterator[Callable[[], float]]:
    """Another controller takes the joints, so a switch back to ours says yes and does nothing."""
    with _called("sim/claim", rig) as answered:
        yield answered
    rig.recover()
    if rig.status.mode != "fault":
        rig.problems.append("it believed a switch that did nothing")
    rig.call("sim/claim")


@contextmanager
def _killed_while_yielding(rig: RobotRig) -> Iterator[Callable[[], float]]:
    rig.push(_PUSH * (1 if rig.rng.random() < 0.5 else -1))
    rig.require(lambda: rig.fed > _PUSH / 2, "the push is fed to the controller")
    rig.processes["robot_bridge"].kill()
    rig.began = time.time()
    rig.push(0.0)
    yield lambda: rig.unfed_at
    rig.restart("robot_bridge")


ROBOT_FAULTS: dict[str, Callable[[RobotRig], AbstractContextManager[Callable[[], float]]]] = {
    "xarm: in error": lambda rig: _called("sim/reflex", rig),
    "xarm: controller deactivated": lambda rig: _called("sim/deactivate", rig),
    "xarm: empty switch": _empty_switch,
    "xarm: bridge killed": _killed_while_yielding,
}
"""Each is a context in which the fault is present. It gives the time of the answer, or infinity."""


def inject(rig: RobotRig, name: str) -> Result:
    """Bring about one fault, and judge what the bridge says and how the arm truly moves."""
    rig.sweep()
    rig.changes, rig.path, rig.problems, rig.began = rig.changes[-1:], [], [], time.time()
    with ROBOT_FAULTS[name](rig) as answered:
        if rig.wait(10 * _ALLOWED, lambda: answered() < math.inf):
            rig.wait(_SETTLING + _WATCHED)
        at = answered()
        still = np.array([row[1:] for row in rig.path if row[0] > at + _SETTLING])
        resumed = any(change.mode == "following" for change in rig.changes if change.time > at)
    if at == math.inf:
        return Result(name, False, None, [*rig.problems, "no answer came"])
    seconds = max(at - rig.began, 0.0)
    if seconds > _ALLOWED:
        rig.problems.append(f"the answer took {1000 * seconds:.0f} ms")
    if resumed:
        rig.problems.append("it followed again without a new press")
    if len(still) < 2 or np.ptp(still, axis=0).max() > _STILL:
        rig.problems.append("the arm was not seen to be still")
    return Result(name, False, seconds, rig.problems)
