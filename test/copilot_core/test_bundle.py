import json
import shutil

import numpy as np
import pytest

from copilot_core.bundle import MANIFEST, POLICY, Copilot
from copilot_core.errors import UserError
from copilot_core.policy_step import fresh_memory
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task

from support.scenes import scene


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(Copilot("peg").folder, tmp_path / "copilot")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 3}, "upgrade"),
        ({"rate": 30}, "runs at 30 Hz"),
        ({"observation_layout": ["force:3"]}, "another observation layout"),
    ],
)
def test_a_bundle_that_this_release_would_run_wrongly_is_refused(bundle, change, said):
    manifest = json.loads((bundle / MANIFEST).read_text())
    (bundle / MANIFEST).write_text(json.dumps(manifest | change))
    with pytest.raises(UserError, match=said):
        Copilot(bundle)


def test_a_cut_off_policy_is_refused(bundle):
    (bundle / POLICY).write_bytes((bundle / POLICY).read_bytes()[:-9])
    with pytest.raises(UserError, match="damaged"):
        Copilot(bundle)


def test_another_task_is_warned_of():
    (warning,) = Copilot("peg").untrained_parts(load_task("gear"))
    assert "trained on peg, not gear" in warning
    assert not Copilot("any").untrained_parts(load_task("gear"))


def test_gains_outside_the_trained_range_are_named():
    copilot = Copilot("peg")
    trained = copilot.spec.compliance
    assert not copilot.untrained_gains(trained.model_copy(update={"stiffness": 1040}))
    (warning,) = copilot.untrained_gains(trained.model_copy(update={"stiffness": 3000}))
    assert "stiffness is 3000" in warning


def test_a_copilot_keeps_to_the_task_that_it_is_given():
    trained, robot = load_task("peg"), load_robot("fr3")
    bounds = trained.assistance.model_copy(update={"lateral": 1e-4, "lift": 1e-3, "tilt": 1e-3})
    parts = trained.parts.model_copy(update={"length": 0.03})
    task = trained.model_copy(update={"assistance": bounds, "parts": parts})

    def sizes(copilot):
        memory = fresh_memory(pressing := scene(tracking_error=-0.02, force=20))
        for _ in range(10):
            memory = copilot.step(pressing, memory)
        return np.array([np.linalg.norm(part) for part in np.split(memory.residual[0], [2, 3])])

    copilot, most = Copilot("peg"), np.array([1e-4, 1e-3, 1e-3]) + 1e-12
    assert (sizes(copilot) > most).all()
    assert (sizes(copilot.working_on(task, robot)) <= most).all()
    assert not copilot.untrained_parts(trained)
    assert "other length" in copilot.untrained_parts(task)[0]
