"""What a study shows. Every method is compared with the first, in pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

from copilot_core.arrays import Array
from copilot_core.intervals import mean_interval
from copilot_data.study.session import StudySession

Row = dict[str, Any]
_LEVEL = 0.05


def _successes(session: StudySession, method: str) -> Array:
    return np.array([trial.outcome == "success" for trial in session.trials_of(method)])


def _times(session: StudySession, method: str) -> Array:
    """A failure counts as the time limit, or failing early would look quick."""
    seconds = [trial.seconds for trial in session.trials_of(method)]
    counted = np.where(_successes(session, method), seconds, session.time_limit)
    return np.minimum(counted, session.time_limit)


MEASURES: dict[str, Callable[[StudySession, str], Any]] = {  # of one participant with one method
    "success": lambda session, method: _successes(session, method).mean(),
    "seconds": lambda session, method: _times(session, method).mean(),
    "workload": lambda session, method: np.mean(session.answers[method][:-1]),
    "satisfaction": lambda session, method: session.answers[method][-1],
}
_OF_TRIALS = ("success", "seconds")


def analyse(sessions: list[StudySession]) -> dict[str, list[Row]]:
    """Return `methods`, `comparisons` and `operators` of the finished, `unfinished`, `voided`."""
    report: dict[str, list[Row]] = {"methods": [], "comparisons": [], "operators": []}
    done = [session for session in sessions if session.finished]
    for task in sorted({session.task for session in done}):
        group = [session for session in done if session.task == task]
        first, *others = group[0].methods
        measures = list(MEASURES if group[0].forms else _OF_TRIALS)
        scales = {key: _scale(key, group[0]) for key in measures}
        values = {
            (method, key): np.array([MEASURES[key](session, method) for session in group], float)
            for method in (first, *others)
            for key in measures
        }
        for method in (first, *others):
            row: Row = {"task": task, "method": method, "participants": len(group)}
            row["trials"] = sum(len(session.trials_of(method)) for session in group)
            for key in measures:
                row |= _mean(key, values[method, key], *scales[key])
            report["methods"].append(row)
        comparisons: list[Row] = [
            {"task": task, "method": method, "measure": key}
            | _paired(values[method, key] - values[first, key], *scales[key])
            for method in others
            for key in measures
        ]
        for row, adjusted in zip(comparisons, holm([row["p"] for row in comparisons]), strict=True):
            report["comparisons"].append(row | {"p_holm": adjusted})
        report["operators"] += [_operator(s, first, method) for s in group for method in others]
    report["unfinished"] = [
        {"task": s.task, "participant": s.participant, "trials": len(s.trials), "of": len(s.order)}
        | {"form_due": bool(s.form_due)}
        for s in sessions
        if not s.finished
    ]
    report["voided"] = [
        {"task": s.task, "participant": s.participant, "method": s.order[voided.trial - 1]}
        | voided.model_dump()
        for s in sessions
        for voided in s.voided
    ]
    return report


def holm(values: list[float]) -> list[float]:
    """Return p-values adjusted for there being several."""
    order = np.argsort(values)
    stepped = np.maximum.accumulate(np.sort(values) * np.arange(len(values), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].round(5).tolist()


def _scale(measure: str, session: StudySession) -> tuple[float, float]:
    return {"success": (0.0, 1.0), "seconds": (0.0, session.time_limit)}.get(measure, (1.0, 7.0))


def _mean(key: str, values: Array, least: float, most: float) -> Row:
    interval = mean_interval(values, least, most) if len(values) > 1 else None
    return {key: round(float(values.mean()), 4), f"{key}_interval": interval}


def _paired(differences: Array, least: float, most: float) -> Row:
    differences = differences.round(9)  # Equal ones must tie in rank.
    unequal = differences[differences != 0]
    p = float(wilcoxon(unequal).pvalue) if len(unequal) > 1 else 1.0
    mean = _mean("difference", differences, least - most, most - least)
    return {"pairs": len(differences), **mean, "p": round(p, 5)}


def _operator(session: StudySession, first: str, method: str) -> Row:
    """One test for each operator, on the times of the rounds: they hold the failures too."""
    row = _paired(_times(session, method) - _times(session, first), *_scale("seconds", session))
    verdict = "helps" if row["difference"] < 0 else "hinders"
    return row | {
        "task": session.task,
        "participant": session.participant,
        "method": method,
        "successes": [int(_successes(session, name).sum()) for name in (first, method)],
        "repeated": session.started - len(session.trials),
        "verdict": verdict if row["p"] < _LEVEL else "not shown",
    }
