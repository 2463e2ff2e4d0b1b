import math

import numpy as np
import pytest

from surecut import ContractError
from surecut.decisions import Cuts, Targets, decision_cuts
from surecut.decisions.planning import shortfalls
from surecut.stats.abstention import RiskCurve


def at_least(k, n, p):
    return sum(math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k, n + 1))


def sample(rng, n, share=0.3, gap=2.0, digits=None):
    positive = rng.random(n) < share
    scores = rng.normal(size=n) + gap * positive
    return (scores if digits is None else scores.round(digits)), positive


@pytest.mark.parametrize("seed", range(12))
def test_each_cut_is_the_best_that_a_binomial_test_allows(seed):
    rng = np.random.default_rng(seed)
    scores, positive = sample(rng, 150, digits=[None, 0, 1][seed % 3])
    level, delta = rng.uniform(0.6, 0.9), rng.uniform(0.02, 0.2)
    ones, zeros = scores[positive], scores[~positive]
    safe = [c for c in ones if at_least(int((ones >= c).sum()), len(ones), level) <= delta]
    cut = decision_cuts(scores, positive, recall=level, delta=delta).high
    # Ties may put more positives above a cut than its rank, and they earn it nothing.
    rank = next(k for k in range(len(ones) + 2) if at_least(k, len(ones), level) <= delta)
    assert cut == (np.sort(ones)[-rank] if rank <= len(ones) else math.inf)
    assert cut == math.inf or cut in safe
    rank = next(k for k in range(len(zeros) + 2) if at_least(k, len(zeros), level) <= delta)
    cut = decision_cuts(scores, positive, fpr=1 - level, delta=delta).high
    assert np.array_equal(scores >= cut, scores > np.sort(zeros)[rank - 1])


def test_the_fewest_rows_that_can_certify():
    for n, certified in ((28, False), (29, True)):
        scores = np.arange(float(n))
        assert decision_cuts(scores, [True] * n, recall=0.9).certified == certified
        assert decision_cuts(scores, [False] * n, fpr=0.1).certified == certified
        assert decision_cuts(scores, [True] * n, precision=0.9).certified == certified
    assert decision_cuts([], [], recall=0.9, precision=0.9) == Cuts()


@pytest.mark.parametrize("target", [{"recall": 0.8}, {"fpr": 0.1}, {"precision": 0.7}])
def test_any_rising_function_of_the_score_decides_alike(target):
    scores, positive = sample(np.random.default_rng(0), 400)
    plain = decision_cuts(scores, positive, **target).decide(scores)
    for changed in (np.exp(5 * scores), scores * 1e-12, scores * 1e9 - 1e12):
        assert np.array_equal(decision_cuts(changed, positive, **target).decide(changed), plain)
    assert set(plain) == {0, 2}


def test_triage_shares_delta_and_closes_when_one_cut_meets_both():
    scores, positive = sample(np.random.default_rng(0), 2000)
    alone = [
        decision_cuts(scores, positive, delta=0.025, **{k: v}).high
        for k, v in (("recall", 0.95), ("fpr", 0.02))
    ]
    assert list(decision_cuts(scores, positive, recall=0.95, fpr=0.02)) == alone
    loose = decision_cuts(scores, positive, recall=0.5, fpr=0.4)
    assert loose.low == loose.high == pytest.approx(1 + math.log(7 / 3) / 2, abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give a recall"),
        ({"fpr": 0.1, "precision": 0.9}, "Keep one"),
        ({"recall": 90}, "recall must be"),
        ({"recall": 0.9, "positive": [0, 2]}, "positive has 2"),
        ({"recall": 0.9, "scores": [0, math.nan]}, "scores"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ContractError, match=message):
        decision_cuts(**{"scores": [0, 1], "positive": [0, 1], **arguments})


def broken(population, cuts, target):
    scores, positive = population
    flags = scores >= cuts.high
    rates = {
        "recall": np.mean(scores[positive] >= cuts.low),
        "fpr": -np.mean(flags[~positive]),
        "precision": np.mean(positive[flags]) if flags.any() else 1,
    }
    return any(rates[name] < (-level if name == "fpr" else level) for name, level in target.items())


@pytest.mark.slow
@pytest.mark.parametrize("digits", [None, 0], ids=["distinct", "tied"])
@pytest.mark.parametrize(
    ("target", "gap", "share"),
    [
        ({"recall": 0.8}, 1, 0.3),
        ({"fpr": 0.1}, 1, 0.3),
        ({"precision": 0.7}, 2, 0.2),
        # The worst case: just short of the target at every cut.
        ({"precision": 0.7}, 0, 0.695),
        ({"recall": 0.8, "fpr": 0.1}, 1, 0.3),
        ({"recall": 0.6, "fpr": 0.4}, 1, 0.3),
        ({"recall": 0.8, "precision": 0.7}, 2, 0.3),
    ],
    ids=str,
)
def test_promises_hold_in_simulation(target, gap, share, digits):
    rng, draws, delta = np.random.default_rng(0), 400, 0.1
    population = scores, positive = sample(rng, 10_000, share, gap, digits)
    if not gap:
        scores[:] = rng.permutation(10_000) // 200 if digits is None else np.arange(10_000) % 2
        positive[np.argsort(scores, kind="stable")] = np.arange(10_000) % 200 < 139
    rows = rng.integers(10_000, size=(draws, 300))
    found = [decision_cuts(scores[r], positive[r], delta=delta, **target) for r in rows]
    failures = np.mean([broken(population, cuts, target) for cuts in found])
    assert failures < delta + 2 * math.sqrt(delta * (1 - delta) / draws)
    assert not gap or np.mean([cuts.certified for cuts in found]) > 0.5


@pytest.mark.slow
def test_the_planned_rows_usually_certify_a_precision():
    rng = np.random.default_rng(0)
    targets = Targets(precision=0.95)
    pilots = (RiskCurve.of(*sample(rng, 200, share=0.1, gap=4)) for _ in range(40))
    sizes = [lack.multiple * 200 for curve in pilots for lack in shortfalls(curve, targets)]
    done = [decision_cuts(*sample(rng, int(n), 0.1, 4), precision=0.95).certified for n in sizes]
    assert len(done) == 40 and np.mean(done) > 0.7
