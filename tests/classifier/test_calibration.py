import numpy as np
import pytest
from numpy.testing import assert_allclose

from surecut.classifier.curves import log_odds
from surecut.classifier.metrics import quality
from surecut.classifier.scorer import CALIBRATORS, Scorer
from surecut.classifier.scores import ScoreFormat
from surecut.steps import finish
from tests.classifier.simulated import classifier


def fitted(probs, labels, method, unit="probability"):
    names = tuple(map(str, range(probs.shape[1])))
    return finish(Scorer.fit(ScoreFormat(names, names, unit=unit), probs, labels, method))


@pytest.mark.parametrize("temperature", [0.02, 0.5, 1, 3, 20])
@pytest.mark.parametrize("n_classes", [2, 5, 100])
def test_a_planted_temperature_is_found(temperature, n_classes):
    probs, labels = classifier(4000 + 40_000 // n_classes, n_classes, temperature)
    found = fitted(probs, labels, "temperature").calibrator.temperature
    assert found == pytest.approx(temperature, rel=0.08)


@pytest.mark.parametrize("seed", range(20))
def test_the_temperature_is_the_optimum_whatever_the_data(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.integers(5, 300), rng.choice([2, 10, 1000])
    logits = rng.normal(size=(n_rows, n_classes))
    labels = rng.integers(n_classes, size=n_rows)
    logits[np.arange(n_rows), np.where(rng.random(n_rows) < rng.random(), labels, 0)] += 8

    def objective(temperature):
        scaled = logits / temperature
        nll = np.logaddexp.reduce(scaled, axis=1) - scaled[np.arange(n_rows), labels]
        return nll.sum() + np.log(temperature) ** 2 / 2

    found = fitted(logits, labels, "temperature", "logit").calibrator.temperature
    assert objective(found) <= min(objective(found * 1.01), objective(found / 1.01))


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_calibration_mends_an_overconfident_model_on_new_rows(method, n_classes):
    probs, labels = classifier(5000, n_classes, 3)
    new, truth = classifier(5000, n_classes, 3, seed=1)
    before, after = (quality(fitted(probs, labels, m).score(new), truth) for m in ("none", method))
    assert after.ece < 0.03 < before.ece
    assert after.nll < before.nll
    assert after.brier < before.brier


@pytest.mark.parametrize("method", CALIBRATORS)
@pytest.mark.parametrize("scale", [0, 1e-320, 1e-8, 1, 1e6, 1e300])
@pytest.mark.parametrize("n_rows", [1, 40])
def test_degenerate_logits_still_give_probabilities(method, scale, n_rows):
    logits = np.random.default_rng(0).normal(size=(40, 3)) * scale
    scorer = fitted(logits[:n_rows], logits[:n_rows].argmax(axis=1), method, "logit")
    probabilities = scorer.score(logits).probabilities
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)


def test_rows_that_are_all_right_do_not_erase_the_ranking():
    probs, _ = classifier(500, skill=1.5)
    confidence = (
        fitted(probs[:20], probs[:20].argmax(axis=1), "temperature").score(probs).confidence
    )
    assert len(np.unique(confidence)) > 450


def test_log_odds_keep_their_digits_near_one():
    odds = log_odds(np.array([[0.0, -100, -100], [0, 0, -np.log(2)]]))
    assert_allclose(odds, [[100 - np.log(2), -100, -100], np.log([2 / 3, 2 / 3, 1 / 4])])


@pytest.mark.parametrize(("ours", "theirs"), [("platt", "sigmoid"), ("isotonic", "isotonic")])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_curves_agree_with_scikit_learn(ours, theirs, n_classes):
    calibration = pytest.importorskip("sklearn.calibration")
    probs, labels = classifier(3000, n_classes, 2)
    new, _ = classifier(500, n_classes, 2, seed=1)
    columns = []
    for k, (odds, new_odds) in enumerate(
        zip(*(log_odds(np.log(p)).T for p in (probs, new)), strict=True)
    ):
        if theirs == "sigmoid":
            curve = calibration._SigmoidCalibration()
        else:
            curve = calibration.IsotonicRegression(out_of_bounds="clip")
        columns.append(curve.fit(odds, (labels == k) * 1).predict(new_odds))
    expected = np.transpose(columns / np.sum(columns, axis=0))
    assert_allclose(fitted(probs, labels, ours).score(new).probabilities, expected, atol=2e-3)


def test_metrics_agree_with_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    probs, labels = classifier(1000)
    found = quality(fitted(probs, labels, "none").score(probs), labels)
    assert found.nll == pytest.approx(metrics.log_loss(labels, probs))
    assert found.brier == pytest.approx(metrics.brier_score_loss(labels, probs))
