"""Six seconds of somebody else's arm, with one thing at a time done their way."""

import h5py
import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.selection import Filters, select
from copilot_data.episodes.episode import read_episodes
from copilot_data.export.dataset import export
from copilot_data.export.drafts import Options
from copilot_data.mapping.topic_map import load_map

from support.bags import EPOCH
from support.foreign import Foreign, map_file

TIMES = np.arange(121) / 20
GRIPS = [15, 45, 75]  # the steps at 1, 3 and 5 s
POSES = "robot/pose: /ee\noperator/pose: /target\n"
UR = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


def pose(t):
    return np.array([0.4 + 0.02 * t, 0.05 * np.sin(t), 0.3, 1, 0, 0, 0])


def ns(seconds):
    return EPOCH + round(seconds * 1e9)


def arm(path, times=TIMES, command=pose, frames=("base", "base"), began=0):
    """Return an unsaved bag with a robot on /ee, and its command on /target."""
    bag = Foreign(path)
    for t in times:
        bag.stamped("Pose", "/ee", began + t, pose(t), frames[0])
        bag.stamped("Pose", "/target", began + t, command(t), frames[1])
    return bag


def joint_state(bag, topic, t, names, position, effort=(), stamp=None):
    arrays = (np.array(values, float) for values in (position, (), effort))
    header = bag.header(t, stamp=stamp)
    bag.add(topic, t, bag.make("sensor_msgs/JointState", header, list(names), *arrays))


def thirds(values, t):
    """One value up to 2 s, one up to 4 s, and one after."""
    return values[min(int(t // 2), 2)]


def topic_map(folder, text):
    return load_map(map_file(folder, text)) if text else {}


def episodes(folder, text=""):
    return read_episodes([Bag(path) for path in find_bags(folder)], topic_map(folder, text))


def exported(folder, text="", **options):
    """Return each episode's arrays and facts, as HDF5 holds them."""
    out = folder / f".out{len(list(folder.iterdir()))}"
    choices = Options(sentence="x", topic_map=topic_map(folder, text), **options)
    export(select(folder, Filters()).bags, out, "hdf5", choices)
    with h5py.File(out / "demo.hdf5") as file:
        return [_whole(file[f"data/demo_{n}"]) for n in range(len(file["data"]))]


def _whole(demo):
    items = [*demo.items(), *demo["obs"].items()]
    return {k: item[()] for k, item in items if isinstance(item, h5py.Dataset)} | dict(demo.attrs)


def refusal(folder, text="", readers=(exported, episodes)):
    """Return the one line with which every reader refuses."""
    lines = set()
    for read in readers:
        with pytest.raises(UserError) as caught:
            read(folder, text)
        lines.add(str(caught.value))
    (line,) = lines
    assert "\n" not in line
    return line
