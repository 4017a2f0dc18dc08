"""Tuning the distance on held-out episodes, and measuring how well the model predicts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from surrogate.knn.demonstrations import Steps, anchored_at_start, concatenate
from surrogate.knn.search import Knn, Weights
from surrogate.knn.state import VELOCITY_STEPS

AHEAD = POLICY_RATE  # one second
_FOLDS = 4
_QUERIES = 200  # per fold while tuning
_START = {"position": 1, "rotation": 0.05, "gripper": 0.05, "velocity": 0.2, "lead": 1}
_TUNED = ("position", "rotation", "gripper", "velocity", "lead")


class Tuned(NamedTuple):
    """The settings that predicted best."""

    weights: Weights
    kept: float  # see `Knn.predict`
    from_start: bool = False  # whether positions count from where each episode began

    def frame(self, tables: list[Steps]) -> list[Steps]:
        """Return episodes' steps in the frame that these settings are for."""
        return [anchored_at_start(table) for table in tables] if self.from_start else tables


def _folds(tables: list[Steps]) -> Iterator[tuple[list[Steps], list[Steps]]]:
    count = min(_FOLDS, len(tables))
    for fold in range(count):
        yield [table for i, table in enumerate(tables) if i % count != fold], tables[fold::count]


def _questions(table: Steps, most: int | None = None) -> tuple[Steps, Array]:
    """Return steps that have a second of future, and where the command then was."""
    rows = np.flatnonzero(table.remaining >= AHEAD)
    if most and len(rows) > most:
        rows = rows[np.linspace(0, len(rows) - 1, most).astype(int)]
    return Steps(*(column[rows] for column in table)), table.command[rows + AHEAD, :3]


def tune(tables: list[Steps]) -> Tuned:
    """Search, one setting at a time, for the least error on episodes left out in turn."""
    start = Tuned({**_START, "carrying": 1.0}, 0.5)
    starts = [start]
    if not any(table.anchor.any() for table in tables):
        # With no part poses, nothing says whether the fixture stayed put between episodes.
        starts.append(start._replace(from_start=True))
    return min((_descend(tables, start) for start in starts), key=lambda found: found[0])[1]


def _descend(tables: list[Steps], best: Tuned) -> tuple[float, Tuned]:
    folds = [
        (concatenate(known), *_questions(concatenate(unseen), _QUERIES))
        for known, unseen in _folds(best.frame(tables))
    ]

    def error(tuned: Tuned) -> float:
        misses = [
            Knn(known, tuned.weights).predict(query, AHEAD, tuned.kept) - answer
            for known, query, answer in folds
        ]
        return float(np.linalg.norm(np.concatenate(misses), axis=1).mean())

    least = error(best)
    for factor in (3.0, 2.0, 1.5):
        for setting in ("kept", *_TUNED):
            for direction in (1, -1):
                if setting == "kept":
                    kept = np.clip(best.kept + direction * (factor - 1) / 5, 0, 1)
                    trial = best._replace(kept=round(float(kept), 2))
                else:
                    weight = best.weights[setting] * factor**direction
                    trial = best._replace(weights=best.weights | {setting: weight})
                if (found := error(trial)) < least:
                    best, least = trial, found
                    break
    return least, best


def held_out_errors(tables: list[Steps]) -> dict[str, Array]:
    """Return each episode's mean error one second ahead, in mm, for the kNN and two baselines.

    An episode gives neither neighbours nor weights to the model that predicts it.
    """
    errors: dict[str, list[float]] = {"knn": [], "hold_still": [], "constant_velocity": []}
    for known, unseen in tqdm(list(_folds(tables)), "fitting", leave=False, disable=None):
        tuned = tune(known)
        model = Knn(concatenate(tuned.frame(known)), tuned.weights)
        for table in tuned.frame(unseen):
            query, answer = _questions(table)
            now = query.command[:, :3]
            earlier = now[np.maximum(np.arange(len(now)) - VELOCITY_STEPS, 0)]
            guesses = {
                "knn": model.predict(query, AHEAD, tuned.kept),
                "hold_still": now,
                "constant_velocity": now + (now - earlier) * AHEAD / VELOCITY_STEPS,
            }
            for name, guess in guesses.items():
                errors[name].append(1000 * np.linalg.norm(guess - answer, axis=1).mean())
    return {name: np.array(values) for name, values in errors.items()}
