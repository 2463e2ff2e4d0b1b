import json

import numpy as np
import pytest
from click.testing import CliRunner

import surecut
from samples.events import blood_cells, resonance
from surecut import ContractError, RefusalError
from surecut.cli import main
from surecut.steps import finish
from surecut.tables import Table, csv_bytes, limits, read_table
from surecut.workflows.events import WORKFLOW
from surecut.workflows.request import Request, TooLargeForBrowser
from tests.events.pyhf_answers import asimov_uncertainty
from tests.events.toys import rows_of, three_normals, two_normals

EVENTS = two_normals(2000, 0, spread=0.5)


def fit(events=EVENTS, **settings):
    return surecut.run("events", events, **settings)


def cli(*words):
    done = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def written(path, columns):
    path.write_bytes(csv_bytes(Table.of(columns)))
    return path


def noted(result, text):
    return any(text in note for note in result.view.notes)


@pytest.mark.slow
def test_walkthrough_of_the_higgs_events(real_data, tmp_path):
    events, rule = real_data / "events_atlas_higgs.csv.gz", tmp_path / "higgs.rule"
    values = cli(
        "bin", events, "--label", "Label", "--weight", "KaggleWeight", "--bins", 8,
        "--classifier", "small",
        "--scale", "s=250000/14599", "--scale", "b=250000/7521",
        "--out", rule, "--pyhf", tmp_path / "higgs.json", "--templates", tmp_path / "higgs.csv",
    )  # fmt: skip
    sigma = values["uncertainty"]["s"]
    assert 0.25 < sigma < 0.31
    assert values["bins"] == 8
    assert min(values["effective_events"]) >= 10
    assert all(name.startswith(("DER_", "PRI_")) for name in values["features"])
    assert sum(values["templates"]["s"]) == pytest.approx(717, rel=0.01)
    assert read_table(tmp_path / "higgs.csv").n_rows == 16
    assert sum(cli("predict", rule, events)["bin_counts"]) == 9998
    spec = json.loads((tmp_path / "higgs.json").read_text())
    assert asimov_uncertainty(spec) == pytest.approx(sigma, rel=0.02)


@pytest.mark.slow
def test_bins_of_the_higgs_events_beat_equal_ones_on_average(real_data):
    """On so few events, equal counts win with one seed in five or ten."""
    events, scale = real_data / "events_atlas_higgs.csv.gz", ["s=250000/14599", "b=250000/7521"]
    settings = {"label": "Label", "weight": "KaggleWeight", "bins": 8, "classifier": "small"}
    runs = [surecut.bin_events(events, scale=scale, seed=k, **settings).values for k in range(8)]
    ours, *others = (
        np.mean([values[key]["s"] for values in runs])
        for key in ("uncertainty", "uncertainty_equal_width", "uncertainty_equal_count")
    )
    assert ours < min(others)


@pytest.mark.slow
def test_walkthrough_of_the_blood_cells(real_data, tmp_path):
    table = read_table(real_data / "cells_hipc_w2_1.csv.gz")
    cells = {column.name: column.cells for column in table.columns}
    draws = np.random.default_rng(0).random(table.n_rows)
    labelled = written(tmp_path / "labelled.csv", rows_of(cells, draws < 0.5))
    # The new sample has lost most of one population.
    new = rows_of(cells, draws > np.where(cells["population"] == "2", 0.9, 0.5))
    truth = new.pop("population")
    settings = ("--label", "population", "--classifier", "small")
    values = cli("bin", labelled, *settings, "--out", tmp_path / "cells.rule")
    assert values["measure"] == "fractions"
    assert values["d_efficiency"] > 0.85
    found = cli("predict", tmp_path / "cells.rule", written(tmp_path / "new.csv", new))
    assert found["fit_p_value"] > 0.001
    for name, fraction in found["fractions"].items():
        assert abs(fraction - np.mean(truth == name)) < 3 * found["fraction_errors"][name] < 0.015


def test_nothing_that_betrays_the_label_becomes_a_feature():
    events = resonance(1500)
    signal = events["label"] == "signal"
    traps = {
        "mcWeight": events["weight"] + 1,
        "per_fb": events["weight"] * np.where(signal, 3, 7),
        "sample_id": 3 + 5 * signal,
        "process": np.where(signal, "ggH", np.where(events["pt"] > 30, "top", "Z")),
    }
    result = fit(events | traps | {"W_mass": events["pt"][::-1]}, classifier="logistic")
    assert result.rule.columns == ("mass", "resolution", "pt", "cos_theta", "W_mass")
    assert result.rule.templates.variations == ("slope",)
    assert all(noted(result, name) for name in traps)


def test_a_variation_can_be_named_by_its_columns():
    varied = {"more": EVENTS["weight"] * 1.2, "less": EVENTS["weight"] * 0.9}
    templates = fit(EVENTS | varied, variation="lumi=more:less").rule.templates
    assert templates.slopes[..., 0] == pytest.approx(0.15 * templates.yields)


def test_a_faulty_column_can_be_passed_over():
    faulty = {"x": [*map(str, np.linspace(0, 1, 1999)), "oops"], **EVENTS}
    with pytest.raises(ContractError, match="oops"):
        fit(faulty)
    assert fit(faulty, features="p_s").rule.columns == ("p_s",)


def test_of_two_weighted_classes_the_smaller_is_the_signal():
    events = {"score": EVENTS["p_s"], "weight": EVENTS["weight"], "y": EVENTS["label"] == "b"}
    assert list(fit(events).values["uncertainty"]) == ["false"]


def test_four_times_the_events_halve_the_uncertainty():
    plain, scaled = fit(), fit(scale=["s=4", "b=8/2"])
    assert scaled.values["uncertainty"]["s"] == pytest.approx(plain.values["uncertainty"]["s"] / 2)


@pytest.mark.parametrize("events", [two_normals(3000, 1, negative=0.3), three_normals(3000, 1)])
def test_bins_are_full_enough_and_no_template_is_negative(events):
    signs = np.where(np.arange(3000) % 7 == 0, -1, 1)
    result = fit({**events, "weight": events["weight"] * signs}, bins=60, min_events=15)
    assert min(result.values["effective_events"]) >= 15 - 1e-6
    assert result.rule.templates.yields.min() >= 0
    assert noted(result, f"has {result.rule.n_bins} bins, not 60")


def test_the_recommended_count_is_the_first_near_the_lowest():
    values = fit().values
    curve = {int(count): sigma for count, sigma in values["uncertainty_by_bins"].items()}
    good = [count for count, sigma in curve.items() if sigma <= 1.02 * min(curve.values())]
    assert 2 < values["recommended_bins"] == min(good)


def test_only_a_change_of_the_classifier_retrains_it():
    request = Request({"table": [Table.of(resonance(1500))]}, {}, in_browser=True)

    def trains(**settings):
        request.settings, labels = {"classifier": "logistic", **settings}, []
        finish(WORKFLOW.run(request), lambda progress: labels.append(progress.label))
        return any(label.startswith("Training") for label in labels)

    assert trains()
    assert not trains(bins=5)
    assert not trains(min_events=40, scale="signal=2", normalisation="background=5%")
    assert trains(features="mass")
    with pytest.raises(TooLargeForBrowser):
        trains(classifier="boosting")


def test_trees_can_take_the_networks_place(tmp_path):
    pytest.importorskip("sklearn")
    events = resonance(600)
    result = fit(events, classifier="boosting", features="mass", bins=3)
    assert result.values["classifier"].startswith("Gradient boosting")
    loaded = surecut.load(result.save(tmp_path / "trees.rule"))
    assert loaded.fill(events).sums == pytest.approx(result.rule.templates.sums)


def test_predict_estimates_a_mixture_and_notices_a_stranger():
    rule, shares = (
        fit(blood_cells(3000), classifier="logistic").rule,
        [0.1, 0.3, 0.1, 0.3, 0.1, 0.1],
    )
    new = blood_cells(3000, 1, shares)
    found = surecut.run("predict", rule, new).values
    for name, fraction in found["fractions"].items():
        assert (
            abs(fraction - np.mean(new["population"] == name)) < 3 * found["fraction_errors"][name]
        )
    shifted = surecut.run("predict", rule, {**new, "CD45RA": np.full(3000, 7.0)})
    assert shifted.view.tone == "caution"


def test_templates_are_filled_block_by_block(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 10_000)
    rule, other = fit().rule, two_normals(3000, 1)
    arguments = rule.save(tmp_path / "a.rule"), written(tmp_path / "other.csv", other)
    cli("templates", *arguments, "--scale", "s=2", "--out", tmp_path / "templates.csv")
    found = read_table(tmp_path / "templates.csv").column("yield").numbers()
    assert found == pytest.approx((rule.fill(other).yields * [1, 2]).ravel())


@pytest.mark.parametrize(
    ("changes", "settings", "error", "message"),
    [
        ({}, {"interest": "q"}, ContractError, "none of the classes: 'b', 's'"),
        ({}, {"scale": "s=-1"}, ContractError, "a class and a number"),
        ({}, {"scale": ["s=1", "S=2"]}, ContractError, "twice"),
        ({}, {"interest": "", "normalisation": ["s=1", "b=1"]}, ContractError, "every class"),
        ({}, {"variation": "jes=a:b:c"}, ContractError, "one or two columns"),
        ({}, {"features": ["p_s", "weight"]}, ContractError, "cannot be features"),
        ({}, {"bins": 1}, RefusalError, "Set bins to 2 or more"),
        ({}, {"min_events": 5000}, RefusalError, "lower the min_events"),
        ({"weight": np.where(EVENTS["label"] == "s", -1, 1)}, {}, RefusalError, "zero or less"),
        ({"weight": np.r_[np.ones(1999), np.nan]}, {}, ContractError, "row 1999, column 'weight'"),
        ({"p_s": np.r_[np.nan, EVENTS["p_s"][1:]]}, {}, ContractError, "row 0, column 'p_s'"),
        ({"p_b": np.r_[5, 1 - EVENTS["p_s"][1:]]}, {}, ContractError, "row 0, .* add up to"),
        ({"label": ["s"] * 2000}, {}, RefusalError, "only the class 's'"),
        ({"label": ["s"] * 1998 + ["b"] * 2}, {}, RefusalError, "fewer than 5 rows of 'b'"),
        ({"label": np.arange(2000)}, {}, RefusalError, "the limit is 50"),
        ({"p_s": np.ones(2000)}, {}, RefusalError, "no column to tell the classes by"),
    ],
)
def test_bad_input_is_explained(changes, settings, error, message):
    with pytest.raises(error, match=message):
        fit(EVENTS | changes, **settings)
