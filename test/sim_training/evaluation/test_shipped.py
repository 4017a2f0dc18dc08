"""The shipped copilots still work. A change to physics or observations that breaks one shows here.

The bounds allow for 100 trials; docs/results.md has the figures from 1,000.
"""

import pytest

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.disturbances import disturb, summarise_disturbances
from sim_training.evaluation.evaluate import evaluate
from sim_training.evaluation.intent import probe, summarise_intent
from sim_training.rig import Setup
from surrogate.pilots import find_pilots


@pytest.mark.parametrize(
    ("name", "study", "least"), [("peg", 0.72, 0.95), ("gear", 0.69, 0.91), ("nut", 0.50, 0.85)]
)
def test_a_shipped_copilot_helps(name, study, least):
    copilot, task = Copilot(name), load_task(name)
    assert copilot.manifest.task == task
    assert copilot.manifest.training["demonstrations"]["seconds"] < 300
    setup = Setup(task, load_robot("gripper"))
    report = evaluate(setup, find_pilots("held_out", task), copilot, 100, seed=0, intent=False)
    alone, helped = report["unassisted"], report["assisted"]
    assert alone["success"] == pytest.approx(study, abs=0.16)
    assert helped["success"] >= least
    assert helped["seconds"] < alone["seconds"]
    assert helped["peak_force"] < alone["peak_force"]
    assert helped["gripper_overridden"] == 0
    assert helped["stood_back"]["share"] < 0.02


@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_a_shipped_copilot_obeys_and_knows_when_to_disengage(name):
    copilot, setup = Copilot(name), Setup(load_task(name), load_robot("gripper"))
    (pilot,) = find_pilots("held_out.experienced", setup.task).values()
    obeyed = summarise_intent([probe(setup, pilot, copilot, 12, seed=0)])
    for check in ("hold_still", "hold_open"):
        assert obeyed[check]["drift_mm"]["max"] < 1
        assert obeyed[check]["carried_on"] == 0
    assert obeyed["back_out"]["success"] >= 0.8
    assert obeyed["go_elsewhere"]["drift_mm"]["max"] < 2
    disturbed = summarise_disturbances([disturb(setup, pilot, copilot, 10, seed=0)])
    for check in disturbed["fading"].values():
        assert check["slowest_seconds"] <= 0.3
        assert not check["never"]
