"""From one file for each sample to a fitted signal."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from surecut import ContractError, Question
from surecut.cli import main
from surecut.events import fit_counts
from surecut.tables import Table, csv_bytes, limits
from tests.events.toys import jets, rows_of, two_normals, without

SIMULATED = two_normals(6000, 0)
RULE = surecut.bin_events(SIMULATED, normalisation="b=10%").rule


def observed(mu, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(np.repeat([1.5, 0], rng.poisson([300 * mu, 20_000])))
    return {"p_s": 1 / (1 + np.exp(1.125 - 1.5 * x))}


def cli(*words, status=0):
    done = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output if status else json.loads(done.stdout)


def codes(result):
    return [finding.code for finding in result.findings]


def write(folder, files):
    for name, columns in files.items():
        (folder / name).write_bytes(csv_bytes(Table.of(columns)))


def test_the_result_is_the_fit_to_the_bin_counts():
    data = observed(4)
    result, counts = surecut.fit_signal(RULE, data), np.bincount(RULE.predict(data))
    expected = fit_counts(RULE.templates, RULE.likelihood, counts)
    low, high = result.values["mu_interval_95"]
    assert result.values["mu"] == expected.mu
    assert (low, high) == expected.interval_95
    assert low < 4 < high
    workspace = json.loads(result.outputs()["pyhf"].content())
    assert workspace["observations"][0]["data"] == counts.tolist()
    assert [chart.title for chart in result.view.charts()][-1] == "Pulls"


def test_simulated_events_count_as_they_did_in_the_templates():
    rule = surecut.bin_events(SIMULATED, scale="s=3").rule
    result = surecut.fit_signal(rule, SIMULATED)
    assert result.values["mu"] == pytest.approx(1, abs=1e-4)
    assert "pseudo_data" in codes(result)


def test_labelled_rows_without_weights_are_a_question_for_a_rule_with_scales():
    events = without(SIMULATED, "weight")
    rule = surecut.bin_events(events, scale="s=0.1").rule
    with pytest.raises(Question, match="one observed event"):
        surecut.fit_signal(rule, events)
    assert surecut.fit_signal(rule, events, counting="once").values["mu"] == pytest.approx(10)


def test_rows_labelled_data_are_observed_and_never_a_background():
    data = observed(2)
    size = len(data["p_s"])
    rest = {"label": np.full(size, "Data"), "weight": np.full(size, np.nan)}
    both = {name: np.r_[SIMULATED[name], (data | rest)[name]] for name in SIMULATED}
    binned = surecut.bin_events(both, normalisation="b=10%")
    assert binned.rule.templates.sums == pytest.approx(RULE.templates.sums)
    assert "observed_rows" in codes(binned)
    assert surecut.fit_signal(RULE, both).values == surecut.fit_signal(RULE, data).values


@pytest.mark.parametrize("name", ["dataB2", "data_tail", "run2019", "s_region", "data17"])
def test_every_unweighted_file_is_fitted_whatever_its_name(name):
    data = observed(2)
    parts = [Table.of(rows_of(data, slice(at, None, 2)), ("data17", name)[at]) for at in (0, 1)]
    simulated = Table.of(without(rows_of(SIMULATED, SIMULATED["label"] == "b"), "label"), "b.csv")
    result = surecut.fit_signal(RULE, *parts, simulated)
    assert result.values == surecut.fit_signal(RULE, data).values
    assert "'b.csv'" in result.findings[codes(result).index("observed_rows")].message


@pytest.mark.parametrize(
    ("more", "named"), [({"weight": [2.0, 1.0]}, "'data18'"), ({"label": ["muons"] * 2}, "'muons'")]
)
def test_rows_that_are_neither_observed_nor_of_a_class_are_not_dropped(more, named):
    with pytest.raises(ContractError, match=f"2 rows of {named}"):
        surecut.fit_signal(RULE, observed(1), Table.of({"p_s": [0.2, 0.4]} | more, "data18"))


def test_observed_events_with_a_weight_of_zero_count_once_beside_simulated_ones():
    data = observed(2)
    found = surecut.fit_signal(RULE, data | {"weight": 0 * data["p_s"]}, SIMULATED)
    assert found.values == surecut.fit_signal(RULE, data).values


@pytest.mark.parametrize("values", [[-999], [-5, -5, -5]])
def test_a_code_for_no_score_stops_the_fit(values):
    with pytest.raises(ContractError, match="a code for no value"):
        surecut.fit_signal(RULE, {"p_s": np.r_[observed(1)["p_s"], values]})


def test_a_code_in_a_feature_stops_the_fit_unless_the_labelled_events_had_it():
    events, data = jets(600, 0), without(jets(300, 1), "label", "weight")
    data["angle"][5] = -999
    with pytest.raises(ContractError, match=r"row 5, column 'angle'.*a code for no value"):
        surecut.fit_signal(surecut.bin_events(events, classifier="logistic").rule, data)
    events["angle"][7] = -999
    rule = surecut.bin_events(events, classifier="logistic").rule
    assert sum(surecut.fit_signal(rule, data).values["bin_counts"]) == 300


def test_an_event_far_in_the_tail_is_counted_and_pointed_out():
    data = np.r_[observed(1)["p_s"], 3.7]
    result = surecut.fit_signal(RULE, {"p_s": data})
    assert result.values["bin_counts"] == np.bincount(np.digitize(data, RULE.edges)).tolist()
    assert "far_scores" in codes(result)


@pytest.mark.parametrize("name", ["dataD", "data18_periodA", "SingleMuon"])
def test_observed_events_of_weight_one_never_pass_quietly_as_a_background(name):
    score = observed(1)["p_s"][::20]
    real = {"p_s": score, "weight": np.ones(len(score))}
    result = surecut.bin_events({"simulated": SIMULATED, name: real})
    if name in result.rule.classes:
        assert name == "SingleMuon" and "unweighted_class" in codes(result)
    else:
        assert result.rule.templates.sums == pytest.approx(
            surecut.bin_events(SIMULATED).rule.templates.sums
        )


def test_a_yield_of_zero_has_no_lower_error():
    result = surecut.fit_signal(RULE, {"p_s": 0.97 * observed(0)["p_s"]})
    assert result.values["mu"] == 0
    assert "−" not in result.headline


def test_events_that_the_templates_do_not_describe_are_not_trusted():
    result = surecut.fit_signal(RULE, {"p_s": np.random.default_rng(0).beta(8, 12, 20_000)})
    assert "do not trust it" in result.headline
    assert result.view.tone == "caution"


def test_an_unreadable_event_stops_the_fit():
    data = observed(1)
    data["p_s"][7] = np.nan
    with pytest.raises(ContractError, match="row 7, column 'p_s'"):
        surecut.fit_signal(RULE, data)


def test_weighted_rows_give_no_fraction():
    assert "fractions" not in surecut.run("predict", RULE, SIMULATED).values
    assert surecut.run("predict", RULE, observed(1)).values["fractions"]["s"] < 0.03
    with pytest.raises(surecut.RefusalError, match="has weights"):
        RULE.estimate_fractions(SIMULATED)


def test_one_file_for_each_sample_gives_what_one_table_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 50_000)
    nominal, up = jets(2000, 0), jets(2000, 0, 1.02)
    order = np.argsort(nominal["label"], kind="stable")
    nominal, up = rows_of(nominal, order), rows_of(up, order)
    top, signal = nominal["label"] == "b", nominal["label"] == "s"
    scale = {"sf_up": 1 + nominal["angle"] / 50}
    data = without(jets(1500, 1), "label", "weight")
    files = {
        "b.csv": without(rows_of(nominal | scale, top), "label"),
        "s.csv": without(rows_of(nominal, signal), "label") | {"truth_pt": nominal["pt"][signal]},
        "b_high.csv": without(rows_of(up, top), "label"),
        "data.csv": data,
    }
    write(tmp_path, files | {"all.csv": nominal | {"sf_up": np.where(top, scale["sf_up"], 1)}})
    settings = ("--classifier", "logistic", "--shifted", "jes=b_high.csv")
    apart = cli("bin", "b.csv", "s.csv", "data.csv", *settings, "--out", "a.rule")
    together = cli("bin", "all.csv", *settings)
    assert apart["features"] == ["mass", "pt", "angle"]
    assert apart["variations"] == ["sf", "jes"]
    assert apart["uncertainty"] == pytest.approx(together["uncertainty"])
    refilled = cli("templates", "a.rule", "s.csv", "b.csv")
    assert refilled["uncertainty"] == pytest.approx(apart["uncertainty"])
    assert sum(cli("fit", "a.rule", "data.csv", "b.csv")["bin_counts"]) == 1500
    for job, twice in (("fit", "data.csv"), ("templates", "s.csv")):
        assert "would count twice" in cli(job, "a.rule", twice, "b.csv", twice, status=2)
    assert cli("inspect", "a.rule", "--pyhf", "a.json")["uncertainty"] == apart["uncertainty"]
    assert "jes" in (tmp_path / "a.json").read_text()
    refusal = cli("bin", "all.csv", *settings, "--templates", "b_high.csv", status=2)
    assert "is an input" in refusal


def test_a_rule_saved_without_its_result_still_shows_its_uncertainty_and_templates():
    result = surecut.run("inspect", surecut.load(RULE.to_bytes()))
    sigma = RULE.likelihood.covariance(RULE.templates)[0, 0] ** 0.5
    assert result.values["uncertainty"] == {"s": pytest.approx(sigma)}
    assert {"templates", "pyhf"} <= set(result.outputs())
