"""One episode of a LeRobot dataset, with the messages that a recorder would have heard."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.topics import JOINTS
from copilot_data.bags.bag import Bag
from copilot_data.bags.edits import add_up
from copilot_data.bags.lerobot.roles import ARM, KINDS, LEADER, Columns, assign
from copilot_data.bags.reading.lerobot import Dataset
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.messages import driver_message, motion_message

_EPOCH, _APART = 10**18, 10**13  # ns. Episodes have no time of day, and must not seem to be copies.
_RATES = ("observation.joint_velocity", "observation.joint_effort")
_HALF_TURN_AND_MORE = 6.5  # rad


class DatasetEpisode(Bag):
    """It has no pictures and no later labels. Its path is a name only."""

    def __init__(self, dataset: Dataset, roles: dict[str, Columns], row: dict[str, Any]) -> None:
        self._dataset, self._roles, self._row = dataset, roles, row
        self.path = dataset.folder / f"episode_{row['episode_index']:06d}"
        self.files, self.definitions, self._topics = [row["file"]], {}, []
        self._whole, self._expected, self.edits, self.later = self, 0, (), add_up(())
        self._start = _EPOCH + _APART * int(row["episode_index"])
        self.unread_cameras = dataset.cameras
        self.recorded = self._own_labels() if dataset.ours else self._other_labels()
        self.labels = dict(self.recorded)
        if dataset.ours:
            self._start = int(dataset.columns(row)["stamp_step"][0, 0])

    def sha256(self) -> str:
        """Return a hash of its messages."""
        return hashlib.sha256(b"".join(message.data for message in self._messages())).hexdigest()

    def _own_labels(self) -> dict[str, str]:
        row = self._row
        applied = {"assisted": str(row["assisted"]).lower(), "sentence": row["sentence"]}
        return json.loads(row["labels"]) | applied | ({"gain": row["gain"]} if row["gain"] else {})

    def _other_labels(self) -> dict[str, str]:
        dataset = self._dataset
        labels = {"imported_from": dataset.folder.resolve().name, "robot": dataset.robot}
        labels["sentence"] = str(next(iter(self._row.get("tasks") or ()), ""))
        if "next.success" in dataset.names:
            succeeded = dataset.columns(self._row)["next.success"].any()
            labels["outcome"] = "success" if succeeded else "failure"
        return {key: value for key, value in labels.items() if value}

    def _messages(self) -> Iterator[RawMessage]:
        dataset, columns = self._dataset, self._dataset.columns(self._row)
        stamps = self.start + (np.arange(self._row["length"]) * 1e9 // dataset.rate).astype(int)
        frames = json.loads(self._row["frames"]) if dataset.ours else {}
        topics = {role: self._topic(role, columns) for role in self._roles}
        frame = {r: frames.get("wrench" if r == "robot/wrench" else "state", "") for r in topics}
        for step, stamp in enumerate(stamps.tolist()):
            for role, (values, names) in topics.items():
                yield motion_message(role, stamp, values[step], frame[role], names, KINDS[role])
            if "by_policy" in columns:
                yield driver_message(stamp, bool(columns["by_policy"][step, 0]))

    def _topic(self, role: str, columns: dict[str, Array]) -> tuple[Array, list[str]]:
        """Return a role's rows, and the names of its joints."""
        entry, dataset = self._roles[role], self._dataset
        numbers = entry.numbers(dataset)
        rows = columns[entry.key][:, numbers].astype(float)
        angles = entry.rotation in ("rpy", "rotvec") and "angle" not in entry.model_fields_set
        if angles and (abs(rows[:, 3:]) > _HALF_TURN_AND_MORE).any():
            raise UserError(
                f"{self.path}: the angles of {entry.key} are too large for radians. Name its "
                f"columns under features.{role} in --map, with `angle: deg`."
            )
        if role not in (ARM, LEADER):
            return entry.values(role, rows), ["gripper"] * (KINDS[role] == JOINTS)
        names = [dataset.names[entry.key][number] for number in numbers]
        for key in _RATES if role == ARM else ():
            if dataset.names.get(key) != names:
                break
            rows = np.hstack([rows, columns[key]])
        return rows, [name.removesuffix(".pos") for name in names]


def open_episodes(folder: Path, features: dict[str, Columns]) -> list[Bag]:
    """Return a dataset's episodes. `features` are those of the user's map."""
    dataset = Dataset(folder)
    roles = assign(dataset, features)
    return [DatasetEpisode(dataset, roles, row) for row in dataset.episodes]
