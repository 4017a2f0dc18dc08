"""The copilot `any`, and the generated parts that it trains and is judged on."""

import hashlib
import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from copilot_core.bundle import Copilot
from copilot_core.files.paths import config_dir
from copilot_core.geometry import Pose, from_rotvec, multiply
from copilot_core.policy_step import fresh_memory
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.checking.check import check
from sim_training.evaluation.staying_out import stay_out, summarise_staying_out
from sim_training.evaluation.trials import policy_steps, run_trials, summarise
from sim_training.part_family.designs import SHAPES, load_part_set
from sim_training.part_family.tasks import to_task
from sim_training.rig import Rig, Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots

from support import commands
from support.bags import demonstrate

TUNING = load_part_set("tuning")


def cell(task, robot="fr3"):
    setup = Setup(task, load_robot(robot), threads=1)
    pilots = partial(MixedPilots, list(find_pilots("tuning", task).values()))
    return setup, pilots, Copilot("any").working_on(task, setup.robot)


@pytest.fixture(scope="module")
def trials():
    """The inputs of some trials on the peg, and the corrections."""
    setup, pilots, copilot = cell(load_task("peg"))
    rig, inputs, residuals = Rig(setup, pilots, 8, 0), [], []
    inputs.append(rig.inputs())
    for _ in policy_steps(rig, copilot):
        inputs.append(rig.inputs())
        residuals.append(rig.memory.residual)
    assert np.abs(residuals).max() > 0.005
    return copilot, inputs[:-1], np.array(residuals)


def replayed(copilot, inputs):
    memory = fresh_memory(inputs[0])
    return np.array([(memory := copilot.step(now, memory)).residual for now in inputs])


def test_its_output_does_not_depend_on_the_parts_poses(trials):
    copilot, inputs, residuals = trials
    rng = np.random.default_rng(0)

    def anywhere():
        return Pose(rng.normal(size=(8, 3)), from_rotvec(rng.normal(size=(8, 3))))

    withheld = [now._replace(fixed=now.tool, held=now.tool, scene_age=99.0) for now in inputs]
    scrambled = [now._replace(fixed=anywhere(), held=anywhere()) for now in inputs]
    for changed in (withheld, scrambled):
        assert_array_equal(replayed(copilot, changed), residuals)


def test_it_helps_alike_with_a_part_that_is_gripped_from_the_side(trials):
    copilot, inputs, residuals = trials

    def turned(pose):
        return Pose(
            pose.position, multiply(pose.orientation, from_rotvec(np.array([np.pi / 2, 0, 0])))
        )

    sideways = [
        now._replace(
            tool=turned(now.tool), command=now.command._replace(pose=turned(now.command.pose))
        )
        for now in inputs
    ]
    same = np.isclose(replayed(copilot, sideways), residuals, atol=2e-4)[..., :3].all(axis=(0, 2))
    assert same.mean() >= 0.75  # The way in is a little harder to tell without the preference.


def test_it_stays_out_of_it_on_the_table():
    setup, pilots, copilot = cell(load_task("peg"))
    checks = summarise_staying_out([stay_out(setup, pilots, copilot, 8, seed=0)])
    assert min(check["trials"] for check in checks.values()) >= 6
    assert checks["picking"]["most_mm"] == 0
    assert checks["setting_down"]["most_mm"] < 2 and checks["sliding"]["most_mm"] < 2
    assert 0.5 < checks["fruitless_search"]["most_seconds"] < 4


def test_it_helps_with_a_part_that_goes_in_sideways():
    setup, pilots, copilot = cell(to_task("part", TUNING["rectangular_1"]))
    alone, helped = (summarise(run_trials(setup, pilots, who, 32, 0)) for who in (None, copilot))
    assert helped["success"] >= alone["success"] + 0.15


def test_the_held_out_parts_are_frozen():
    text = (config_dir() / "part_sets/held_out.yaml").read_bytes()
    assert hashlib.sha256(text).hexdigest().startswith("448a06e2913c")
    parts = load_part_set("held_out").values()
    assert len(parts) >= 50 and {part.shape for part in parts} == set(SHAPES)


@pytest.mark.parametrize("name", ["star_1", "pins_1", "sleeve_1", "polygon_2"])
def test_a_generated_part_can_be_assembled(name):
    findings = check(Setup(to_task(name, TUNING[name]), load_robot("gripper")))
    assert "fault" not in [finding.level for finding in findings], findings


def test_a_set_of_parts_gets_a_page(tmp_path):
    parts = {"<b>": TUNING["round_1"].model_dump(), "tube": TUNING["sleeve_1"].model_dump()}
    (tmp_path / "mine.yaml").write_text(json.dumps({"parts": parts}))
    words = ("evaluate", "any", "--parts", tmp_path / "mine.yaml", "--robot", "gripper")
    report = commands.report(*words, "--trials", 2, "--report", tmp_path / "out")
    assert report["assisted"]["trials"] == 2 and report["parts"].keys() == parts.keys()
    page = (tmp_path / "out/index.html").read_text()
    assert page.count("<svg") == 2 and "&lt;b&gt;" in page
    assert "for one task" in commands.refusal(*words, "--stress")


@pytest.mark.slow
def test_it_adapts_to_a_labs_bags_with_or_without_a_task(tmp_path):
    demonstrate(tmp_path / "bags", 4, without=("scene/fixed_pose", "scene/held_pose"))
    for name, task in (("any", ()), ("peg", ("--task", "peg"))):
        words = ("--from", "any", *task, "--robot", "gripper", "--steps", 1)
        commands.report("train", tmp_path / "bags", *words, "--out", tmp_path / name)
        made = Copilot(tmp_path / name).manifest
        assert (made.task.name, made.spec.uses_poses, len(made.source_bags)) == (name, False, 4)


def test_a_specialist_needs_no_bags(tmp_path):
    words = ("--robot", "gripper", "--steps", 1, "--out", tmp_path / "made")
    assert "give bags" in commands.refusal("train", *words)
    report = commands.report("train", "--task", "plug", *words)
    assert report["surrogate"]["unassisted"]["success"] > 0.2
    assert Copilot(tmp_path / "made").spec.uses_poses


@pytest.mark.parametrize(("key", "halfway"), [("retention", 8), ("press_fit", 5.5)])
def test_a_resistance_takes_its_force_on_the_way_in(key, halfway):
    design = TUNING["rectangular_2"].model_copy(update={key: 8.0})
    setup, _, _ = cell(to_task("tight", design), "gripper")
    (pilot,) = find_pilots("tuning.cautious", setup.task).values()
    rig, felt = Rig(setup, pilot, 6, 0), []
    for _ in policy_steps(rig):
        share = (rig.cell.truth.fixed.position - rig.cell.truth.held.position)[:, 2] / 0.0187
        inside = rig.running & (abs(share - 0.7) < 0.1) & (rig.memory.active[:, 0] == 0)
        felt += rig.cell.truth.wrench[inside & (rig.cell.truth.held.position[:, 1] > 0), 2].tolist()
    assert_allclose(np.percentile(felt, 75), halfway, atol=1.5)
