"""Simulated operators who learn to over-rely on a copilot."""

import numpy as np
import pytest

from copilot_core.task_file import load_task
from surrogate.pilots import find_habits, find_pilots
from surrogate.simulated.over_reliance import over_reliant, reliance_after


@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_every_family_has_an_over_reliant_twin_that_is_hastier_and_less_careful(name):
    task = load_task(name)
    for family in ("demonstrator", "tuning", "held_out"):
        before, after = find_habits(family, task), find_habits(f"{family}_leaning", task)
        assert [key.replace("_leaning", "") for key in after] == list(before)
        for was, now in zip(before.values(), after.values(), strict=True):
            assert np.all(np.greater(now.misjudgement, was.misjudgement))
            assert now.tolerance > was.tolerance and now.patience > was.patience
            assert now.speed > was.speed and (now.control, now.delay) == (was.control, was.delay)
    assert list(find_pilots("tuning_leaning.hasty", task)) == ["tuning_leaning.hasty"]


def test_trust_comes_with_successes_and_goes_faster_with_failures():
    (habits,) = find_habits("demonstrator", load_task("peg")).values()
    assert over_reliant(habits, reliance_after([])) == habits
    some, settled = reliance_after([True] * 5), reliance_after([True] * 40)
    assert 0.2 < some < 0.6 and 0.95 < settled < 1
    assert reliance_after([False, True], settled) < settled - 0.1
    assert habits.patience < over_reliant(habits, some).patience < over_reliant(habits).patience
