"""A LeRobot dataset's files, in the layouts v2.0, v2.1 and v3.0."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, first_line
from copilot_core.files.inputs import refuse_lfs_pointer
from copilot_core.files.size_limits import JSON_BYTES, read_up_to

INFO = "meta/info.json"
_PICTURES = ("image", "video")
_DAMAGE = (OSError, ValueError, KeyError, TypeError, IndexError, AttributeError)


def is_dataset(path: Path) -> bool:
    """Return whether `path` is a LeRobot dataset's folder."""
    return (path / INFO).is_file()


class Dataset:
    """What its `meta` folder says, and its episodes' numbers on request.

    Attributes:
        names: Of the columns of each feature that holds numbers. Unnamed ones are numbered.
        episodes: A row of facts for each, with the path of its numbers as `file`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.ours = folder, (folder / "meta/teleop_copilot.json").is_file()
        try:
            info = json.loads(read_up_to(folder / INFO, JSON_BYTES))
            self.rate, self.robot = float(info["fps"]), str(info.get("robot_type") or "")
            features = info["features"]
            self.cameras = [key for key, about in features.items() if about["dtype"] in _PICTURES]
            self.names = {
                key: _names(about)
                for key, about in features.items()
                if about["dtype"] not in (*_PICTURES, "string") and len(about["shape"]) == 1
            }
            self.episodes = sorted(self._episodes(info), key=lambda row: row["episode_index"])
        except _DAMAGE as error:
            raise self._damaged(folder / "meta", error) from error
        if not self.episodes or not 0 < self.rate <= 10_000:
            raise UserError(f"{folder} lists no episode, or no rate: download it again.")

    def columns(self, episode: dict[str, Any]) -> dict[str, Array]:
        """Return an episode's features, each as (steps, columns)."""
        refuse_lfs_pointer(file := episode["file"])
        try:
            table = _numbers(file, file.stat().st_mtime_ns, tuple(self.names))
            rows = np.flatnonzero(table["episode_index"][:, 0] == episode["episode_index"])
            rows = rows[np.argsort(table["frame_index"][rows, 0])]
            if len(rows) != episode["length"]:
                raise ValueError(f"{len(rows)} of an episode's {episode['length']} steps are there")
            return {
                key: table[key][rows].reshape(len(rows), len(n)) for key, n in self.names.items()
            }
        except _DAMAGE as error:
            raise self._damaged(file, error) from error

    def _episodes(self, info: dict[str, Any]) -> list[dict[str, Any]]:
        import pyarrow.parquet as pq  # Slow to import, and bags need none of it.

        version, meta, path = str(info["codebase_version"]), self.folder / "meta", info["data_path"]
        if version.startswith("v2."):
            lines = read_up_to(meta / "episodes.jsonl", JSON_BYTES).splitlines()
            rows = [json.loads(line) for line in lines if line.strip()]
            places = [
                {"episode_index": index, "episode_chunk": index // info["chunks_size"]}
                for index in (row["episode_index"] for row in rows)
            ]
        elif version == "v3.0":
            rows = []
            for file in sorted(meta.glob("episodes/*/*.parquet")):
                refuse_lfs_pointer(file)
                wanted = [key for key in pq.read_schema(file).names if not key.startswith("stats/")]
                rows += pq.ParquetFile(file).read(wanted).to_pylist()
            keys = ("chunk_index", "file_index")
            places = [{key: int(row[f"data/{key}"]) for key in keys} for row in rows]
        else:
            raise UserError(f"{self.folder} is a LeRobot dataset {version}: convert it to v3.0.")
        if len(rows) < info["total_episodes"]:
            raise ValueError(f"it lists {len(rows)} of {info['total_episodes']} episodes")
        files = [self.folder / path.format(**place) for place in places]
        return [row | {"file": file} for row, file in zip(rows, files, strict=True)]

    def _damaged(self, path: Path, error: Exception) -> UserError:
        return UserError(f"{path} is incomplete or damaged ({first_line(error)}): copy it again.")


def _names(about: dict[str, Any]) -> list[str]:
    names, size = about.get("names") or [], about["shape"][0]
    if isinstance(names, dict):  # as {"motors": [...]}, or {"x": 0, ...}
        lists = [value for value in names.values() if isinstance(value, list)]
        names = lists[0] if lists else sorted(names, key=names.__getitem__)
    return [str(name) for name in (names if len(set(map(str, names))) == size else range(size))]


@lru_cache(maxsize=1)
def _numbers(file: Path, changed: int, keys: tuple[str, ...]) -> dict[str, Array]:
    """Return a file's features. One file may hold many episodes, so the last is kept."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, arrays = pq.ParquetFile(file).read(list(keys)), {}
    for key in keys:
        column = table[key].combine_chunks()
        flat = column.flatten() if pa.types.is_nested(column.type) else column
        arrays[key] = flat.to_numpy(zero_copy_only=False).reshape(len(table), -1)
    return arrays
