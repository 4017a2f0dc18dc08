"""The part_poses node: where the parts are, for as long as that is known."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from copilot_core.cameras import Camera, parse_cameras
from copilot_core.errors import UserError
from copilot_core.inbox import Sample, flaw, sample_pose
from copilot_core.perception.markers import Board, opencv, part_board
from copilot_nodes.part_poses.check import check_parts, has_tf, watchers
from copilot_nodes.part_poses.frames import NoTransformError
from copilot_nodes.part_poses.locator import Locator, camera_frame
from copilot_nodes.part_poses.marker_camera import MarkerCamera
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node

_RATE, _LOOK_RATE = 20, 5  # Hz: of the fixed part's pose, and of looking for markers
_TF_QUEUE = 100


class PartPosesNode(RigNode):
    """Connects a `Locator` to the graph."""

    def __init__(self) -> None:
        super().__init__("part_poses")
        cameras, path = parse_cameras(self.setting("cameras", "")), self.setting("parts", "")
        if not path:
            raise UserError("part_poses needs a parts file: set its parameter parts.")
        parts = check_parts(path, self.task, cameras)
        locator = self._locator = Locator(parts, self.task, self.profile, time.monotonic, self.now)
        self._worker, self._hears_tf = ThreadPoolExecutor(1), False
        self._placed = [c for c in cameras if c.name in parts.cameras and not c.simulated]

        self.offer("scene/fixed_pose", "scene/held_pose", "scene/status")
        self.offer(*(camera.pose for camera in self._placed), kind=PoseStamped)
        self.listen_for_samples("robot/pose", self._on_tool)
        self.listen_for_samples("robot/gripper", locator.on_gripper)
        self.listen_for_samples("operator/gripper", locator.on_gripper_command)
        for part, source in parts.sources.items():
            locator.wants_tf |= bool(source.frame)
            if source.topic:
                take = partial(locator.on_estimate, part)
                self.listen_for_samples(source.topic, take, kind=PoseStamped)
        for camera in cameras:
            if camera.simulated and camera.name not in parts.cameras:
                self.listen_for_samples(camera.pose, partial(self._on_camera, camera), PoseStamped)
        watching = watchers(parts, cameras)
        self._watchers = [
            self._watch(
                camera, {p: part_board(m) for p, m in parts.boards.items() if watching[p] == camera}
            )
            for camera in set(watching.values())
        ]
        self.every(1 / _RATE, self._tick)
        self.every(0.2, lambda: self.send_status("scene/status", self.health()))

        taught = any(source.taught for source in parts.sources.values())
        if taught and self.profile.driver == "sim" and self.task.layout.position_spread:
            self.get_logger().warning(
                "the simulator scatters this task's parts, so they are not where they were "
                "taught: use a copy of the task with layout.position_spread set to 0"
            )

    def health(self) -> Health:
        """Return which parts are known, and why any is not."""
        well, sentence, values = self._locator.report()
        return OK if well else WARN, sentence, values

    def close(self) -> None:
        """Stop looking for markers."""
        self._worker.shutdown(cancel_futures=True)

    def _watch(self, camera: Camera, boards: dict[str, Board]) -> MarkerCamera:
        opencv().setNumThreads(1)  # The other cores are the control loop's.
        kind = CompressedImage if camera.color.endswith("/compressed") else Image
        decode = partial(deserialize_message, message_type=kind)
        watcher = MarkerCamera(camera, boards, self._locator, self._worker, decode)
        self.listen(camera.color, watcher.on_image, raw=True, kind=kind)
        self.listen(camera.info, watcher.on_info, kind=CameraInfo)
        self.every(1 / _LOOK_RATE, watcher.look)
        return watcher

    def _on_tool(self, sample: Sample) -> None:
        # The held part goes out with every state: it is compared with the tool, as it moves.
        if held := self._locator.on_tool(sample):
            self.send("scene/held_pose", sample.stamp, *held)
        for camera in self._placed:
            if self.wanted(camera.pose):
                with suppress(NoTransformError):  # as when that state was no use
                    pose = self._locator.frames.pose(camera_frame(camera.name), sample.stamp)
                    self.send(camera.pose, sample.stamp, *pose)

    def _on_camera(self, camera: Camera, sample: Sample) -> None:
        frames = self._locator.frames
        if not flaw(sample, frames.base):
            for frame in (camera_frame(camera.name), camera.simulated_frame):
                frames.add(frames.base, frame, sample_pose(sample), sample.stamp)

    def _tick(self) -> None:
        locator = self._locator
        # A robot's tf can run at a kilohertz, so it is heard only once it is needed.
        if locator.wants_tf and not self._hears_tf:
            self._hears_tf = True
            if has_tf():
                self._hear_tf()
        for watcher in self._watchers:
            watcher.collect()
        locator.poll_frames()
        if fixed := locator.lying("fixed"):
            self.send("scene/fixed_pose", self.now(), *fixed)

    def _hear_tf(self) -> None:
        from tf2_msgs.msg import TFMessage

        from copilot_nodes.part_poses.tf import read_tf

        def take(static: bool, data: bytes) -> None:
            read_tf(self._locator.frames, data, static, self.now())

        self.listen("/tf", partial(take, False), raw=True, depth=_TF_QUEUE, kind=TFMessage)
        latched = QoSProfile(depth=_TF_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(TFMessage, "/tf_static", partial(take, True), latched, raw=True)


def main() -> int:
    """Run the node."""
    return run_node(PartPosesNode)


if __name__ == "__main__":
    sys.exit(main())
