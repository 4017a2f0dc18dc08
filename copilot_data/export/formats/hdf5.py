"""One HDF5 file, laid out as robomimic's are: `data/demo_N/{actions, obs, next_obs, ...}`."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from copilot_data.export.model import Feature, Layout, Take
from copilot_data.export.table import POSE

FILE = "demo.hdf5"
_KEYS = {"action": "actions", "reward": "rewards", "done": "dones"}
_OBSERVATIONS = {
    "wrench": "robot0_eef_wrench",
    "joint_position": "robot0_joint_pos",
    "joint_velocity": "robot0_joint_vel",
    "joint_effort": "robot0_joint_effort",
    "parts": "object",
}
_STATE = {
    "robot0_eef_pos": slice(0, 3),
    "robot0_eef_quat": slice(3, 7),
    "robot0_gripper_qpos": slice(7, 8),
}
_GYM = 2  # Of robomimic's kinds of environment, the one that assumes least. Ours has none to run.
_VALID_EVERY = 10
_METADATA_CACHE = 2**18  # bytes as on disk; in memory they take many times that
_SPARE = 2**20  # bytes, for what HDF5 writes besides the values


def key_of(feature: Feature) -> str:
    """Return a feature's path within a demonstration."""
    if feature.is_image or feature.kind == "observation":
        return f"obs/{_OBSERVATIONS.get(feature.name, feature.name)}"
    return _KEYS.get(feature.name, feature.name)


def _parts(state: Feature, layout: Layout) -> dict[str, slice]:
    """Return robomimic's names for the parts of the state."""
    if state.names[:7] == POSE:
        return {name: part for name, part in _STATE.items() if state.names[part]}
    joints = len(state.names) - (state.units[-1] == "1")
    parts = {"robot0_gripper_qpos": slice(joints, None)} if state.names[joints:] else {}
    if all(feature.name != "joint_position" for feature in layout.features):
        parts["robot0_joint_pos"] = slice(joints)
    return parts


class Writer:
    """Writes what robomimic's `SequenceDataset` loads."""

    def __init__(self, folder: Path, layout: Layout) -> None:
        state = next(feature for feature in layout.features if feature.name == "state")
        self._parts = _parts(state, layout)
        features = [feature for feature in layout.features if feature is not state]
        for name, part in self._parts.items():
            names, units = state.names[part], state.units[part]
            features.append(
                replace(state, name=name, shape=(len(names),), names=names, units=units)
            )
        frames = layout.frames | dict.fromkeys(self._parts, layout.frames.get("state", []))
        self._layout = replace(layout, features=tuple(features), frames=frames)
        self._path, self._claimed = folder / FILE, 0
        self._file = h5py.File(self._path, "w", rdcc_nbytes=0)  # No write is put off.
        cache = self._file.id.get_mdc_config()  # Left to grow, it takes 150 kB an episode.
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = _METADATA_CACHE
        self._file.id.set_mdc_config(cache)
        self._data = self._file.create_group("data")
        self._demos = self._steps = 0

    def add(self, take: Take) -> None:
        """Write the next `demo_N`."""
        self._claim(sum(len(str(fact).encode()) for fact in take.facts.values()))
        demo = self._data.create_group(f"demo_{self._demos}")
        demo.attrs.update({"num_samples": len(take), **take.facts})
        state = {name: take.columns["state"][:, part] for name, part in self._parts.items()}
        columns = take.columns | state | {"done": take.columns["done"].astype(np.int64)}
        for feature in self._layout.features:
            if feature.is_image:
                dataset = self._write_images(demo, feature, take)
            else:
                self._claim(columns[feature.name].nbytes)
                dataset = demo.create_dataset(key_of(feature), data=columns[feature.name])
            if feature.units:
                dataset.attrs["units"] = list(feature.units)
            if key_of(feature).startswith("obs/"):
                demo.create_virtual_dataset(f"next_{key_of(feature)}", _one_step_later(dataset))
        self._demos, self._steps = self._demos + 1, self._steps + len(take)

    def finish(self) -> dict[str, Any]:
        """Write the totals, the description, and masks that hold out every tenth episode."""
        layout, ours = self._layout, self._layout.describe(key_of)
        self._claim(16 * self._demos)
        settings = {"robots": list(layout.robots), "control_freq": layout.rate}
        environment = {"env_name": layout.name, "type": _GYM, "env_kwargs": settings}
        self._data.attrs["total"] = self._steps
        self._data.attrs["env_args"] = json.dumps(environment)
        self._data.attrs["teleop_copilot"] = json.dumps(ours)
        names = np.array([f"demo_{number}" for number in range(self._demos)], "S")
        valid = np.arange(self._demos) % _VALID_EVERY == 1
        self._file["mask/train"], self._file["mask/valid"] = names[~valid], names[valid]
        self._file.flush()
        used = self._file.id.get_filesize()
        self._file.close()
        os.truncate(self._path, min(used, self._path.stat().st_size))
        return ours

    def close(self) -> None:
        """Close the file, finished or not."""
        self._file.close()

    def _write_images(self, demo: Any, feature: Feature, take: Take) -> Any:
        dataset = demo.create_dataset(
            key_of(feature),
            (len(take), *feature.shape),
            feature.dtype,
            chunks=(1, *feature.shape),
            compression="gzip",
            compression_opts=1,
            shuffle=feature.kind == "depth",
        )
        for step, picture in enumerate(take.pictures(feature)):
            self._claim(picture.pixels.nbytes)
            dataset[step] = picture.pixels
        return dataset

    def _claim(self, size: int) -> None:
        """Take the disk space for a write beforehand: HDF5 crashes the process if one fails."""
        needed = self._file.id.get_filesize() + size + _SPARE
        if needed > self._claimed and hasattr(os, "posix_fallocate"):
            with self._path.open("r+b") as file:
                os.posix_fallocate(file.fileno(), self._claimed, needed + _SPARE - self._claimed)
            self._claimed = needed + _SPARE


def _one_step_later(dataset: Any) -> Any:
    """Return a view of `dataset` that takes no room. The last step repeats."""
    source = h5py.VirtualSource(".", dataset.name, dataset.shape, dataset.dtype)
    view = h5py.VirtualLayout(dataset.shape, dataset.dtype)
    if len(dataset) > 1:
        view[:-1] = source[1:]
    view[-1:] = source[-1:]
    return view
