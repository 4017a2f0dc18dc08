"""The shipped copilots still work. A change to physics or observations that breaks one shows here.

The bounds allow for 48 trials of the tuning operators. docs/results.md has the held-out figures.
"""

from functools import partial

import pytest

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.disturbances import disturb, summarise_disturbances
from sim_training.evaluation.evaluate import evaluate
from sim_training.evaluation.intent import probe, summarise_intent
from sim_training.rig import Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots


@pytest.mark.parametrize(
    ("name", "robot", "least", "force"),
    [
        ("peg", "fr3", 0.85, 0.8),
        ("gear", "fr3", 0.88, 0.8),
        ("nut", "fr3", 0.45, 1.1),
        ("nut", "gripper", 0.8, 1),
    ],
)
def test_a_shipped_copilot_helps(name, robot, least, force):
    copilot, task = Copilot(name), load_task(name)
    assert copilot.manifest.task == task
    assert copilot.manifest.training["demonstrations"]["seconds"] < 300
    setup = Setup(task, load_robot(robot))
    pilots = {"tuning": partial(MixedPilots, list(find_pilots("tuning", task).values()))}
    helper = copilot.working_on(task, setup.robot)
    report = evaluate(setup, pilots, helper, 48, seed=0, intent=False)
    alone, helped = report["unassisted"], report["assisted"]
    assert helped["success"] >= max(least, alone["success"] + 0.1)
    assert helped["peak_force"] < force * alone["peak_force"]
    assert helped["gripper_overridden"] == 0
    assert helped["stood_back"]["share"] < 0.02


@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_a_shipped_copilot_obeys_and_knows_when_to_disengage(name):
    setup = Setup(load_task(name), load_robot("gripper"))
    copilot = Copilot(name).working_on(setup.task, setup.robot)
    (pilot,) = find_pilots("tuning.experienced", setup.task).values()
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
