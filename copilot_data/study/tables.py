"""A study's raw results, for a spreadsheet or a statistics program."""

from pathlib import Path

from copilot_data.report.tables import write_csv
from copilot_data.study.session import QUESTIONS, StudySession

_WHO = ["participant", "task", "method"]
_VOIDED = ["trial", "reason", "time", "outcome", "seconds", "bag"]


def write_tables(sessions: list[StudySession], folder: Path) -> list[Path]:
    """Write a row for each trial, form and voided trial, unfinished sessions included."""
    trials: list[list[object]] = [[*_WHO, "trial", "round", "success", "outcome", "seconds", "bag"]]
    forms: list[list[object]] = [[*_WHO, *QUESTIONS]]
    voided: list[list[object]] = [[*_WHO, *_VOIDED]]
    for session in sessions:
        who = [session.participant, session.task]
        for index, (method, trial) in enumerate(zip(session.order, session.trials, strict=False)):
            when = [index + 1, index // len(session.methods) + 1]
            how = [int(trial.outcome == "success"), trial.outcome, trial.seconds, trial.bag]
            trials.append([*who, method, *when, *how])
        forms += [[*who, method, *answers] for method, answers in session.answers.items()]
        for one in session.voided:
            voided.append([*who, session.order[one.trial - 1], *(getattr(one, k) for k in _VOIDED)])
    named = {"trials": trials, "forms": forms, "voided": voided}
    tables = {folder / f"{name}.csv": rows for name, rows in named.items()}
    # One that is there already may hold what has been voided since.
    written = {path: rows for path, rows in tables.items() if len(rows) > 1 or path.exists()}
    for path, rows in written.items():
        write_csv(path, rows)
    return list(written)
