"""The cameras: their topics, rates and clocks, and whether their pictures can be read."""

from typing import Any

from copilot_core.cameras import Camera, require_simulator
from copilot_core.command import POLICY_RATE
from copilot_data.bags.images import to_pixels
from copilot_nodes.tools.doctor import Finding, noting
from copilot_nodes.tools.doctor.streams import Needs, Stream

_AREA = "cameras"
_NEEDS = Needs(POLICY_RATE / 3, POLICY_RATE, 0.25, "start the camera's driver")


def check_simulated(cameras: list[Camera], driver: str) -> list[Finding]:
    """Check that the simulated cameras can be drawn."""
    findings: list[Finding] = []
    if names := [camera.name for camera in cameras if camera.simulated]:
        from sim_training.world.opengl import require_opengl

        with noting(findings, _AREA):
            require_simulator(cameras, driver)
            require_opengl()
            findings.append(Finding(_AREA, "ok", f"OpenGL can draw {', '.join(names)}"))
    return findings


class CameraTopics:
    """The real cameras' topics."""

    def __init__(self, cameras: list[Camera], monitor: Any) -> None:
        self._monitor, self._cameras = monitor, [c for c in cameras if not c.simulated]
        topics = [(camera.color, False) for camera in self._cameras]
        topics += [(camera.depth, True) for camera in self._cameras if camera.depth]
        self.streams = [Stream(monitor, topic, _kind(topic)) for topic, _ in topics]
        self._is_depth = [depth for _, depth in topics]
        self._room = monitor.make_room() if topics else 0

    def judge(self, seconds: float) -> list[Finding]:
        """Return the findings, `seconds` after the streams' restart."""
        findings: list[Finding] = []
        for stream, depth in zip(self.streams, self._is_depth, strict=True):
            findings += stream.judge(_AREA, _NEEDS, seconds)
            if stream.heard:
                with noting(findings, _AREA):
                    findings += self._picture(stream, depth)
        for camera, stream in zip(self._cameras, self.streams, strict=False):
            if stream.heard and not self._monitor.node.count_publishers(camera.info):
                cure = "calibrate the camera, if markers or exports are to know its lens"
                findings.append(Finding(_AREA, "warning", f"nothing publishes {camera.info}", cure))
        return findings

    def _picture(self, stream: Stream, depth: bool) -> list[Finding]:
        message = stream.newest
        pixels = to_pixels(message)
        if (pixels.ndim == 2) != depth:
            text = f"{stream.topic} holds {'colour' if depth else 'depth'}"
            return [Finding(_AREA, "fault", text, "give the camera as NAME=/colour+/depth")]
        if pixels.min() == pixels.max():
            cure = "take off the lens cap, and check the exposure"
            return [Finding(_AREA, "warning", f"{stream.topic} is blank", cure)]
        if len(message.data) > self._room:
            text = f"a frame of {stream.topic} is larger than a socket's buffer, so some are lost"
            return [Finding(_AREA, "warning", text, "run `sudo sysctl net.core.rmem_max=16777216`")]
        return []


def _kind(topic: str) -> str:
    compressed = topic.endswith(("/compressed", "/compressedDepth"))
    return "sensor_msgs/msg/" + ("CompressedImage" if compressed else "Image")
