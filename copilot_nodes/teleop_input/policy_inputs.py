"""A policy's inputs, from the graph."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from copilot_core.arrays import Array
from copilot_core.cameras import Camera
from copilot_core.diffusion.features import Senses
from copilot_core.errors import UserError
from copilot_core.inbox import Sample, as_row, flaw, sample_pose
from copilot_core.pilot import View
from copilot_core.policy.input_checks import STALE_AFTER
from copilot_data.export.picture import Picture
from copilot_nodes.devices import ArmView

if TYPE_CHECKING:
    from copilot_nodes.ros.node import RigNode

_PARTS = ("scene/fixed_pose", "scene/held_pose")


class GraphInputs:
    """The `Senses` of an `Autopilot`. The node already watches the robot's own topics."""

    def __init__(self, node: "RigNode", senses: Senses, cameras: list[Camera]) -> None:
        """`cameras` are those of `senses`, in its order."""
        self._node, self._senses = node, senses
        self._topics = [camera.color for camera in cameras]
        self._newest: dict[str, bytes] = {}
        for topic in self._topics:
            node.listen(
                topic, partial(self._newest.__setitem__, topic), raw=True, kind=_kind(topic)
            )
        node.watch(*_PARTS * senses.parts)

    def view(self, arm: ArmView) -> View:
        """Return the state. What the policy does not sense is filled in with the tool's."""
        senses, robot = self._senses, self._node.profile
        prompt = partial(self._sample, most=robot.timeouts.operator)
        tool, opening = sample_pose(prompt("robot/pose")), as_row(prompt("robot/gripper"))
        wrench = as_row(prompt("robot/wrench")) if senses.force else np.zeros((1, 6))
        fixed, held = (
            sample_pose(self._sample(t, STALE_AFTER)) if senses.parts else tool for t in _PARTS
        )
        return View(tool, opening, wrench, fixed, held, arm.residual, robot.max_tracking_error)

    def images(self) -> Array | None:
        """Return the newest images, resized as they were for training."""
        return np.array([list(map(self._pixels, self._topics))]) if self._topics else None

    def _sample(self, topic: str, most: float) -> Sample:
        sample = self._node.sample(topic)
        if sample is None or abs(sample.age) > most:
            raise UserError(f"{topic} is {'stale' if sample else 'silent'}")
        if problem := flaw(sample, self._node.profile.base_frame):
            raise UserError(f"{topic} is unusable: {problem}")
        return sample

    def _pixels(self, topic: str) -> Array:
        if topic not in self._newest:
            raise UserError(f"{topic} is silent")
        message = deserialize_message(self._newest[topic], _kind(topic))
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        if abs(self._node.now() - stamp) > STALE_AFTER * 1e9:
            raise UserError(f"{topic} is stale")
        picture = Picture(message, topic, self._senses.image_size)
        if not all(picture.native_size) or picture.pixels.dtype != np.uint8:
            raise UserError(f"{topic} holds no colour image")
        return picture.pixels


def _kind(topic: str) -> Any:
    return CompressedImage if topic.endswith("/compressed") else Image
