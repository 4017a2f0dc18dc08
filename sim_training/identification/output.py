"""What `identify` writes: a robot profile, and a plot of the replays."""

import os
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from copilot_core.files.paths import presets
from copilot_core.robot.dynamics import Dynamics
from copilot_data.episodes.motion import RATE
from sim_training.identification.identify import Identified
from sim_training.identification.model import smoothed
from sim_training.world.scene import STROKE

_MOST_PLOTS = 3
_RECORDED = {"label": "recorded", "color": "#1c2330", "linewidth": 2.4, "alpha": 0.85}
_BEFORE = {"label": "simulated, before the fit", "color": "#d9822b", "linewidth": 1}
_AFTER = {"label": "simulated, after the fit", "color": "#2f8cf0", "linewidth": 1.1}


def write_profile(path: Path, base: str, name: str, dynamics: Dynamics) -> None:
    """Write a profile that extends `base`, which is a shipped one's name or a file."""
    if base not in presets("robots"):
        base = os.path.relpath(Path(base).expanduser().resolve(), path.resolve().parent)
    yaml = YAML()
    with path.open("w", encoding="utf-8") as file:
        file.write("# Measured by `teleop-copilot identify`. SI units and radians.\n")
        yaml.dump({"version": 1, "extends": base, "name": name, "dynamics": dict(dynamics)}, file)


def write_plot(path: Path, found: Identified) -> None:
    """Draw the first held-out episodes, a column each."""
    from matplotlib.figure import Figure

    count = min(len(found.held_out), _MOST_PLOTS)
    figure = Figure(figsize=(2.5 + 4.5 * count, 10), layout="constrained")
    grid = figure.subplots(5, count, sharex="col", sharey="row", squeeze=False)
    for column, motion, *replays in zip(
        grid.T, found.held_out, found.before, found.after, strict=False
    ):
        height, tracking_error, error, force, fingers = column
        seconds, wrench = np.arange(len(motion)) / RATE, motion.wrench
        recorded = (motion.tool, motion.opening, None if wrench is None else smoothed(wrench))
        for (tool, opening, wrench), style in zip(
            (recorded, *replays), (_RECORDED, _BEFORE, _AFTER), strict=True
        ):
            height.plot(seconds, 1000 * tool[:, 2], **style)
            for axes, other in ((tracking_error, motion.command), (error, motion.tool)):
                if other is not tool:
                    axes.plot(
                        seconds, 1000 * np.linalg.norm((tool - other)[:, :3], axis=1), **style
                    )
            if wrench is not None:
                force.plot(seconds, np.linalg.norm(wrench[:, :3], axis=1), **style)
            if opening is not None:
                fingers.plot(seconds, 2000 * STROKE * opening, **style)
        height.set_title(f"{motion.episode.bag.path.name} (held out)", parse_math=False)
        fingers.set_xlabel("seconds")
    labels = ("height, mm", "distance from the\ncommand, mm", "replay error, mm", "force, N")
    for axes, label in zip(grid[:, 0], (*labels, "opening, mm"), strict=True):
        axes.set_ylabel(label)
    for axes in grid.flat:
        axes.grid(alpha=0.3)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=80)
