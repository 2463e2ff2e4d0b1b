"""Kinds of fault that users have reported in other conformal and calibration libraries."""

import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import surecut
from surecut.classifier import (
    abstention_threshold,
    certify,
    conformal_p_value,
    conformal_quantile,
    conformal_sets,
)
from surecut.classifier.metrics import quality, reliability
from surecut.classifier.reading import read_scores
from surecut.classifier.scorer import CALIBRATORS, Scored, Scorer
from surecut.classifier.scores import ScoreFormat
from surecut.classifier.sets import SetScore
from surecut.steps import finish

NINETEEN = np.arange(1, 20) / 20


def aps_set(monkeypatch, row, cutoff, u):
    monkeypatch.setattr(SetScore, "_draws", lambda self, block: np.full(len(block), u))
    return SetScore("aps").within(np.array([row], float), np.array([[cutoff]]))[0].tolist()


def calibrated(method, unit, scores, labels, new):
    format = ScoreFormat((0, 1), ("score",), "binary", unit)
    scorer = finish(Scorer.fit(format, read_scores(format, scores), np.array(labels), method))
    return scorer.score(read_scores(format, new)).probabilities[:, 1]


def test_the_cutoff_is_not_one_rank_too_high():
    assert conformal_quantile(NINETEEN, 0.1) == 0.9
    assert conformal_quantile(NINETEEN, 1 - 0.9) == 0.9
    assert conformal_quantile(np.arange(1, 150), 0.18) == 123


def test_too_few_scores_give_every_label():
    assert conformal_quantile(NINETEEN[:8], 0.1) == conformal_quantile([], 0.1) == math.inf
    assert conformal_quantile(NINETEEN[:9], 0.1) == 0.45
    assert conformal_sets([[0.9, 0.1]] * 8, [0] * 8, [[1, 0]]).all()


def test_a_class_absent_from_the_labels_keeps_its_column():
    classes = ["cat", "dog", "fox"]
    probs, labels = [[0.8, 0.1, 0.1]] * 20 + [[0.1, 0.8, 0.1]] * 20, ["cat"] * 20 + ["dog"] * 20
    new = [[0.05, 0.05, 0.9], [0.8, 0.1, 0.1]]
    assert conformal_sets(probs, labels, new, classes).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert conformal_sets(probs, labels, new, classes, per_class=True)[:, 2].all()
    for method in CALIBRATORS:
        assert (
            certify(probs, labels, classes, calibration=method).rule.predict(new).label[0] == "fox"
        )
    table = {"label": labels, **dict(zip(classes, np.transpose(probs), strict=True))}
    notes = surecut.run("certify", table, per_class=True).view.notes
    assert any("too few" in note and "'fox'" in note for note in notes)


@pytest.mark.parametrize("classes", [[10, 2, 7], [2, 0, 1], ["spam", "ham", "other"]])
def test_labels_are_never_column_positions(classes):
    row, labels = np.array([0.7, 0.2, 0.1]), np.array([classes[0]] * 40)
    for order in map(list, itertools.permutations(range(3))):
        named = [classes[k] for k in order]
        fit = certify(np.tile(row[order], (40, 1)), labels, named, calibration="none")
        assert_allclose(fit.rule.cutoffs, 0.3)
        assert fit.rule.predict(row[order]).label.tolist() == classes[:1]
    with pytest.raises(surecut.ContractError, match=r"row 1.*'99' which is none of the classes"):
        certify([row] * 3, [classes[0], 99, classes[0]], classes)


@pytest.mark.parametrize("row", [(0, 0, 1, 0), (1e-17, 0, 1, 0)])
def test_exact_zeros_do_not_give_the_surest_rows_every_label(monkeypatch, row):
    assert aps_set(monkeypatch, row, 0.95, u=0.5) == [0, 0, 1, 0]
    assert aps_set(monkeypatch, row, 1.0, u=0.5) == [1, 1, 1, 1]


def test_a_cutoff_of_one_is_explained():
    table = {"label": ["a", "b", "b", "b"] * 25, "p_a": [0.0] * 100, "p_b": [1.0] * 100}
    for sets in ("lac", "aps"):
        result = surecut.run("certify", table, sets=sets, calibration="none")
        assert result.values["mean_set_size"] == 2
        assert any("all labels tie" in note for note in result.view.notes)


def test_randomising_never_adds_an_impossible_label(monkeypatch):
    assert aps_set(monkeypatch, (0.6, 0.4, 0), 0.7, u=0.5) == [1, 0, 0]
    assert aps_set(monkeypatch, (0.6, 0.4, 0), 0.7, u=0.1) == [1, 1, 0]
    assert not any(aps_set(monkeypatch, (0.6, 0.4, 0), 0.7, u)[2] for u in np.linspace(0, 1, 11))


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize("sets", ["lac", "aps"])
def test_single_precision_rows_tie_with_their_cutoff(tmp_path, method, sets):
    probs = np.tile(np.float32([0.9, 0.1]), (100, 1))
    assert conformal_sets(probs[:19], [0] * 19, probs[:1], sets=sets)[0, 0]
    rule = certify(probs, [0] * 100, calibration=method, sets=sets).rule
    for copy in (rule, surecut.load(rule.save(tmp_path / "tied"))):
        out = copy.predict(probs[:1])
        assert out.sets[0, 0]
        assert not out.abstain[0]


def test_the_p_value_ranks_the_new_row():
    assert_array_equal(conformal_p_value([0.2, 0.4, 0.6, 0.8], [0.9, 0.8, 0.1]), [0.2, 0.4, 1])


def test_the_most_useful_certified_threshold_is_chosen():
    found = abstention_threshold([0.99] * 500 + [0.7] * 500, [True] * 995 + [False] * 5)
    assert (found.threshold, found.answered) == (0.7, 1000)


def test_a_confidence_of_one_is_in_the_last_bin():
    found = reliability(np.array([0.92, 0.92, 1, 1]), np.array([True, True, True, False]))
    assert found.rows.tolist() == [4]
    assert found.ece == pytest.approx(0.21)


def test_metrics_survive_a_class_that_never_occurs():
    first = np.zeros(4, np.intp)
    scored = Scored(np.tile([0.7, 0.2, 0.1], (4, 1)), first, np.full(4, 0.7))
    assert quality(scored, first).ece == pytest.approx(0.3)


def test_platt_scaling_does_not_go_flat_on_large_scores():
    scores, labels = np.array([-3.0, -2, -1, 1, 2, 3]), [0, 0, 1, 0, 1, 1]
    large = calibrated("platt", "logit", scores * 1e6, labels, scores * 1e6)
    assert (np.diff(large) > 0.05).all()
    assert_allclose(large, calibrated("platt", "logit", scores, labels, scores), atol=1e-6)


@pytest.mark.parametrize("unit", ["probability", "logit"])
def test_isotonic_calibration_stays_finite(unit):
    (found,) = calibrated("isotonic", unit, [0, 1e-320, 2e-320, 1], [0, 0, 1, 1], [1.5e-320])
    assert 0 <= found <= 1
