"""Rows that calibrate, certify and test at once must leave every promise whole."""

import numpy as np
import pytest

import surecut
from surecut.classifier import Settings, abstention_threshold, certify
from surecut.classifier.fitting import certify_steps
from surecut.classifier.held_out import LabelledScores
from surecut.classifier.scores import ScoreFormat
from surecut.classifier.split import Split
from surecut.stats.splits import Design
from surecut.stats.staircase import staircase
from surecut.steps import finish
from tests.classifier.simulated import classifier

TWO, BITS = classifier(500, 2, skill=3)


def top_labels(n, seed):
    probs, labels = classifier(n, 5, seed=seed, skill=2)
    return {"label": labels, "prediction": probs.argmax(1), "confidence": probs.max(1) ** 3}


@pytest.mark.parametrize("calibration", ["none", "temperature", "platt", "isotonic"])
def test_one_confidence_gets_the_staircase_of_all_its_rows(calibration):
    table = top_labels(500, 0)
    best = abstention_threshold(table["confidence"], table["label"] == table["prediction"], 0.2)
    result = surecut.certify(table, risk=0.2, calibration=calibration)
    assert result.values["answered"] == best.answered / 500 > 0
    assert result.values["raw_threshold"] == pytest.approx(best.threshold, abs=1e-8)


def test_two_classes_get_it_too_unless_the_calibrator_can_move_the_boundary():
    best = abstention_threshold(TWO.max(1), TWO.argmax(1) == BITS)
    assert certify(TWO, BITS).answered == best.answered / 500 > 0.3
    split = certify(TWO, BITS, calibration="platt").split
    assert (len(split.calibrate), len(split.certify)) == (100, 400)
    assert not set(split.calibrate) & set(split.certify)


def test_each_row_is_judged_by_a_threshold_found_without_it():
    fit = certify(TWO, BITS, calibration="none", risk=0.1)
    confidence, right, wrong = TWO.max(1), TWO.argmax(1) == BITS, []
    folds, steps = fit.split.folds(), np.append(staircase(500, 0.1, 0.05).steps, [501] * 500)
    assert sorted(np.concatenate([fold.judged for fold in folds])) == list(range(500))
    for judged, used in folds:
        assert not used[judged].any()
        ranked = np.argsort(-confidence[used])
        errors = np.cumsum(~right[used][ranked])
        cut = confidence[used][ranked][np.arange(1, 451) >= steps[errors]].min()
        wrong += list(~right[judged][confidence[judged] >= cut])
    assert fit.answered_error == pytest.approx(np.mean(wrong))


@pytest.mark.parametrize("seed", range(20))
def test_any_split_counts_a_group_once_and_respects_the_user_s(seed):
    rng = np.random.default_rng(seed)
    groups, time = rng.integers(150, size=400), rng.random(400)
    marks = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 0]], bool)[groups % 3] if seed % 2 else None
    calibrate, test = rng.choice([0, 0.2], 2)
    split = Split.of(400, calibrate, test, seed, Design(groups, time, marks))
    assert len(set(groups[split.certify])) == len(split.certify)
    assert split.shares_calibration == (calibrate == 0)
    assert split.shares_calibration or not set(groups[split.calibrate]) & set(groups[split.certify])
    if marks is not None:
        assert all(marks[rows, part].all() for part, rows in enumerate(split))
    elif test == 0:
        assert set(split.test) < set(split.certify)
        assert time[split.test].min() > time[np.setdiff1d(split.certify, split.test)].max()


@pytest.mark.slow
@pytest.mark.parametrize("calibration", ["platt", "isotonic"])
def test_a_calibrator_that_saw_the_rows_adds_no_false_certificate(calibration):
    """The worst case: 20.1% wrong at every confidence, so any certificate is false."""
    rng, split = np.random.default_rng(0), Split.of(80, 0, 0, 0, Design())
    format = ScoreFormat((0, 1), ("confidence",), "outcome")
    settings, false = Settings(risk=0.2, delta=0.2, calibration=calibration), []
    for _ in range(120):
        confidence, right = rng.random(80), rng.random(80) > 0.201
        data = LabelledScores(format, confidence[:, None], right.astype(np.intp))
        answered = finish(certify_steps(data, split, settings)).answered
        assert answered == abstention_threshold(confidence, right, 0.2, 0.2).answered / 80
        false.append(answered > 0)
    assert 0.05 < np.mean(false) < 0.2 + 2 * np.sqrt(0.16 / 120)


@pytest.mark.slow
@pytest.mark.parametrize("sets", ["lac", "aps"])
def test_label_sets_keep_their_coverage_where_the_same_rows_calibrate(sets):
    new, truth = classifier(2000, 2, temperature=3, seed=10**6, skill=1)
    covered = []
    for seed in range(200):
        rows = classifier(19, 2, temperature=3, seed=seed, skill=1)
        out = certify(*rows, sets=sets, coverage=0.8).rule.predict(new)
        covered.append(out.sets[np.arange(2000), truth].mean())
    assert np.mean(covered) == pytest.approx(0.8, abs=0.025)


def test_a_top_label_s_sets_owe_nothing_to_the_calibrator(tmp_path):
    table, new = top_labels(200, 1), top_labels(500, 2)
    rules = [surecut.certify(table, risk=0.3, calibration=c).rule for c in ("none", "isotonic")]
    plain, fitted = (surecut.load(rule.save(tmp_path / "a.rule")).predict(new) for rule in rules)
    assert np.array_equal(plain.sets, fitted.sets)
