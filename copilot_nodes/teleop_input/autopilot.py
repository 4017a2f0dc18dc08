"""A policy that drives while a person holds the deadman. Runs without ROS."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE, POLICY_RATE, ramp
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displace, displacement
from copilot_core.inbox import Clock
from copilot_core.pilot import View
from copilot_core.policies import AnyPolicy
from copilot_nodes.devices import ArmView, Device, Reading
from copilot_nodes.jumps import separation
from copilot_nodes.teleop_input.clutch import Clutch

_TAKES_OVER = (0.01, 0.15)  # m and rad that the operator's device must ask for

Look = Callable[[], ArmView | None]


class Senses(Protocol):
    """What the policy is given. Each raises a UserError for what is missing, stale or unusable."""

    def view(self, arm: ArmView) -> View:
        """Return the state."""

    def images(self) -> Array | None:
        """Return (1, cameras, height, width, 3) bytes, if it has cameras."""


class Autopilot:
    """A `Device` around the operator's own.

    Each press of the deadman starts the policy. Moving the device, or working its gripper, takes
    over from where the policy left the arm, until the deadman is next released.
    """

    def __init__(
        self,
        policy: AnyPolicy,
        connect: Callable[[Look], Device],
        look: Look,
        senses: Senses,
        clock: Clock,
        seed: int,
    ) -> None:
        """`connect` makes the operator's device, given how that is to see the arm."""
        self._look, self._senses, self._clock = look, senses, clock
        rng = np.random.default_rng(seed)
        self._driver = policy.driver(1, rng, lambda rows: self._images, live=True)
        self._images: Array | None = None
        self.driving = False
        self._handed_over, self._why = False, ""
        self._clutch = Clutch()
        self._first: Reading | None = None  # the device's, when the arm began to follow
        self._last: tuple[Pose, Pose] | None = None  # the device's command, and ours
        self._grip: Array | None = None  # the policy's, until the device's agrees with it
        self._start, self._stepped_at = self._driver.command.pose, -np.inf
        self._device = connect(self._shifted)
        self.trouble, self.operator, self.fine = self._device.trouble, "", False

    def poll(self) -> Reading | None:
        """Return the policy's command, or the operator's."""
        device = self._device
        reading, arm = device.poll(), self._look()
        if reading and arm and reading.engaged and arm.following:
            reading = self._follow(reading, arm)
        else:
            reading = self._rest(reading, arm)
        self.trouble, self.operator, self.fine = (
            device.trouble or self._why,
            device.operator,
            device.fine,
        )
        return reading

    def _rest(self, reading: Reading | None, arm: ArmView | None) -> Reading | None:
        engaged = bool(reading and reading.engaged)
        # A press that led the arm home, or that a fault cut short, starts no policy.
        self._handed_over = engaged and bool(
            self._handed_over or self._first or (arm and arm.homing)
        )
        self.driving, self._first, self._last, self._clutch = False, None, None, Clutch()
        self._why = self._why if engaged else ""
        if reading is None or arm is None:
            return None
        if not arm.following or self._grip is None:
            self._grip = np.array([[float(arm.gripper > OPEN_ABOVE)]])
        return Reading(arm.tool, self._grip, engaged)

    def _follow(self, reading: Reading, arm: ArmView) -> Reading:
        self._first = self._first or reading
        pose = self._last[1] if self._last else arm.tool
        self._handed_over |= _intervenes(self._first, reading)
        if not self._handed_over:
            try:
                pose, self._grip = self._drive(arm), self._driver.command.gripper
            except UserError as error:
                self._why = f"the policy has stopped, since {error}"
                self._handed_over, pose = True, displace(arm.tool, -arm.residual)
        self.driving = not self._handed_over
        if self._handed_over:
            pose = self._clutch.command(reading.pose, pose, engaged=True)
            if reading.gripper is not None and _closed(reading.gripper) == _closed(self._grip):
                self._grip = None
        self._last = (reading.pose, pose)
        return Reading(pose, reading.gripper if self._grip is None else self._grip, True)

    def _drive(self, arm: ArmView) -> Pose:
        driver, now, period = self._driver, self._clock(), 1 / POLICY_RATE
        if not self.driving or now - self._stepped_at >= period:
            view, self._images = self._senses.view(arm), self._senses.images()
            if not self.driving:
                driver.reset(np.ones(1, bool), view)
            on_time = self.driving and now - self._stepped_at < 1.5 * period
            self._stepped_at = self._stepped_at + period if on_time else now
            self._start = driver.command.pose
            driver.act(view)
        step = displacement(self._start, driver.command.pose)
        return displace(self._start, ramp(0 * step, step, now - self._stepped_at))

    def _shifted(self) -> ArmView | None:
        """Return the arm as the device must see it, which knows nothing of the policy's moves."""
        if (arm := self._look()) is None or self._last is None:
            return arm
        theirs, ours = self._last
        if self.driving:
            return arm._replace(tool=theirs, residual=0 * arm.residual)
        return arm._replace(tool=displace(theirs, displacement(ours, arm.tool)))


def _closed(gripper: Array | None) -> bool | None:
    return None if gripper is None else bool(gripper.item() < CLOSED_BELOW)


def _intervenes(first: Reading, now: Reading) -> bool:
    metres, radians = separation(first.pose, now.pose)
    moved = metres > _TAKES_OVER[0] or radians > _TAKES_OVER[1]
    return moved or _closed(first.gripper) != _closed(now.gripper)
