"""What is counted at every step of ordinary trials."""

from collections import Counter
from typing import Any

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import CLOSED_BELOW
from copilot_core.policy.contact import FAULTS
from copilot_core.policy.input_checks import REASONS
from sim_training.rig import Rig

_OVER, _TOUCH = 0.05, 1.0  # m from the fixed part's axis, and N


class StepCounts:
    """Counts the steps of trials that are still running."""

    def __init__(self) -> None:
        self.steps = self.overridden = self.free_steps = self.engaged_freely = 0
        self._touched: Array = False
        self.failed_checks: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()

    def count(self, rig: Rig) -> None:
        """Take one step into account."""
        running = rig.running
        sent, wanted = rig.target[running, 7], rig.command.gripper[running, 0]
        self.steps += len(sent)
        self.overridden += int(np.sum((sent < CLOSED_BELOW) != (wanted < CLOSED_BELOW)))
        # Free space lasts from the grasp's command to the part's first touch over the fixture.
        truth, carried = rig.cell.truth, rig.command.gripper[:, 0] < CLOSED_BELOW
        apart = norm((truth.held.position - truth.fixed.position)[:, :2])[:, 0]
        free = running & carried & ~np.asarray(self._touched)
        self.free_steps += int(free.sum())
        self.engaged_freely += int(np.sum(free & (rig.memory.active[:, 0] > 0)))
        self._touched |= (apart < _OVER) & (rig.cell.force.max(axis=1) > _TOUCH)
        failed_checks = rig.memory.failed_check[running, 0].astype(int)
        self.failed_checks.update(
            REASONS[failed_check] for failed_check in failed_checks[failed_checks > 0]
        )
        faults = rig.memory.sensing.fault[running, 0].astype(int)
        self.faults.update(FAULTS[fault] for fault in faults[faults > 0])


def summarise_counts(batches: list[StepCounts]) -> dict[str, Any]:
    """Return how often the gripper went against the operator, and how the copilot engaged."""
    steps = sum(each.steps for each in batches)

    def share(counts: list[Counter[str]]) -> dict[str, Any]:
        total = sum(counts, Counter[str]())
        return {"share": round(total.total() / max(steps, 1), 5), "reasons": dict(total)}

    return {
        "steps": steps,
        "gripper_overridden": sum(each.overridden for each in batches),
        "stood_back": share([each.failed_checks for each in batches]),
        "without_force": share([each.faults for each in batches]),
        "free_space": {
            "steps": sum(each.free_steps for each in batches),
            "engaged": sum(each.engaged_freely for each in batches),
        },
    }
