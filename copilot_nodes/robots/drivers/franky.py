"""A Franka through its Control Interface. franky runs the 1 kHz loop, in a thread of C++."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import franky
import numpy as np

from copilot_core.errors import UserError, first_line
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import load_arm
from copilot_nodes.robots import RobotState, Steps, wait
from copilot_nodes.robots.franky_link import ERRORS, FrankyHand, open_link
from copilot_nodes.robots.gripping import GripperGoals
from copilot_nodes.robots.tool import Tool

if TYPE_CHECKING:
    from copilot_nodes.ros.node import RigNode

_POSTURE = 5.0  # N m/rad that keep the elbow where it was
_MODES = {
    "Reflex": "a reflex has stopped the robot",
    "UserStopped": "the robot's stop button is down",
    "Guiding": "the robot is being guided by hand",
    "Other": "the robot's brakes are closed, or Desk shows an error",
}
_RELEASE = "release the stop button, and check that Desk shows no error and that FCI is active"


class FrankyRobot:
    """A `Hardware` at the end of a network cable."""

    _state: RobotState

    def __init__(self, profile: RobotProfile) -> None:
        assert profile.franka and profile.arm
        self._profile, self._settings = profile, profile.franka
        self._range = load_arm(profile.arm).column("range")
        self._tool, self._worker = Tool(profile, time.monotonic), ThreadPoolExecutor(1)
        self._tracker: Any = None
        self._started, self._lost, self._ended, self._tick = False, False, "", -1
        self._connect()
        self.read()

    def read(self) -> RobotState:
        """Return the newest state."""
        self._goals.poll()
        if self._lost:
            return self._state
        try:
            self._watch_control()
            raw = self._robot.state
        except ERRORS as error:
            self._lost, self._tracker = True, None
            if self._tick < 0:
                raise UserError(
                    f"the robot sends no state ({first_line(error)}): {_RELEASE}."
                ) from error
            self._state = self._state._replace(fault=f"lost the robot ({first_line(error)})")
            return self._state
        # franky repeats its last state when the robot falls silent, so the robot's clock decides.
        if (tick := raw.time.to_msec()) != self._tick:
            end = Pose(np.array([raw.O_T_EE.translation]), np.array([raw.O_T_EE.quaternion]))
            opening = self._hand.opening if self._hand else 1.0
            state = self._tool.state(end, np.array([raw.K_F_ext_hat_K]), opening, time.monotonic())
            self._tick = tick
            self._state = state._replace(
                angles=np.array([raw.q]),
                speeds=np.array([raw.dq]),
                fault=self._ended or _MODES.get(raw.robot_mode.name, ""),
                warning=self._goals.trouble or (self._hand.trouble if self._hand else ""),
            )
        return self._state

    def send(self, target: Pose, gripper: float | None) -> None:
        """Set the target, and tell the gripper if its command has changed."""
        if self._tracker:
            end = self._tool.target(target)
            self._tracker.set_target(franky.Affine(end.position[0], end.orientation[0]))
        self._goals.ask(gripper)

    def start(self) -> Steps:
        """Set the robot up, check its frames, and start impedance control where it is."""
        yield from self._aside(self._let_go, "stopping")
        yield from self._aside(self._set_up, "setting the payload and thresholds")
        self._tool.require_frames(self.read())
        yield from self._tool.tare(self.read)
        yield from self._aside(self._take_control, "starting from where the arm is")
        self._started = True

    def recover(self) -> Steps:
        """Connect again if need be, clear the error, and take control where the arm now is."""
        yield from self._aside(self._let_go, "stopping")
        if self._lost:
            yield from self._aside(self._connect, "connecting again")
        yield from self._aside(self._robot.recover_from_errors, "clearing the robot's error")
        self._ended, began = "", time.monotonic()
        yield from wait(
            lambda: self.read().time > began and not self._state.fault,
            self._profile.timeouts.answer,
            "waiting for the robot",
            f"the robot is still not ready: {_RELEASE}",
        )
        if self._started:
            yield from self._aside(self._set_up, "setting the payload and thresholds")
            yield from self._aside(self._take_control, "starting from where the arm is")

    def close(self) -> None:
        """Bring the arm to rest under the robot's own control."""
        self._worker.shutdown()
        self._let_go()
        if self._hand:
            self._hand.close()

    def _aside(self, work: Callable[[], object], doing: str) -> Steps:
        """Run a call that blocks in another thread."""
        future, late = self._worker.submit(work), f"the robot does not answer: {_RELEASE}"
        yield from wait(future.done, 2 * self._profile.timeouts.answer, doing, late)
        try:
            future.result()
        except ERRORS as error:
            raise UserError(f"the robot refused ({first_line(error)}): {_RELEASE}") from error

    def _connect(self) -> None:
        if old := getattr(self, "_hand", None):
            old.close()
        self._robot: Any = None  # The robot takes one client at a time.
        self._robot, hand = open_link(self._profile)
        self._hand = FrankyHand(hand, self._profile) if hand else None
        self._goals = GripperGoals(self._hand.move if self._hand else lambda _: iter(()))
        self._lost = False

    def _set_up(self) -> None:
        robot, settings, unmoved = self._robot, self._settings, np.eye(4).ravel().tolist()
        robot.set_load(settings.payload, list(settings.payload_centre), settings.payload_inertia)
        robot.set_ee(unmoved)  # Desk's end effector, whatever an earlier program left.
        robot.set_k(unmoved)
        robot.set_collision_behavior(
            list(settings.collision_joint_torques), settings.collision_wrench
        )

    def _take_control(self) -> None:
        gains, (metres, radians) = self._profile.compliance, self._profile.max_tracking_error
        self._tracker = franky.CartesianImpedanceTracker(  # Its first target is the present pose.
            self._robot,
            translational_stiffness=gains.stiffness,
            rotational_stiffness=gains.angular_stiffness,
            damping=np.repeat([gains.damping, gains.angular_damping], 3),
            translational_error_clip=np.full(3, metres),
            rotational_error_clip=np.full(3, radians),
            posture_task=franky.PostureTask(self._robot.state.q, _POSTURE),
            lower_joint_limits=self._range[0],
            upper_joint_limits=self._range[1],
        )

    def _watch_control(self) -> None:
        """Notice that the control thread has ended, and keep the reason that it gives."""
        if self._tracker and not self._robot.is_in_control:
            self._tracker, self._ended = None, "the robot has ended control"
            try:
                self._robot.join_motion()
            except ERRORS as error:
                self._ended += f" ({first_line(error)})"

    def _let_go(self) -> None:
        tracker, self._tracker = self._tracker, None
        if tracker:
            with suppress(*ERRORS):
                tracker.stop()


def connect(node: "RigNode", relocated: Callable[[], None]) -> FrankyRobot:
    """Return the robot, connected and left as it is."""
    return FrankyRobot(node.profile)
