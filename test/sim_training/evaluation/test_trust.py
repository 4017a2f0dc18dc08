"""The checks of trust can fail: copilots that misbehave on purpose are caught by them."""

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training import rig
from sim_training.evaluation.evaluate import evaluate
from sim_training.evaluation.trust import trust_rows
from sim_training.rig import Setup
from surrogate.pilots import find_pilots

SETUP = Setup(load_task("peg"), load_robot("gripper"))
PILOTS = find_pilots("tuning.experienced", SETUP.task)


class Autopilot:
    """Near the hole, it draws the peg in, whatever the operator or its inputs say."""

    def step(self, inputs, memory):
        aimed = inputs.held.position + inputs.command.pose.position - inputs.tool.position
        way = inputs.fixed.position - aimed - [0, 0, 0.006]
        near = np.linalg.norm(way[:, :2], axis=1, keepdims=True) < 0.07
        goal = np.hstack([near * np.clip(way, -0.02, 0.02) * [0.3, 0.3, 1], 0 * way])
        residual = memory.residual + 0.3 * (goal - memory.residual)
        return memory._replace(residual=residual, active=near * 1.0)


def test_an_autopilot_is_caught():
    helped = evaluate(SETUP, PILOTS, Autopilot(), 40, seed=0)["assisted"]
    assert helped["hold_still"]["drift_mm"]["max"] > 3
    assert all(check["never"] for check in helped["fading"].values())


def test_a_gripper_that_goes_its_own_way_is_counted(monkeypatch):
    blend = rig.blend
    monkeypatch.setattr(
        rig, "blend", lambda c, *rest: blend(c, *rest)._replace(gripper=0 * c.gripper)
    )
    report = evaluate(SETUP, PILOTS, Copilot("peg"), 2, seed=0, intent=False)
    assert report["assisted"]["gripper_overridden"] > 0
    assert report["assisted"]["stood_back"]["share"] == pytest.approx(0, abs=0.02)
    assert len(trust_rows(report)) == 4
