"""The learning curve, as a table and as a picture."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sim_training.learning.checkpoint import Progress

_WINDOW = 10  # iterations


def recent_success(progress: Progress) -> float:
    """Return the share of successes among the trials that ended lately."""
    recent = progress.curve[-_WINDOW:]
    return sum(row[2] for row in recent) / max(sum(row[3] for row in recent), 1)


def write_curve(progress: Progress, folder: Path) -> None:
    """Write `learning_curve.csv` and `learning_curve.png`."""
    with (folder / "learning_curve.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([("steps", "seconds", "successes", "trials", "reward"), *progress.curve])

    steps, _, successes, trials, reward = np.array(progress.curve).T

    def summed(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, np.ones(_WINDOW))[: len(values)]

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    share = summed(successes) / np.where(summed(trials) > 0, summed(trials), np.nan)
    top.plot(steps / 1000, share)
    top.set(ylabel="success", ylim=(0, 1.02))
    top.set_title("Simulated training trials: the surrogate, with exploration noise")
    bottom.plot(steps / 1000, reward)
    bottom.set(xlabel="thousands of control steps", ylabel="reward per step")
    for axes in (top, bottom):
        axes.grid(alpha=0.3)
    figure.savefig(folder / "learning_curve.png", dpi=90)
