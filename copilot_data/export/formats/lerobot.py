"""LeRobot v3: Parquet for numbers and depth, MP4 for colour, and one file of each per episode."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.export.card import card
from copilot_data.export.model import Feature, Layout, Take
from copilot_data.export.picture import Picture
from copilot_data.export.statistics import Statistics
from copilot_data.export.video import video_info, write_video

_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _VIDEO = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"
_EPISODES = f"meta/episodes/{_FILE}.parquet"
_CHUNK = 1000  # files in a folder
_EPISODES_PER_FILE = 200
_GROUP_PIXELS = 4_000_000  # of depth in a row group, which is held in memory
_LONGEST = 2048  # s. Beyond it a float32 timestamp misses its video frame by the loader's 0.1 ms.
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_KEYS = {
    "action": "action",
    "parts": "observation.environment_state",
    "reward": "next.reward",
    "done": "next.done",
}
_COUNTERS = (
    Feature("timestamp", "extra", "float32", (), "frame_index / fps", units=("s",)),
    Feature("frame_index", "extra", "int64", (), "the step within its episode"),
    Feature("episode_index", "extra", "int64", (), "the episode"),
    Feature("index", "extra", "int64", (), "the step within the dataset"),
    Feature("task_index", "extra", "int64", (), "the sentence's row in meta/tasks.parquet"),
)


def key_of(feature: Feature) -> str:
    """Return a feature's key. Policies take all of `observation.*` in, and all `action*` out."""
    if feature.is_image:
        return f"observation.images.{feature.name.removesuffix('_image')}"
    prefix = "observation." if feature.kind == "observation" else ""
    return _KEYS.get(feature.name, prefix + feature.name)


class Writer:
    """Writes what `LeRobotDataset(name, root=folder)` loads."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self._folder, self._layout = folder, layout
        self._features = (*layout.features, *_COUNTERS)
        self._totals = self._new_statistics()
        self._tasks: dict[str, int] = {}
        self._rows: list[dict[str, Any]] = []
        self._episodes = self._steps = 0
        self._counts: Counter[str] = Counter()

    def add(self, take: Take) -> None:
        """Write an episode's videos and its table."""
        steps, rate, sentence = len(take), self._layout.rate, str(take.facts["sentence"])
        videos = [feature for feature in self._features if feature.kind == "color"]
        if videos and steps > _LONGEST * rate:
            raise UserError(
                f"{take.facts['bag']} lasts over {_LONGEST} s, where LeRobot's timestamps no "
                "longer find their video frames: cut it with `teleop-copilot split`."
            )
        columns: dict[str, Array] = take.columns | {
            "timestamp": (np.arange(steps) / rate).astype(np.float32),
            "frame_index": np.arange(steps),
            "episode_index": np.full(steps, self._episodes),
            "index": self._steps + np.arange(steps),
            "task_index": np.full(steps, self._tasks.setdefault(sentence, len(self._tasks))),
        }
        own, place = self._new_statistics(), _place(self._episodes)
        row: dict[str, Any] = {
            "episode_index": self._episodes,
            "tasks": [sentence],
            "length": steps,
            "dataset_from_index": self._steps,
            "dataset_to_index": self._steps + steps,
            **_under("data", place),
            **_under("meta/episodes", _place(self._episodes // _EPISODES_PER_FILE)),
        }
        for feature in videos:
            path = self._path(_VIDEO.format(video_key=key_of(feature), **place))
            frames = (picture.pixels for picture in self._counted(take, feature, own))
            write_video(path, frames, feature.shape, rate)
            span = {"from_timestamp": 0.0, "to_timestamp": steps / rate}
            row |= _under(f"videos/{key_of(feature)}", place | span)
        depths = {f: self._counted(take, f, own) for f in self._features if f.kind == "depth"}
        self._write_table(self._path(_DATA.format(**place)), columns, depths)
        for feature in own:
            if not feature.is_image:
                for statistics in (own, self._totals):
                    statistics[feature].add(columns[feature.name].reshape(steps, -1))
        for key, values in _report(own, steps).items():
            row |= _under(f"stats/{key}", values)
        kinds = {key: take.facts[key] for key in ("assisted", "generated")}
        kinds["success"] = take.facts["outcome"] == "success"
        kinds["simulated"] = "sim_outcome" in json.loads(str(take.facts["labels"]))
        kinds["by_policy"] = bool(np.any(columns.get("by_policy", False)))
        self._counts.update(kind for kind, holds in kinds.items() if holds)
        self._rows.append(row | take.facts)
        self._episodes, self._steps = self._episodes + 1, self._steps + steps
        if len(self._rows) == _EPISODES_PER_FILE:
            self._write_rows()

    def finish(self) -> dict[str, Any]:
        """Write the `meta` folder and the card."""
        self._write_rows()
        self._write_tasks()
        layout = self._layout
        info = {
            "codebase_version": "v3.0",
            "robot_type": "+".join(layout.robots) or None,
            "fps": layout.rate,
            "total_episodes": self._episodes,
            "total_frames": self._steps,
            "total_tasks": len(self._tasks),
            "chunks_size": _CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "splits": {"train": f"0:{self._episodes}"},
            "data_path": _DATA,
            "video_path": _VIDEO if any(f.kind == "color" for f in self._features) else None,
            "features": {key_of(feature): self._entry(feature) for feature in self._features},
        }
        stats, ours = _report(self._totals, self._steps), layout.describe(key_of)
        for name, content in {"info": info, "stats": stats, "teleop_copilot": ours}.items():
            self._path(f"meta/{name}.json").write_text(json.dumps(content, indent=1))
        self._counts.update(episodes=self._episodes, steps=self._steps)
        text = card(layout.name, ours, self._counts, list(self._tasks))
        self._path("README.md").write_text(text, encoding="utf-8", errors="backslashreplace")
        return ours

    def close(self) -> None:
        """No file stays open between episodes."""

    def _new_statistics(self) -> dict[Feature, Statistics]:
        return {f: Statistics((1, *f.shape)[-1]) for f in self._features if f.kind != "stamp"}

    def _counted(
        self, take: Take, feature: Feature, own: dict[Feature, Statistics]
    ) -> Iterator[Picture]:
        """Yield the pictures, while about a thousand pixels of each go into the statistics."""
        height, width, channels = feature.shape
        stride = max(1, round((height * width / 1000) ** 0.5))
        for picture in take.pictures(feature):
            sample = picture.pixels[::stride, ::stride].reshape(-1, channels)
            for statistics in (own, self._totals):
                statistics[feature].add(sample / 255 if feature.kind == "color" else sample)
            yield picture

    def _write_table(
        self, path: Path, columns: dict[str, Array], depths: dict[Feature, Iterator[Picture]]
    ) -> None:
        table = pa.table(
            {key_of(f): _arrow(columns[f.name]) for f in self._features if not f.is_image}
        )
        schema = pa.schema([*table.schema, *(pa.field(key_of(f), _IMAGE) for f in depths)])
        pixels = sum(feature.shape[0] * feature.shape[1] for feature in depths)
        group = max(1, _GROUP_PIXELS // pixels) if depths else len(table)
        with pq.ParquetWriter(path, schema, use_dictionary=False) as file:
            for start in range(0, len(table), group):
                part = table.slice(start, group)
                for feature, pictures in depths.items():
                    images = [{"bytes": next(pictures).encoded()} for _ in range(len(part))]
                    part = part.append_column(key_of(feature), pa.array(images, _IMAGE))
                file.write_table(part)

    def _write_rows(self) -> None:
        if self._rows:
            place = _place((self._episodes - 1) // _EPISODES_PER_FILE)
            pq.write_table(pa.Table.from_pylist(self._rows), self._path(_EPISODES.format(**place)))
            self._rows = []

    def _write_tasks(self) -> None:
        """The loader takes the sentence from pandas's index, which this metadata declares."""
        types = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
        columns = [
            {"name": n, "field_name": n, "pandas_type": p, "numpy_type": t, "metadata": None}
            for n, (p, t) in types.items()
        ]
        pandas = {"index_columns": ["task"], "column_indexes": [], "columns": columns}
        content = {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
        table = pa.table(content, metadata={"pandas": json.dumps(pandas)})
        pq.write_table(table, self._path("meta/tasks.parquet"))

    def _entry(self, feature: Feature) -> dict[str, Any]:
        entry = {"dtype": feature.dtype, "shape": feature.shape or (1,)}
        if not feature.is_image:
            return entry | {"names": feature.names or None}
        image: dict[str, Any] = entry | {"names": ["height", "width", "channels"]}
        if feature.kind == "depth":  # LeRobot's depth video has only 12 bits; its images have all.
            info = {"is_depth_map": True, "depth_unit": feature.units[0]}
            return image | {"dtype": "image", "info": info}
        info = video_info(feature.shape, self._layout.rate) | {"is_depth_map": False}
        return image | {"dtype": "video", "info": info}

    def _path(self, name: str) -> Path:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name


def _place(number: int) -> dict[str, Any]:
    return {"chunk_index": number // _CHUNK, "file_index": number % _CHUNK}


def _under(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{key}": value for key, value in values.items()}


def _arrow(column: Array) -> Any:
    if column.ndim == 1:
        return pa.array(column)
    return pa.FixedSizeListArray.from_arrays(pa.array(column.ravel()), column.shape[1])


def _report(statistics: dict[Feature, Statistics], steps: int) -> dict[str, dict[str, Any]]:
    report = {}
    for feature, gathered in statistics.items():
        shape = (-1, 1, 1) if feature.is_image else (-1,)
        values = {key: value.reshape(shape).tolist() for key, value in gathered.result().items()}
        report[key_of(feature)] = values | {"count": [steps]}
    return report
