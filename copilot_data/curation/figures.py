"""The measures of one episode: of its streams' timing, and of its motion."""

from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.geometry import Pose, as_pose, displacement
from copilot_data.bags.assistance import CORRECTED
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Stream, Timing, filled

STILL = (0.002, 0.035)
"""Metres and radians a second under which a command is at rest."""

STEADY = 10  # messages that it takes to speak of gaps and skew
_SHORTEST_GAP = 0.02  # s; less is jitter, however fast the stream
_SHORTEST_REST = 0.5  # s
_SPEED_RATE, _HIGHEST, _FAINTEST = 50, 10, 0.05  # Hz, Hz, and a share of the spectrum's peak


def lateness(timing: Timing) -> float | None:
    """Return the usual ns from a stream's stamps to their receipt, if it has running stamps."""
    if timing.stamps is None or len(np.unique(timing.stamps)) < STEADY:
        return None
    return float(np.median((timing.received - timing.stamps)[timing.stamps != 0]))


def timing_figures(timing: Timing, reference: float | None) -> dict[str, Any]:
    """Return a stream's true rate, its gaps, and its skew against a reference's `lateness`."""
    late, stamps = lateness(timing), np.unique(filled(timing.stamps, timing.received))
    if 2 * len(stamps) <= len(timing.received):  # The stamps stand still.
        stamps = np.unique(timing.received)
    steps = np.diff(stamps) / 1e9
    figures: dict[str, Any] = dict.fromkeys(("rate", "gaps", "longest_gap", "skew_ms"))
    if len(steps):
        figures["rate"] = round(len(steps) / float(steps.sum()), 1)
    if len(stamps) >= STEADY:
        gaps = steps[steps > max(2.5 * np.median(steps), _SHORTEST_GAP)]
        figures |= {"gaps": len(gaps), "longest_gap": round(float(gaps.max(initial=0)), 3)}
    if late is not None and reference is not None:
        figures["skew_ms"] = round((late - reference) / 1e6, 1) + 0.0
    return figures


def sizes(offsets: Array) -> Array:
    """Return the (n, 2) lengths of the two halves of (n, 6) rows."""
    return np.linalg.norm(offsets.reshape(-1, 2, 3), axis=2)


def idle_steps(command: Pose, gripper: Array | None) -> Array:
    """Return which intervals between control steps lie in a rest of half a second or more."""
    before, after = (Pose(*(part[cut] for part in command)) for cut in (np.s_[:-1], np.s_[1:]))
    still = (sizes(displacement(before, after)) * POLICY_RATE < STILL).all(axis=1)
    if gripper is not None:
        still &= np.abs(np.diff(gripper[:, 0])) < 0.01
    for first, last in runs(still):
        still[first:last] = last - first >= _SHORTEST_REST * POLICY_RATE
    return still


def runs(mask: Array) -> Array:
    """Return the first index of each run of True, and the one after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def smoothness(command: Stream, start: int, end: int) -> float | None:
    """Return the spectral arc length (SPARC) of the speed: about -1.4 for one smooth reach.

    It falls as a motion comes in more pieces, whatever the motion's size or duration.
    """
    positions = resample(command, np.arange(start, end + 1, 10**9 // _SPEED_RATE))[:, :3]
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    if len(speeds) < STEADY or speeds.sum() < 1e-4:
        return None
    padded = 2 ** int(np.ceil(np.log2(len(speeds))) + 4)
    spectrum = np.abs(np.fft.rfft(speeds, padded))[: padded * _HIGHEST // _SPEED_RATE + 1]
    spectrum = spectrum[: np.flatnonzero(spectrum >= _FAINTEST * spectrum[0])[-1] + 1] / spectrum[0]
    return -float(np.hypot(1 / (len(spectrum) - 1), np.diff(spectrum)).sum())


def peak_force(wrench: Stream, start: int, end: int) -> float:
    """Return the highest force of any message: resampling would miss a short blow."""
    inside = wrench.values[(wrench.stamps >= start) & (wrench.stamps <= end)]
    values = np.vstack([inside, resample(wrench, np.array([start, end]))])
    return float(sizes(values)[:, 0].max())


def corrections(roles: dict[str, Stream], times: Array) -> Array | None:
    """Return the (n, 2) metres and radians of the copilot's correction, if the bag shows it."""
    if residual := roles.get("copilot/residual"):
        nothing = as_pose(np.tile([0, 0, 0, 0, 0, 0, 1.0], (len(times), 1)))
        found = sizes(displacement(nothing, as_pose(resample(residual, times))))
    elif residual := roles.get("target/pose"):
        # Compared at the target's own stamps, which are those of the commands that it corrects.
        command = as_pose(resample(roles["operator/pose"], residual.stamps))
        apart = sizes(displacement(command, as_pose(residual.values)))
        found = resample(Stream("number", residual.stamps, apart, 0), times)
    else:
        return None
    # The correction of a copilot that has fallen silent is not applied.
    newest = residual.stamps[np.maximum(np.searchsorted(residual.stamps, times, "right") - 1, 0)]
    return found * (np.abs(times - newest) < 10**9 // 2)[:, None]


def corrected_share(corrections: Array) -> float:
    """Return the share of the steps in which there was a correction."""
    return float((corrections > CORRECTED).any(axis=1).mean())
