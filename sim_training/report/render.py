"""The process that draws a clip, from the folder that `clip.py` has filled."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.errors import first_line

_INSET = (132, 112)  # pixels
_LAST_FRAME_MS = 2500
_MOST_BYTES = 950_000
_QUALITIES = (72, 55, 35, 15)  # tried in turn until the clip is small enough


def render(folder: Path, force_limit: float, frames: int) -> bytes:
    """Return the two trials side by side."""
    # Importing MuJoCo loads OpenGL, and that may be what fails.
    from sim_training.evaluation.footage import TrialMotion
    from sim_training.report.cameras import Cameras
    from sim_training.report.overlay import PANE, side_by_side, titled

    takes = [TrialMotion(**np.load(folder / f"{way}.npz")) for way in ("unassisted", "assisted")]
    longest = max(len(take.states) for take in takes)
    speed = -(-longest // frames)
    steps = [*range(0, longest - 1, speed), longest - 1]
    columns = []
    with Cameras(folder / "scene.mjb", PANE, _INSET) as cameras:
        for take, assisted in zip(takes, (False, True), strict=True):
            shown: Array = np.minimum(steps, len(take.states) - 1)
            panes = {
                step: titled(*cameras.shoot(take.states, step), take, step, assisted, force_limit)
                for step in set(shown)
            }
            columns.append([panes[step] for step in shown])
    note = "Simulation, with a simulated operator. " + (
        f"Played at {speed}x." if speed > 1 else "Real time."
    )
    return _encode([side_by_side(left, right, note) for left, right in zip(*columns, strict=True)])


def _encode(frames: list[Image.Image]) -> bytes:
    durations = [round(1000 / POLICY_RATE)] * (len(frames) - 1) + [_LAST_FRAME_MS]
    for quality in _QUALITIES:
        file = io.BytesIO()
        frames[0].save(
            file,
            "WEBP",
            save_all=True,
            append_images=frames[1:],
            duration=durations,
            loop=0,
            quality=quality,
            method=3,
        )
        if file.tell() <= _MOST_BYTES:
            break
    return file.getvalue()


def main() -> int:
    """Write `clip.webp` into the folder, or print why not."""
    folder = Path(sys.argv[1])
    try:
        (folder / "clip.webp").write_bytes(render(folder, float(sys.argv[2]), int(sys.argv[3])))
    except Exception as error:  # noqa: BLE001  OpenGL's loaders fail in many ways.
        print(first_line(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
