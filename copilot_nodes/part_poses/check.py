"""What a parts file needs of its session."""

from importlib.util import find_spec
from pathlib import Path

from copilot_core.cameras import Camera
from copilot_core.errors import UserError, suggest
from copilot_core.perception.markers import opencv
from copilot_core.perception.parts_file import PARTS, PartsFile, load_parts
from copilot_core.task import Task


def has_tf() -> bool:
    """Return whether this ROS has tf's message type."""
    return find_spec("tf2_msgs") is not None


def watchers(parts: PartsFile, cameras: list[Camera]) -> dict[str, Camera]:
    """Return the camera that looks for each part that has markers."""
    by_name, chosen = {camera.name: camera for camera in cameras}, {}
    likely = [name for name in by_name if name in parts.cameras] or list(by_name)
    for part, marker_board in parts.boards.items():
        if not cameras:
            raise UserError(f"the {part} part is found by markers: give a camera, with --cameras.")
        if not marker_board.camera and len(likely) > 1:
            raise UserError(
                f"{' or '.join(likely)} could look for the {part} part: name one in the parts "
                f"file, as {part}.markers.camera."
            )
        name = marker_board.camera or likely[0]
        if name not in by_name:
            raise UserError(f"the session has no camera {name}. {suggest(name, by_name)}")
        if not (name in parts.cameras or by_name[name].simulated or has_tf()):
            raise UserError(f"nothing says where the camera {name} is: run `hand-eye` for it.")
        chosen[part] = by_name[name]
    return chosen


def check_parts(
    path: str | Path, task: Task, cameras: list[Camera], assisted: bool = False
) -> PartsFile:
    """Return a parts file, or refuse one that cannot work. A copilot needs both parts."""
    parts = load_parts(path, task.name)
    if assisted and (missing := [part for part in PARTS if part not in parts.sources]):
        raise UserError(
            f"{path} gives no source for the {missing[0]} part, which a copilot needs: add one "
            "with `teach` or `markers`."
        )
    if watchers(parts, cameras):
        opencv()
    for part, source in parts.sources.items():
        if source.frame and not has_tf():
            raise UserError(
                f"the {part} part is a frame of tf, and this ROS has no tf2_msgs: source one that "
                "has, or have the estimator publish a PoseStamped and name its topic."
            )
        if source.topic and source.topic.strip("/") in (f"scene/{p}_pose" for p in PARTS):
            raise UserError(f"{source.topic} is what part_poses publishes: use another topic.")
    return parts
