"""Several operators in one surrogate, and bringing a copilot's surrogate up to date."""

from copy import copy
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.episodes.episode import load_episodes
from sim_training.rig import Rig, Setup
from surrogate.knn.calibration import STUDY_SUCCESS, target_success
from surrogate.knn.fit import fit
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate
from surrogate.knn.operators import by_operator
from surrogate.knn.pilot import KnnPilot
from surrogate.knn.refit import first_miss, join, refit

from support.bags import demonstrate

TASK = load_task("peg")


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    return load_episodes(demonstrate(tmp_path_factory.mktemp("bags"), 9))


@pytest.fixture(scope="module")
def pair(episodes):
    """A surrogate of ada, who recorded twice as much as bo, and whose bags lie among his."""
    return fit(
        [labelled(e, operator="ada" if i % 3 else "bo") for i, e in enumerate(episodes)], False
    )


def labelled(episode, **labels):
    bag = copy(episode.bag)
    bag.labels = bag.labels | labels
    return replace(episode, bag=bag)


def start_from(surrogate, folder):
    (folder / SURROGATE_FOLDER).mkdir()
    surrogate.save(folder / SURROGATE_FOLDER)
    return SimpleNamespace(folder=folder, manifest=Copilot("peg").manifest)


def test_each_trial_follows_one_operator_and_they_take_turns(pair):
    assert [(o.name, o.episodes) for o in pair.manifest.operators] == [("bo", 3), ("ada", 6)]
    # Each operator's steps are marked by how wide they hold the open gripper.
    command = pair.steps.command.copy()
    command[:, 7] *= np.where(pair.owners == 0, 0.97, 0.99)
    marked = replace(pair, steps=pair.steps._replace(command=command))
    setup = Setup(TASK, load_robot("gripper"), starts=pair.starts, threads=1)
    rig = Rig(setup, partial(KnnPilot, marked), 6, seed=0)
    for _ in range(12):
        rig.step()
        np.testing.assert_allclose(rig.command.gripper[:, 0], [0.97, 0.99] * 3)


def test_each_operator_counts_equally_in_the_success_to_aim_for(pair):
    bo, ada = pair.manifest.operators
    operators = (bo.model_copy(update={"successes": 0}), ada.model_copy(update={"successes": 6}))
    about = pair.manifest.model_copy(update={"operators": operators, "successes": 6})
    assert target_success(about) == pytest.approx(0.5)


def test_operators_with_too_little_to_follow_are_pooled(episodes):
    names = ["Ada", "ada", "ada", "ada", "bo", "bo", "bo", "cy", ""]
    given = [
        labelled(e, operator=n, outcome="success") for e, n in zip(episodes, names, strict=True)
    ]
    found = by_operator(given)
    assert {o.name: o.episodes for o in found.operators} == {"ada": 4, "cy + unnamed + bo": 5}
    assert "modelled as one" in found.notes[0]
    failing = [labelled(e, outcome="failure") for e in given[4:7]]
    assert len(by_operator(given[:4] + failing).operators) == 1


def test_assisted_successes_do_not_make_the_operator_flawless(episodes):
    assisted = [labelled(e, copilot="peg", gain="1.0", outcome="success") for e in episodes[:3]]
    assert target_success(fit(assisted, measure=False).manifest) == STUDY_SUCCESS


def test_a_refit_keeps_the_old_operator_and_aims_as_much_worse_as_the_first_tries(
    episodes, tmp_path
):
    def astray(episode):
        """Aim 5 mm to one side, while the tool is led into the hole."""
        position, seat = episode.command.position.copy(), episode.tool.position[-1, :2]
        near = np.linalg.norm(position[:, :2] - seat, axis=1) < 0.02
        position[near, :2] = np.add(seat, [0.003, 0.004])
        moved = replace(episode, command=Pose(position, episode.command.orientation))
        return labelled(moved, copilot="peg", gain="1.0")

    good = [episode for episode in episodes if episode.succeeded]
    old = fit(good[:3], measure=False)
    old = replace(old, manifest=old.manifest.model_copy(update={"aim_error": 0.0005}))
    start = start_from(old, tmp_path)
    surrogate = refit([*good[:3], *map(astray, good[3:])], start, TASK)

    new = fit([*map(astray, good[3:])], measure=False)
    about, before, after = surrogate.manifest, first_miss(old, TASK), first_miss(new, TASK)
    assert [o.name for o in about.operators] == ["unnamed", "unnamed, later"]
    assert before < 0.003 and after == pytest.approx(0.005, abs=0.0002)
    assert about.aim_error == pytest.approx(0.0005 * (1 + after / before) / 2, rel=0.01)
    assert about.labelled == 3
    assert len(about.source_bags) == len(good) and "already" in about.assumed[-1]

    assert refit(good[:3], start, TASK).manifest.aim_error == 0.0005
    with pytest.raises(UserError, match="only 1 of the bags are new"):
        refit(good[:4], start, TASK)
    other = refit(good[3:], start, TASK.model_copy(update={"name": "dowel"})).manifest
    assert (other.aim_error, other.episodes) == (None, len(good) - 3)


def test_refit_after_refit_replaces_only_the_last_one_and_can_be_stored(pair, tmp_path):
    shipped = load_surrogate(Copilot("peg").folder / SURROGATE_FOLDER)
    thrice = join(join(join(shipped, pair), pair), pair)
    names = [operator.name for operator in thrice.manifest.operators]
    assert names[-4:] == ["bo", "ada", "bo, later", "ada, later"]
    thrice.save(tmp_path)
    opened = load_surrogate(tmp_path)
    bo = pair.steps.state[pair.owners == 0]
    later = opened.steps.state[opened.owners == names.index("bo, later")]
    np.testing.assert_allclose(later, bo, atol=1e-6)
    assert len(opened.starts) == len(shipped.starts) + 2 * len(pair.starts)
