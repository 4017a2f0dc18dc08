from dataclasses import replace

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_core.geometry import Pose, compose, from_rotvec, to_matrix
from copilot_core.task_file import load_task
from copilot_data.episodes.episode import load_episodes
from surrogate.knn.demonstrations import in_hindsight
from surrogate.knn.fit import fit
from surrogate.knn.inferred_poses import with_inferred_parts
from surrogate.taught_poses import teach

from support.bags import demonstrate
from support.cli import report

POSES = ("scene/fixed_pose", "scene/held_pose")
PEG = load_task("peg")


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    """Their recorded poses carry a bias of 2 mm on each axis, and scatter by 20 mm."""
    return load_episodes(demonstrate(tmp_path_factory.mktemp("bags"), 8, seed=1))


def blind(episodes):
    return [replace(episode, fixed=None, held=None) for episode in episodes]


def across(a, b):
    return np.linalg.norm((a.position - b.position)[:, :2], axis=1)


def test_parts_are_inferred_where_they_were_even_in_failures(episodes):
    assert {episode.succeeded for episode in episodes} == {True, False}
    for real, guess in zip(episodes, with_inferred_parts(blind(episodes)), strict=True):
        assert across(real.fixed, guess.fixed).max() < (0.007 if real.succeeded else 0.015)
        assert across(real.held, guess.held)[[0, -1]].max() < 0.008


def test_bags_with_and_without_poses_mix(episodes):
    mixed = with_inferred_parts([*episodes[:4], *blind(episodes[4:])])
    assert mixed[0].fixed is episodes[0].fixed
    for real, guess in zip(episodes[4:], mixed[4:], strict=True):
        assert abs(real.fixed.position - guess.fixed.position).max() < 0.015


def test_a_fit_says_what_it_inferred_and_starts_from_the_same_scenes(episodes):
    guessed = fit(blind(episodes[:4]), measure=False)
    notes = [note for note in guessed.manifest.assumed if "inferred" in note]
    assert [topic in note for topic, note in zip(POSES, notes, strict=True)] == [True, True]
    assert abs(in_hindsight(episodes[:4])[1] - guessed.starts).max() < 0.005


def test_one_success_teaches_both_parts(episodes):
    for episode in (episode for episode in episodes if episode.succeeded):
        parts = teach(blind([episode]), PEG).parts
        assert abs(parts["fixed"].pose.position - episode.fixed.position[0]).max() < 0.011
        assert abs(parts["held"].pose.position - episode.held.position[0]).max() < 0.011
        # The grasp's error cancels: the mouth is 29 mm above the table, less the last 2.5 mm.
        rise = (parts["fixed"].pose.position - parts["held"].pose.position)[0, 2]
        assert rise == pytest.approx(0.03, abs=0.003)


def test_a_leaning_fixture_is_taught_only_on_request(episodes):
    slope = Pose(np.zeros((1, 3)), from_rotvec(np.array([[0, 0.4, 0]])))
    success = next(episode for episode in episodes if episode.succeeded)
    leaning = [replace(success, tool=compose(slope, success.tool))]
    with pytest.raises(UserError, match="--tilted"):
        teach(leaning, PEG)
    axis = to_matrix(teach(leaning, PEG, tilted=True).parts["fixed"].pose.orientation)[0, :, 2]
    assert axis == pytest.approx([np.sin(0.4), 0, np.cos(0.4)], abs=0.08)


def test_failures_teach_nothing(episodes):
    with pytest.raises(UserError, match="label it a success"):
        teach([episode for episode in episodes if not episode.succeeded], PEG)


@pytest.mark.slow
def test_a_copilot_trained_on_inferred_poses_helps_operators_it_has_not_met(tmp_path):
    bags, copilot = demonstrate(tmp_path / "bags", 20, without=POSES), tmp_path / "copilot"
    trained = report("train", bags, "--out", copilot, "--steps", 150_000)
    assert any("inferred" in note for note in trained["assumed"])
    judged = report("evaluate", copilot, "--trials", 200, "--no-intent")
    print({way: judged[way] for way in ("unassisted", "assisted")})
    assert judged["assisted"]["success_interval"][0] > judged["unassisted"]["success_interval"][1]
