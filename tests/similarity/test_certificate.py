import math
import pickle
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import surecut
from samples.similarity import anisotropic
from surecut import ContractError, RefusalError
from surecut.classifier import abstention_threshold
from surecut.similarity import SimilarityRule, certify, certify_embeddings, precision_at


def normal_pairs(n, rng, gap=4.0):
    match = rng.random(n) < 0.5
    return rng.normal(gap * match), match


def true_precision(cutoff, prevalence, gap=4.0):
    above = NormalDist().cdf
    return precision_at(prevalence, above(gap - cutoff), above(-cutoff))


def at_most_delta(failures, runs):
    return failures <= 0.05 * runs + 2.5 * math.sqrt(0.0475 * runs)


def test_precision_falls_with_the_share_of_true_matches():
    assert precision_at([0.5, 0.1, 0.01], 0.95, 0.05) == pytest.approx([0.95, 0.68, 0.16], abs=5e-3)


def test_independent_pairs_get_the_abstention_threshold():
    scores, match = normal_pairs(600, np.random.default_rng(0))
    fit = certify(scores, match, items=np.arange(1_200).reshape(-1, 2))
    assert fit.rule.cutoff == abstention_threshold(scores, match, risk=0.05).threshold
    accepted = fit.rule.predict(scores)
    assert fit.precision == pytest.approx(match[accepted].mean())
    assert fit.recall == pytest.approx(accepted[match].mean())


def test_rarer_matches_need_a_higher_cut_off():
    scores, match = normal_pairs(30_000, np.random.default_rng(0))
    cutoffs = [certify(scores, match, prevalence=share).rule.cutoff for share in (0.5, 0.1, 0.03)]
    assert cutoffs[0] < cutoffs[1] < cutoffs[2] < math.inf
    assert true_precision(cutoffs[2], 0.03) >= 0.95


def test_no_item_is_used_twice_whichever_side_it_is_on():
    rng = np.random.default_rng(0)
    items = np.array([(a, b) for a in range(60) for b in range(a)])
    match = items[:, 0] % 6 == items[:, 1] % 6
    names = np.char.add("item ", items.astype(str))
    used = certify(rng.random(len(items)), match, items=names).pairs.certifying
    assert len(np.unique(items[used])) == 2 * len(used) == 60
    assert 12 <= match[used].sum() <= 18


def test_nothing_certifies_until_the_embeddings_are_centred():
    vectors, items, match = anisotropic()
    raw, centred = (certify_embeddings(vectors, items, match, centre=c) for c in (False, True))
    assert raw.pairs.others.mean() == pytest.approx(0.62, abs=0.02)
    assert not raw.certified
    assert not raw.rule.predict([1.0]).any()
    assert centred.pairs.others.mean() == pytest.approx(0, abs=0.02)
    assert centred.pairs.others.std() == pytest.approx(1 / math.sqrt(48), rel=0.1)

    vectors, items, match = anisotropic(5_000, seed=1)
    accepted = centred.rule.predict(centred.rule.similarity(*vectors[items.T]))
    assert match[accepted].mean() >= 0.95
    assert accepted[match].mean() > 0.85


def test_the_mean_comes_from_items_outside_the_certificate():
    vectors, items, match = anisotropic(200)
    fit = certify_embeddings(vectors, items, match, centre=True)
    vectors[items[fit.pairs.certifying]] += 5
    again = certify_embeddings(vectors, items, match, centre=True)
    assert again.rule.mean == pytest.approx(fit.rule.mean)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_cosines_by_hand_at_any_scale(scale):
    left, right = np.array([[3, 4], [1, 0], [0, 0]]), np.array([[4, 3], [-2, 0], [1, 1]])
    rule = SimilarityRule(0.5, 0.95, 0.5, 0.05)
    assert rule.similarity(left * scale, right * scale) == pytest.approx([0.96, -1, 0])


def test_a_rule_survives_saving_and_pickling(tmp_path):
    vectors, items, match = anisotropic(400)
    rule = certify_embeddings(vectors, items, match, centre=True).rule
    for copy in (surecut.load(rule.save(tmp_path / "cut")), pickle.loads(pickle.dumps(rule))):
        assert copy.facts() == rule.facts()
        assert (copy.similarity(*vectors[items.T]) == rule.similarity(*vectors[items.T])).all()


def test_the_first_format_still_loads(fixtures):
    rule = surecut.load(fixtures / "rules" / "similarity-v1.rule")
    similarity = rule.similarity([[4, 5], [2, 1]], [[5, 4], [1, 2]])
    assert similarity == pytest.approx([0.96, 0])
    assert rule.predict(similarity).tolist() == [True, False]


@pytest.mark.parametrize("damage", [{"precision": 2}, {"dimension": 3}, {"cutoff": math.nan}])
def test_a_damaged_rule_is_refused(tmp_path, damage):
    rule = replace(SimilarityRule(0.5, 0.95, 0.5, 0.05, dimension=2, mean=np.ones(2)), **damage)
    with pytest.raises(ContractError, match="damaged"):
        surecut.load(rule.save(tmp_path / "cut"))


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_tied_input_certifies_nothing(seed):
    fit = certify([0.5] * 3, [1, 0, 1], items=["q"] * 3, prevalence=0.3, seed=seed)
    assert not fit.certified
    assert not certify_embeddings(np.ones((2, 2)), [[0, 1], [1, 0]], [1, 0], centre=True).certified


def test_bad_input_is_refused():
    with pytest.raises(RefusalError, match="both matches and non-matches"):
        certify([0.1, 0.2], [1, 1])
    with pytest.raises(ContractError, match="True or False"):
        certify([0.1, 0.2], [1, 2])
    with pytest.raises(ContractError, match="row numbers from 0 to 1"):
        certify_embeddings(np.eye(2), [[0, 2]], [1])


@pytest.mark.slow
@pytest.mark.parametrize(("matches", "others"), [(300, 300), (60, 2_000), (2_000, 40)])
def test_the_worst_case_at_a_stated_prevalence_keeps_the_confidence(matches, others):
    """The precision is just short of the target at every cut-off."""
    rng, runs = np.random.default_rng(0), 1_000
    match = np.repeat([True, False], [matches, others])
    rate = 1.001 * (0.6 / 0.4) / (0.9 / 0.1)
    failures = 0
    for run in range(runs):
        scores = np.where(match, 1, 1 / rate) * -rng.random(len(match))
        failures += certify(scores, match, precision=0.9, prevalence=0.6, seed=run).certified
    assert failures > 0
    assert at_most_delta(failures, runs)


@pytest.mark.slow
def test_shared_queries_break_the_plain_certificate_but_not_this_one():
    rng, runs, queries = np.random.default_rng(0), 150, np.repeat(np.arange(300), 40)
    failures = np.zeros(2)
    for run in range(runs):
        match = np.repeat(rng.random(300) < 0.5, 40)
        noise = np.sqrt(0.95) * rng.normal(size=300)[queries] + rng.normal(0, 0.05**0.5, 12_000)
        for way, items in enumerate((None, queries)):
            fit = certify(3 * match + noise, match, items=items, prevalence=0.5, seed=run)
            failures[way] += true_precision(fit.rule.cutoff, 0.5, gap=3) < 0.95
    assert not at_most_delta(failures[0], runs)
    assert at_most_delta(failures[1], runs)
