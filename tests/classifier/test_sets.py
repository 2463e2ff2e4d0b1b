import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from surecut import ContractError
from surecut.classifier import certify, conformal_quantile, conformal_sets
from surecut.classifier.outcomes import Tally
from surecut.classifier.sets import TIE, SetScore
from surecut.numerics.tails import beta_cdf
from surecut.stats.conformal import conformal_rank, conformal_ranks, coverage_range
from tests.classifier.simulated import classifier

METHODS = ["lac", "aps", "raps"]


def test_the_rank_is_exact_for_every_percentage():
    for n in (0, 8, 19, 149, 999, 4999):
        for percent in range(1, 100):
            exact = -(-(n + 1) * percent // 100)
            assert conformal_rank(n, 1 - percent / 100) == exact
            assert conformal_rank(n, (100 - percent) / 100) == exact


@pytest.mark.parametrize(("scores", "alpha"), [([np.nan], 0.1), ([[1]], 0.1), ([1], 0), ([1], 1)])
def test_the_quantile_refuses_bad_input(scores, alpha):
    with pytest.raises(ContractError):
        conformal_quantile(scores, alpha)


@pytest.mark.parametrize(("coverage", "delta"), [(0.9, 0.05), (0.5, 0.001), (0.99, 0.2)])
def test_the_strict_rank_is_the_least_that_reaches_the_target(coverage, delta):
    counts = np.array([0, 5, 28, 29, 100, 3000])
    for n, rank in zip(counts, conformal_ranks(counts, coverage, delta), strict=True):
        ranks = np.arange(1, n + 1)
        safe = ranks[beta_cdf(coverage, ranks, n + 1 - ranks) <= delta]
        assert rank == min(safe, default=n + 1)


def test_the_range_of_true_coverage_matches_simulation():
    coverages = np.sort(np.random.default_rng(0).random((4000, 100)), axis=1)[:, 90]
    assert_allclose(coverage_range(91, 100, 0.05), np.quantile(coverages, [0.05, 0.95]), atol=0.004)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("randomised", [False, True])
@pytest.mark.parametrize("n_classes", [2, 7, 70])
def test_every_route_to_a_score_agrees_despite_ties(method, randomised, n_classes):
    rng = np.random.default_rng(0)
    probs = rng.multinomial(10, np.full(n_classes, 1 / n_classes), size=300) / 10
    labels, score = rng.integers(n_classes, size=300), SetScore(method, randomised)
    scores = score.of_all(probs)
    assert_allclose(score.of_labels(probs, labels), scores[np.arange(300), labels], atol=1e-14)
    assert_allclose(score.of_all(probs[:, ::-1])[:, ::-1], scores, atol=1e-14)
    for cutoff in (-1, *rng.choice(scores.ravel(), 5), np.inf):
        for width in (1, n_classes):
            assert_array_equal(
                score.within(probs, np.full((1, width), cutoff)), scores <= cutoff + TIE
            )


def test_one_score_gives_the_sets_of_two_columns():
    probs, labels = classifier(200, 2, skill=1)
    sets = conformal_sets(probs[:, 1], labels, probs[:, 1])
    assert_array_equal(sets, conformal_sets(probs, labels, probs))


def test_scores_by_hand():
    row = np.array([[0.1, 0.5, 0.15, 0.25]])
    assert_allclose(SetScore("aps", False).of_all(row), [[0.9, 0, 0.75, 0.5]])
    assert_allclose(SetScore("raps", False).of_all(row), [[0.92, 0, 0.76, 0.5]])


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("per_class", [False, True])
def test_mean_coverage_is_the_target(method, per_class):
    covered = []
    for seed in range(400):
        probs, labels = classifier(400, 3, temperature=2, seed=seed, skill=1.5)
        sets = conformal_sets(
            probs[:199], labels[:199], probs[199:], sets=method, per_class=per_class
        )
        covered.append(sets[np.arange(201), labels[199:]].mean())
    assert 0.895 <= np.mean(covered) <= (0.915 if per_class else 0.905)


@pytest.mark.slow
def test_strict_coverage_falls_short_no_more_often_than_delta():
    new, truth = classifier(20_000, seed=10**6)
    rules = (certify(*classifier(200, seed=seed), strict=True).rule for seed in range(300))
    short = [rule.predict(new).sets[np.arange(20_000), truth].mean() < 0.9 for rule in rules]
    assert 0 < np.mean(short) <= 0.05 + 2 * math.sqrt(0.05 / 300)


@pytest.mark.parametrize("method", ["aps", "raps"])
def test_randomised_sets_keep_their_coverage_one_row_at_a_time(method):
    rule = certify(*classifier(4000), sets=method).rule
    new, truth = classifier(600, seed=1)
    sets = np.vstack([rule.predict(row).sets for row in new])
    assert_array_equal(sets, rule.predict(new).sets)
    assert sets[np.arange(600), truth].mean() == pytest.approx(0.9, abs=0.04)


def test_each_segment_is_covered_and_a_new_one_gets_every_label():
    probs, labels = classifier(20_000)
    sites = np.where(np.arange(20_000) % 5 == 0, "noisy", "clean")
    labels[::10] = 0
    assert (
        certify(probs, labels).rule.predict(probs[::5]).sets[range(4000), labels[::5]].mean() < 0.8
    )
    fit = certify(probs, labels, segments=sites)
    assert_allclose(fit.sets.by_segment.rates, 0.9, atol=0.03)
    assert fit.rule.predict(probs[:2], ["clean", "unheard of"]).sets.all(axis=1).tolist() == [0, 1]
    with pytest.raises(ContractError, match="as segments"):
        fit.rule.predict(probs)


@pytest.mark.slow
def test_plain_lac_undercovers_a_digit_and_per_class_cutoffs_repair_it():
    from samples.classifier import digits

    table = digits()
    labels = table.pop("label").astype(int)
    probs = np.column_stack(list(table.values()))

    def class_coverage(**settings):
        fits = [certify(probs, labels, seed=seed, **settings) for seed in range(50)]
        return np.mean([fit.sets.by_class.rates for fit in fits], axis=0)

    plain = class_coverage()
    assert plain.argmin() == 8
    assert plain.min() < 0.85
    assert class_coverage(per_class=True).min() > 0.885


@pytest.mark.slow
def test_lac_sets_equal_mapies():
    pytest.importorskip("mapie")
    from tests.benchmarks.bench_classifier import conformalised

    (probs, labels), (new, _) = classifier(999), classifier(2000, seed=1)
    theirs = conformalised(probs, labels, "lac").predict_set(new)[1][:, :, 0]
    assert_array_equal(conformal_sets(probs, labels, new), theirs)


def test_drawn_margins_are_wilson_intervals():
    stats = pytest.importorskip("scipy.stats")
    low, high = Tally(np.array([50, 8]), np.array([41, 8])).margins
    for at, (hits, rows) in enumerate([(41, 50), (8, 8)]):
        expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
        assert (low[at], high[at]) == pytest.approx(expected, abs=1e-4)
