"""A deflection as a speed."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.inbox import Clock
from copilot_core.one_robot import integrate_rate
from copilot_core.robot import RobotProfile
from copilot_nodes.devices import ArmView
from copilot_nodes.devices.preset import MOTIONS, Preset
from copilot_nodes.teleop_input.panel import Panel

_LONGEST_STEP = 0.05  # s. After a longer pause the command still moves only this much time's worth.


class Rate:
    """Integrates a panel's axes into a command that stays near the arm."""

    def __init__(self, preset: Preset, panel: Panel, robot: RobotProfile, clock: Clock) -> None:
        self._preset, self._panel, self._clock = preset, panel, clock
        self._speeds = np.repeat([preset.speed, preset.angular_speed], 3)
        self._max_error = (
            robot.max_tracking_error[0] * min(preset.press / robot.limits.force, 1),
            robot.max_tracking_error[1],
        )
        self._command: Pose | None = None
        self._share = np.zeros(6)  # of full speed
        self._stepped_at = self._changed_at = clock()
        self._seen: object = None
        self.frozen_for = 0.0  # s by which a deflection has outlasted the preset's `frozen`

    def command(self, arm: ArmView, moving: bool, gain: Array) -> Pose:
        """Return the command. `gain` is the (6, 6) matrix from the operator's motion to the arm's.

        Unless it is `moving`, that is the measured pose: the bridge starts with no correction.
        """
        now, wanted = self._clock(), self._deflection()
        dt, self._stepped_at = min(now - self._stepped_at, _LONGEST_STEP), now
        if not moving:
            self._command, self._share = None, np.zeros(6)
            return arm.tool
        if self._preset.ramp:
            most = np.maximum(self._share * np.sign(wanted), 0) + dt / self._preset.ramp
            wanted = np.clip(wanted, -most, most)
        self._share = wanted
        step = (wanted * self._speeds * dt)[None] @ gain
        start = self._command or arm.tool
        self._command = integrate_rate(start, step, arm.tool, arm.residual, self._max_error)
        return self._command

    def _deflection(self) -> Array:
        preset, panel, now = self._preset, self._panel, self._clock()
        raw = np.array([sum(map(panel.value, preset.axes.get(name, ()))) for name in MOTIONS])
        beyond = np.clip((abs(raw) - preset.dead_zone) / (1 - preset.dead_zone), 0, 1)
        # A hand is never quite still. A pad that is out of range is, while its driver repeats it.
        if panel.report != self._seen or not beyond.any() or panel.source.proves_life:
            self._seen, self._changed_at = panel.report, now
        self.frozen_for = max(now - self._changed_at - (preset.frozen or np.inf), 0.0)
        return np.zeros(6) if self.frozen_for else np.sign(raw) * beyond**preset.curve
