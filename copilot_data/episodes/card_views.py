"""A bag's views of the calibration card."""

from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displacement
from copilot_core.perception.hand_eye import View
from copilot_core.perception.markers import Board, Detector, Intrinsics, intrinsics_of, locate
from copilot_core.topics import CAMERA_INFO, IMAGES
from copilot_data.bags.bag import Bag
from copilot_data.bags.images import to_pixels
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Contents, Stream, decode, read_contents
from copilot_data.mapping.topic_map import TopicMap, assign_roles, matching

_AROUND = np.array([-2, 0, 1]) * 10**8  # ns about a picture's stamp, through which the arm rests
_STILL = (0.001, 0.004)  # m and rad by which it may move meanwhile
_NEW = (0.02, 0.07)  # m or rad from every view so far
_FEWEST_MARKERS = 4


class CardViews(NamedTuple):
    """What bags show of the card."""

    views: list[View]
    lens: Intrinsics
    frame: str  # the images' frame_id


def card_views(
    bags: list[Bag], topic_map: TopicMap, image: str, info: str, board: Board
) -> CardViews:
    """Return one view for each pose at which the arm rested with the card in sight.

    At rest, it does not matter how late the camera stamps its pictures.
    """
    views: list[View] = []
    detector, lens, frame = Detector(), None, ""
    for bag in bags:
        contents = read_contents(bag)
        if not matching(list(contents.types), topic_map.get("robot/pose", "robot/pose")):
            raise UserError(f"{bag.path} has no robot/pose: name the measured pose in --map.")
        tool = assign_roles(contents, topic_map)[0]["robot/pose"]
        images = _topic(contents, image, IMAGES, "--image")
        infos = _topic(contents, info, (CAMERA_INFO,), "--info")
        try:
            lens = intrinsics_of(decode(bag, next(m for m in bag.messages() if m.topic == infos)))
            pictures = (raw for raw in bag.messages() if raw.topic == images)
            total = contents.counts[images]
            for raw in tqdm(pictures, "looking", total, leave=False, disable=None, delay=1):
                message = decode(bag, raw)
                stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
                pose, frame = _resting(tool, stamp or raw.received), message.header.frame_id
                if pose is None or any(_within(displacement(pose, v.tool), _NEW) for v in views):
                    continue
                fix = locate(board, detector.corners(to_pixels(message), lens), lens)
                if fix and len(fix.points) >= 4 * _FEWEST_MARKERS:
                    views.append(View(fix, pose))
        except UserError as error:
            raise UserError(f"{bag.path}, {images}: {error}") from error
    assert lens
    return CardViews(views, lens, frame)


def _topic(contents: Contents, name: str, kinds: tuple[str, ...], flag: str) -> str:
    suitable = sorted(topic for topic, kind in contents.types.items() if kind in kinds)
    if len(found := matching(suitable, name)) == 1:
        return found[0]
    cure = f"name one of {', '.join(suitable)} with {flag}" if suitable else "record with --cameras"
    raise UserError(f"{contents.bag.path} has no topic {name}, or several: {cure}.")


def _within(offsets: Array, bounds: tuple[float, float]) -> bool:
    return bool((np.linalg.norm(offsets.reshape(-1, 2, 3), axis=2) < bounds).all())


def _resting(tool: Stream, stamp: int) -> Pose | None:
    if np.abs(tool.stamps - stamp).min() > _AROUND[-1]:
        return None
    around = Pose(*np.split(resample(tool, stamp + _AROUND), [3], axis=1))
    pose = Pose(around.position[1:2], around.orientation[1:2])
    return pose if _within(displacement(pose, around), _STILL) else None
