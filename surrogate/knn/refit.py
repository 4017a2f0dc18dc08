"""A copilot's surrogate, brought up to date with newer bags.

An assisted bag is modelled as any other: the command is the operator's own, and the tool is what
they saw. The part ends in the true seat, so the command keeps the miss that the copilot made good.
Only the outcomes mislead. So the aim error is not calibrated on them, but follows the miss of the
first tries, which are made before a copilot has any say.
"""

from dataclasses import replace

import numpy as np

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.task import Task
from copilot_data.episodes.episode import Episode
from surrogate.knn.calibration import LARGEST_AIM_ERROR
from surrogate.knn.demonstrations import Steps, concatenate
from surrogate.knn.fit import MIN_EPISODES, fit
from surrogate.knn.model import SURROGATE_FOLDER, Operator, Surrogate, is_surrogate, load_surrogate
from surrogate.knn.operators import UNNAMED
from surrogate.knn.state import GROUPS

_LATER = ", later"  # ends the name of an operator's newest habits
_TRYING = 0.004  # m past the mouth at which a command is a try, and not a low approach
_GROUP = np.repeat(list(GROUPS), list(GROUPS.values()))  # of each number in a state


def refit(episodes: list[Episode], start: Copilot, task: Task) -> Surrogate:
    """Return the surrogate of `start`, with the operators of the new episodes added to it.

    Assisted bags hardly show a jam, or how someone gets out of one, so the old operators stay.
    If the result's aim error is None, it has yet to be calibrated.
    """
    folder, trained = start.folder / SURROGATE_FOLDER, start.manifest.task
    if not is_surrogate(folder) or (trained.name, trained.parts) != (task.name, task.parts):
        note = f"{start.folder} has no surrogate for these parts, so only the bags are modelled"
        return _noting(fit(episodes, measure=False), note)
    old = load_surrogate(folder)
    known = set(old.manifest.source_bags.values())
    fresh = [episode for episode in episodes if episode.bag.sha256() not in known]
    notes = []
    if count := len(episodes) - len(fresh):
        notes.append(f"{count} bag(s) are in the copilot's surrogate already")
        if not fresh:
            return _noting(old, *notes)
        if len(fresh) < MIN_EPISODES:
            raise UserError(
                f"only {len(fresh)} of the bags are new to {start.folder}: record {MIN_EPISODES} "
                "or more new episodes; twenty work well."
            )
    new = fit(fresh, measure=False)
    if new.manifest.lacks:
        raise UserError(new.manifest.lacks)
    joined = join(old, new)
    before, after = first_miss(old, task), first_miss(joined, task)
    aim = old.manifest.aim_error
    if aim and before and after:
        aim = min(aim * after / before, LARGEST_AIM_ERROR)
    return _noting(_changed(joined, aim_error=aim), *notes)


def first_miss(surrogate: Surrogate, task: Task) -> float | None:
    """Return the mean miss of the first tries, in metres. Each operator counts equally."""
    steps = surrogate.steps
    aimed, carrying = steps.command[:, :3] - steps.anchor, steps.state[:, _GROUP == "carrying"] > 0
    across, past_mouth = np.linalg.norm(aimed[:, :2], axis=1), task.parts.depth - aimed[:, 2]
    trying = carrying[:, 0] & (across < task.assistance.radius) & (past_mouth > _TRYING)
    if not len(rows := np.flatnonzero(trying)):
        return None
    rows = rows[np.unique(rows + steps.remaining[rows], return_index=True)[1]]  # one an episode
    owners = surrogate.owners[rows]
    return float(np.average(across[rows], weights=1 / np.bincount(owners)[owners]))


def join(old: Surrogate, new: Surrogate) -> Surrogate:
    """Return one surrogate of both. Someone's newest habits replace those of their last refit."""
    before, after = old.manifest, new.manifest
    names = {operator.name for operator in _operators(old)}
    added = [
        operator.model_copy(update={"name": operator.name + _LATER * (operator.name in names)})
        for operator in _operators(new)
    ]
    stays = np.array([o.name not in {each.name for each in added} for o in _operators(old)])
    operators = [o for o, kept in zip(_operators(old), stays, strict=True) if kept] + added
    rows = stays[old.owners]
    steps = concatenate([Steps(*(column[rows] for column in old.steps)), new.steps])
    starts = np.vstack([old.starts[rows[old.steps.remaining == 0]], new.starts])
    bags = dict(before.source_bags)
    for name, digest in after.source_bags.items():
        bags[f"{name}@{digest[:8]}" if name in bags else name] = digest
    labelled = sum(operator.labelled for operator in operators)
    return _changed(
        Surrogate(before, steps, starts),
        operators=tuple(operators),
        episodes=len(starts),
        seconds=round(before.seconds * float(rows.mean()) + after.seconds, 1),
        successes=sum(operator.successes for operator in operators) if labelled else None,
        labelled=labelled,
        tasks=tuple(sorted({*before.tasks, *after.tasks})),
        error_mm={},
        error_mm_interval={},
        assumed=after.assumed,
        source_bags=bags,
    )


def _operators(surrogate: Surrogate) -> tuple[Operator, ...]:
    about, episodes = surrogate.manifest, len(surrogate.starts)
    outcomes = {"successes": about.successes or 0, "labelled": about.labelled}
    return about.operators or (Operator(name=UNNAMED, episodes=episodes, **outcomes),)


def _changed(surrogate: Surrogate, **values: object) -> Surrogate:
    return replace(surrogate, manifest=surrogate.manifest.model_copy(update=values))


def _noting(surrogate: Surrogate, *notes: str) -> Surrogate:
    return _changed(surrogate, assumed=(*surrogate.manifest.assumed, *notes))
