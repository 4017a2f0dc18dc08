"""The search for the arm's dynamics: those under which replayed commands move as recorded."""

import numpy as np
from scipy.optimize import least_squares

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.robot.dynamics import LONGEST_DELAY, Dynamics
from copilot_data.episodes.motion import RATE, Motion
from sim_training.identification.model import (
    KEYS,
    Track,
    as_guess,
    predict_motion,
    smoothed,
    to_track,
)

_WINDOW, _MOST_WINDOWS = 2 * RATE, 200
_SETTLING = RATE // 3  # steps at a window's start that do not count: what came before is unknown
_EVERY = 3  # steps between two that are compared
_UNIT = np.repeat([0.0003, 0.003], 3)  # m and rad of error beyond which a step counts for less
_PRESSING = (4.0, 0.08)  # N and N m that bend the spring enough to measure it
_LEAST_PRESSING, _LEAST_MOVING, _MOVING = 0.5, 2.0, 0.01  # s, s and m/s
_LOW = np.array([20, 0.2, 1, 0.005, 0, 0, 0.5, -5, 0, 0.5, 0.002, 1, 0.005])  # as in a guess
_HIGH = np.array([20_000, 500, 2000, 50, 30, 5, 30, 5, LONGEST_DELAY, 100, 10, 2000, 50])
_PUSHED = [5, 0.1, 100, 1]  # the mass and the damping that a push is first taken to meet
_USUAL = [1, 0.05, 1, 0.1, 0.02]  # sizes of the values that follow the four gains
_DELAY = KEYS.index("delay")
_PRIOR = 0.1  # weight of the profile's own values: it decides only what the bags do not


def fit_arm(motions: list[Motion], start: Dynamics) -> tuple[dict[str, float], list[str]]:
    """Return the values of `KEYS`, and a sentence for each that the bags could not show."""
    tracks = [to_track(motion) for motion in motions]
    _require_movement(tracks)
    unseen = _unseen_stiffnesses(tracks)
    track, prior = _windows(tracks), np.clip([*as_guess(start), *_PUSHED], _LOW, _HIGH)
    scale = np.hstack([prior[:4], _USUAL, _PUSHED])
    free = [i for i in range(len(prior)) if i not in unseen]

    def guesses(rows: Array) -> Array:
        whole = np.tile(prior, (len(rows), 1))
        whole[:, free] = rows * scale[free]
        return whole

    def errors(rows: Array) -> Array:
        off = predict_motion(track, guesses(rows)) - track.tool[:, None]
        counted = (off[_SETTLING::_EVERY] / _UNIT).swapaxes(0, 1).reshape(len(rows), -1)
        return np.hstack([counted, _PRIOR * (rows - (prior / scale)[free])])

    def slopes(row: Array) -> Array:
        found = errors(row + 1e-3 * np.eye(len(row) + 1, len(row), -1))
        return (found[1:] - found[0]).T / 1e-3

    starts = np.tile((prior / scale)[free], (8, 1))
    delays = np.linspace(0.01, 0.8 * LONGEST_DELAY, len(starts))
    starts[:, free.index(_DELAY)] = delays / scale[_DELAY]
    best = starts[np.argmin(abs(errors(starts)).sum(axis=1))]
    bounds = (_LOW / scale)[free], (_HIGH / scale)[free]
    best = np.clip(best, bounds[0] + 0.05 * (bounds[0] == 0), None)  # Friction must start to act.
    for loss in ("soft_l1", "cauchy"):  # The second shrugs off impacts, but needs a good start.
        best = least_squares(
            lambda row: errors(row[None])[0],
            best,
            slopes,
            bounds,
            loss=loss,
            ftol=1e-4,
            max_nfev=25,
        ).x
    values = guesses(best[None])[0, : len(KEYS)]
    notes = list(unseen.values())
    notes += [
        f"{KEYS[i]} ran to the end of its range, so the model does not suit this robot well"
        for i, value in enumerate(values)
        if value > 0.99 * _HIGH[i] or (i < 3 and value < 1.01 * _LOW[i])
    ]
    return dict(zip(KEYS, values.tolist(), strict=True)), notes


def _require_movement(tracks: list[Track]) -> None:
    for side, whose in enumerate(("the command", "the robot")):
        steps = np.vstack([np.diff(smoothed(track[side][:, :3]), axis=0) for track in tracks])
        seconds = np.sum(np.linalg.norm(steps, axis=1) * RATE > _MOVING) / RATE
        if seconds < _LEAST_MOVING:
            raise UserError(
                f"{whose} moves for only {seconds:.1f} s in these bags: record a minute or so of "
                "ordinary teleoperation, with some pressing on the fixture."
            )


def _unseen_stiffnesses(tracks: list[Track]) -> dict[int, str]:
    """Motion alone shows only ratios of the gains. Their size takes a measured wrench."""
    wrench = np.vstack([smoothed(track.wrench) for track in tracks]).reshape(-1, 2, 3)
    tracking_error = np.vstack([track.target - track.tool for track in tracks]).reshape(-1, 2, 3)
    unseen = {}
    for i, (least, unit) in enumerate(zip(_PRESSING, ("N", "N m"), strict=True)):
        pressing = np.linalg.norm(wrench[:, i], axis=1) > least
        if pressing.sum() < _LEAST_PRESSING * RATE:
            unseen[i] = (
                f"{KEYS[i]} is the profile's, not measured: that takes {_LEAST_PRESSING:g} s of "
                f"robot/wrench above {least:g} {unit}"
            )
        elif (
            i == 0
            and np.mean(np.sum(wrench[pressing, 0] * tracking_error[pressing, 0], axis=1) > 0) > 0.7
        ):
            raise UserError(
                "robot/wrench points the way that the robot presses, not the way that it is "
                "pressed: change its sign in the robot's profile (`teleop-copilot first-run` "
                "checks it) and record again."
            )
    return unseen


def _windows(tracks: list[Track]) -> Track:
    """Return overlapping stretches of equal length, side by side."""
    length = min(_WINDOW, *(len(track.tool) for track in tracks))
    places = [
        (track, min(first, len(track.tool) - length))
        for track in tracks
        for first in range(0, len(track.tool) - _SETTLING, length - _SETTLING)
    ]
    chosen = np.linspace(0, len(places) - 1, min(len(places), _MOST_WINDOWS)).astype(int)
    windows = [np.array(places[i][0])[:, places[i][1] :][:, :length] for i in chosen]
    return Track(*np.stack(windows, axis=2))
