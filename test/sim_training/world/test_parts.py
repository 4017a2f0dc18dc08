import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_core.files.paths import find_preset
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from sim_training.world.parts import parts_of
from surrogate.pilots import find_pilots


def edited(tmp_path, name, *changes):
    text = find_preset("tasks", "task", name).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "task.yaml").write_text(text)
    return load_task(tmp_path / "task.yaml")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("peg", "0.007986", "0.009", "the peg does not fit"),
        ("peg", "chamfer:", "champfer:", "Did you mean chamfer"),
        ("peg", "chamfer: 0.001", "chamfer: 0.002", "chamfer is 0.002"),
        ("peg", "kind: peg", "kind: pegs", "Did you mean peg"),
        ("gear", "offset: 0.0305", "offset: 0.028", "cannot mesh"),
        ("gear", "shaft_diameter: 0.0095", "shaft_diameter: 0.011", "does not fit"),
        ("nut", "turn: 3.1416", "turn: 180", "in radians"),
        ("nut", "across_flats: 0.048", "across_flats: 0.03", "no wall"),
    ],
)
def test_dimensions_that_make_no_sense_are_named(tmp_path, name, old, new, said):
    with pytest.raises(UserError, match=said):
        parts_of(edited(tmp_path, name, (old, new)))


def test_a_new_task_is_one_yaml_file(tmp_path):
    sizes = [("0.007986", "0.012"), ("0.0081", "0.016"), ("name: peg", "name: loose")]
    task = edited(tmp_path, "peg", *sizes)
    pilot = find_pilots("tuning.experienced", task)["tuning.experienced"]
    trials = run_trials(Setup(task, load_robot("gripper")), pilot, None, 12, seed=0)
    assert np.mean(trials.outcome == Outcome.SUCCESS) > 0.9
    assert np.median(trials.peak_force) < 15  # With 2 mm all round, most never touch.
