"""What a session records, and what is expected of each topic. Runs without ROS."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from copilot_core.cameras import Camera
from copilot_core.topics import RECORDED

_NEEDED = ("operator/pose", "robot/pose")
_STEADY = (
    *("robot/wrench", "robot/gripper", "robot/joint_states"),
    *("scene/fixed_pose", "scene/held_pose", "copilot/status"),
)


class RecordedTopic(NamedTuple):
    """One topic of a bag.

    Attributes:
        name: In the bag.
        topic: In the graph.
        content: Images are compressed, and the newest `info` goes into every bag.
        expect: No episode starts without one that is `needed`. One that is `steady` may be
            absent, but must not stop. One that is `asked` for must have a publisher, and must not
            stop once it has shown a steady rate. One that is `optional` may do as it likes.
        type: Of its messages, or nothing if its publisher decides.
    """

    name: str
    topic: str
    content: Literal["data", "color", "depth", "info"] = "data"
    expect: Literal["needed", "steady", "asked", "optional"] = "optional"
    type: str = ""

    @property
    def is_image(self) -> bool:
        """Whether it is a camera's colour or depth."""
        return self.content in ("color", "depth")


def list_sources(
    cameras: list[Camera], extra: str, resolve: Callable[[str], str]
) -> list[RecordedTopic]:
    """Return a session's sources.

    Args:
        cameras: The session's.
        extra: More topics, with commas.
        resolve: Makes a topic's name absolute.
    """
    sources = [RecordedTopic(topic, topic, type=kind) for topic, kind in RECORDED.items()]
    sources = [s._replace(expect="needed") if s.name in _NEEDED else s for s in sources]
    sources = [s._replace(expect="steady") if s.name in _STEADY else s for s in sources]
    sources += [source for camera in cameras for source in _camera_sources(camera)]
    asked = filter(None, map(str.strip, extra.split(",")))
    sources += [RecordedTopic(topic, topic, expect="asked") for topic in asked]
    if not all(camera.simulated for camera in cameras):  # It holds a real camera's extrinsics.
        sources.append(RecordedTopic("/tf_static", "/tf_static"))
    by_name: dict[str, RecordedTopic] = {}
    for source in sources:
        name = resolve(source.name)
        by_name.setdefault(name, source._replace(name=name, topic=resolve(source.topic)))
    return list(by_name.values())


def _camera_sources(camera: Camera) -> list[RecordedTopic]:
    home = f"camera/{camera.name}"
    sources = [
        RecordedTopic(f"{home}/color/compressed", camera.color, "color", "needed"),
        RecordedTopic(f"{home}/camera_info", camera.info, "info", "asked"),
        RecordedTopic(camera.pose, camera.pose),
    ]
    if camera.depth:
        sources.append(RecordedTopic(f"{home}/depth/compressed", camera.depth, "depth", "needed"))
        # Depth that is not aligned to colour has a lens of its own.
        info = camera._replace(color=camera.depth.removesuffix("/compressedDepth")).info
        if info != camera.info and not camera.simulated:
            sources.append(RecordedTopic(f"{home}/depth/camera_info", info, "info"))
    return sources
