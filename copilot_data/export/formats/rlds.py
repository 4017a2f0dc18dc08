"""RLDS: a TensorFlow Datasets folder, in which each record is an episode with its `steps`."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.errors import UserError
from copilot_data.export.model import Feature, Layout, Take
from copilot_data.export.picture import Picture
from copilot_data.export.spool import Spool
from copilot_data.export.tfrecord import LARGEST, Example

_SHARD = 256 * 2**20  # bytes, after which the next file starts
_CLASSES = "tensorflow_datasets.core.features"
_MARKS = (
    Feature("is_first", "extra", "bool", (), "whether the episode starts here"),
    Feature("is_last", "extra", "bool", (), "whether the episode ends here"),
    Feature("discount", "extra", "float32", (), "always 1"),
)
_INSTRUCTION = "steps/language_instruction"


def key_of(feature: Feature) -> str:
    """Return a feature's path within an episode."""
    if feature.is_image or feature.kind == "observation":
        return f"steps/observation/{feature.name}"
    return "steps/is_terminal" if feature.name == "done" else f"steps/{feature.name}"


class Writer:
    """Writes what `tfds.builder_from_directory(folder)` loads, as the split `train`."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        self._folder, self._layout = folder, layout
        self._lengths: list[int] = []  # episodes in each shard
        self._bytes = self._in_shard = 0
        self._facts: dict[str, str | bool] = {}

    def add(self, take: Take) -> None:
        """Append an episode to the newest shard."""
        step = np.arange(len(take))
        marks = {"is_first": step == 0, "is_last": step == step[-1], "discount": np.ones(len(step))}
        columns, self._facts = take.columns | marks, take.facts
        with Spool(self._folder) as spool:
            example = Example(spool)
            for feature in (*self._layout.features, *_MARKS):
                if feature.is_image:
                    example.add_bytes(key_of(feature), map(_encoded, take.pictures(feature)))
                else:
                    example.add_numbers(key_of(feature), columns[feature.name])
            example.add_bytes(_INSTRUCTION, [str(take.facts["sentence"]).encode()] * len(take))
            for key, fact in take.facts.items():
                if isinstance(fact, bool):
                    example.add_numbers(f"episode_metadata/{key}", np.array([fact]))
                else:
                    example.add_bytes(f"episode_metadata/{key}", [fact.encode()])
            if len(example) > LARGEST:
                raise UserError(
                    f"{take.facts['bag']} makes {len(example) / 1e9:.1f} GB, and an RLDS episode "
                    "holds at most 2.1: give a smaller --size, or --without depth."
                )
            if not self._lengths or self._in_shard >= _SHARD:
                self._lengths.append(0)
                self._in_shard = 0
            with (self._folder / str(len(self._lengths) - 1)).open("ab") as file:
                example.write(file)
            self._lengths[-1] += 1
            self._in_shard, self._bytes = self._in_shard + len(example), self._bytes + len(example)

    def finish(self) -> dict[str, Any]:
        """Name the shards, now that their number is known, and describe them."""
        layout, shards = self._layout, len(self._lengths)
        name = re.sub(r"[^a-z0-9]+", "_", layout.name.lower()).strip("_")
        name = name if name[:1].isalpha() else f"dataset_{name}".strip("_")
        for shard in range(shards):
            final = f"{name}-train.tfrecord-{shard:05d}-of-{shards:05d}"
            (self._folder / str(shard)).rename(self._folder / final)
        split = {
            "name": "train",
            "numBytes": str(self._bytes),
            "shardLengths": [str(length) for length in self._lengths],
            "filepathTemplate": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
        }
        info = {
            "name": name,
            "version": layout.version,
            "description": f"Teleoperation at {layout.rate} Hz. Its metadata has frames and units.",
            "fileFormat": "tfrecord",
            "splits": [split],
        }
        ours = layout.describe(key_of)
        files = {"dataset_info": info, "features": self._schema(ours), "metadata": ours}
        for stem, content in files.items():
            (self._folder / f"{stem}.json").write_text(json.dumps(content, indent=1))
        return ours

    def close(self) -> None:
        """No file stays open between episodes."""

    def _schema(self, ours: dict[str, Any]) -> dict[str, Any]:
        steps = {"language_instruction": _text()}
        observation: dict[str, Any] = {}
        for feature in (*self._layout.features, *_MARKS):
            *parents, name = key_of(feature).split("/")
            frames = ours["features"].get(key_of(feature), {}).get("frames", [])
            lists = {"Parts": feature.names, "Units": feature.units, "Frame": frames}
            said = [feature.about, *(f"{k}: {', '.join(v)}" for k, v in lists.items() if v)]
            home = observation if "observation" in parents else steps
            home[name] = _leaf(feature) | {"description": ". ".join(said)}
        flag = Feature("", "extra", "bool", (), "")
        facts = {k: _leaf(flag) if isinstance(v, bool) else _text() for k, v in self._facts.items()}
        step = _dictionary(steps | {"observation": _dictionary(observation)})
        sequence = _node("dataset_feature.Dataset", sequence={"feature": step, "length": "-1"})
        return _dictionary({"steps": sequence, "episode_metadata": _dictionary(facts)})


def _encoded(picture: Picture) -> bytes:
    return picture.float_bytes_as_png() if picture.pixels.dtype.kind == "f" else picture.encoded()


def _node(name: str, **content: Any) -> dict[str, Any]:
    return {"pythonClassName": f"{_CLASSES}.{name}", **content}


def _dictionary(features: dict[str, Any]) -> dict[str, Any]:
    return _node("features_dict.FeaturesDict", featuresDict={"features": features})


def _text() -> dict[str, Any]:
    return _node("text_feature.Text", text={})


def _leaf(feature: Feature) -> dict[str, Any]:
    spec = {"shape": {"dimensions": [str(n) for n in feature.shape]}, "dtype": feature.dtype}
    if feature.is_image:
        encoding = "jpeg" if feature.kind == "color" else "png"
        return _node("image_feature.Image", image=spec | {"encodingFormat": encoding})
    return _node("tensor_feature.Tensor", tensor=spec | {"encoding": "none"})
