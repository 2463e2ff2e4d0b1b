"""Intervals from arrays, against hand calculations and planted answers."""

import numpy as np
import pytest

from surecut import ContractError
from surecut.regression import conformal_intervals, interval_score
from surecut.regression.planner import least_rows, rows_for_margin
from surecut.regression.settings import Settings
from surecut.stats.conformal import conformal_rank, coverage_range

Z_95 = 1.6448536


def test_constant_width_is_the_exact_order_statistic():
    errors = -np.arange(1, 20) - 0.5
    fitted = conformal_intervals(np.zeros(19), errors, widths="constant")
    assert np.ravel(fitted.predict([100])) == pytest.approx([81.5, 118.5])
    upper = conformal_intervals(np.zeros(19), errors, side="upper").predict([100])
    assert np.ravel(upper) == pytest.approx([-np.inf, 97.5])
    lower = conformal_intervals(np.zeros(19), errors, side="lower").predict([100])
    assert np.ravel(lower) == pytest.approx([81.5, np.inf])


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9, 0.95])
def test_the_planned_rows_are_the_fewest_that_give_an_interval(coverage, strict):
    least = least_rows(Settings(coverage=coverage, strict=strict))
    for n_rows, is_finite in ((least - 1, False), (least, True)):
        errors = np.arange(n_rows) + 0.5
        fitted = conformal_intervals(
            np.zeros(n_rows), errors, coverage=coverage, strict=strict, minimum=-np.inf
        )
        if n_rows > 1 or not is_finite:
            assert np.isfinite(fitted.predict([0]).upper[0]) == is_finite


def test_planned_margin_agrees_with_the_beta_law():
    n_rows = rows_for_margin(Settings(), 0.02)
    low, high = coverage_range(conformal_rank(n_rows, 0.1), n_rows, 0.025)
    assert (high - low) / 2 == pytest.approx(0.02, rel=0.02)


def test_widths_recover_planted_skewed_quantiles():
    rng = np.random.default_rng(0)
    prediction = rng.uniform(10, 100, 12_000)
    fitted = conformal_intervals(prediction, prediction * rng.lognormal(0, 0.5, 12_000))
    new = np.array([20.0, 50.0, 90.0])
    lower, upper = fitted.predict(new)
    assert new - lower == pytest.approx(new * (1 - np.exp(-0.5 * Z_95)), rel=0.12)
    assert upper - new == pytest.approx(new * (np.exp(0.5 * Z_95) - 1), rel=0.12)


def test_widths_follow_categories_blanks_and_bias():
    rng = np.random.default_rng(1)
    kind, blank = rng.integers(3, size=9000), rng.random(9000) < 0.3
    features = np.column_stack([kind, np.where(blank, np.nan, rng.random(9000))])
    actual = np.array([1, 4, 2])[kind] * (1 + blank) * rng.normal(size=9000) + 3 * (kind == 2)
    fitted = conformal_intervals(np.zeros(9000), actual, features=features, categorical=[0])
    new = [[0, 0.5], [1, 0.5], [2, 0.5], [0, np.nan]]
    lower, upper = fitted.predict(np.zeros(4), features=new)
    assert upper - lower == pytest.approx(2 * Z_95 * np.array([1, 4, 2, 2]), rel=0.15)
    assert (upper + lower)[2] / 2 == pytest.approx(3, abs=0.6)


@pytest.mark.parametrize("n_rows", [60, 3000])
def test_the_models_own_spread_is_used_and_rescaled(n_rows):
    rng = np.random.default_rng(2)
    std, zeros = rng.lognormal(0, 1, n_rows), np.zeros(n_rows)
    actual, new = 2 * std * rng.normal(size=n_rows), np.array([0.5, 3.0])
    by_std = conformal_intervals(zeros, actual, std=std).predict([0, 0], std=new)
    fitted = conformal_intervals(zeros, actual + 5, quantiles=5 + np.outer(std, [-1, 1]))
    by_quantiles = fitted.predict([0, 0], quantiles=5 + np.outer(new, [-1, 1]))
    assert by_std.upper == pytest.approx(2 * Z_95 * new, rel=0.25)
    assert np.array(by_quantiles) - 5 == pytest.approx(np.array(by_std), rel=1e-6)


def test_limits_and_whole_numbers_are_respected():
    rng = np.random.default_rng(3)
    prediction = rng.uniform(1, 5, 1000)
    stars = np.rint(prediction + rng.normal(size=1000)).clip(1, 5)
    bounds = np.array(conformal_intervals(prediction, stars).predict(prediction))
    assert set(bounds.ravel()) <= {1, 2, 3, 4, 5}
    waits = rng.exponential(prediction)
    assert conformal_intervals(prediction, waits, widths="constant").predict([1]).lower == 0
    free = conformal_intervals(prediction, waits, widths="constant", minimum=-np.inf)
    assert free.predict([1]).lower < 0


@pytest.mark.parametrize("unit", [1e-30, 1e-3, 1e40])
def test_the_unit_makes_no_difference(unit):
    rng = np.random.default_rng(4)
    prediction = rng.normal(size=500)
    actual = prediction + np.exp(prediction) * rng.normal(size=500)
    plain = conformal_intervals(prediction, actual).predict(prediction)
    scaled = conformal_intervals(prediction * unit, actual * unit).predict(prediction * unit)
    assert np.array(scaled) / unit == pytest.approx(np.array(plain), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_rounding_never_loses_tied_rows(seed):
    rng = np.random.default_rng(seed)
    prediction = rng.choice(rng.normal(size=3) * 10.0 ** (seed - 3), 400)
    actual = prediction + rng.choice([0.1, -0.7][: 1 + seed % 2], 400) * (seed > 1)
    lower, upper = conformal_intervals(prediction, actual).predict(prediction)
    assert np.mean((lower <= actual) & (actual <= upper)) >= 0.85


def test_interval_score_by_hand():
    assert interval_score([0, 0], [2, 4], [-1, 1], coverage=0.9) == pytest.approx((22 + 4) / 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"actual": [1, 2]}, "actual has 2 rows, but prediction has 3"),
        ({"actual": [1, np.nan, 3]}, "actual has nan at row 1"),
        ({"std": [1, -1, 1]}, "std is negative at row 1"),
        ({"minimum": 2}, "The minimum is 2, but 1 of"),
        ({"minimum": 2, "maximum": 1}, "minimum must be below maximum"),
        ({"coverage": 90}, "coverage must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ContractError, match=message):
        conformal_intervals([1, 2, 3], **{"actual": [1, 2, 3], **arguments})


def test_new_rows_must_bring_the_same_inputs():
    fitted = conformal_intervals([1, 2, 3], [1, 2, 4], segments=["a", "a", "b"])
    with pytest.raises(ContractError, match="take a prediction, segments"):
        fitted.predict([1])
    with pytest.raises(ContractError, match="segments 'c'"):
        fitted.predict([1], segments=["c"])


def test_a_std_of_zero_does_not_widen_the_other_rows():
    std = np.repeat([0.0, 1.0], [10, 30])
    fitted = conformal_intervals(np.zeros(40), np.linspace(-1, 1, 40), std=std)
    assert fitted.predict([0], std=[1]).upper == pytest.approx(37 / 39)


def test_extreme_features_leave_the_bounds_finite():
    rng = np.random.default_rng(5)
    features = np.column_stack([rng.choice([-1e308, 1e308], 300), rng.random(300) * 1e-310])
    fitted = conformal_intervals(np.zeros(300), rng.normal(size=300), features=features)
    assert np.isfinite(fitted.predict(np.zeros(300), features=features)).all()
