"""with_tfds.py DATA_DIR NAME OUT.npz: saves every step as tensorflow_datasets returns it."""

import sys

import numpy as np
import tensorflow_datasets as tfds

folder, name, out = sys.argv[1:]
builder = tfds.builder_from_directory(f"{folder}/{name}/1.0.0")
episodes = list(tfds.as_numpy(builder.as_dataset(split="train")))
by_name = tfds.load(name, data_dir=folder, split="train[1:]", download=False)
assert len(list(by_name)) == len(episodes) - 1
steps = [step | step["observation"] for episode in episodes for step in episode["steps"]]
facts = [episode["episode_metadata"] for episode in episodes]


def column(key, source=steps):
    return np.array([row[key].decode() if type(row[key]) is bytes else row[key] for row in source])


np.savez(
    out,
    action=column("action"),
    state=column("state"),
    command=column("operator_command"),
    wrench=column("wrench"),
    stamp=column("stamp_wrist_image"),
    sentence=column("language_instruction"),
    color=column("wrist_image"),
    millimetres=column("wrist_depth"),
    metres=column("scene_depth"),
    operator=column("operator", facts),
    generated=column("generated", facts),
    last=column("is_last"),
    units=builder.info.metadata["features"]["steps/observation/wrench"]["units"],
)
