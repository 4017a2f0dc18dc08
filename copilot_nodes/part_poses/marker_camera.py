"""One camera that looks for markers, off the node's own thread."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

from copilot_core.cameras import Camera
from copilot_core.errors import UserError
from copilot_core.perception.markers import Board, Detection, Detector, intrinsics_of, locate
from copilot_data.bags.images import to_pixels
from copilot_nodes.part_poses.locator import Locator, camera_frame


class Detections(NamedTuple):
    """What one picture showed."""

    stamp: int  # ns
    frame: str
    fixes: dict[str, Detection | None]  # by part


class MarkerCamera:
    """Looks at the newest picture only, and at none while it is busy with one."""

    def __init__(
        self,
        camera: Camera,
        boards: dict[str, Board],
        locator: Locator,
        worker: Executor,
        decode: Callable[[Any], Any] = lambda message: message,
    ) -> None:
        """`boards` are by part. `decode` makes a message of what `on_image` is given."""
        self._camera, self._boards, self._locator = camera, boards, locator
        self._worker, self._decode, self._detector = worker, decode, Detector()
        self._image = self._info = None
        self._looking: Future[Detections] | None = None
        self._idle = 0
        self._complain(f"{camera.color} is silent")

    def on_info(self, message: Any) -> None:
        """Take the camera's CameraInfo."""
        self._info = message

    def on_image(self, message: Any) -> None:
        """Take a picture."""
        self._image = message

    def collect(self) -> None:
        """Tell the locator what the last picture showed, once that is known."""
        if not (self._looking and self._looking.done()):
            return
        looking, self._looking, name = self._looking, None, self._camera.name
        try:
            stamp, frame, fixes = looking.result()
        except UserError as error:
            return self._complain(f"the camera {name} is unusable: {str(error).rstrip('.')}")
        if self._locator.frames.reaches(camera_frame(name)) or not frame:
            frame = camera_frame(name)
        for part, fix in fixes.items():
            if fix:
                self._locator.on_sighting(part, frame, fix.pose, stamp)
            else:
                lost = "sees under two of its markers, or not as the parts file lays them out"
                self._locator.complain(part, f"the camera {name} {lost}")

    def look(self) -> None:
        """Start on the newest picture."""
        self._idle = self._idle + 1 if self._image is None else 0
        if self._idle > 5:
            self._complain(f"{self._camera.color} is silent")
        elif self._image is not None and self._info is None:
            self._complain(f"{self._camera.info} is silent")
        elif self._image is not None and self._looking is None:
            self._looking = self._worker.submit(self._find, self._image, self._info)
            self._image = None

    def _find(self, image: Any, info: Any) -> Detections:
        message, lens = self._decode(image), intrinsics_of(info)
        corners, header = self._detector.corners(to_pixels(message), lens), message.header
        fixes = {part: locate(board, corners, lens) for part, board in self._boards.items()}
        return Detections(header.stamp.sec * 10**9 + header.stamp.nanosec, header.frame_id, fixes)

    def _complain(self, clause: str) -> None:
        for part in self._boards:
            self._locator.complain(part, clause)
