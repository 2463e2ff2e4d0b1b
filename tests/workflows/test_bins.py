"""The binning job, from a table to a rule and back."""

import json

import numpy as np
import pytest

import surecut
from surecut.binning import ScoreSample, fit_quantizer
from tests.benchmarks import binning_cases as inputs

SCORES, WEIGHTS = inputs.weighted(3000, 2)
TABLE = {"mu": SCORES[:, 0], "nu": SCORES[:, 1]}


def bins_of(result):
    return result.rows().column("bin").numbers()


def test_rule_is_the_library_fit_and_predict_finds_its_columns(tmp_path):
    result = surecut.run("bin", {**TABLE, "weight": WEIGHTS}, bins=6)
    fit = fit_quantizer(ScoreSample(SCORES, WEIGHTS), n_bins=6)
    values = json.loads(json.dumps(result.values, allow_nan=False))
    assert values["d_efficiency"] == pytest.approx(fit.train_report.geometric_mean_retention)
    assert values["held_out_rows"] == 600
    assert abs(values["held_out_d_efficiency"] - values["d_efficiency"]) < 0.03
    path = result.save(tmp_path / "rule")
    shuffled = {"NU": TABLE["nu"], "other": WEIGHTS, "mu": TABLE["mu"]}
    assert (bins_of(surecut.run("predict", path, shuffled)) == fit.labels).all()
    with pytest.raises(surecut.ContractError, match="no column named 'mu', 'nu'"):
        surecut.run("predict", path, {"x": TABLE["mu"], "y": TABLE["nu"]})


def test_bookkeeping_columns_never_become_parameters():
    rng = np.random.default_rng(0)
    extras = {
        "EventId": np.arange(3000) // 2,
        "serial": rng.permutation(3000),
        "mc_weight": WEIGHTS,
        "label": rng.integers(2, size=3000),
        "note": ["text"] * 3000,
    }
    result = surecut.run("bin", {**extras, **TABLE})
    assert result.values["parameters"] == ["mu", "nu"]
    assert all(repr(name) in " ".join(result.view.notes) for name in extras)


@pytest.mark.parametrize(
    ("settings", "solver", "criterion"),
    [
        ({"solver": "lloyd"}, "mahalanobis_lloyd", "d_optimality"),
        ({"solver": "kmeans"}, "kmeans", "normalized_trace"),
        ({"criterion": "trace"}, "kmeans", "normalized_trace"),
        ({"solver": "soft", "interest": "NU"}, "soft_voronoi", "profiled_d_optimality"),
        ({"scores": "mu", "interest": "mu"}, "scalar_dp", "d_optimality"),
    ],
)
def test_solver_and_criterion_follow_each_other(settings, solver, criterion):
    result = surecut.run("bin", TABLE, **settings)
    assert (result.values["solver"], result.values["criterion"]) == (solver, criterion)
    assert result.values["d_efficiency"] > 0.9
    assert all(chart.to_svg() for chart in result.view.shareable().charts())


def test_default_count_suits_the_parameters_and_the_rows():
    assert surecut.run("bin", inputs.normal(400, 9)[0]).values["bins"] == 16
    tiny = surecut.run("bin", {"s": [-1.5, 0.5, 0.5, 1.0]})
    assert (tiny.values["bins"], tiny.values["held_out_d_efficiency"]) == (3, None)
    assert "no held-out check" in tiny.view.notes[0]


def test_too_few_bins_lead_the_result():
    view = surecut.run("bin", TABLE, bins=2).view
    assert view.headline.startswith("Too few bins")
    assert view.tone == "caution"


def test_heavy_tails_get_no_interval():
    assert not surecut.run("bin", TABLE).view.notes
    heavy = surecut.run("bin", inputs.heavy_tailed(10_000, 2)[0])
    assert "heavy_tails" in [finding.code for finding in heavy.findings]
    assert heavy.values["held_out_interval"] is None


def test_redundant_column_is_named_and_still_checked():
    result = surecut.run("bin", {**TABLE, "total": SCORES.sum(axis=1)})
    assert "'total' is redundant" in result.view.notes[0]
    assert result.values["held_out_d_efficiency"] > 0.9


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        ({"s": ["1.5", "-2", "oops", "0.3"]}, {}, "row 2, column 's'"),
        ({"s": [1.5, -2, 1], "t": ["0.5", "1.2-", "x"]}, {}, "column 't'"),
        ({"s": [1.5, np.nan, -0.5]}, {}, "row 1, column 's'"),
        ({"s": [1.5, -2.0], "weight": [1, -1]}, {}, "row 1, column 'weight'"),
        ({"name": ["a", "b"]}, {}, "found 0 among 'name'"),
        (TABLE, {"interest": "mu", "solver": "kmeans"}, "one of 'auto', 'soft'"),
        (TABLE, {"interest": "sigma"}, "no column named 'sigma'"),
    ],
)
def test_bad_input_is_explained(table, settings, words):
    with pytest.raises(surecut.ContractError, match=words):
        surecut.run("bin", table, **settings)


def test_scorequant_rules_take_columns_by_position(fixtures):
    for path in sorted((fixtures / "binning" / "scorequant").glob("*.sqz")):
        rows = surecut.run("predict", path, path.with_suffix(".csv")).rows()
        assert rows.column("bin").texts() == rows.column("input_bin").texts()
    with pytest.raises(surecut.ContractError, match="takes 3 score columns"):
        surecut.run("predict", path, TABLE)


@pytest.mark.slow
def test_cell_fractions_hold_up_on_held_out_rows(real_data):
    values = surecut.run("bin", real_data / "cell_fraction_scores.csv.gz").values
    assert values["d_efficiency"] > 0.9539
    assert values["held_out_d_efficiency"] > 0.94
