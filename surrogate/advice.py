"""How far an operator has moved from a surrogate, and whether a refit is worth it."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.intervals import share_interval
from copilot_core.task import Task
from copilot_data.episode import Episode
from surrogate.model import Surrogate
from surrogate.state import GROUPS

GOOD_ENOUGH = 0.9  # assisted success from which a refit has little left to gain
_FEWEST = 10  # episodes from which it is judged
_FORCING = 2.0  # times the lift by which a command may lead the tool
_TRYING = 0.004  # m past the mouth at which a command is a try, and not a low approach
_GROUP = np.repeat(list(GROUPS), list(GROUPS.values()))  # of each number in a state


class Tries(NamedTuple):
    """How commands first go for the seat. A copilot has had no say by then."""

    miss: float  # m to one side of it
    speed: float  # m/s towards it


class Advice(NamedTuple):
    """A verdict on a refit, and what it rests on."""

    worth_it: bool | None  # None if the bags cannot tell
    sentence: str
    successes: int  # of the new episodes that this copilot assisted at full gain
    assisted: int
    stored: Tries | None
    new: Tries | None


def first_tries(surrogate: Surrogate, task: Task) -> Tries | None:
    """Return the mean of the episodes' first tries, in which each operator counts equally."""
    steps = surrogate.steps
    aimed, carrying = steps.command[:, :3] - steps.anchor, steps.state[:, _GROUP == "carrying"] > 0
    across, past_mouth = np.linalg.norm(aimed[:, :2], axis=1), task.parts.depth - aimed[:, 2]
    trying = carrying[:, 0] & (across < task.assistance.radius) & (past_mouth > _TRYING)
    if not len(rows := np.flatnonzero(trying)):
        return None
    rows = rows[np.unique(rows + steps.remaining[rows], return_index=True)[1]]  # one an episode
    owners: Array = surrogate.owners[rows]
    both = [across[rows], -steps.state[rows][:, _GROUP == "velocity"][:, 2]]
    return Tries(*np.average(both, axis=1, weights=1 / np.bincount(owners)[owners]).tolist())


def forced(episode: Episode, task: Task) -> bool:
    """Return whether the operator failed while pressing on far beyond what a copilot may lift."""
    lead = np.linalg.norm(episode.command.position - episode.tool.position, axis=1).max()
    return not episode.succeeded and bool(lead > _FORCING * task.assistance.lift)


def advise(
    succeeded: list[bool], stored: Tries | None, new: Tries | None, forcings: int = 0
) -> Advice:
    """Judge a refit by the assisted outcomes. A changed operator may well be served as it is."""
    successes, trials = sum(succeeded), len(succeeded)
    if trials < _FEWEST:
        worth_it = None
        sentence = (
            f"to tell whether a refit is worth it takes {_FEWEST} labelled episodes with this "
            f"copilot at full gain, and the new bags hold {trials}."
        )
    else:
        failures, (low, high) = trials - successes, share_interval(successes, trials)
        mostly_forced = 2 * forcings > failures
        worth_it = successes / trials < GOOD_ENOUGH and not mostly_forced
        sentence = (
            f"a refit is {'worth trying' if worth_it else 'unlikely to gain much'}: {successes} of "
            f"{trials} assisted episodes succeeded [{low:.2f}, {high:.2f}]."
        )
        if mostly_forced:
            sentence += (
                f" In {forcings} of the {failures} failures the operator pressed on further than "
                "any copilot may lift: ask them to ease off at a touch."
            )
    if stored and new:
        sentence += f" First tries are {_told(new)}; the surrogate's were {_told(stored)}."
    return Advice(worth_it, sentence, successes, trials, stored, new)


def _told(tries: Tries) -> str:
    return f"{1000 * tries.miss:.1f} mm off at {1000 * tries.speed:.0f} mm/s"
