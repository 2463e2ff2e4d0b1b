"""What a rule does with rows that are unlike those it was certified on."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import surecut
from surecut.cli import main
from surecut.errors import ContractError

UNITS = {
    "probability": lambda logit: (1 / (1 + np.exp(-logit))).round(3),
    "percent": lambda logit: (100 / (1 + np.exp(-logit))).round(1),
    "logit": lambda logit: logit.round(3),
}


def scores(unit="probability", seed=0, centre=0, n=2000):
    rng = np.random.default_rng(seed)
    logit = rng.normal(centre, 5 if centre == 0 else 2.5, n)
    label = (rng.random(n) < 1 / (1 + np.exp(-logit))) * 1
    return pd.DataFrame({"label": label, "score": UNITS[unit](logit)})


@cache
def rule_for(unit="probability", centre=0):
    return surecut.certify(scores(unit, centre=centre), unit=unit).rule


def members(seed=0, n=3000):
    rng = np.random.default_rng(seed)
    rate, member, kilos = rng.random(n), rng.random(n) < 0.5, rng.normal(70, 10, n)
    label = np.where(rate + member / 2 + rng.normal(0, 0.05, n) > 0.75, "yes", "no")
    plan, when = rng.choice(["basic", "plus", "pro"], n), np.datetime64("2024-01-01")
    joined = (when + rng.integers(365, size=n)).astype(str)
    columns = {"rate": rate, "member": member, "kilos": kilos, "plan": plan, "joined": joined}
    return pd.DataFrame({**columns, "label": label})


@cache
def model():
    return surecut.train(members(), target="label", model="logistic").rule


def predict(rule, table):
    return surecut.run("predict", rule, table)


@pytest.mark.parametrize("centre", [0, -7], ids=["balanced", "rare"])
@pytest.mark.parametrize("given", UNITS)
@pytest.mark.parametrize("certified", UNITS)
def test_scores_in_another_unit_are_refused(certified, given, centre):
    rule, new = rule_for(certified, centre), scores(given, 1, centre)[["score"]]
    if given == certified:
        assert predict(rule, new).values["certified"]
        return
    for apply in (lambda: predict(rule, new), lambda: rule.predict(new.score.to_numpy())):
        with pytest.raises(ContractError, match="unit"):
            apply()


def test_a_refusal_at_the_end_of_a_file_leaves_no_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule_for("percent").save("a.rule")
    scores("percent", 1).astype(str).assign(score=lambda t: t.score + "%").to_csv("new.csv")
    done = CliRunner().invoke(main, ["predict", "a.rule", "new.csv", "--out", "out.csv"])
    assert (done.exit_code, (tmp_path / "out.csv").exists()) == (2, False)
    assert "81% is 0.81" in done.stderr


def test_a_sorted_file_is_judged_whole_and_not_block_by_block(monkeypatch):
    monkeypatch.setattr("surecut.workflows.blocks.ROWS_PER_STEP", 100)
    result = predict(rule_for("percent"), scores("percent", 1).sort_values("score"))
    assert (result.values["certified"], result.values["unread"]) == (True, 0)


@pytest.mark.parametrize("cell", ["", "oops", "inf", "-1"])
def test_one_bad_score_costs_one_row(cell):
    clean = scores(seed=1)
    spoilt = clean.astype({"score": str})
    spoilt.loc[5, "score"] = cell
    before, after = rule_for().predict(clean), rule_for().predict(spoilt)
    assert np.flatnonzero(after.reason != "").tolist() == [5]
    assert (after.label[5], after.abstain[5], after.sets[5].all()) == (None, True, True)
    assert np.array_equal(np.delete(before.confidence, 5), np.delete(after.confidence, 5))
    assert predict(rule_for(), spoilt).values["certified"]


def test_a_bad_row_of_probabilities_and_an_unseen_top_label_abstain():
    table = scores().assign(p_1=lambda t: t.score, p_0=lambda t: 1 - t.score).drop(columns="score")
    rows = [[0.001, 0.999]] * 3 + [[np.nan, 0.5], [0.9, 0.9]]
    assert surecut.certify(table).rule.predict(rows).abstain.tolist() == [0, 0, 0, 1, 1]
    top = {"label": table.label, "prediction": (table.p_1 > 0.5) * 1}
    rule = surecut.certify({**top, "confidence": table[["p_0", "p_1"]].max(axis=1)}).rule
    out = rule.predict({"prediction": [1, 7], "confidence": [1.0, 1.0]})
    assert out.abstain.tolist() == [False, True]
    assert out.reason[1] == "column 'prediction' has no class that the rule knows"


def test_labels_in_the_file_are_counted_and_can_refute_the_rule():
    new = scores(seed=1)
    out, result = rule_for().predict(new), predict(rule_for(), new)
    assert result.values["measured_error"] == (out.label != new.label)[~out.abstain].mean()
    assert "in the long run" in result.headline
    refuted = predict(rule_for(), new.assign(label=1 - new.label))
    assert not refuted.values["certified"]
    assert "own labels refute" in refuted.headline


def test_an_unlucky_small_batch_seldom_loses_the_promise():
    kept = [predict(rule_for(), scores(seed=seed, n=200)).values["certified"] for seed in range(50)]
    assert all(kept)


@pytest.mark.parametrize("spelling", [(0, 1), ("No", "Yes"), ("FALSE", "TRUE"), (0.0, 1.0)])
def test_true_is_one_is_yes(spelling):
    new = members(1, 300)
    respelled = new.assign(member=np.array(spelling)[new.member * 1])
    assert np.array_equal(model().predict(new).confidence, model().predict(respelled).confidence)


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("rate", lambda cells: cells * 100),
        ("kilos", lambda cells: cells * 2.2046),
        ("kilos", lambda cells: cells / 1000),
        ("member", lambda cells: None),
        ("rate", lambda cells: np.nan),
        ("plan", lambda cells: "tier " + cells),
        ("joined", lambda cells: "pending"),
    ],
)
def test_a_column_that_has_changed_is_named_and_nothing_is_promised(column, change):
    new = members(1, 300).drop(columns="label")
    assert predict(model(), new).values["certified"]
    new[column] = change(new[column])
    result = predict(model(), new)
    assert result.headline.startswith(f"Nothing is promised. Column {column!r}")
    assert not result.values["certified"]
    assert model().predict(new).abstain.all()


def test_a_column_that_was_sometimes_blank_may_stay_so_but_not_go_blank():
    def gapped(table, share):
        return table.assign(rate=table.rate.mask(np.arange(len(table)) % 100 < 100 * share))

    rule = surecut.train(gapped(members(), 0.05), target="label", model="logistic").rule
    assert predict(rule, gapped(members(1, 500), 0.05)).values["unread"] == 0
    assert not predict(rule, gapped(members(1, 500), 1)).values["certified"]


def test_a_text_with_no_known_word_abstains():
    from samples.tickets import tickets

    rule = surecut.train(tickets(1500), target="team", model="logistic").rule
    row = {"channel": "chat", "earlier_tickets": 0}
    out = rule.predict([{**row, "text": "Моя посылка"}, {**row, "text": "My parcel is late"}])
    assert out.reason.tolist() == ["column 'text' has no word that the rule knows", ""]


def test_dates_are_read_in_the_order_that_they_show_and_refused_if_they_show_none():
    new = members(1, 300)
    american = new.assign(joined=pd.to_datetime(new.joined).dt.strftime("%m/%d/%Y"))
    assert np.array_equal(model().predict(new).confidence, model().predict(american).confidence)
    with pytest.raises(ContractError, match="the day or the month first"):
        model().predict(american[pd.to_datetime(new.joined).dt.day <= 12])


def test_a_similarity_rule_minds_its_unit_and_how_rare_the_matches_are():
    rng = np.random.default_rng(0)
    match = rng.random(4000) < 0.5
    table = pd.DataFrame({"match": match, "similarity": rng.normal(0.3 + 0.4 * match, 0.1)})
    rule, new = surecut.certify_similarity(table[:2000]).rule, table[2000:]
    assert predict(rule, new).values["certified"]
    with pytest.raises(ContractError, match="another unit"):
        predict(rule, new.assign(similarity=new.similarity * 100))
    shifted = new.assign(similarity=(1 + new.similarity) / 2)[["similarity"]]
    assert "on the scale" in predict(rule, shifted).headline
    rare = pd.concat([new[~new.match], new[new.match][:10]])[["similarity"]]
    assert predict(rule, rare).headline.startswith("Nothing is promised. Only")


def test_blanks_that_were_filled_with_zero_are_noticed():
    new = members(1, 300).drop(columns="label")
    new.loc[::3, "kilos"] = new.loc[::3, "rate"] = 0
    assert "'rate' is 0, as if blanks had been filled in" in predict(model(), new).headline
    assert model().predict(new).abstain[::3].all()


def test_two_exports_in_two_units_get_no_promise():
    joined = pd.concat([scores("percent", 1, n=500), scores("probability", 2, n=1500)])
    assert "in another unit" in predict(rule_for("percent"), joined[["score"]]).headline


def test_a_rule_takes_a_list_of_records():
    assert rule_for().predict([{"score": 1.0}, {"score": 0.5}]).abstain.tolist() == [False, True]


def test_a_batch_that_is_mostly_abstained_on_gets_no_promise():
    unsure = pd.DataFrame({"score": np.random.default_rng(0).normal(0.5, 0.05, 400)})
    assert predict(rule_for(), unsure).view.void.code == "far_fewer_answers"
    assert predict(rule_for(), unsure[:3]).values["certified"]
