"""A recorded episode as the page replays it. It is a program, whose output is JSON."""

import io
import json
import math
import sys
from base64 import b64encode
from pathlib import Path
from typing import Any

from PIL import Image

from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_core.topics import RECORDED
from copilot_data.bags.bag import Bag
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.streams import decode
from copilot_nodes.console.scene import Scene
from copilot_nodes.console.topic_cache import Setup, TopicCache
from copilot_nodes.console.trace import trace_point
from copilot_nodes.ros.messages import to_sample

_SHORTEST_STEP, _MOST_FRAMES = 0.1, 300  # s; a longer episode is replayed more coarsely
_PICTURE = (320, 320)  # pixels, at the most


def review(bag: Bag, seconds: float, setup: Setup) -> dict[str, Any]:
    """Return an episode's `trace`, and for each of its points a frame and a camera's picture."""

    def unpack(topic: str, raw: RawMessage) -> Any:
        message = decode(bag, raw)
        return list(message.position) if topic == "robot/joint_states" else to_sample(message, 0)

    now, due, step = 0.0, _SHORTEST_STEP, max(_SHORTEST_STEP, seconds / _MOST_FRAMES)
    cache = TopicCache(lambda: now, unpack)
    scene, image = Scene(setup, cache, measured=True), None
    trace, frames, pictures, peak = [], [], [], 0.0
    for raw in bag.messages():
        now = (raw.received - bag.start) / 1e9
        if raw.topic.endswith("/color/compressed"):
            image = raw if image is None or raw.topic == image.topic else image
        elif (topic := "/".join(raw.topic.split("/")[-2:])) in RECORDED:
            cache[topic].hear(raw)
            if topic == "robot/wrench" and (wrench := cache.values(topic, "")):
                peak = max(peak, math.hypot(*wrench[:3]))
        if now >= due:
            due = now + step
            trace.append(trace_point(cache, now))
            frames.append(scene.frame())
            pictures.append(_small(decode(bag, image)) if image else "")
    about = {key: bag.labels.get(key, "") for key in ("operator", "sim_outcome", "warnings")}
    about |= {"copilot": bag.labels.get("copilot", "") * bag.assisted}
    return {**about, "peak": peak, "trace": trace, "frames": frames, "pictures": pictures}


def _small(message: Any) -> str:
    picture, file = Image.fromarray(to_pixels(message)), io.BytesIO()
    picture.thumbnail(_PICTURE)
    picture.save(file, "JPEG", quality=70)
    return b64encode(file.getvalue()).decode()


def main(path: str, seconds: str, task: str, robot: str, sentence: str) -> None:
    """Print the review of the bag at `path`, or what is wrong with it."""
    try:
        setup = Setup(load_task(task), load_robot(robot), sentence=sentence)
        found = review(Bag(Path(path)), float(seconds), setup)
    except (UserError, OSError) as error:
        found = {"problem": str(error)}
    json.dump(found, sys.stdout, allow_nan=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
