"""Who may move the arm, and how far. Runs without ROS."""

from enum import StrEnum
from typing import cast

import numpy as np

from copilot_core.errors import UserError
from copilot_core.inbox import Clock, Inbox, Sample, sample_pose
from copilot_core.one_robot import displace
from copilot_core.robot import RobotProfile
from copilot_nodes.jumps import JumpDetector, separation
from copilot_nodes.robot_bridge.correction import Correction
from copilot_nodes.robot_bridge.governor import Governor
from copilot_nodes.robot_bridge.homing import Route, route_home, route_to_start
from copilot_nodes.robot_bridge.shaper import Shaper
from copilot_nodes.robots import Hardware, Robot, RobotState, Steps

_LONGEST_STEP = 0.05  # s. After a longer pause the target still moves only this much time's worth.
_PRESS_AGAIN = "release the deadman and press it again"
_TO_ARM = "clear the workspace, take the emergency stop in hand, then call robot/arm"


class Mode(StrEnum):
    """What the bridge is doing."""

    HOLDING = "holding"
    FOLLOWING = "following"
    STOPPED = "stopped"
    FAULT = "fault"


class Bridge:
    """Stands between every command and the robot. `mode` and `reason` say what it does and why."""

    def __init__(
        self, robot: Robot, profile: RobotProfile, clock: Clock, shadow: bool = False, seed: int = 0
    ) -> None:
        """With `shadow`, no correction is applied. `seed` draws the poses of `reset`."""
        self._robot, self._profile, self._clock = robot, profile, clock
        self.shadow, self._rng = shadow, np.random.default_rng(seed)
        timeout = profile.timeouts.operator
        self.heartbeat = Inbox("operator/engaged", timeout, clock)
        self.commands = Inbox("operator/pose", timeout, clock, profile.base_frame)
        self.gripper = Inbox("operator/gripper", timeout, clock)
        self.correction, self._governor = Correction(profile, clock), Governor(profile, clock)
        self._jumps = JumpDetector(profile)
        self.state = robot.read()
        self.target = self.state.tool
        self._command, self._sent_at = self.target, clock()
        self._shaper = Shaper(profile)
        self._released = False  # A deadman that is down at start-up moves nothing.
        self._rival = ""
        self._route: Route | None = None
        self._work: Steps | None = None  # arming or recovering, which take a real robot a while
        self.arrivals = 0  # finished homes and resets
        self.armed, self._simulated_operator = not profile.real, False
        self._not_armed = f"not armed: {profile.unready or _TO_ARM}"
        self.mode = Mode.HOLDING
        self.reason = "waiting for the operator" if self.armed else self._not_armed

    @property
    def pressed(self) -> bool:
        """Whether the deadman is known to be down."""
        return self.heartbeat.fresh and bool(self.heartbeat.latest.values[0])

    @property
    def ready(self) -> bool:
        """Whether the operator is heard to have let go, so that the next press will count."""
        heard = self.heartbeat.fresh and self.commands.fresh and not self._rival
        return self.mode == Mode.HOLDING and self.armed and self._released and heard

    @property
    def busy(self) -> bool:
        """Whether a real robot is being armed or recovered."""
        return self._work is not None

    @property
    def homing(self) -> str:
        """Whether a home or a reset is `waiting` for the deadman or `moving`; else empty."""
        return "" if not self._route else "moving" if self.mode == Mode.FOLLOWING else "waiting"

    @property
    def warning(self) -> str:
        """What the operator should know, although the arm may move."""
        slowed = self._governor.slowed if self.mode == Mode.FOLLOWING else ""
        blind = "the robot gives no wrench, as near a singularity" * self.state.blind
        ignored = self.correction.rival and f"{self.correction.rival}, so it is ignored"
        return "; ".join(filter(None, [self.state.warning, slowed, blind, ignored]))

    def tick(self) -> None:
        """Read the robot and run the watchdogs. Call this at the state rate."""
        before, state = self.state, self._robot.read()
        if not self._governor.unreadable(state):
            self.state = state
            if self.armed and self.mode != Mode.FOLLOWING:
                self._give_way(before)
        if self._work is not None:
            self._step(self._work)
        elif fault := self._governor.fault_in(state):
            if self.mode != Mode.FAULT:
                self._fail(fault)
        else:
            self._watch_operator()

    def on_heartbeat(self, pressed: bool) -> None:
        """Take a message of `operator/engaged`."""
        self._watch_operator()
        if not self.heartbeat.fresh:
            self._released = False  # A press counts only if its release was seen just before.
        self.heartbeat.offer(Sample([pressed]))
        if not pressed:
            if self.mode == Mode.FOLLOWING:
                self.hold("the deadman is released")
            self._released = True
        elif self.mode == Mode.HOLDING and self._released and self.armed:
            self._engage()

    def on_command(self, sample: Sample) -> bool:
        """Take a message of `operator/pose`, and return whether a new target went to the robot."""
        self._watch_operator()
        if not self.commands.offer(sample):
            return False
        self._command = sample_pose(sample)
        jump = self._jumps.check(self._command, self._clock() - sample.age)
        self.correction.note_command(sample.stamp, self._command)
        if self.mode != Mode.FOLLOWING:
            return False
        if jump:
            self.hold(f"the command {jump}: {_PRESS_AGAIN}")
            return False
        self._follow()
        return True

    def on_rival(self, rival: str) -> None:
        """Take a sentence on a second source of commands, such as a bag being played, or none."""
        self._rival = rival
        if rival and self.mode == Mode.FOLLOWING:
            self.hold(f"{rival}: stop that, then {_PRESS_AGAIN}")

    def on_device(self, device: str) -> None:
        """Take the device that `operator/status` names. A simulated one disarms a real robot."""
        self._simulated_operator = self._profile.real and device == "sim"
        if self._simulated_operator and (self.armed or self.busy):
            self.hold(self._not_armed)
            self.armed, self._work = False, None

    def arm(self) -> tuple[bool, str]:
        """Start to take control of a real robot, where it is. Until then it is sent nothing."""
        if self._simulated_operator:
            return False, "a simulated operator never drives a real robot"
        if self.armed:
            return True, "already armed"
        if self._profile.unready:
            return False, f"could not arm: {self._profile.unready}"
        if self.mode != Mode.HOLDING:
            return False, self.reason
        self._work = self._work or cast(Hardware, self._robot).start()
        self.tick()
        return self.armed or self.busy, self.reason

    def hold(self, reason: str) -> None:
        """Latch the measured pose, which presses on nothing, and keep the grip."""
        if self.mode in (Mode.HOLDING, Mode.FOLLOWING):
            self._halt(Mode.HOLDING, reason)

    def stop(self) -> None:
        """Hold until `recover`, whatever the operator does."""
        if self.mode != Mode.FAULT:
            self._halt(Mode.STOPPED, "stopped on request: call robot/recover")
        elif self.busy:
            self._fail("the recovery was stopped on request")

    def recover(self) -> tuple[bool, str]:
        """Leave a stop or a fault. Return whether that is done or under way, and a sentence."""
        if self._profile.real and self.mode == Mode.FAULT:
            self._work = self._work or cast(Hardware, self._robot).recover()
            self.tick()
            return self.busy or self.mode != Mode.FAULT, self.reason
        state = self._robot.read()
        if fault := self._governor.fault_in(state):
            return False, fault
        if self.mode in (Mode.STOPPED, Mode.FAULT):
            self.state = state
            self._halt(Mode.HOLDING, f"recovered: {_PRESS_AGAIN}")
        return True, self.reason

    def home(self) -> tuple[bool, str]:
        """Make the next press of the deadman lead the arm home, slowly, while it is held."""
        return self._start_route(route_home(self._profile))

    def reset(self) -> tuple[bool, str]:
        """Hold, and make the next press lead the arm up and to a new starting pose."""
        if self.mode == Mode.FOLLOWING:
            self.hold(_PRESS_AGAIN)
        return self._start_route(route_to_start(self._profile, self.state.tool, self._rng))

    def relocated(self) -> None:
        """Hold where the robot now is, after a simulator moved it."""
        self.state = self._robot.read()
        self.target = self.state.tool
        self._halt(Mode.HOLDING if self.mode == Mode.FOLLOWING else self.mode, self.reason)

    def _watch_operator(self) -> None:
        """Messages call this too: after a stall they may come before the tick, and look fresh."""
        for inbox in (self.heartbeat, self.commands):
            if self.mode == Mode.FOLLOWING and not inbox.fresh:
                self.hold(f"lost the operator ({inbox.trouble}): {_PRESS_AGAIN}")

    def _give_way(self, before: RobotState) -> None:
        if target := self._governor.yielded(self.target, before, self.state):
            self.target = target
            self._robot.send(target, None)

    def _step(self, work: Steps) -> None:
        arming = self.mode == Mode.HOLDING
        try:
            if doing := next(work, ""):
                self.reason = f"{'arming' if arming else 'recovering'}: {doing}"
                return
        except UserError as error:
            self._work, why = None, str(error).removesuffix(".")
            self.reason = f"could not {'arm' if arming else 'recover'}: {why}"
            return
        if fault := self._governor.fault_in(state := self._robot.read()):
            self._fail(fault)
            return
        self.state, self.armed = state, self.armed or arming
        self._halt(Mode.HOLDING, f"{'armed' if arming else 'recovered'}: {_PRESS_AGAIN}")

    def _start_route(self, route: Route) -> tuple[bool, str]:
        if self.mode != Mode.HOLDING:
            return False, f"the arm is {self.mode}: it goes {route.name} only from holding"
        if not self.armed:
            return False, self._not_armed
        self._route, self.reason = route, f"hold the deadman to go {route.name}"
        return True, self.reason

    def _fail(self, fault: str) -> None:
        self._halt(Mode.FAULT, f"{fault}: check the robot, then call robot/recover")

    def _halt(self, mode: Mode, reason: str) -> None:
        # A fault leaves a holding arm's target alone. Latched anew, it would sag once more.
        # Sent again after a freeze, it would pull the arm from where the watchdog has stilled it.
        latches = mode != Mode.FAULT or self.mode == Mode.FOLLOWING or self.busy or not self.armed
        if latches:
            self.target = self.state.tool
        self.mode = mode
        self.reason = reason if self.armed or mode != Mode.HOLDING else self._not_armed
        self._released, self._route, self._work = False, None, None
        self.correction.clear()
        if self.armed and latches:
            self._robot.send(self.target, None)

    def _engage(self) -> None:
        self._released, limits = False, self._profile.limits
        if self._rival or not self.commands.fresh:
            self.reason = f"{self._rival or self.commands.trouble}: mend that, then {_PRESS_AGAIN}"
            return
        away, turned = separation(self.state.tool, self._command)
        if away > limits.engage_within or turned > limits.angular_engage_within:
            self.reason = (
                f"the command is {away:.3f} m and {turned:.2f} rad from the fingertips: bring it "
                f"nearer, then {_PRESS_AGAIN}"
            )
            return
        self.mode, self._sent_at, self.target = Mode.FOLLOWING, self._clock(), self.state.tool
        self._shaper.rest(self.target)
        self.reason = f"going {self._route.name}" if self._route else "the deadman is held"

    def _follow(self) -> None:
        now, gripper = self._clock(), None
        dt, self._sent_at = min(now - self._sent_at, _LONGEST_STEP), now
        if route := self._route:
            if (wanted := route.advance(self.target, self.state.tool, dt)) is None:
                self.arrivals += 1
                self.hold(f"at {route.name.removeprefix('to ')}: {_PRESS_AGAIN}")
                return
        else:
            wanted = self._command
            if not self.shadow:
                wanted = displace(wanted, self.correction.advance(dt))
            if self.gripper.fresh:
                gripper = min(max(self.gripper.latest.values[0], 0.0), 1.0)
        self.target = self._governor.allow(wanted, self.target, self.state, dt)
        self._robot.send(self._shaper.advance(self.target, self.state.tool, dt), gripper)
