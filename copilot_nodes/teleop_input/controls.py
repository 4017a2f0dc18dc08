"""A preset's hardware, as readings and actions. Runs without ROS."""

from collections.abc import Callable

import numpy as np

from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_core.topics import ACTIONS
from copilot_nodes.devices import ArmView, Reading
from copilot_nodes.devices.preset import Hardware, Input, Preset
from copilot_nodes.devices.seat import to_base
from copilot_nodes.devices.source import Host, Report
from copilot_nodes.jumps import JumpDetector
from copilot_nodes.teleop_input.clutch import Clutch
from copilot_nodes.teleop_input.gripper import Gripper
from copilot_nodes.teleop_input.panel import Panel
from copilot_nodes.teleop_input.rate import Rate

CONSOLE = Hardware.model_validate(
    {
        "driver": "joy",
        "settings": {"topic": "console/joy", "cure": "open the console and click on its page"},
        "buttons": {"gripper": 1, "fine": 2},
    }
)
"""The console's keys, which work beside any device."""

_FROZEN_FOR_GOOD = 2.0  # s after which a frozen device also loses the deadman
PRESS_AGAIN = "release the deadman and press it again"
_FROZEN = "the sticks have not changed at all, as when a pad is out of range: move one to go on"


class Controls:
    """The `Device` of every preset."""

    operator = ""

    def __init__(
        self,
        preset: Preset,
        host: Host,
        robot: RobotProfile,
        seat: float,
        look: Callable[[], ArmView | None],
        act: Callable[[str], object],
    ) -> None:
        """`seat` is in degrees; `look` gives the robot's state; `act` takes words of ACTIONS."""
        preset.driver_settings().require_ready()
        self._look, self._act, self._clock = look, act, host.clock
        self._jumps, self._jumped = JumpDetector(robot), ""
        keys = CONSOLE.buttons | ({"deadman": (Input(button=0),)} if preset.console_deadman else {})
        is_console = preset.settings.get("topic") == CONSOLE.settings["topic"]
        buttons = keys | preset.buttons if is_console else preset.buttons
        self.main = Panel(preset.connect(host), buttons, preset.axes)
        self.extras = [Panel(extra.connect(host), extra.buttons) for extra in preset.extras]
        console = [] if is_console else [Panel(CONSOLE.connect(host), keys)]
        self._panels = [self.main, *self.extras, *console]
        self._deadmen = [panel for panel in self._panels if panel.buttons.get("deadman")]

        self._rate, self._clutch = Rate(preset, self.main, robot, host.clock), Clutch()
        self._gripper = Gripper()
        tracked = preset.driver_settings().tracked
        scales = np.repeat([preset.scale, preset.angular_scale] if tracked else [1, 1], 3)
        gain = np.diag(scales) @ to_base(seat if self.main.source.faces_operator else 0)
        self._gains = {False: gain, True: preset.fine * gain}
        self.trouble, self.fine = self.main.trouble, False
        self._lost, self._barred, self._engaged = True, True, False

    def poll(self) -> Reading | None:
        """Return the present reading, and pass on the actions that were asked for."""
        for panel in self._panels:
            panel.update()
        held = {name for panel in self._panels for name in panel.held}
        pressed = {name for panel in self._panels for name in panel.pressed}
        self.fine = "fine" in held
        for word in filter(pressed.__contains__, ACTIONS):
            self._act(word)

        arm, report = self._look(), self.main.report
        if arm is None:
            self.trouble, self._barred = self.main.trouble or "robot/pose is silent", True
            return None
        grip = self._gripper.command(arm, "gripper" in pressed, report.lever if report else None)
        gone = report is None or self._rate.frozen_for > _FROZEN_FOR_GOOD
        jump = self._jump(report)
        self._jumped = (self._jumped or jump) if "deadman" in held else ""
        self._barred = gone or bool(self._jumped) or (self._barred and "deadman" in held)
        self._engaged = "deadman" in held and not self._barred
        objection = ""
        if self._engaged and not (arm.following or arm.homing):
            objection = self.main.source.objection(arm.tool)
            self._engaged = not objection
        pose = self._move(arm)
        self.trouble = self.main.trouble or objection or self._complaint("deadman" in held)
        first, self._lost = not self._lost, report is None
        if report is None:
            # One release stops the arm now, where silence would wait for the bridge's watchdog.
            return Reading(pose, None, False) if first else None
        return Reading(pose, np.array([[grip]]), self._engaged)

    def close(self) -> None:
        """Let go of the hardware."""
        for panel in self._panels:
            panel.source.close()

    def _jump(self, report: Report | None) -> str:
        """It is the hand's own pose that is judged: scaled down, a jump could pass the bridge."""
        if not (report and report.pose):
            return ""
        jump = self._jumps.check(report.pose, self._clock(), report.frame)
        return jump if self._engaged else ""

    def _move(self, arm: ArmView) -> Pose:
        # Until the bridge follows, and while it homes, the command rides on the measured pose.
        moving, gain = self._engaged and arm.following, self._gains[self.fine]
        if (report := self.main.report) and report.pose:
            return self._clutch.command(report.pose, arm.tool, moving, gain)
        self._clutch = Clutch()
        return self._rate.command(arm, moving, gain)

    def _complaint(self, down: bool) -> str:
        if self._rate.frozen_for:
            return _FROZEN
        if self._jumped:
            return f"the device's pose {self._jumped}: {PRESS_AGAIN}"
        stuck = any(panel.report and "deadman" in panel.stuck for panel in self._deadmen)
        if not self._engaged and (stuck or down):
            return f"the input was lost: {PRESS_AGAIN}"
        if not any(panel.report for panel in self._deadmen):
            return f"there is no deadman, since {self._deadmen[0].trouble}"
        return next((panel.trouble for panel in self.extras if panel.trouble), "")
