import numpy as np
import pytest

from surecut.drift import check, check_series
from surecut.drift.serial import design_effect, is_dependent
from tests.drift.series import STEADY, autoregression, cut

WEEK = 168


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_the_design_effect_of_an_autoregression_is_the_known_one(correlation):
    series = autoregression(np.random.default_rng(0), 60_000, correlation)
    lags = np.arange(1, 200)
    expected = 1 + 2 * np.sum((1 - lags / 200) * correlation**lags)
    found = design_effect(series, np.zeros(200), len(series))
    assert found.factor == pytest.approx(expected, rel=0.15)


def test_days_that_differ_slightly_are_found_though_neighbours_hardly_correlate():
    rng = np.random.default_rng(0)
    series = np.repeat(0.07 * rng.normal(size=30), 1_000) + rng.normal(size=30_000)
    assert is_dependent(series)
    assert not is_dependent(rng.permutation(series))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["AR(1) 0.95", "daily and weekly cycles", "categories of AR(1) 0.95"]
)
def test_a_steady_series_keeps_the_level(name):
    rng, runs = np.random.default_rng(0), 25
    series = (cut(STEADY[name](rng, 11 * WEEK), 8 * WEEK, WEEK) for _ in range(runs))
    alarms = sum(any(each.alarm for each in check_series(*parts, level=0.1)) for parts in series)
    assert alarms <= 0.1 * runs + 2 * np.sqrt(0.09 * runs)


def test_a_shift_of_six_weeks_is_caught_in_a_slow_series():
    series = autoregression(np.random.default_rng(0), 36 * WEEK, 0.9)
    series[-6 * WEEK :] += 1.5
    alarms = [each.alarm for each in check_series(*cut(series, 26 * WEEK, WEEK))]
    assert any(alarms[4:])
    assert not any(alarms[:4])


def test_a_change_of_unit_is_caught_even_in_a_random_walk():
    walk = 100 + np.cumsum(np.random.default_rng(0).normal(size=600))
    assert check({"x": walk[:400]}, {"x": walk[400:] * 100}).alarm


def test_rows_are_put_in_order_by_their_dates():
    rng = np.random.default_rng(1)
    when = np.datetime64("2024-01-01T00:00") + np.arange(1_200).astype("m8[h]")
    series = autoregression(rng, 1_200, 0.95)
    sides = rng.permutation(1_000), 1_000 + rng.permutation(200)
    result = check(*({"when": when[rows], "x": series[rows]} for rows in sides))
    assert (result.columns[0].serial, result.alarm) == (True, False)


def test_a_change_part_of_the_way_through_a_batch_is_not_taken_for_a_slow_series():
    rng = np.random.default_rng(0)
    batch = rng.normal(size=500) + np.repeat([0, 3], [400, 100])
    result = check({"x": rng.normal(size=1_000)}, {"x": batch})
    assert (result.columns[0].serial, result.alarm) == (False, True)
