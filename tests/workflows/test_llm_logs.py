"""What language models log, and tables in which one class has nearly all the rows."""

import numpy as np
import pytest

import surecut
from surecut import ContractError
from surecut.classifier import abstention_threshold
from surecut.schema.jobs import fitting_jobs
from surecut.tables import Table, read_table
from tests.classifier.simulated import classifier

RNG = np.random.default_rng(0)
SURE = RNG.random(800)
RIGHT = RNG.random(800) < SURE
BEST = abstention_threshold(SURE, RIGHT, 0.25)
PROBS, CODES = classifier(1500, 4, skill=4)
OPTIONS = np.array(list("ABCD"))


def options(values, pattern="p_{}", labels=OPTIONS[CODES]):
    return {
        "gold": labels,
        **{pattern.format(k): v for k, v in zip(OPTIONS, values.T, strict=True)},
    }


@pytest.mark.parametrize(
    "table",
    [
        {"confidence": SURE, "correct": RIGHT * 1},
        {"confidence": SURE * 100, "is_correct": RIGHT},
        {"p_correct": SURE, "answerCorrect": np.where(RIGHT, "Yes", "No")},
        {"confidence": SURE, "verdict": np.where(RIGHT, "Correct", "Incorrect")},
        {"confidence": SURE, "wrong": ~RIGHT},
        {"avg_logprob": np.log(SURE), "correct": RIGHT},
        {"label": RNG.integers(2, size=800), "confidence": SURE, "correct": RIGHT},
        {"category": OPTIONS[CODES[:800]], "confidence": SURE, "exact_match": RIGHT * 1.0},
    ],
    ids=lambda table: ",".join(table),
)
def test_being_right_is_an_outcome_and_a_low_confidence_is_no_answer(table, tmp_path):
    assert fitting_jobs([Table.of(table)]) == ["certify"]
    result = surecut.certify(table, risk=0.25)
    assert result.values["accuracy"] == RIGHT.mean()
    rule = surecut.load(result.save(tmp_path / "a.rule"))
    out, (score,) = rule.predict(table), result.provenance.columns["score"]
    assert np.array_equal(~out.abstain, BEST.threshold <= SURE)
    assert np.array_equal(~out.abstain, table[score] >= result.values["raw_threshold"])
    assert list(out.columns()) == ["confidence", "abstain", "reason"]
    measured = surecut.run("predict", rule, table).values["measured_error"]
    assert measured == BEST.errors / BEST.answered


def test_a_setting_says_whether_the_label_is_an_outcome():
    named = surecut.certify({"label": RIGHT, "score": SURE}, outcome=True, risk=0.25)
    assert named.values["answered"] == BEST.answered / 800
    answers = surecut.certify({"correct_answer": RIGHT, "score": SURE}, label="correct_answer")
    assert answers.values["accuracy"] > 0.7


def test_a_stray_outcome_is_named():
    with pytest.raises(ContractError, match="found 'maybe' which says neither right nor wrong"):
        surecut.certify({"confidence": SURE, "correct": ["maybe", *map(str, RIGHT[1:])]})


def test_a_score_of_doubt_is_refused():
    with pytest.raises(ContractError, match="no confidence"):
        surecut.certify({"score": 1 - SURE, "correct": RIGHT})


def test_probabilities_that_fall_short_of_one_and_their_logarithms_read_alike():
    short = PROBS * RNG.uniform(0.3, 1, (1500, 1))
    whole = surecut.certify(options(PROBS)).rule.predict(PROBS)
    for table in (options(short), options(np.log(short), "logprob_{}")):
        result = surecut.certify(table)
        out = result.rule.predict(table)
        assert result.values["raw_threshold"] is None
        assert np.array_equal(out.abstain, whole.abstain)
        assert np.allclose(out.confidence, whole.confidence, atol=1e-6)


@pytest.mark.parametrize("cell", ["", "-inf", "-Infinity", np.nan, -np.inf])
def test_options_that_the_model_did_not_list_are_very_unlikely(cell):
    logs = np.log(PROBS).round(6)
    listed = np.where(logs < -8, cell, logs.astype(str) if isinstance(cell, str) else logs)
    result = surecut.certify(options(listed, "logprob_{}"))
    filled = surecut.certify(options(np.where(logs < -8, -20, logs), "logprob_{}"))
    assert result.values["threshold"] == filled.values["threshold"] is not None
    listed[0] = cell
    out = result.rule.predict(options(listed, "logprob_{}"))
    assert np.flatnonzero(out.reason != "").tolist() == [0]


def test_a_label_with_no_column_is_a_wrong_answer_that_no_set_holds():
    labels = np.where(np.arange(1500) % 25 == 0, "E", OPTIONS[CODES])
    result = surecut.certify(options(PROBS, labels=labels), risk=0.1, calibration="none")
    right = OPTIONS[PROBS.argmax(1)] == labels
    assert result.values["accuracy"] == right.mean()
    assert (
        result.values["answered"] == abstention_threshold(PROBS.max(1), right, 0.1).answered / 1500
    )
    assert result.values["coverage"] == pytest.approx(0.9, abs=0.01)
    assert any("'E'" in note for note in result.view.notes)
    assert not any("remove" in note for note in result.view.notes)
    beyond = surecut.certify(options(PROBS, labels=labels), coverage=0.99)
    assert "coverage_out_of_reach" in {finding.code for finding in beyond.findings}
    assert beyond.rule.coverage_floor < 0.96


def test_on_unbalanced_classes_recall_and_the_baseline_lead():
    p = 1 / (1 + np.exp(4.5 - 1.2 * np.random.default_rng(0).normal(size=5000)))
    table = {"label": np.where(RNG.random(5000) < p, "fraud", "ok"), "p_fraud": p}
    result = surecut.certify(table)
    out, fraud = result.rule.predict(table), table["label"] == "fraud"
    assert result.values["recall"] == np.mean((out.label == "fraud")[fraud]) < 0.1
    assert result.values["majority_baseline"] == np.mean(~fraud)
    assert result.headline.startswith("Finds ")
    assert "always saying 'ok' would be right 98%" in result.headline
    assert result.view.tone == "caution"


@pytest.mark.slow
def test_real_answers_to_exam_questions(real_data):
    table = read_table(real_data / "llm_mmlu_confidence.csv")
    result = surecut.certify(table, risk=0.3)
    assert "for the same 16 values of 'subject' only" in result.headline
    answered = ~result.rule.predict(table).abstain
    sure, right = table.matrix(["confidence", "correct"]).T
    assert np.array_equal(answered, sure >= result.values["raw_threshold"])
    assert answered.sum() == abstention_threshold(sure, right, 0.3).answered
    assert right[answered].mean() > 0.7


def test_a_fault_judges_a_confidence_but_is_what_a_detector_finds():
    judged = surecut.certify({"confidence": SURE, "hallucinated": ~RIGHT}, risk=0.25)
    assert judged.values["answered"] == BEST.answered / 800
    detected = surecut.certify({"confidence": 1 - SURE, "hallucinated": ~RIGHT})
    assert detected.rule.scorer.format.layout == "binary"


def test_the_advice_for_a_perplexity_certifies_the_same_answers():
    table = {"perplexity": 1 / SURE, "correct": RIGHT}
    with pytest.raises(ContractError, match="--low-scores"):
        surecut.certify(table)
    rule = surecut.certify(table, precision=0.75, low_scores=True).rule
    assert np.array_equal(rule.predict(table).flagged, BEST.threshold <= SURE)


@pytest.mark.parametrize("calibration", ["temperature", "platt", "isotonic", "none"])
def test_the_grid_never_certifies_on_rows_that_moved_its_cuts(calibration):
    table = {"confidence": SURE, "correct": RIGHT}
    uses = surecut.certify(table, abstention="grid", calibration=calibration).rows()
    shared = any("calibrate|certify" in use for use in uses.column("used_to").texts())
    assert shared == (calibration == "none")
