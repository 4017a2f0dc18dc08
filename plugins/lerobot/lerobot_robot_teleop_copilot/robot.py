"""The robot. Its state and its action are those of teleop_copilot's own LeRobot export."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from lerobot.cameras import CameraConfig, make_cameras_from_configs
from lerobot.robots import Robot, RobotConfig

from lerobot_robot_teleop_copilot.gateway import Gateway, SessionError

# `lerobot-rollout` passes on only the features whose names end in .pos.
POSE = tuple(f"{name}.pos" for name in ("x", "y", "z", "qx", "qy", "qz", "qw", "gripper"))
WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
_STICKS = ("delta_x", "delta_y", "delta_z")
_PATIENCE = 30.0  # s to wait for the session


@RobotConfig.register_subclass("teleop_copilot")
@dataclass(kw_only=True)
class TeleopCopilotConfig(RobotConfig):
    """The flags under `--robot.`."""

    python: str  # of the environment that teleop_copilot is installed in
    namespace: str = ""  # the session's
    images: str = ""  # the session's cameras, as its --cameras names them
    width: int = 320  # to which those are scaled
    height: int = 240
    wrench: bool = False  # whether the state ends with the wrench
    cameras: dict[str, CameraConfig] = field(default_factory=dict)  # LeRobot's own


class TeleopCopilot(Robot):
    """Drives through the session's bridge, so only while a person holds its deadman."""

    config_class, name = TeleopCopilotConfig, "teleop_copilot"
    record_sent_action = True  # so that a dataset holds what was executed, correction included

    def __init__(self, config: TeleopCopilotConfig) -> None:
        super().__init__(config)
        self.config, self.cameras = config, make_cameras_from_configs(config.cameras)
        entries = filter(None, map(str.strip, config.images.split(",")))
        self._images = [entry.partition("=")[0].strip() for entry in entries]
        self._gateway: Gateway | None = None
        self._turn = np.array([1.0, 0.0, 0.0, 0.0])  # on whose side quaternions are kept

    @property
    def observation_features(self) -> dict[str, Any]:
        """The measured pose and opening, the wrench if it is asked for, and the pictures."""
        config = self.config
        shapes = dict.fromkeys(self._images, (config.height, config.width, 3))
        shapes |= {name: (own.height, own.width, 3) for name, own in config.cameras.items()}
        return dict.fromkeys(POSE + WRENCH * config.wrench, float) | shapes

    @property
    def action_features(self) -> dict[str, type]:
        """The fingertips' pose in the base frame, and the gripper from 0 (closed) to 1 (open)."""
        return dict.fromkeys(POSE, float)

    @property
    def is_connected(self) -> bool:
        """Whether the session has been joined."""
        return self._gateway is not None

    @property
    def is_calibrated(self) -> bool:
        """The session's robot profile has all that."""
        return True

    def calibrate(self) -> None:
        """There is nothing to do."""

    def configure(self) -> None:
        """There is nothing to do."""

    def connect(self, calibrate: bool = True) -> None:
        """Wait until the session gives every feature."""
        config, deadline = self.config, time.monotonic() + _PATIENCE
        for camera in self.cameras.values():
            camera.connect()
        size = {"width": config.width, "height": config.height}
        self._gateway = Gateway(config.python, config.namespace, cameras=config.images, **size)
        while True:
            try:
                self.get_observation()
            except SessionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
            else:
                return

    def get_observation(self) -> dict[str, Any]:
        """Return the newest state and pictures."""
        answer = self._ask(wrench=self.config.wrench)
        seen = self._named(answer["state"])
        seen |= zip(WRENCH, map(float, answer.get("wrench", ())), strict=False)
        seen |= zip(self._images, answer.get("images", ()), strict=True)
        return seen | {name: camera.async_read() for name, camera in self.cameras.items()}

    def send_action(self, action: dict[str, Any]) -> dict[str, Any]:
        """Take a pose, or the deflections of a gamepad or a keyboard. Return the robot's target."""
        if all(key in action for key in POSE):
            answer = self._ask(pose=[float(action[key]) for key in POSE])
        elif all(key in action for key in _STICKS):
            sticks = [action[key] for key in _STICKS] + [action.get("gripper", 1)]
            answer = self._ask(sticks=list(map(float, sticks)))
        else:
            raise ValueError(
                f"this robot takes {', '.join(POSE)}, or {', '.join(_STICKS)}, and not "
                f"{', '.join(action)}: use a Cartesian teleoperator or policy."
            )
        return self._named(answer["action"])

    def disconnect(self) -> None:
        """Leave the session, which then holds the arm."""
        if self._gateway:
            self._gateway.close()
        self._gateway = None
        for camera in self.cameras.values():
            if camera.is_connected:
                camera.disconnect()

    def _ask(self, **request: Any) -> dict[str, Any]:
        if self._gateway is None:
            raise ConnectionError(f"{self} is not connected: call connect().")
        return self._gateway.ask(**request)

    def _named(self, values: Any) -> dict[str, Any]:
        values[3:7] *= -1 if values[3:7] @ self._turn < 0 else 1
        self._turn = values[3:7]
        return dict(zip(POSE, values.tolist(), strict=True))
