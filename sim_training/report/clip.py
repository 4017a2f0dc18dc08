"""A pair of trials as an animated WebP.

OpenGL runs in a process of its own. MuJoCo picks its back end once per process, and a broken
driver can crash, which must not cost the user an evaluation.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np

from sim_training.evaluation.footage import Pair
from sim_training.world.opengl import CURE, back_ends

_TIME_LIMIT = 600  # s


class NoClipError(Exception):
    """The clip could not be drawn. The message is one line that says why."""


def draw_clip(pair: Pair, force_limit: float, frames: int = 160) -> bytes:
    """Return the clip, drawn by the back end in MUJOCO_GL or else by the first that works.

    A trial of more policy steps than `frames` plays faster.
    """
    complaints = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        mujoco.mj_saveModel(pair.model, str(folder / "scene.mjb"))
        for way, take in (("unassisted", pair.unassisted), ("assisted", pair.assisted)):
            np.savez(folder / f"{way}.npz", **take._asdict())
        command = [sys.executable, "-m", "sim_training.report.render", scratch]
        command += [str(force_limit), str(frames)]
        for back_end in back_ends():
            environment = os.environ | {"MUJOCO_GL": back_end}
            try:
                done = subprocess.run(
                    command, env=environment, capture_output=True, text=True, timeout=_TIME_LIMIT
                )
            except subprocess.TimeoutExpired:
                complaints.append(f"{back_end}: not done in {_TIME_LIMIT} s")
                continue
            if done.returncode == 0:
                return (folder / "clip.webp").read_bytes()
            complaints.append(f"{back_end}: {done.stdout.strip() or 'it crashed'}")
    raise NoClipError(
        f"There is no clip, since OpenGL did not draw it ({'; '.join(complaints)}): {CURE}"
    )
