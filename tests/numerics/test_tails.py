import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surecut.numerics import tails

SHAPES = np.array([0.05, 0.5, 1, 2, 3.5, 19, 21, 100, 1e3, 6e4, 1e7])
LEVELS = np.array([1e-30, 1e-12, 1e-4, 0.01, 0.05, 0.3, 0.5, 0.6, 0.95, 1 - 1e-6])[:, None]


@pytest.fixture
def stats():
    return pytest.importorskip("scipy.stats")


def test_binomial_tails_equal_direct_sums():
    mass = [math.comb(30, k) * 0.2**k * 0.8 ** (30 - k) for k in range(31)]
    counts = np.arange(-1, 32)
    at_most = [sum(mass[: k + 1]) for k in counts]
    at_least = [sum(mass[max(k, 0) :]) for k in counts]
    assert_allclose(tails.binomial_at_most(counts, 30, 0.2), at_most, rtol=1e-12)
    assert_allclose(tails.binomial_at_least(counts, 30, 0.2), at_least, rtol=1e-12)


def test_the_ends_of_each_range():
    assert tails.beta_cdf([0, 1], 2, 3).tolist() == [0, 1]
    assert tails.beta_quantile([0, 1], 2, 3).tolist() == [0, 1]
    assert tails.binomial_at_most(2, 5, [0, 1]).tolist() == [1, 0]
    assert tails.chi_square_sf([0, np.inf], 3).tolist() == [1, 0]
    assert tails.normal_quantile([0, 0.5, 1]).tolist() == [-np.inf, 0, np.inf]
    assert tails.student_cdf([-np.inf, 0, np.inf], 1).tolist() == [0, 0.5, 1]
    assert tails.student_quantile([0, 0.5, 1], 4).tolist() == [-np.inf, 0, np.inf]
    assert tails.clopper_pearson_lower(0, [0, 9], 0.05).tolist() == [0, 0]
    assert tails.clopper_pearson_upper([0, 9], [0, 9], 0.05).tolist() == [1, 1]
    assert tails.beta_quantile([], 1, 1).shape == (0,)
    assert_allclose(tails.clopper_pearson_upper(0, 59, 0.05), 1 - 0.05 ** (1 / 59))


def test_log_gamma_gives_factorials():
    assert_allclose(np.exp(tails.log_gamma([0.5, 1, 6])), [math.sqrt(math.pi), 1, 120])


@pytest.mark.parametrize("a", SHAPES)
def test_beta_matches_scipy(stats, a):
    # SciPy's own quantile fails at some of these shapes, so its distribution function is the judge.
    x = np.maximum(tails.beta_quantile(LEVELS, a, SHAPES), 1e-300)
    expected = stats.beta.cdf(x, a, SHAPES)
    assert_allclose(tails.beta_cdf(x, a, SHAPES), expected, rtol=1e-9)
    representable = (x > 1e-300) & (x < 1 - 1e-8)
    assert_allclose((expected / LEVELS)[representable], 1, rtol=1e-6)


@pytest.mark.parametrize("n", [1, 7, 300, 100_000, 10**9])
def test_clopper_pearson_matches_scipy(stats, n):
    k = np.unique(np.linspace(0, n - 1, 9).round())
    upper, lower = stats.beta.isf(LEVELS[1:], k + 1, n - k), stats.beta.ppf(0.05, k + 1, n - k)
    assert_allclose(tails.clopper_pearson_upper(k, n, LEVELS[1:]), upper, rtol=1e-7)
    assert_allclose(tails.clopper_pearson_lower(k + 1, n, 0.05), lower, rtol=1e-7)


def test_chi_square_matches_scipy(stats):
    df = SHAPES[1:-1]
    x = stats.chi2.isf(np.vstack([[1e-250], LEVELS]), df)
    assert_allclose(tails.chi_square_sf(x, df), stats.chi2.sf(x, df), rtol=1e-9)


def test_normal_matches_scipy(stats):
    z = np.linspace(-37, 37, 149)
    assert_allclose(tails.normal_cdf(z), stats.norm.cdf(z), rtol=1e-12)
    assert_allclose(tails.normal_sf(z), stats.norm.sf(z), rtol=1e-12)
    assert_allclose(tails.normal_quantile(LEVELS), stats.norm.ppf(LEVELS), rtol=1e-12)


def test_student_matches_scipy(stats):
    df = SHAPES[1:]
    t = stats.t.ppf(LEVELS, df)
    assert_allclose(tails.student_quantile(LEVELS, df), t, rtol=1e-8, atol=1e-12)
    assert_allclose(tails.student_cdf(t, df), stats.t.cdf(t, df), rtol=1e-9)
