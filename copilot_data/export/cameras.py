"""A bag's cameras: which topics they are, and which of their frames each step shows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.topics import CAMERA_INFO, IMAGES
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import decode
from copilot_data.export.bag_topics import BagTopics
from copilot_data.export.model import Feature, Kind
from copilot_data.export.picture import Picture
from copilot_data.export.spool import Spool
from copilot_data.export.table import POSE, POSE_UNITS, QuaternionSigns, Table

Size = tuple[int, int]
"""A width and a height."""

_OURS = re.compile(r"(?:^|/)camera/([A-Za-z]\w*)/(color|depth)(?:/image_raw)?(?:/compressed)?$")
_KINDS: dict[str, tuple[Kind, str]] = {"color": ("color", "image"), "depth": ("depth", "depth")}


@dataclass(frozen=True)
class FrameIndex:
    """Where one image feature's frames are."""

    topic: str
    type: str
    size: Size  # as recorded


def add_cameras(
    table: Table, source: BagTopics, size: Size | None, sides: QuaternionSigns
) -> tuple[dict[str, FrameIndex], dict[str, Any]]:
    """Add each camera's features, and return their frame indexes and the calibrations.

    An image's column holds, for each step, the number of the message on its topic.
    """
    frame_indexes, calibrations, found = {}, {}, _image_topics(source)
    cameras: set[str] = set()
    for (camera, part), topics in sorted(found.items()):
        kind, suffix = _KINDS[part]
        name = f"{camera}_{suffix}"
        if not table.keeps(name, camera, part, "cameras"):
            source.used.update(
                source.topic_map.find(list(source.contents.types), f"camera/{camera}/pose")
            )
            continue
        topic = source.only(topics, f"camera/{camera}/{part}")
        frame_indexes[name] = _add_images(table, source, name, kind, topic, size)
        calibrations[camera] = _calibration(source, f"camera/{camera}/camera_info", size)
        if kind == "depth":  # which has a lens of its own unless the driver aligns it
            calibrations[name] = _calibration(source, f"camera/{camera}/depth/camera_info", size)
        cameras.add(camera)
    for camera in sorted(cameras):
        if pose := source.camera_pose(camera):
            about = f"the pose of {camera}'s optical frame: z forward, y down"
            feature = Feature(f"{camera}_pose", "extra", "float32", (7,), about, POSE, POSE_UNITS)
            values = sides.align(feature.name, resample(pose, table.times))
            table.add(feature, values, pose.frame)
    named = {topic for topics in found.values() for topic in topics}
    if left := sorted(set(_with_images(source)) - named):
        table.notes.append(
            f"left out the images on {', '.join(left)}: --map can name them as camera/NAME/color "
            "or camera/NAME/depth"
        )
    return frame_indexes, {camera: known for camera, known in calibrations.items() if known}


def _with_images(source: BagTopics) -> list[str]:
    return [topic for topic, kind in source.contents.types.items() if kind in IMAGES]


def _image_topics(source: BagTopics) -> dict[tuple[str, str], list[str]]:
    """Return the topics that could be each camera's colour or depth. The map has the last word."""
    mapped = {}
    for role in source.topic_map:
        if match := _OURS.search(role):
            mapped[match[1], match[2]] = [source.topic(role, IMAGES)]
    found: dict[tuple[str, str], list[str]] = {}
    for topic in _with_images(source):
        if (match := _OURS.search(topic)) and [topic] not in mapped.values():
            found.setdefault((match[1], match[2]), []).append(topic)
    return found | mapped


def _add_images(
    table: Table, source: BagTopics, name: str, kind: Kind, topic: str, size: Size | None
) -> FrameIndex:
    bag, raw = source.bag, source.survey.firsts[topic]
    message = decode(bag, raw)
    first = Picture(message, f"{bag.path}, {topic}", size)
    dtype = first.pixels.dtype.name
    if (dtype == "uint8") != (kind == "color"):
        has = "depth" if kind == "color" else "8-bit images"
        raise UserError(f"{bag.path}: {topic} holds {has}, not {kind}: name another in --map.")
    otherwise = f"; or give --without {name}"
    stamps, numbers = np.unique(source.stamps(topic, otherwise), return_index=True)
    table.require_overlap(
        name, stamps, f"write `stamps: received` in --map, or give --without {name}"
    )
    source.checked.require_heard(topic, stamps, otherwise)
    table.note_silence(name, stamps)
    about = "RGB" if kind == "color" else "distance along the optical axis; 0 or NaN where unknown"
    units = {"uint8": (), "uint16": ("mm",), "float32": ("m",)}[dtype]
    feature = Feature(name, kind, dtype, first.pixels.shape, about, units=units)
    table.add(feature, None, message.header.frame_id.lstrip("/"))
    table.columns[name] = numbers[table.latest(stamps)]
    table.add_stamps(name, stamps)
    return FrameIndex(topic, raw.type, first.native_size)


def _calibration(source: BagTopics, role: str, size: Size | None) -> dict[str, Any]:
    topic = source.topic(role, (CAMERA_INFO,))
    if not topic:
        return {}
    info = decode(source.bag, source.survey.firsts[topic])
    matrix, recorded = np.array(info.k, float).reshape(3, 3), (int(info.width), int(info.height))
    if not (all(recorded) and np.isfinite([*info.k, *info.d]).all() and matrix[0, 0]):
        return {}  # as a driver sends for a camera that was never calibrated
    if size:
        scale = np.divide(size, recorded)
        matrix[:2] *= scale[:, None]
        matrix[:2, 2] += (scale - 1) / 2  # Pixel 0 is centred on 0, so the edge is at -0.5.
    width, height = size or recorded
    lens = {"distortion_model": info.distortion_model, "d": [float(d) for d in info.d]}
    return {"width": width, "height": height, "k": matrix.tolist(), **lens}


class EpisodeFrames:
    """The frames that an episode shows, copied to a spool in one pass through its bag.

    A bag holds its topics in any order, and each format wants them in its own.
    """

    def __init__(
        self,
        bag: Bag,
        frame_indexes: dict[str, FrameIndex],
        columns: dict[str, Array],
        spool: Spool,
    ) -> None:
        self._bag, self._reels, self._columns, self._spool = bag, frame_indexes, columns, spool
        self._places: dict[tuple[str, int], int] = {}
        wanted = {(r.topic, n) for name, r in frame_indexes.items() for n in columns[name].tolist()}
        seen: Counter[str] = Counter()
        for raw in bag.messages() if wanted else ():
            if (key := (raw.topic, seen[raw.topic])) in wanted:
                self._places[key] = spool.add(raw.data)
            seen[raw.topic] += 1
        if len(self._places) < len(wanted):
            raise UserError(f"{bag.path} changed during the export: try again.")

    def pictures(self, feature: Feature) -> Iterator[Picture]:
        """Yield the picture of each step."""
        frame_index, size = self._reels[feature.name], (feature.shape[1], feature.shape[0])
        where = f"{self._bag.path}, {frame_index.topic}"
        for number, steps in groupby(self._columns[feature.name].tolist()):
            data = self._spool[self._places[frame_index.topic, number]]
            picture = Picture(
                decode(self._bag, RawMessage(frame_index.topic, frame_index.type, 0, data)),
                where,
                size,
            )
            if (picture.native_size, picture.pixels.dtype.name) != (
                frame_index.size,
                feature.dtype,
            ):
                raise UserError(
                    f"{where}: the images change their size or encoding. Trim that part away with "
                    f"`teleop-copilot label`, or give --without {feature.name}."
                )
            yield from (picture for _ in steps)
