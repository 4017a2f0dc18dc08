"""What is counted at every step of ordinary trials."""

from collections import Counter
from typing import Any

import numpy as np

from copilot_core.command import CLOSED_BELOW
from copilot_core.policy.doubt import REASONS
from sim_training.rig import Rig


class Tally:
    """Counts the steps of trials that are still running."""

    def __init__(self) -> None:
        self.steps = self.overridden = 0
        self.doubts: Counter[str] = Counter()

    def count(self, rig: Rig) -> None:
        """Take one step into account."""
        running = rig.running
        sent, wanted = rig.target[running, 7], rig.command.gripper[running, 0]
        self.steps += len(sent)
        self.overridden += int(np.sum((sent < CLOSED_BELOW) != (wanted < CLOSED_BELOW)))
        doubts = rig.memory.doubt[running, 0].astype(int)
        self.doubts.update(REASONS[doubt] for doubt in doubts[doubts > 0])


def summarise_tallies(tallies: list[Tally]) -> dict[str, Any]:
    """Return how often the gripper went against the operator, and the copilot stood back."""
    steps, doubts = sum(each.steps for each in tallies), sum((t.doubts for t in tallies), Counter())
    return {
        "steps": steps,
        "gripper_overridden": sum(each.overridden for each in tallies),
        "stood_back": {"share": round(doubts.total() / max(steps, 1), 5), "reasons": dict(doubts)},
    }
