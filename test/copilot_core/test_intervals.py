import numpy as np
import pytest
from scipy import stats

from copilot_core.intervals import difference_interval, mean_interval, share_interval, share_summary


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (72, 100), (1000, 1000)])
def test_a_share_has_wilsons_interval(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert share_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-4)


def test_a_mean_has_students_interval():
    values = np.array([1.0, 2.5, 2.0, 4.0])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values) == pytest.approx(tuple(expected), abs=1e-4)


def test_an_interval_keeps_to_what_the_values_can_be():
    assert mean_interval(np.array([0.2, 0.9]))[0] < 0
    assert mean_interval(np.array([0.2, 0.9]), 0, 1) == (0, 1)


def test_no_trials_give_no_share():
    assert share_summary([]) == {"trials": 0, "success": None, "success_interval": None}


def test_the_interval_of_a_difference_is_made_of_both_shares_intervals():
    worse, better = share_summary(np.arange(80) < 48), share_summary(np.arange(70) < 56)
    assert difference_interval(worse, better) == pytest.approx((0.0524, 0.3339), abs=2e-4)
