import json
import shutil

import pytest

from copilot_core.bundle import MANIFEST, POLICY, Copilot
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task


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


def test_another_task_is_refused():
    with pytest.raises(UserError, match="a copilot for peg, not gear"):
        Copilot("peg").require_task(load_task("gear"))


def test_gains_outside_the_trained_range_are_named():
    copilot = Copilot("peg")
    trained = load_robot("gripper").compliance
    assert not copilot.untrained_gains(trained.model_copy(update={"stiffness": 1040}))
    (warning,) = copilot.untrained_gains(trained.model_copy(update={"stiffness": 3000}))
    assert "stiffness is 3000" in warning
