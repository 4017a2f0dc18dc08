"""Who may move the arm, and how far. Runs without ROS."""

from enum import StrEnum

import numpy as np

from copilot_core.geometry import displace, displacement
from copilot_core.limits import limit
from copilot_core.robot import RobotProfile
from copilot_nodes.correction import Correction
from copilot_nodes.homing import Route, route_home, route_to_start
from copilot_nodes.inbox import Clock, Inbox, Sample, as_pose
from copilot_nodes.robots import Robot, RobotState

_LONGEST_STEP = 0.05  # s. After a longer pause the target still moves only this much time's worth.
_PRESS_AGAIN = "release the deadman and press it again"
_NOT_ARMED = "not armed: clear the workspace, take the emergency stop in hand, then call robot/arm"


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
        self.shadow, self._rng = shadow, np.random.default_rng(seed)
        self._robot, self._profile, self._clock = robot, profile, clock
        timeout = profile.timeouts.operator
        self.heartbeat = Inbox("operator/engaged", timeout, clock)
        self.commands = Inbox("operator/pose", timeout, clock, profile.base_frame)
        self.gripper = Inbox("operator/gripper", timeout, clock)
        self.correction = Correction(profile, clock)
        self.state = robot.read()
        self.target = self.state.tool
        self._command, self._sent_at = self.target, clock()
        self._released = False  # A deadman that is down at start-up moves nothing.
        self._route: Route | None = None
        self.arrivals = 0  # finished homes and resets
        self.armed, self._simulated_operator = not profile.real, False
        self.mode = Mode.HOLDING
        self.reason = "waiting for the operator" if self.armed else _NOT_ARMED

    @property
    def homing(self) -> str:
        """Whether a home or a reset is `waiting` for the deadman or `moving`; else empty."""
        return "" if not self._route else "moving" if self.mode == Mode.FOLLOWING else "waiting"

    @property
    def pressed(self) -> bool:
        """Whether the deadman is known to be down."""
        return self.heartbeat.fresh and bool(self.heartbeat.latest.values[0])

    def tick(self) -> None:
        """Read the robot and run the watchdogs. Call this at the state rate."""
        state = self._robot.read()
        if fault := self._fault_in(state):
            if self.mode != Mode.FAULT:
                self._halt(Mode.FAULT, f"{fault}: check the robot, then call robot/recover")
            return
        self.state = state
        if self.mode == Mode.FOLLOWING:
            for inbox in (self.heartbeat, self.commands):
                if not inbox.fresh:
                    self.hold(f"lost the operator ({inbox.trouble}): {_PRESS_AGAIN}")
                    break

    def on_heartbeat(self, pressed: bool) -> None:
        """Take a message of `operator/engaged`."""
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
        if not self.commands.offer(sample):
            return False
        before, self._command = self._command, as_pose(sample)
        self.correction.note_command(sample.stamp, self._command)
        if self.mode != Mode.FOLLOWING or not self.heartbeat.fresh:
            return False
        leap = np.linalg.norm(self._command.position - before.position)
        if leap > self._profile.limits.jump:
            self.hold(f"the command jumped {leap:.2f} m: {_PRESS_AGAIN}")
            return False
        self._follow()
        return True

    def on_device(self, device: str) -> None:
        """Take the device that `operator/status` names. A simulated one disarms a real robot."""
        self._simulated_operator = self._profile.real and device == "sim"
        if self._simulated_operator and self.armed:
            self.hold(_NOT_ARMED)
            self.armed = False

    def arm(self) -> tuple[bool, str]:
        """Let a real robot move, from where it is now. Until then it is sent nothing."""
        if self._simulated_operator:
            return False, "a simulated operator never drives a real robot"
        if self.armed:
            return True, "already armed"
        self.tick()
        if self.mode != Mode.HOLDING:
            return False, self.reason
        self.armed = True
        self._halt(Mode.HOLDING, "armed: press the deadman")
        return True, self.reason

    def hold(self, reason: str) -> None:
        """Latch the measured pose, which presses on nothing, and keep the grip."""
        if self.mode in (Mode.HOLDING, Mode.FOLLOWING):
            self._halt(Mode.HOLDING, reason)

    def stop(self) -> None:
        """Hold until `recover`, whatever the operator does."""
        if self.mode != Mode.FAULT:
            self._halt(Mode.STOPPED, "stopped on request: call robot/recover")

    def recover(self) -> tuple[bool, str]:
        """Leave a stop or a fault, if the robot is well. Return whether it is, and a sentence."""
        state = self._robot.read()
        if fault := self._fault_in(state):
            return False, fault
        if self.mode in (Mode.STOPPED, Mode.FAULT):
            self.state = state
            self._halt(Mode.HOLDING, f"recovered: {_PRESS_AGAIN}")
        return True, self.reason

    def home(self) -> tuple[bool, str]:
        """Make the next press of the deadman lead the arm home, slowly, while it is held."""
        return self._lead(route_home(self._profile))

    def reset(self) -> tuple[bool, str]:
        """Hold, and make the next press lead the arm up and to a new starting pose."""
        if self.mode == Mode.FOLLOWING:
            self.hold(_PRESS_AGAIN)
        return self._lead(route_to_start(self._profile, self.state.tool, self._rng))

    def relocated(self) -> None:
        """Hold where the robot now is, after a simulator moved it."""
        self.state = self._robot.read()
        self._halt(Mode.HOLDING if self.mode == Mode.FOLLOWING else self.mode, self.reason)

    def _lead(self, route: Route) -> tuple[bool, str]:
        if self.mode != Mode.HOLDING:
            return False, f"the arm is {self.mode}: it goes {route.name} only from holding"
        if not self.armed:
            return False, _NOT_ARMED
        self._route, self.reason = route, f"hold the deadman to go {route.name}"
        return True, self.reason

    def _fault_in(self, state: RobotState) -> str:
        if self._clock() - state.time > self._profile.timeouts.robot:
            return "the robot's state is stale"
        if not np.isfinite(np.hstack([*state.tool, state.wrench, state.gripper])).all():
            return "the robot's state holds NaN"
        return ""

    def _halt(self, mode: Mode, reason: str) -> None:
        self.mode = mode
        self.reason = reason if self.armed or mode != Mode.HOLDING else _NOT_ARMED
        self._released, self._route = False, None
        self.correction.clear()
        self.target = self.state.tool
        if self.armed:
            self._robot.send(self.target, None)

    def _engage(self) -> None:
        self._released, limits = False, self._profile.limits
        if not self.commands.fresh:
            self.reason = f"{self.commands.trouble}: mend that, then {_PRESS_AGAIN}"
            return
        away, turned = np.linalg.norm(
            displacement(self.state.tool, self._command).reshape(2, 3), axis=1
        )
        if away > limits.engage_within or turned > limits.angular_engage_within:
            self.reason = (
                f"the command is {away:.3f} m and {turned:.2f} rad from the fingertips: bring it "
                f"nearer, then {_PRESS_AGAIN}"
            )
            return
        self.mode, self._sent_at = Mode.FOLLOWING, self._clock()
        self.reason = f"going {self._route.name}" if self._route else "the deadman is held"

    def _follow(self) -> None:
        profile, now = self._profile, self._clock()
        dt, self._sent_at = min(now - self._sent_at, _LONGEST_STEP), now
        gripper = None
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
        self.target = limit(wanted, self.target, self.state.tool, self.state.wrench, profile, dt)
        self._robot.send(self.target, gripper)
