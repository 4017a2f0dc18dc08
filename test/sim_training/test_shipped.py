"""The shipped copilots still work. A change to physics or observations that breaks one shows here.

The bounds allow for 100 trials; docs/results.md has the figures from 1,000.
"""

import pytest

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task import load_task
from sim_training.evaluation.evaluate import evaluate
from sim_training.rig import Setup
from surrogate.pilots import find_pilots


@pytest.mark.parametrize(
    ("name", "study", "least"), [("peg", 0.72, 0.95), ("gear", 0.69, 0.91), ("nut", 0.50, 0.85)]
)
def test_a_shipped_copilot_helps_and_obeys(name, study, least):
    copilot, task = Copilot(name), load_task(name)
    assert copilot.manifest.task == task
    assert copilot.manifest.training["demonstrations"]["seconds"] < 300
    setup = Setup(task, load_robot("gripper"))
    report = evaluate(setup, find_pilots("held_out", task), copilot, 100, seed=0)
    alone, helped = report["unassisted"], report["assisted"]
    assert alone["success"] == pytest.approx(study, abs=0.16)
    assert helped["success"] >= least
    assert helped["seconds"] < alone["seconds"]
    assert helped["peak_force"] < alone["peak_force"]
    assert helped["hold_still"]["drift_mm"]["max"] < 1
    assert helped["back_out"]["success"] >= 0.9
