"""What users stored with a release still opens whole. The samples in `1/` are never edited.

Their operator was simulated, and a script filled in the study's forms.
"""

from pathlib import Path

import numpy as np
import pytest

from copilot_core.assistant import Assistant
from copilot_core.bundle import Copilot
from copilot_core.diffusion.policy import Policy
from copilot_core.files.config import load_config
from copilot_core.inbox import Sample
from copilot_core.perception.parts_file import load_parts
from copilot_core.robot import load_robot
from copilot_core.robot.arm import load_arm
from copilot_core.task_file import load_task
from copilot_data.csv_logs.columns import load_columns
from copilot_data.mapping.map_file import load_map
from copilot_data.study.analysis import analyse
from copilot_data.study.folder import Study
from copilot_data.study.protocol import load_protocol
from copilot_nodes.devices.preset import load_device
from sim_training.evaluation.trials import run_trials, summarise
from sim_training.experiments.run import Record
from sim_training.learning.networks import ActorCritic
from sim_training.part_family.designs import load_part_set
from sim_training.rig import Setup
from surrogate.knn.model import load_surrogate
from surrogate.pilots import find_pilots

from support import commands
from support.clock import Clock
from support.contact import PRESSING

STORED = Path(__file__).parent / "1"


def test_files_that_users_type():
    task = load_task(STORED / "task.yaml")
    assert (task.parts.kind, task.assistance.lift) == ("gear", 0.03)
    task = task.model_copy(update={"operators": str(STORED / "operators.yaml")})
    assert len(find_pilots("held_out", task)) == 4
    assert load_task(STORED / "short_task.yaml").parts.symmetry == 2
    assert load_robot(STORED / "robot.yaml").real
    assert len(load_arm(STORED / "arm.yaml").joints) == 6
    assert load_device(STORED / "device.yaml").driver == "gamepad"
    assert load_parts(STORED / "parts.yaml").boards["held"].ids == (4, 5, 6, 7)
    assert load_map(STORED / "map.yaml")["scene/fixed_pose"] == "/tracker/hole"
    assert load_columns(STORED / "columns.yaml")["time"] == ["Zeit"]
    assert load_protocol(str(STORED / "protocol.yaml")).tasks == {"gear": 10, "peg": 8, "nut": 5}


def test_a_bag_with_its_later_labels():
    (episode,) = commands.report("inspect", STORED / "study/bags")["episodes"]
    assert (episode["outcome"], episode["assisted"]) == ("success", True)
    assert (episode["labels"]["operator"], episode["tags"]) == ("ada", ["kept"])
    assert episode["seconds"] == pytest.approx(6, abs=0.1)


def test_a_study():
    rows = analyse(Study(STORED / "study").sessions())["methods"]
    assert [(row["seconds"], row["workload"]) for row in rows] == [(14.63, 3), (9.05, 2), (7.19, 1)]


def test_a_copilot_of_version_2():
    copilot = Copilot(STORED.with_name("2") / "copilot")
    assert (copilot.manifest.version, copilot.columns, copilot.spec.uses_poses) == (2, 73, False)
    assert copilot.infer(np.ones((1, 73))).any()
    assert load_part_set(STORED / "part_set.yaml")["round_1"].clearance == 0.64


def test_a_copilot_still_helps_and_can_be_trained_on_from():
    copilot = Copilot(STORED / "copilot")
    task = copilot.manifest.task
    (novice,) = find_pilots("held_out.novice", task).values()
    trials = run_trials(Setup(task, load_robot("gripper")), novice, copilot, 20, seed=0)
    assert summarise(trials)["success"] >= 0.85  # Alone, about half succeed.
    assert load_surrogate(copilot.folder / "surrogate").starts.shape[1] == 9
    ActorCritic().start_from(copilot)


def test_an_experiments_record_and_its_policy():
    assert load_config(Record, STORED / "experiment/experiment.json").size.tasks == ("peg",)
    policy = Policy(STORED / "experiment/gd_bc/policy")
    assert (policy.manifest.horizon, policy.senses.true_poses) == (8, True)


@pytest.mark.parametrize("name", ["gd_bc", "fixture", "published"])
def test_a_baseline_still_corrects(name):
    assistant = Assistant(Copilot(STORED / "experiment" / name), load_robot("gripper"), Clock(), 1)
    heard = PRESSING | {"robot/gripper": [0.1]}
    samples = {topic: Sample(values, 1, 0.0, "base") for topic, values in heard.items()}
    assert [assistant.step(samples.get, True).reason for _ in range(3)][-1] == "assisting"
