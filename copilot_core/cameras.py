"""A session's cameras and their topics. Needs only the standard library."""

import re
from typing import NamedTuple

from copilot_core.errors import UserError, suggest

SIMULATED = ("wrist", "scene")


class Camera(NamedTuple):
    """Where one camera's messages are. A topic that ends in /compressed is a CompressedImage."""

    name: str
    color: str
    depth: str  # empty if it has none
    simulated: bool

    @property
    def info(self) -> str:
        """The CameraInfo topic, which by image_transport's rule lies beside the image's."""
        return "/".join([*self.color.removesuffix("/compressed").split("/")[:-1], "camera_info"])

    @property
    def pose(self) -> str:
        """The PoseStamped topic of its optical frame (z forward, y down) in the base frame."""
        return f"camera/{self.name}/pose"

    @property
    def simulated_frame(self) -> str:
        """The frame_id of its images, if it is simulated."""
        return f"{self.name}_optical_frame"


def parse_cameras(text: str) -> list[Camera]:
    """Return the cameras of a list such as `wrist,top=/top/color/image_raw+/top/depth/image_raw`.

    A bare name is a simulated camera. Any other has a colour topic, and after + a depth topic.
    """
    cameras: list[Camera] = []
    for entry in filter(None, map(str.strip, text.split(","))):
        name, named, topics = map(str.strip, entry.partition("="))
        color, _, depth = map(str.strip, topics.partition("+"))
        if not named:
            if name not in SIMULATED:
                raise UserError(
                    f"there is no simulated camera {name}. {suggest(name, SIMULATED)} "
                    "Give a real one as NAME=/image/topic."
                )
            color, depth = f"camera/{name}/color/image_raw", f"camera/{name}/depth/image_raw"
        if not (re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and is_topic(color)) or (
            depth and not is_topic(depth)
        ):
            raise UserError(f"{entry} is no camera: give NAME=/color/topic[+/depth/topic].")
        if any(camera.name == name for camera in cameras):
            raise UserError(f"two cameras are called {name}: rename one.")
        cameras.append(Camera(name, color, depth, simulated=not named))
    return cameras


def is_topic(name: str) -> bool:
    """Return whether ROS would take this as a topic's name."""
    return bool(re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII))


def require_simulator(cameras: list[Camera], driver: str) -> None:
    """Refuse a simulated camera on a robot that is not the simulator."""
    for camera in cameras:
        if camera.simulated and driver != "sim":
            raise UserError(
                f"{camera.name} is a simulated camera, and this robot is not the simulator: give "
                f"the camera's topic, as {camera.name}=/image/topic."
            )
