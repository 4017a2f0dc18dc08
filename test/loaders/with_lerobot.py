"""with_lerobot.py DATASET OUT.npz: saves every step as LeRobotDataset returns it."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

root, out = sys.argv[1:]
steps, in_metres = (
    list(LeRobotDataset("local/peg", root=root, depth_output_unit=unit)) for unit in ("mm", "m")
)
episodes = LeRobotDataset("local/peg", root=root, episodes=[1]).meta.episodes


def column(key, source=steps):
    return np.array([step[key] for step in source])


def images(name, source=steps):
    return column(f"observation.images.{name}", source).transpose(0, 2, 3, 1)


np.savez(
    out,
    action=column("action"),
    state=column("observation.state"),
    command=column("operator_command"),
    wrench=column("observation.wrench"),
    stamp=column("stamp_wrist_image"),
    sentence=column("task"),
    color=255 * images("wrist"),
    millimetres=images("wrist_depth"),
    metres=images("scene_depth", in_metres),
    operator=column("operator", episodes),
    generated=column("generated", episodes),
)
