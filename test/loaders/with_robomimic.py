"""with_robomimic.py FILE OUT.npz: saves every step as robomimic's SequenceDataset returns it."""

import sys

import numpy as np
from robomimic.utils import obs_utils
from robomimic.utils.dataset import SequenceDataset

path, out = sys.argv[1:]
state = ["robot0_eef_pos", "robot0_eef_quat", "robot0_gripper_qpos"]
kinds = {
    "low_dim": [*state, "robot0_eef_wrench"],
    "rgb": ["wrist_image"],
    "depth": ["wrist_depth", "scene_depth"],
}
obs_utils.initialize_obs_utils_with_obs_specs({"obs": kinds})
keys = [key for names in kinds.values() for key in names], ["actions", "operator_command"]
dataset = SequenceDataset(path, *keys, hdf5_cache_mode="low_dim")
steps = [dataset[index] for index in range(len(dataset))]
demos = [dataset.hdf5_file["data"][name] for name in dataset.demos]


def column(key, group=None):
    return np.concatenate([(step[group] if group else step)[key] for step in steps])


np.savez(
    out,
    action=column("actions"),
    state=np.hstack([column(key, "obs") for key in state]),
    command=column("operator_command"),
    wrench=column("robot0_eef_wrench", "obs"),
    next_wrench=column("robot0_eef_wrench", "next_obs"),
    color=column("wrist_image", "obs"),
    millimetres=column("wrist_depth", "obs"),
    metres=column("scene_depth", "obs"),
    valid=len(SequenceDataset(path, *keys, filter_by_attribute="valid")),
    # The class has no place for text, and would round stamps to float32.
    stamp=np.concatenate([demo["stamp_wrist_image"] for demo in demos]),
    sentence=[demo.attrs["sentence"] for demo in demos for _ in demo["actions"]],
    operator=[demo.attrs["operator"] for demo in demos],
    generated=[demo.attrs["generated"] for demo in demos],
)
