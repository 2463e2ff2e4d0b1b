"""Each promise, by simulation. A mean may fall short by three standard errors."""

import numpy as np
import pytest

from surecut.regression import conformal_intervals

pytestmark = pytest.mark.slow

ERRORS = {
    "widening": lambda rng, x: x * rng.normal(size=len(x)),
    "cauchy": lambda rng, x: rng.standard_cauchy(len(x)),
    "ties": lambda rng, x: rng.poisson(x / 4) - x,
    "mostly exact": lambda rng, x: (rng.random(len(x)) < 0.12) * rng.normal(size=len(x)),
    "rarely negative": lambda rng, x: rng.uniform(-0.01, 1, len(x)) - x,
    "rarely fractional": lambda rng, x: (
        rng.integers(2, size=len(x)) + (rng.random(len(x)) < 0.01) / 2
    ),
}


def true_coverages(errors, n_rows, draws, **settings):
    rng, found = np.random.default_rng(0), []
    for _ in range(draws):
        x = rng.integers(1, 10, n_rows + 1500).astype(float)
        y = x + ERRORS[errors](rng, x)
        lower, upper = conformal_intervals(x[:n_rows], y[:n_rows], **settings).predict(x[n_rows:])
        found.append(np.mean((lower <= y[n_rows:]) & (y[n_rows:] <= upper)))
    return np.array(found)


def standard_error(values):
    return np.std(values, axis=0) / np.sqrt(len(values))


@pytest.mark.parametrize(("n_rows", "side"), [(19, "both"), (200, "both"), (200, "upper")])
@pytest.mark.parametrize("errors", ERRORS)
def test_mean_coverage_reaches_the_target(errors, n_rows, side):
    found = true_coverages(errors, n_rows, 150, side=side)
    assert found.mean() >= 0.9 - 3 * standard_error(found)
    if errors in ("widening", "cauchy"):
        assert found.mean() <= 0.9 + 1 / min(n_rows, 60) + 3 * standard_error(found)


def test_a_floor_at_zero_costs_no_coverage_in_its_worst_case():
    """With one value in ten negative, nine rows often show none. Those would cover 81% if the
    floor were free, and the mean would be 86%.
    """
    rng, found = np.random.default_rng(0), []
    for _ in range(1500):
        actual = np.where(rng.random(9) < 0.1, -1e-6, rng.random(9))
        (lower,), (upper,) = conformal_intervals(np.zeros(9), actual).predict([0])
        found.append(0.1 * (lower < -1e-6) + 0.9 * min(upper, 1))
    assert np.mean(found) >= 0.9 - 3 * standard_error(found)


def test_strict_coverage_falls_short_at_most_delta_of_the_time():
    rng, short = np.random.default_rng(0), []
    for _ in range(400):
        fitted = conformal_intervals(np.zeros(300), rng.random(300), strict=True, delta=0.1)
        (lower,), (upper,) = np.clip(fitted.predict([0]), 0, 1)
        short.append(upper - lower < 0.9)
    assert 0.03 < np.mean(short) <= 0.1 + 3 * np.sqrt(0.09 / 400)


def test_each_segment_is_covered():
    rng, found, scales = np.random.default_rng(0), [], np.array([1, 5, 30])
    for _ in range(200):
        segments = rng.choice(3, 500, p=[0.7, 0.2, 0.1])
        actual = scales[segments] * rng.uniform(-1, 1, 500)
        fitted = conformal_intervals(np.zeros(500), actual, segments=segments)
        lower, upper = np.clip(fitted.predict(np.zeros(3), segments=[0, 1, 2]) / scales, -1, 1)
        found.append((upper - lower) / 2)
    assert (np.mean(found, axis=0) >= 0.9 - 3 * standard_error(found)).all()


def test_a_new_group_is_covered():
    rng, found, groups = np.random.default_rng(0), [], np.arange(600) // 10
    for _ in range(200):
        features, actual = rng.random((60, 3))[groups], rng.uniform(-1, 1, 60)[groups]
        fitted = conformal_intervals(np.zeros(600), actual, features=features, groups=groups)
        lower, upper = np.clip(fitted.predict(np.zeros(200), features=rng.random((200, 3))), -1, 1)
        found.append(np.mean(upper - lower) / 2)
    assert np.mean(found) >= 0.9 - 3 * standard_error(found)
