"""The sim_cameras node: pictures of the simulator's state, stamped as that state is."""

import sys
from array import array

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from copilot_core.arrays import Array
from copilot_core.cameras import SIMULATED, Camera, parse_cameras, require_simulator
from copilot_core.errors import UserError
from copilot_core.inbox import sample_pose
from copilot_core.perception.parts_file import PartsFile, load_parts
from copilot_nodes.ros.node import OK, WARN, Health, RigNode, run_node
from sim_training.world.marker_boards import MARKER_SIZE, MarkerBoards
from sim_training.world.views import SIZE, Views

RATE = 15.0  # Hz, which is the rate of episodes
_LARGEST = 4096  # pixels


class SimCamerasNode(RigNode):
    """Draws the newest `sim/qpos`, for each camera that somebody watches."""

    def __init__(self) -> None:
        super().__init__("sim_cameras")
        listed = parse_cameras(self.setting("cameras", ",".join(SIMULATED)))
        self._cameras = [camera for camera in listed if camera.simulated]
        require_simulator(self._cameras, self.profile.driver)
        path = self.setting("parts", "")
        self._boards = MarkerBoards(load_parts(path) if path else PartsFile())
        width, height = MARKER_SIZE if self._boards.sheets else SIZE
        size = (self.setting("width", width), self.setting("height", height))
        rate = self.setting("rate", RATE)
        if not (rate > 0 and all(0 < side <= _LARGEST for side in size)):
            raise UserError(f"give a rate above 0, and a width and height of 1 to {_LARGEST}.")
        self._views = Views(self.task, self.profile, size, self._boards.sheets)
        self._infos = {camera.name: self._info(camera) for camera in self._cameras}
        self._shown = self._frames = 0
        for camera in self._cameras:
            self.offer(camera.color, camera.depth, kind=Image)
            self.offer(camera.info, kind=CameraInfo)
            self.offer(camera.pose, kind=PoseStamped)
        self.watch("sim/qpos", "sim/fixed_pose")
        self.every(1 / rate, self._tick)

    def health(self) -> Health:
        """Return whether there is anything to draw."""
        values = {"frames": str(self._frames), "size": "{} x {}".format(*self._views.size)}
        if not self._shown:
            return OK, "waiting for the simulator", values
        if self.now() - self._shown > 10**9:
            return WARN, "sim/qpos is silent, so the cameras are too", values
        return OK, f"showing {', '.join(camera.name for camera in self._cameras)}", values

    def close(self) -> None:
        """Give back OpenGL."""
        self._views.close()

    def _tick(self) -> None:
        state, fixed = self.newest("sim/qpos"), self.sample("sim/fixed_pose")
        if state is None or fixed is None:
            return
        stamp = state.header.stamp.sec * 10**9 + state.header.stamp.nanosec
        if stamp == self._shown:
            return
        if len(state.position) != self._views.joints:
            raise UserError("sim/qpos is of another scene: give every node one task and robot.")
        self._shown = stamp
        self._boards.show(self._views, np.asarray(state.position), sample_pose(fixed))
        for camera in self._cameras:
            info = self._infos[camera.name]
            info.header.stamp = state.header.stamp
            self.send(camera.pose, stamp, *self._views.pose(camera.name))
            self.send_message(camera.info, info)
            color, depth = self.wanted(camera.color), self.wanted(camera.depth)
            if color or depth:
                shot = self._views.shoot(camera.name, depth)
                self._frames += 1
                if color:
                    self.send_message(camera.color, _image(info.header, shot.color, "rgb8"))
                if depth:
                    self.send_message(camera.depth, _image(info.header, shot.depth, "16UC1"))

    def _info(self, camera: Camera) -> CameraInfo:
        matrix, (width, height) = self._views.matrix(camera.name), self._views.size
        return CameraInfo(
            header=Header(frame_id=camera.simulated_frame),
            width=width,
            height=height,
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=matrix.ravel(),
            r=np.eye(3).ravel(),
            p=np.c_[matrix, np.zeros(3)].ravel(),
        )


def _image(header: Header, pixels: Array, encoding: str) -> Image:
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding=encoding)
    message.step, message.is_bigendian = pixels.strides[0], int(sys.byteorder == "big")
    message.data = array("B", pixels.tobytes())  # rclpy would check any other type byte by byte.
    return message


def main() -> int:
    """Run the node."""
    return run_node(SimCamerasNode)


if __name__ == "__main__":
    sys.exit(main())
