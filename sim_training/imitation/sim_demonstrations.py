"""Demonstrations straight from the simulator, for a policy that needs too many to write as bags."""

import numpy as np

from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import Assistant
from sim_training.evaluation.trials import policy_steps
from sim_training.imitation.dataset import Demonstration
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome


def watch(
    setup: Setup, pilot: PilotFactory, copilot: Assistant | None, n: int, seed: int
) -> list[Demonstration]:
    """Run n trials, and return the true states of the successes, in the cell's frame."""
    rig, rows, lengths = Rig(setup, pilot, n, seed), [], np.zeros(n, int)
    truth, target = rig.cell.truth, rig.target[:, :7].copy()
    for ran in policy_steps(rig, copilot):
        senses = (truth.wrench, *truth.fixed, *truth.held)
        rows.append(np.hstack([*truth.tool, truth.gripper, target, rig.command.gripper, *senses]))
        lengths += ran
        truth, target = rig.cell.truth, rig.target[:, :7].copy()
    table = np.stack(rows, axis=1)
    return [
        Demonstration(*np.split(table[trial, : lengths[trial]], [8, 16, 22], axis=1))
        for trial in np.flatnonzero(rig.cell.judge.outcome == Outcome.SUCCESS)
    ]
