"""The first pass: each bag is resampled and checked, and waits on disk for the others."""

import io
import json
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.files.paths import presets
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag
from copilot_data.bags.selection import UNLABELLED
from copilot_data.bags.streams import Contents
from copilot_data.episodes.check import troubles
from copilot_data.export.bag_topics import BagTopics
from copilot_data.export.cameras import FrameIndex, Size, add_cameras
from copilot_data.export.model import Feature
from copilot_data.export.motion import Motion
from copilot_data.export.table import Omissions, QuaternionSigns, Table
from copilot_data.mapping.topic_map import TopicMap, require_poses

_LABELS = ("task", "robot", "device", "operator", "copilot", "gain", "tags")
_STEP = Feature("stamp_step", "stamp", "int64", (), "the step's own moment", units=("ns",))
_REWARD = Feature("reward", "extra", "float32", (), "1 at the last step of a success, else 0")
_DONE = Feature("done", "extra", "bool", (), "whether a success or a failure ends at this step")


@dataclass(frozen=True)
class Options:
    """What the user may choose."""

    rate: int = POLICY_RATE  # Hz
    size: Size | None = None  # of every image; by default, as recorded
    without: tuple[str, ...] = ()  # features, cameras, or groups such as depth
    sentence: str = ""  # for bags that have none
    topic_map: TopicMap = field(default_factory=dict)
    name: str = ""  # of the dataset, such as its repository on the Hub; by default, its folder's
    to_drive: bool = False  # whether a policy of ours learns from it, which needs our own frames


@dataclass(frozen=True)
class Draft:
    """An episode, but for its images."""

    table: Table
    frame_indexes: dict[str, FrameIndex]
    facts: dict[str, str | bool]

    def pack(self) -> bytes:
        """Return what `unpack` needs."""
        frame_indexes = {
            name: [frame_index.topic, frame_index.type, *frame_index.size]
            for name, frame_index in self.frame_indexes.items()
        }
        arrays: dict[str, Any] = {f"column {k}": v for k, v in self.table.columns.items()}
        file = io.BytesIO()
        np.savez(file, rest=np.array(json.dumps([frame_indexes, self.facts])), **arrays)
        return file.getvalue()


def unpack(data: bytes) -> tuple[dict[str, Array], dict[str, FrameIndex], dict[str, str | bool]]:
    """Return a draft's columns, frame indexes and facts."""
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        columns = {key.removeprefix("column "): file[key] for key in file}
    frame_indexes, facts = json.loads(str(columns.pop("rest")))
    return (
        columns,
        {name: FrameIndex(t, k, (w, h)) for name, (t, k, w, h) in frame_indexes.items()},
        facts,
    )


class Drafter:
    """Makes drafts that agree in the signs of their rotations."""

    def __init__(self, options: Options) -> None:
        self._options, self._sides = options, QuaternionSigns()
        self.omissions = Omissions(options.without)

    def draft(self, contents: Contents, name: str) -> Draft | None:
        """Return a bag's episode, which is to be called `name`; None if it has under two steps."""
        options, bag = self._options, contents.bag
        if bag.unread_cameras and self.omissions.keeps("cameras"):
            raise UserError(
                f"{bag.path} has pictures, which are not read from a LeRobot dataset: export the "
                "bags themselves, or give --without cameras."
            )
        source = BagTopics(contents, options.topic_map, self.omissions.keeps)
        checked = source.checked
        if options.to_drive:
            require_poses(contents, checked.topics)
            checked.require_base_axes()
        table = Table(bag.path, checked.start, checked.end, options.rate, self.omissions)
        if len(table.times) < 2:
            return None
        Motion(table, source, self._sides).add_all()
        frame_indexes, cameras = add_cameras(table, source, options.size, self._sides)
        table.notes = [*checked.assumed, *troubles(bag.labels), *table.notes]
        if unused := sorted(contents.streams.keys() - source.used):
            table.notes.append(f"left out the motion on {', '.join(unused)}: --map can name it")
        outcome = bag.labels.get("outcome", "").strip().lower() or UNLABELLED
        last = table.times == table.times[-1]
        table.add(_STEP, table.times)
        table.add(_REWARD, last & (outcome == "success"))
        table.add(_DONE, last & (outcome in ("success", "failure")))
        sentence = self._sentence(bag, table.notes)
        table.notes = list(dict.fromkeys(table.notes))
        texts = {"bag": name, "sentence": sentence, "outcome": outcome}
        texts |= {key: bag.labels.get(key, "") for key in _LABELS} | {"gain": bag.gain}
        whole = {"labels": bag.labels, "frames": table.frames, "cameras": cameras}
        texts |= {key: json.dumps(value) for key, value in {**whole, "notes": table.notes}.items()}
        _require_storable(bag, texts)
        return Draft(
            table, frame_indexes, {**texts, "assisted": bag.assisted, "generated": bag.generated}
        )

    def _sentence(self, bag: Bag, notes: list[str]) -> str:
        if sentence := bag.labels.get("sentence", "").strip() or self._options.sentence.strip():
            return sentence
        if (task := bag.labels.get("task", "")) in presets("tasks"):
            return load_task(task).sentence
        sentence = task or "Do the task."
        notes.append(f'no sentence names the task, so it is "{sentence}": give one by --sentence')
        return sentence


def _require_storable(bag: Bag, texts: dict[str, str]) -> None:
    """Refuse what no format holds unaltered: a NUL, or the bytes of a name that is not Unicode."""
    for key, text in texts.items():
        if re.search("[\0\ud800-\udfff]", text):
            cure = f"set it again with `teleop-copilot label --set {key}=TEXT`"
            if key == "bag":
                key, cure = "name", "rename it"
            elif key == "sentence" and not bag.labels.get(key):
                cure = "give another --sentence"
            raise UserError(f"{bag.path}: its {key}, {text!a}, is not plain Unicode text: {cure}.")
