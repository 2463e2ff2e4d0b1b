import numpy as np
import pytest

from surecut.stats.clustering import failures_cluster, refuting_window
from surecut.stats.magnitudes import magnitude_counts, rescaling


@pytest.mark.slow
@pytest.mark.parametrize("values", [5, 70, 700])
def test_a_column_that_makes_no_difference_is_flagged_one_time_in_a_hundred(values):
    rng = np.random.default_rng(0)
    flagged = sum(
        failures_cluster(rng.random(1500) < 0.05, rng.integers(values, size=1500))
        for _ in range(300)
    )
    assert flagged <= 8  # The 99th percentile of Binomial(300, 0.01).


def test_a_smooth_trend_along_numbers_is_no_cluster_but_a_rough_one_is():
    rng = np.random.default_rng(0)
    age = rng.integers(60, size=3000)
    rates = np.linspace(0, 0.3, 60)
    assert not failures_cluster(rng.random(3000) < rates[age], age, ordered=True)
    assert failures_cluster(rng.random(3000) < rng.permutation(rates)[age], age, ordered=True)


@pytest.mark.slow
def test_a_promise_that_just_holds_is_refuted_within_the_level():
    rng, time = np.random.default_rng(0), np.arange(400.0)
    draws = [refuting_window(rng.random(400) < 0.05, time, 0.05, 0.05) for _ in range(1000)]
    assert sum(window is not None for window in draws) <= 50


@pytest.mark.parametrize("factor", [1 / 1000, 1 / 2.54, 2.2046, 100])
def test_a_change_of_unit_is_measured(factor):
    before, after = np.random.default_rng(0).normal(70, 10, (2, 500))
    found = rescaling(magnitude_counts(before), magnitude_counts(after * factor))
    assert found == pytest.approx(factor, rel=0.3)


@pytest.mark.parametrize("sizes", [(20, 2000), (2000, 5), (2000, 2000)])
def test_a_fresh_sample_has_the_same_unit(sizes):
    rng = np.random.default_rng(0)
    for draw in (rng.standard_cauchy, rng.standard_normal, rng.random, rng.standard_exponential):
        for _ in range(25):
            assert rescaling(*(magnitude_counts(draw(size)) for size in sizes)) is None
