import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from samples.decisions import payments
from surecut import ContractError
from surecut.cli import main
from surecut.decisions import decision_cuts
from surecut.errors import Question
from surecut.steps import finish
from surecut.tables import Table, csv_bytes
from surecut.workflows.certify import WORKFLOW
from surecut.workflows.runner import execute, prepare
from tests.classifier.simulated import classifier

TABLE = payments(3000)
SCORES, FRAUD = TABLE["risk_score"], TABLE["label"] == "fraud"
TARGETS = [
    {"recall": 0.9},
    {"fpr": 0.01},
    {"precision": 0.8},
    {"recall": 0.95, "fpr": 0.01},
    {"recall": 0.9, "precision": 0.8},
]


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_every_row_certifies_and_the_saved_rule_cuts_the_user_s_score(target, tmp_path):
    result = surecut.certify(TABLE, **target)
    low, high = decision_cuts(SCORES, FRAUD, **target)
    assert result.values["certified"] and result.values["raw_cuts"] == [low, high]
    out = surecut.load(result.save(tmp_path / "a.rule")).predict(TABLE)
    assert np.array_equal(out.flagged, result.values["raw_threshold"] <= SCORES)
    assert np.array_equal(out.decision == "clear", low > SCORES)
    assert result.values["review"] == out.abstain.mean()
    assert result.rows().column("decision").texts() == out.decision.tolist()
    json.dumps([result.view.text(), [c.spec for c in result.view.charts()]], allow_nan=False)


def test_the_command_says_what_is_promised_and_what_it_costs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_bytes(csv_bytes(Table.of(TABLE)))
    words = "certify a.csv --recall 90% --json --out a.rule"
    values = json.loads(CliRunner().invoke(main, words.split()).stdout)
    rest = np.mean(SCORES[~FRAUD] >= values["raw_threshold"])
    assert values["headline"] == (
        f"Finds at least 90% of 'fraud', with 95% confidence, and flags {rest:.0%} of the rest."
    )
    assert values["fpr"] == rest and values["recall"] > 0.9
    written = CliRunner().invoke(main, ["predict", "a.rule", "a.csv"]).stdout
    assert written.startswith("label,risk_score,decision,abstain,reason\n")
    assert "One cut meets both" in surecut.certify(TABLE, recall=0.6, fpr=0.1).headline


def test_low_scores_may_mean_the_class():
    cut = surecut.certify(TABLE, recall=0.9).values["raw_threshold"]
    falling = {"label": TABLE["label"], "score": -SCORES}
    with pytest.raises(Question, match="lower for 'fraud'"):
        surecut.certify(falling, recall=0.9)
    named = {"label": TABLE["label"], "genuine_score": -SCORES}
    for result in (
        surecut.certify(falling, recall=0.9, low_scores=True),
        surecut.certify(named, recall=0.9),
    ):
        assert result.values["raw_threshold"] == -cut
        assert np.array_equal(result.rule.predict(-SCORES).flagged, cut <= SCORES)


def test_one_class_of_many_from_any_form_of_scores():
    probs, codes = classifier(1000, 3)
    names = np.array(["cat", "dog", "fox"])
    flagged = probs[:, 2] >= decision_cuts(probs[:, 2], codes == 2, recall=0.8).high
    forms = [
        {f"p_{name}": column for name, column in zip(names, probs.T, strict=True)},
        {f"p_{name}": 100 * column for name, column in zip(names, probs.T, strict=True)},
        {f"logit_{name}": np.log(column) + 3 for name, column in zip(names, probs.T, strict=True)},
        {"p_fox": probs[:, 2]},
    ]
    for form in forms:
        rule = surecut.certify({"label": names[codes], **form}, recall=0.8, positive="Fox").rule
        assert np.array_equal(surecut.load(rule.to_bytes()).predict(form).flagged, flagged)
    with pytest.raises(Question, match="which class"):
        surecut.certify({"label": names[codes], **forms[0]}, recall=0.8)


def test_too_few_rows_say_how_many_would_do_and_send_all_to_a_person():
    few = {name: column[:300] for name, column in TABLE.items()}
    result = surecut.certify(few, recall=0.9)
    have = FRAUD[:300].sum()
    assert f"at least 29 rows of 'fraud', and {have} could certify" in result.headline
    assert result.values["more_rows"] == pytest.approx(300 * (29 / have - 1), abs=10)
    assert not result.values["certified"] and result.values["raw_threshold"] is None
    assert result.rule.predict(few).abstain.all()
    useless = surecut.certify(
        {**TABLE, "risk_score": SCORES[::-1]}, precision=0.9, low_scores=False
    )
    assert "more labels would not help" in useless.headline


def test_copies_and_groups_count_once():
    once = surecut.certify(TABLE, recall=0.9).values
    thrice = surecut.certify({k: np.tile(v, 3) for k, v in TABLE.items()}, recall=0.9).values
    assert thrice["positives"] == pytest.approx(once["positives"], abs=2)
    grouped = surecut.certify({**TABLE, "customer_id": np.arange(3000) // 3}, fpr=0.05)
    assert grouped.values["rows"]["certify"] == 1000
    assert "a new 'customer_id'" in grouped.headline


def test_frauds_that_lately_score_low_withdraw_the_promise():
    dated = {**TABLE, "date": np.datetime64("2020-01-01") + np.arange(3000)}
    assert surecut.certify(dated, recall=0.8).values["rows"] == {"certify": 3000, "test": 600}
    hiding = np.where(FRAUD & (np.arange(3000) > 2500), SCORES - 250, SCORES)
    result = surecut.certify({**dated, "risk_score": hiding}, recall=0.8)
    assert result.headline.startswith("Nothing is promised. On the latest rows")
    assert result.values["raw_threshold"] is None and result.rule.predict(SCORES).abstain.all()


def test_a_row_that_cannot_be_read_is_never_cleared():
    rule = surecut.certify(TABLE, recall=0.9).rule
    out = rule.predict({"risk_score": ["300", "", "oops", "700", "300", "310"]})
    assert out.decision.tolist() == ["clear", "review", "review", "flag", "clear", "clear"]
    assert [bool(reason) for reason in out.reason] == out.abstain.tolist()
    with pytest.raises(ContractError, match="another unit"):
        rule.predict({"risk_score": SCORES / 1000})


def test_audit_drift_and_recertify_take_the_rule():
    old = surecut.load(surecut.certify(TABLE, recall=0.9, fpr=0.02).rule.to_bytes())
    usual, changed = payments(seed=1), payments(seed=2)
    changed["risk_score"] -= 90 * (changed["label"] == "fraud")
    assert not surecut.audit(old, usual).values["alarm"]
    assert not surecut.check_drift(old, usual).values["alarm"]
    assert surecut.check_drift(old, {"risk_score": usual["risk_score"] + 30}).values["alarm"]
    broken = surecut.audit(old, changed).values["promises"][0]
    assert (broken["measure"], broken["alarm"]) == ("recall", True)
    again = surecut.recertify(old, surecut.run("predict", old, changed).rows())
    fresh = changed["risk_score"], changed["label"] == "fraud"
    assert again.rule.cuts == decision_cuts(*fresh, recall=0.9, fpr=0.02)
    other = surecut.recertify(old, changed, precision=0.5).rule
    assert other.targets.asked == {"recall": 0.9, "precision": 0.5}


def test_a_trained_model_decides_on_raw_rows(tmp_path, monkeypatch):
    def rows(seed):
        x = np.random.default_rng(seed).normal(size=(3000, 3))
        return {"a": x[:, 0], "b": x[:, 1], "churned": 2 * x[:, 0] + x[:, 1] + x[:, 2] > 2.5}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_bytes(csv_bytes(Table.of(rows(0))))
    words = "train a.csv --target churned --model logistic --recall 0.9 --json --out m"
    values = json.loads(CliRunner().invoke(main, words.split()).stdout)
    assert values["rows"] == {"train": 1800, "certify": 1200, "test": 1200}
    measured = surecut.run("predict", "m", rows(1)).values
    assert measured["certified"] and measured["measured_recall"] > 0.88
    assert measured["flagged"] < 1000
    rule = surecut.load("m")
    assert rule.predict({"a": [3, -3, 900], "b": [0.1, 0.2, 0.3]}).decision.tolist() == [
        "flag",
        "clear",
        "review",
    ]
    assert surecut.recertify("m", rows(2)).rule.model is not None
    assert not surecut.check_drift("m", rows(3)).values["alarm"]


def test_a_slider_refits_nothing_and_the_page_can_go_back_to_answers():
    request = finish(prepare(WORKFLOW, [TABLE], {"recall": 0.9}))
    finish(execute("certify", request))
    steps = []
    moved = finish(execute("certify", replace(request, settings={"recall": 0.8})), steps.append)
    assert steps == [] and moved.values == surecut.certify(TABLE, recall=0.8).values
    back = replace(request, settings={"recall": 0.8, "promise": "risk"})
    assert finish(execute("certify", back)).rule.kind == "classifier"


@pytest.mark.parametrize("seed", range(15))
def test_any_target_on_any_small_table_gives_a_whole_result(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([4, 30, 300]))
    table = {
        "label": np.arange(n) % rng.choice([2, n]) == 0,
        "score": rng.integers(rng.choice([1, 3, 999]), size=n),
    }
    target = {name: rng.uniform(0.01, 0.99) for name in TARGETS[seed % 5]}
    result = surecut.certify(table, low_scores=False, delta=rng.uniform(0.01, 0.9), **target)
    json.dumps([result.view.text(), [c.spec for c in result.view.charts()]], allow_nan=False)
    assert surecut.load(result.outputs()["rule"].content()).cuts == result.rule.cuts


def test_saved_rules_still_give_their_outputs(fixtures):
    triage = surecut.load(fixtures / "rules" / "decision-v2.rule")
    assert triage.predict([300, 500, 700]).decision.tolist() == ["clear", "review", "flag"]
    trained = surecut.load(fixtures / "rules" / "decision_model-v2.rule")
    assert trained.predict({"risk_score": [300, 700]}).decision.tolist() == ["clear", "flag"]
    judge = surecut.load(fixtures / "rules" / "classifier_outcome-v2.rule")
    assert judge.predict([0.01, 0.99]).abstain.tolist() == [True, False]


def test_a_good_model_s_tied_scores_are_no_copies():
    rng = np.random.default_rng(0)
    scores = rng.choice(rng.random(300), 1500)
    table = {"label": (scores > 0.5) != (rng.random(1500) < 0.03), "score": scores}
    assert surecut.certify(table, recall=0.9).values["rows"]["certify"] == 1500


@pytest.mark.parametrize("extra", ["date", "region"])
def test_the_only_column_of_yes_and_no_is_the_label(extra):
    others = {"date": np.datetime64("2020-01-01") + np.arange(3000), "region": ["a", "b"] * 1500}
    table = {"anomaly_score": SCORES, "is_fraud": FRAUD * 1, extra: others[extra]}
    assert surecut.certify(table, recall=0.9).values["positives"] == FRAUD.sum()


def test_a_segment_is_said_to_have_no_effect():
    result = surecut.certify({**TABLE, "region": ["a", "b"] * 1500}, recall=0.9, segment="region")
    assert any("'segment' had no effect" in note for note in result.view.notes)
    assert "segment" not in result.provenance.columns


def test_a_class_1_that_has_nearly_every_row_is_asked_about():
    table = {"label": 1 - 2 * FRAUD, "score": -SCORES}
    with pytest.raises(Question, match="which class"):
        surecut.certify(table, recall=0.9)
    found = surecut.certify(table, recall=0.9, positive="-1", low_scores=True)
    assert found.values["positives"] == FRAUD.sum()


def test_an_anomaly_score_is_no_percentage():
    scores = np.exp((SCORES - 400) / 90)
    assert 0 < np.mean(scores > 100) < 0.01
    result = surecut.certify({"anomaly_score": scores, "is_fraud": FRAUD})
    assert "unbalanced" in {finding.code for finding in result.findings}


def test_triage_that_half_fails_says_which_half_holds():
    headline = surecut.certify(TABLE, recall=0.9, fpr=0.0001).headline
    assert headline.startswith("Triage cannot be certified. A false-alarm rate of 0.01% takes")
    assert headline.endswith("The recall alone can be certified.")


def test_a_few_unlucky_flags_do_not_rule_a_precision_out():
    positive = np.arange(400) < 20
    scores = -np.where(positive, np.arange(400) * 1.3 + 0.5, np.arange(400) * 4.0 - 80)
    headline = surecut.certify({"label": positive, "score": scores}, precision=0.85).headline
    assert "With luck" in headline and "would not help" not in headline
