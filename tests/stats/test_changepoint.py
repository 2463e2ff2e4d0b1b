import numpy as np
import pytest

from surecut.stats.changepoint import start_of_rise


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_a_steady_rate_seldom_rises(rate):
    runs = np.random.default_rng(0).random((1_000, 2_000)) < rate
    assert np.mean([start_of_rise(run) is not None for run in runs]) < 0.02


def test_a_rise_is_placed_and_a_fall_is_none():
    rates = np.repeat([0.04, 0.12], [3_000, 500])
    runs = np.random.default_rng(0).random((50, 3_500)) < rates
    assert np.median([abs(start_of_rise(run) - 3_000) for run in runs]) < 50
    assert not any(start_of_rise(run[::-1]) for run in runs)


@pytest.mark.parametrize("failed", [[], [True], [False] * 9, [True] * 9])
def test_outcomes_that_are_all_alike_have_no_rise(failed):
    assert start_of_rise(np.array(failed, bool)) is None
