"""Whether newer bags give a copilot anything to learn."""

from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.intervals import share_interval

GOOD_ENOUGH = 0.9  # assisted success from which a refit has little left to gain
MOVED = 1.5  # times the stored miss, from which an operator counts as changed
_FEWEST = 10  # episodes from which either figure is judged


class Advice(NamedTuple):
    """A verdict on a refit, and what it rests on."""

    worth_it: bool | None  # None if the bags cannot tell
    sentence: str
    successes: int  # of the new episodes that this copilot assisted at full gain
    assisted: int
    miss_ratio: float | None  # how far off the part now arrives, over how far it did


def advise(succeeded: list[bool], stored: Array, new: Array) -> Advice:
    """Judge a refit by the assisted outcomes, and by the misses on arrival then and now."""
    successes, trials, facts, signs = sum(succeeded), len(succeeded), [], []
    if trials:
        low, high = share_interval(successes, trials)
        facts.append(f"{successes} of {trials} assisted episodes succeeded [{low:.2f}, {high:.2f}]")
        if trials >= _FEWEST:
            signs.append(successes / trials < GOOD_ENOUGH)
    ratio = None
    if len(stored) and len(new) and np.mean(stored) > 0:
        now, then = 1000 * np.mean(new), 1000 * np.mean(stored)
        ratio = round(float(now / then), 2)
        facts.append(f"the part arrives {now:.1f} mm off, against {then:.1f} mm in the surrogate")
        if len(new) >= _FEWEST:
            signs.append(ratio >= MOVED)
    worth_it = any(signs) if signs else None
    verdict = {
        True: "a refit is worth trying",
        False: "a refit is unlikely to gain much",
        None: f"it takes {_FEWEST} episodes to tell whether a refit is worth it",
    }[worth_it]
    sentence = f"{verdict}: {', and '.join(facts)}" if facts else verdict
    return Advice(worth_it, sentence, successes, trials, ratio)
