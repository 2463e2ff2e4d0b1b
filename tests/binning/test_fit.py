"""Fitting a rule with each solver."""

import json
import tracemalloc

import numpy as np
import pytest

import surecut.binning as sq
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import as_points
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.soft import SoftCells
from surecut.numerics import backend
from tests.benchmarks import binning_cases as inputs
from tests.binning import brute

SOFT = sq.SoftVoronoiConfig(max_steps=40)
PAIRS = [
    (sq.DOptimality(), sq.DExchangeConfig()),
    (sq.DOptimality(), sq.MahalanobisLloydConfig()),
    (sq.DOptimality(), SOFT),
    (sq.NormalizedTrace(), sq.KMeansConfig()),
    (sq.ProfiledDOptimality(0), SOFT),
    (sq.ProfiledDOptimality(0), None),
]


@pytest.mark.parametrize(("criterion", "config"), PAIRS)
def test_rule_gives_the_reported_labels_on_either_backend(criterion, config, execution):
    sample = sq.ScoreSample(*inputs.weighted(600, 3))
    settings = {"n_bins": 6, "criterion": criterion, "config": config, "validation": sample}
    fit = sq.fit_quantizer(sample, execution=execution, **settings)
    offsets = (sample.scores @ fit.transform.matrix)[:, None] - fit.centers
    metric = np.eye(3) if fit.metric is None else fit.metric
    assert (
        np.einsum("nkr,rs,nks->nk", offsets, metric, offsets).argmin(axis=1) == fit.labels
    ).all()
    assert (fit.predict_scores(sample.scores) == fit.labels).all()
    assert (sq.fit_quantizer(sample, **settings).labels == fit.labels).all()
    expected = brute.binned(sample.scores, sample.weights, fit.labels)
    np.testing.assert_allclose(fit.validation_report.fisher_binned, expected)
    np.testing.assert_allclose(fit.trace.bin_weights[-1], fit.train_report.bin_weights)
    kept = (fit.train_profiled_report or fit.train_report).geometric_mean_retention
    assert fit.trace.train_hard_retention[-1] == pytest.approx(kept)
    assert kept > 0.75
    assert (
        json.loads(json.dumps(fit.to_dict(), allow_nan=False))["execution"] == execution.to_dict()
    )


def test_jax_settings_are_left_alone():
    jax = pytest.importorskip("jax")
    before = jax.config.jax_enable_x64
    fit = sq.fit_quantizer(inputs.normal(600, 3)[0], n_bins=6, execution=sq.ExecutionConfig("jax"))
    assert jax.config.jax_enable_x64 == before
    assert (type(fit.centers), fit.centers.dtype) == (np.ndarray, np.float64)


@pytest.mark.parametrize("source", [inputs.normal, inputs.mixture, inputs.duplicated])
def test_bins_depend_on_neither_units_nor_rounding(source, monkeypatch):
    scores, _ = source(8000, 4)
    plain = sq.fit_quantizer(scores, n_bins=10)
    # The other way to multiply matrices rounds differently.
    monkeypatch.setattr(backend, "IN_BROWSER", not backend.IN_BROWSER)
    sample = sq.ScoreSample(scores * [1e-6, 1, 1e9, 1], np.full(len(scores), 0.3))
    rescaled = sq.fit_quantizer(sample, n_bins=10)
    assert rescaled.rank == 4
    assert (rescaled.labels == plain.labels).all()
    assert rescaled.report().logdet_retention == pytest.approx(plain.report().logdet_retention)


@pytest.mark.parametrize("seed", range(5))
def test_intervals_beat_every_other_set_of_cuts(seed):
    scores, weights = inputs.weighted(11, 1, seed)
    fit = sq.fit_quantizer(sq.ScoreSample(scores, weights), n_bins=seed + 1)
    assert fit.config.method == "scalar_dp"
    expected = brute.best_intervals(scores[:, 0], weights, seed + 1)
    assert fit.train_report.fisher_binned[0, 0] == pytest.approx(expected)
    assert (np.diff(fit.labels[np.argsort(scores[:, 0])]) >= 0).all()


@pytest.mark.parametrize("seed", range(12))
def test_narrowed_windows_keep_the_optimum(seed):
    rng = np.random.default_rng(seed)
    shapes = [rng.normal(size=900), rng.standard_cauchy(900), np.arange(900.0) - 450]
    values = [*shapes, rng.normal(rng.integers(-9, 9, 900), 0.05)][seed % 4]
    weights, n_bins = rng.lognormal(0, seed // 4, 900), int(rng.integers(2, 12))
    fit = sq.fit_quantizer(sq.ScoreSample(values[:, None], weights), n_bins=n_bins)
    expected = brute.quadratic_programme(values, weights, n_bins)
    assert fit.train_report.fisher_binned[0, 0] == pytest.approx(expected, rel=1e-11)


def test_normal_quadrature_gives_the_lloyd_max_quantizer():
    grid = np.linspace(-7, 7, 40_001)[:, None]
    fit = sq.fit_quantizer(sq.ScoreSample(grid, np.exp(-(grid[:, 0] ** 2) / 2)), n_bins=8)
    assert 1 - fit.train_report.geometric_mean_retention == pytest.approx(0.03455, abs=1e-5)


@pytest.mark.parametrize("whiten", [True, False])
def test_k_means_traces_its_falling_error(whiten):
    scores = inputs.normal(3000, 3)[0] * [1, 5, 0.2]
    config = sq.KMeansConfig(whiten=whiten)
    fit = sq.fit_quantizer(scores, n_bins=2, criterion=sq.NormalizedTrace(), config=config)
    error = ((fit.transform.apply(scores) - fit.centers[fit.labels]) ** 2).sum()
    assert fit.trace.objective[-1] == pytest.approx(error)
    assert (np.diff(fit.trace.objective) <= 1e-9 * error).all()
    assert (fit.trace.objective_label, fit.hardening_gap) == ("whitened_sse", None)
    assert "Too few bins" in fit.warnings[0]


def test_soft_gradient_matches_finite_differences(execution):
    scores, weights = inputs.weighted(5000, 3)
    cells = SoftCells(
        Atoms(as_points(scores), weights), np.array([1, 2, 0.5]), 5, execution.select()
    )
    objective, centres = LogDet(np.eye(3)[:, 1:]), scores[:5]
    gradient = cells.gradient(centres, 0.7, 2 * objective.assess(cells.sums(centres, 0.7))[1])
    nudge = 1e-6 * np.random.default_rng(0).normal(size=centres.shape)
    above, below = (objective.of_cells(cells.sums(centres + step, 0.7)) for step in (nudge, -nudge))
    assert (above - below) / 2 == pytest.approx((gradient * nudge).sum(), rel=1e-5)


@pytest.mark.parametrize(("diagnostics", "scored"), [("final", 1), ("endpoints", 2), ("full", 4)])
def test_soft_trace(diagnostics, scored):
    scores, _ = inputs.mixture(9000, 2)
    config = sq.SoftVoronoiConfig(max_steps=25)
    fit = sq.fit_quantizer(scores, n_bins=4, config=config, diagnostics=diagnostics)
    trace = fit.trace
    assert trace.steps.tolist() == [0, 10, 20, 25]
    assert np.isfinite(trace.train_hard_retention).sum() == scored
    assert trace.temperatures[-1] == pytest.approx(0.05 * trace.temperatures[0])
    distances = ((fit.transform.apply(scores)[:, None] - fit.centers) ** 2).sum(axis=2)
    shares = np.exp(
        (distances.min(axis=1)[:, None] - distances) / (2 * trace.temperatures[-1] ** 2)
    )
    soft = sq.fractional_fisher_information(scores, shares / shares.sum(axis=1)[:, None])
    expected = np.sqrt(np.linalg.det(soft) / np.linalg.det(scores.T @ scores))
    assert trace.soft_retention[-1] == pytest.approx(expected)
    assert fit.hardening_gap == pytest.approx(expected - fit.report().geometric_mean_retention)


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_default_profiled_rule_is_no_worse_than_efficient_intervals(seed):
    train, test = np.split(inputs.mixture(20_000, 3, seed)[0], 2)
    fit = sq.fit_quantizer(train, n_bins=8, criterion=sq.ProfiledDOptimality(0), validation=test)
    efficient = sq.efficient_scores(train, interest=0)
    projected = test @ np.linalg.lstsq(train, efficient)[0]
    intervals = sq.fit_quantizer(efficient, n_bins=8).predict_scores(projected)
    rival = sq.profiled_information_report(test, intervals, interest=0).geometric_mean_retention
    assert fit.validation_profiled_report.geometric_mean_retention > max(rival - 0.001, 0.9)


def test_redundant_direction_is_named():
    scores, _ = inputs.normal(500, 2)
    columns = np.column_stack([scores, 2 * scores[:, 0] - scores[:, 1], np.zeros(500)])
    fit = sq.fit_quantizer(sq.ScoreSample(columns, schema=list("abcd")), n_bins=4)
    assert (fit.rank, fit.transform.dropped_directions) == (2, 2)
    assert "'c' is redundant: it equals 2·'a' − 'b'" in " ".join(fit.warnings)
    assert "'d' is redundant: it equals zero" in " ".join(fit.warnings)
    assert (fit.labels == sq.fit_quantizer(scores, n_bins=4).labels).all()


def test_result_warns_of_too_few_bins_and_of_extreme_rows():
    scores, _ = inputs.normal(2000, 2)
    assert sq.fit_quantizer(scores, n_bins=5).warnings == ()
    assert "Too few bins" in sq.fit_quantizer(scores, n_bins=2).warnings[0]
    intensity = sq.scores_from_components(np.exp(3 * scores), [1, 1])
    assert sq.fit_quantizer(intensity, n_bins=2).warnings == ()
    scores[:2] = [[900, 0], [0, -900]]
    assert "extreme rows own 2 of the 5 bins" in sq.fit_quantizer(scores, n_bins=5).warnings[0]


@pytest.mark.slow
def test_no_array_of_rows_by_bins_is_held():
    scores, _ = inputs.mixture(300_000, 2)
    tracemalloc.start()
    fit = sq.fit_quantizer(scores, n_bins=64)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.4 * 300_000 * 64 * 8
    assert sq.exchange_stability_report(scores, fit.labels).stable


@pytest.mark.slow
def test_cell_fractions_reach_the_best_known_value(real_data):
    scores = np.loadtxt(real_data / "cell_fraction_scores.csv.gz", delimiter=",", skiprows=1)
    assert sq.fit_quantizer(scores, n_bins=16).train_report.geometric_mean_retention > 0.9539


@pytest.mark.slow
@pytest.mark.parametrize("source", [inputs.normal, inputs.weighted, inputs.heavy_tailed])
def test_scorequant_finds_our_bins_stable_and_its_own_no_better(source):
    peer = pytest.importorskip("scorequant")
    from scorequant.diagnostics import exchange_stability_report

    (scores, weights), numpy = source(4000, 3, 7), peer.ExecutionConfig(backend="numpy")
    ours = sq.optimize_partition(scores, weights=weights, n_bins=8)
    theirs = peer.optimize_partition(scores, weights=weights, n_bins=8, execution=numpy)
    assert exchange_stability_report(scores, ours.labels, weights=weights, execution=numpy).stable
    assert np.exp(ours.objective / 3) > np.exp(theirs.objective / 3) - 0.001
