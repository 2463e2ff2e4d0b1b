import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import surecut
from surecut import ContractError, RefusalError
from surecut.classifier import ClassifierRule, certify, certify_model
from surecut.classifier.scorer import CALIBRATORS
from tests.classifier.simulated import classifier

PROBS, LABELS = classifier(3000, temperature=2)
ANIMALS = np.array(["cat", "dog", "fox", "owl"])


def assert_same(one, other):
    for field in ("label", "confidence", "sets", "abstain"):
        assert_array_equal(getattr(one, field), getattr(other, field))


@pytest.mark.parametrize("calibration", CALIBRATORS)
@pytest.mark.parametrize(("sets", "per_class"), [("lac", False), ("aps", True), ("raps", False)])
def test_the_figures_are_what_the_saved_rule_does(tmp_path, calibration, sets, per_class):
    settings = {"calibration": calibration, "sets": sets, "per_class": per_class}
    fit = certify(PROBS, LABELS, per_class_risk=per_class, risk=0.1, test_share=0.2, **settings)
    rows = fit.split.test
    out = surecut.load(fit.rule.save(tmp_path / "a.rule")).predict(PROBS[rows])
    right = out.label == LABELS[rows]
    assert fit.accuracy == right.mean()
    assert fit.coverage == out.sets[np.arange(len(rows)), LABELS[rows]].mean()
    assert fit.mean_set_size == pytest.approx(out.sets.sum(axis=1).mean())
    assert 0 < fit.answered == np.mean(~out.abstain)
    assert fit.answered_error == pytest.approx(np.mean(~right[~out.abstain]))
    assert_same(pickle.loads(pickle.dumps(fit.rule)).predict(PROBS[rows]), out)


@pytest.mark.parametrize("calibration", CALIBRATORS)
@pytest.mark.parametrize("sets", ["lac", "aps"])
def test_column_order_and_spelling_change_nothing_even_with_ties(calibration, sets):
    votes = np.random.default_rng(0).multinomial(10, PROBS) / 10
    settings = {"calibration": calibration, "sets": sets, "risk": 0.15}
    order = [2, 0, 3, 1]
    one = certify(votes, LABELS, **settings)
    other = certify(votes[:, order], ANIMALS[::-1][LABELS], ANIMALS[::-1][order], **settings)
    assert one.figures() == pytest.approx(other.figures(), abs=1e-9)


def test_every_form_of_the_same_scores_gives_the_same_figures():
    probs, labels = classifier(3000, 2)
    forms = [
        certify(probs.tolist(), labels.tolist()),
        certify(probs * 100, labels.astype(float)),
        certify(np.log(probs) + 7, labels, unit="logit"),
        certify(probs[:, 1], labels == 1),
        certify(np.log(probs[:, 1] / probs[:, 0]), ANIMALS[labels], ["cat", "dog"], unit="logit"),
        certify({"P(dog)": probs[:, 1], "P(cat)": probs[:, 0]}, ANIMALS[labels]),
    ]
    for fit in forms:
        assert fit.figures() == pytest.approx(certify(probs, labels).figures(), abs=1e-6)


def test_data_frames_are_read_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(PROBS, columns=ANIMALS)
    rule = certify(frame, pandas.Series(ANIMALS[LABELS], dtype="category")).rule
    expected = rule.predict(PROBS)
    assert_same(rule.predict(frame[ANIMALS[::-1]].assign(id="x")), expected)
    assert_same(rule.predict(frame[ANIMALS[::-1]].add_prefix("p_")), expected)
    assert_same(
        certify(pandas.DataFrame(PROBS), ANIMALS[LABELS], ANIMALS).rule.predict(PROBS), expected
    )
    with pytest.raises(ContractError, match="no column named 'owl'"):
        rule.predict(frame.drop(columns="owl"))
    numbered = pandas.DataFrame(PROBS)
    assert certify(numbered, LABELS, [3, 1, 0, 2]).accuracy == certify(PROBS, LABELS).accuracy
    shuffled = pandas.DataFrame(PROBS)[[3, 1, 0, 2]]
    assert_same(
        certify(PROBS, LABELS).rule.predict(shuffled), certify(PROBS, LABELS).rule.predict(PROBS)
    )
    assert certify(shuffled, LABELS).rule.predict(shuffled).label.dtype.kind == "i"


def test_a_fitted_scikit_learn_model_is_certified_in_one_call():
    linear = pytest.importorskip("sklearn.linear_model")
    features, labels = np.log(PROBS), ANIMALS[::-1][LABELS]
    for model in (linear.LogisticRegression(), linear.RidgeClassifier()):
        model.fit(features[:1000], labels[:1000])
        fit = certify_model(model, features[1000:], labels[1000:], risk=0.1)
        rows = 1000 + fit.split.test
        assert fit.accuracy == model.score(features[rows], labels[rows])
    with pytest.raises(ContractError, match="fitted classifier"):
        certify_model(linear.LogisticRegression(), features, labels)


def test_abstain_follows_the_threshold_and_an_answer_is_in_its_set():
    rule = certify(PROBS, LABELS, coverage=0.5, risk=0.1).rule
    out = rule.predict(PROBS)
    assert_array_equal(out.abstain, out.confidence < rule.threshold)
    assert out.sets[np.arange(len(PROBS)), out.index][~out.abstain].all()
    released = replace(rule, sets_hold_answers=False).predict(PROBS)
    assert (~released.sets.any(axis=1) & ~released.abstain).any()
    assert_allclose(rule.probabilities(PROBS).max(axis=1), out.confidence)
    assert rule.predict(PROBS[:0]).sets.shape == rule.predict([]).sets.shape == (0, 4)


def test_too_few_rows_abstain_on_everything():
    fit = certify(PROBS[:3], LABELS[:3])
    assert fit.threshold == math.inf
    assert fit.rule.predict(PROBS).abstain.all()
    with pytest.raises(RefusalError, match="at least 3 rows"):
        certify(PROBS[:2], LABELS[:2])


def with_cell(value):
    probs = PROBS.copy()
    probs[7, 2] = value
    return probs


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: certify(with_cell(np.nan), LABELS), "row 7, column '2'"),
        (lambda: certify(with_cell(np.inf), LABELS), "row 7, column '2'"),
        (lambda: certify(with_cell(-0.2), LABELS), "row 7, column '2'.*probability"),
        (lambda: certify(with_cell(3), LABELS), "row 7, column '2'.*add up to"),
        (lambda: certify(PROBS * 10_000, LABELS), "add up to"),
        (lambda: certify(PROBS / 2, LABELS), "add up to 0.5"),
        (lambda: certify(np.log(PROBS), LABELS), "unit setting"),
        (lambda: certify(PROBS, LABELS[1:]), "2,999 values.*3,000 rows"),
        (lambda: certify(PROBS, ANIMALS[LABELS]), "Give classes"),
        (lambda: certify(PROBS, LABELS + 1), "Give classes"),
        (lambda: certify(PROBS, LABELS, range(5)), r"shape of \[rows, 5\]"),
        (lambda: certify(PROBS, LABELS, [0, 1, 1, 2]), "its own name"),
        (lambda: certify(PROBS, LABELS, coverage=90), "coverage must be"),
        (lambda: certify(PROBS, LABELS, alpha=0.1), "no setting 'alpha'"),
        (lambda: certify(PROBS, LABELS, calibrate_share=0.5, test_share=0.5), "no rows to certify"),
        (lambda: certify(PROBS, LABELS).rule.predict(PROBS[:, :3]), r"\[rows, 4\]"),
        (lambda: certify(np.log(PROBS), LABELS, unit="logit").rule.predict(PROBS), "logits"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ContractError, match=message):
        call()


@pytest.mark.slow
def test_groups_restore_the_promise_that_copies_break():
    rng = np.random.default_rng(0)
    copies = np.repeat(np.arange(200), 5)

    def certifies(groups):
        confidence = rng.uniform(0.5, 1, 200)[copies]
        labels = (rng.random(200) > 0.051)[copies]
        fit = certify(confidence, labels, groups=groups, calibration="none", join_repeats=False)
        return fit.threshold < math.inf

    assert np.mean([certifies(None) for _ in range(200)]) > 0.12
    assert np.mean([certifies(copies) for _ in range(400)]) < 0.07


@pytest.mark.slow
def test_every_class_reaches_its_certified_precision():
    def draw(n, seed):
        probs, labels = classifier(n, 3, seed=seed, skill=4)
        flipped = (labels == 0) & (np.random.default_rng(seed + 1).random(n) < 0.09)
        return probs, np.where(flipped, 1, labels)

    new, truth = draw(40_000, 10**6)
    too_risky, below_bound = [], []
    for seed in range(0, 300, 2):
        fit = certify(*draw(2000, seed), risk=0.09, per_class_risk=True)
        out = fit.rule.predict(new)
        answers = [truth[~out.abstain & (out.label == k)] == k for k in range(3)]
        precision = np.array([right.mean() if right.size else 1 for right in answers])
        too_risky.append(precision.min() < 0.91)
        below_bound.append((precision < fit.answers.precision_bounds).any())
        assert fit.answered > 0.2
    assert np.mean(too_risky) <= 0.05
    assert np.mean(below_bound) <= 0.07


def test_results_display_in_a_notebook():
    fit = certify(PROBS, np.array(["<b>", "b", "c", "d"])[LABELS], ["<b>", "b", "c", "d"])
    assert f"{fit.accuracy:.4g}" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()
    assert repr(fit).startswith("Certification(accuracy=")


@pytest.mark.parametrize("calibration", ["temperature", "platt", "isotonic"])
def test_a_rule_with_any_array_cut_short_or_made_nan_is_refused(calibration):
    archive = certify(PROBS, LABELS, calibration=calibration, segments=LABELS % 2).rule.pack()
    for key, array in archive.arrays.items():
        for damaged in (array[:-1], array * np.nan):
            with pytest.raises(ContractError, match="damaged"):
                ClassifierRule.from_archive(
                    replace(archive, arrays={**archive.arrays, key: damaged})
                )


def test_a_rule_of_format_one_still_gives_its_outputs(fixtures):
    rule = surecut.load(fixtures / "rules" / "classifier-v1.rule")
    out = rule.predict([[0.98, 0.01, 0.01, 0], [0.3, 0.05, 0.6, 0.05]])
    assert out.label.tolist() == ["cat", "fox"]
    assert_allclose(out.confidence, [0.820976892522, 0.431581425958])
    assert out.sets.tolist() == [[1, 1, 1, 0], [1, 1, 1, 1]]
    assert out.abstain.tolist() == [False, True]
