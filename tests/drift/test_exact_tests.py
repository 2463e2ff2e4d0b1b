"""The p-values, against enumeration and SciPy."""

import math
from itertools import combinations, product

import numpy as np
import pytest

from surecut import ContractError
from surecut.drift import category_test, counts, holm, ks_test, rate_test, tail_test
from surecut.drift.ranks import rank_sum_test


def ks_distance(one, other):
    points = np.concatenate([one, other])[:, None]
    return np.abs((one <= points).mean(axis=1) - (other <= points).mean(axis=1)).max()


def enumerated_fisher(reference, batch):
    pooled = np.add(reference, batch).tolist()

    def ways(table):
        return math.prod(map(math.comb, pooled, table))

    tables = product(*(range(count + 1) for count in pooled))
    every = [ways(table) for table in tables if sum(table) == sum(batch)]
    return sum(each for each in every if each <= ways(batch)) / sum(every)


@pytest.mark.parametrize("seed", range(30))
def test_ks_with_ties_equals_the_share_of_all_deals(seed):
    rng = np.random.default_rng(seed)
    pooled = rng.integers(0, rng.integers(2, 12), 11).astype(float)
    size = int(rng.integers(1, 10))
    observed = ks_distance(pooled[:size], pooled[size:])
    deals = [list(rows) for rows in combinations(range(11), size)]
    distances = np.array([ks_distance(pooled[rows], np.delete(pooled, rows)) for rows in deals])
    expected = (observed, np.mean(distances >= observed - 1e-12))
    assert ks_test(pooled[:size], pooled[size:]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("n", "m", "shift"), [(50, 2000, 0.3), (600, 600, 0.1), (2000, 500, 0.4), (1500, 1499, 0)]
)
def test_ks_agrees_with_scipy(n, m, shift):
    stats = pytest.importorskip("scipy.stats")
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=n), rng.normal(shift, size=m)
    expected = stats.ks_2samp(one, other, method="exact")
    assert ks_test(one, other) == pytest.approx(expected[:2], rel=1e-8, abs=0)


def test_ks_on_two_values_is_a_hypergeometric_tail_at_any_size():
    stats = pytest.importorskip("scipy.stats")
    reference, batch = np.repeat([0, 1], [45_000, 5_000]), np.repeat([0, 1], [44_600, 5_400])
    tail = stats.hypergeom.sf(5_399, 100_000, 10_400, 50_000)
    assert ks_test(reference, batch).p == pytest.approx(2 * tail, rel=1e-6)


def test_ks_on_many_values_stays_near_the_limiting_distribution():
    values = np.arange(60_000.0)
    effect, p = ks_test(values, values + 480.5)
    assert effect == pytest.approx(0.008, abs=1e-4)
    assert p == pytest.approx(2 * math.exp(-2 * 30_000 * 0.008**2), rel=0.1)


def test_a_vanishing_ks_p_value_is_an_upper_bound():
    effect, p = ks_test(np.arange(80), np.arange(80) + 100)
    assert effect == 1
    assert 2 / math.comb(160, 80) <= p < 1e-20


@pytest.mark.parametrize(("n", "m"), [(5, 5), (5, 50), (12, 20), (25, 250)])
def test_the_rank_sum_tail_is_never_too_small_where_it_decides(n, m):
    stats = pytest.importorskip("scipy.stats")
    rng = np.random.default_rng(0)
    decisive = 0
    for shift in np.linspace(0.3, 2.5, 25):
        reference, batch = rng.normal(size=m), rng.normal(shift, size=n)
        auc, p = rank_sum_test(reference, batch, rng)
        exact = stats.mannwhitneyu(batch, reference, alternative="greater", method="exact")
        assert auc == pytest.approx(exact.statistic / (n * m))
        if p <= 0.035:
            decisive += 1
            assert p >= exact.pvalue
    assert decisive


@pytest.mark.parametrize("seed", range(20))
def test_two_rates_get_fishers_p_value(seed):
    table = np.random.default_rng(seed).integers(1, 25, (2, 2)).tolist()
    outcome = rate_test(table[0][0], sum(table[0]), table[1][0], sum(table[1]))
    assert outcome.p == pytest.approx(enumerated_fisher(*table))


@pytest.mark.parametrize(
    ("reference", "batch"),
    [([9, 5, 1], [3, 6, 2]), ([20, 3, 0, 1], [6, 4, 3, 0]), ([30, 2, 2], [3, 9, 9])],
)
def test_permutations_estimate_and_the_bound_exceeds_the_exact_p_value(reference, batch):
    exact = enumerated_fisher(reference, batch)
    old, new = counts._commonest_first(np.array(reference), np.array(batch))
    assert exact <= counts._chernoff_bound(old + new, new)
    estimate = np.mean([category_test(reference, batch, seed=seed).p for seed in range(10)])
    assert estimate == pytest.approx(exact, rel=0.2, abs=2e-5)


def test_strong_evidence_reaches_below_what_permutations_resolve():
    assert category_test([500, 300, 200], [200, 300, 500]).p < 1e-40


def test_thousands_of_rare_categories_are_joined_without_favouring_a_side():
    singles = np.repeat([1, 0], 2_000)
    assert category_test([50, *singles], [50, *(1 - singles)]) == (0, 1)


@pytest.mark.slow
def test_sparse_categories_keep_the_level():
    rng = np.random.default_rng(0)
    shares = np.append(0.9, np.full(40, 0.1 / 40))
    p = np.array(
        [
            category_test(rng.multinomial(2_000, shares), rng.multinomial(50, shares), seed=seed).p
            for seed in range(1_500)
        ]
    )
    for level in (0.01 / 3, 0.05, 0.5):
        assert np.mean(p <= level) <= level + 3 * math.sqrt(level / len(p))


@pytest.mark.parametrize(("size", "share", "planted"), [(20, 0.2, 3), (100, 0.05, 3), (150, 1, 12)])
def test_the_tail_test_agrees_with_dealing_the_rows_again(size, share, planted):
    rng, total = np.random.default_rng(0), 400
    batch = np.append(
        np.arange(planted), rng.choice(np.arange(planted, total), size - planted, False)
    )
    grades = np.maximum(np.ceil(10 * (1 - (np.arange(total) + 0.5) / total / share)), 0).astype(int)
    deals = rng.multivariate_hypergeometric(np.bincount(grades), size, 200_000) @ np.arange(11)
    expected = np.mean(deals >= grades[batch].sum())
    assert 1e-4 < expected < 0.3
    found = tail_test(np.setdiff1d(np.arange(total), batch), batch, share).p
    assert found == pytest.approx(expected, rel=0.2)


def test_the_tail_test_gives_a_p_value_for_any_samples():
    rng = np.random.default_rng(0)
    for _ in range(300):
        sizes, shift, digits = (
            rng.choice([1, 2, 7, 60, 3_000], 2),
            rng.choice([1, 3, 50]),
            rng.integers(3),
        )
        old, new = (rng.normal(size=size).round(digits) for size in sizes)
        assert 0 <= tail_test(old, new - shift, rng.choice([0.05, 0.2, 1])).p <= 1


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    "call",
    [
        lambda: ks_test([], [1]),
        lambda: ks_test([np.nan], [1]),
        lambda: category_test([1, 2], [1]),
        lambda: category_test([0.5, 0.5], [1, 1]),
        lambda: rate_test(5, 3, 1, 2),
    ],
)
def test_malformed_input_is_refused(call):
    with pytest.raises(ContractError):
        call()
