"""Fitting a rule with each solver."""

import json
import tracemalloc

import numpy as np
import pytest

import surecut.binning as sq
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


def test_auto_takes_jax_only_for_scans_that_repay_it():
    pytest.importorskip("jax")
    auto = sq.ExecutionConfig()
    chosen = [auto.for_scans(*size).name for size in [(10**7, 16), (10**4, 256), (10**6, 600)]]
    assert chosen == ["numpy", "numpy", "jax"]


@pytest.mark.parametrize("bins", [10, 40])
@pytest.mark.parametrize("source", [inputs.normal, inputs.mixture, inputs.duplicated])
def test_bins_depend_on_neither_units_nor_rounding(source, bins, monkeypatch):
    scores, _ = source(8000, 4)
    plain = sq.fit_quantizer(scores, n_bins=bins)
    # The other way to multiply matrices rounds differently.
    monkeypatch.setattr(backend, "IN_BROWSER", not backend.IN_BROWSER)
    sample = sq.ScoreSample(scores * [1e-6, 1, 1e9, 1], np.full(len(scores), 0.3))
    rescaled = sq.fit_quantizer(sample, n_bins=bins)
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


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_default_profiled_rule_is_no_worse_than_efficient_intervals(seed):
    train, test = np.split(inputs.mixture(20_000, 3, seed)[0], 2)
    fit = sq.fit_quantizer(train, n_bins=8, criterion=sq.ProfiledDOptimality(0), validation=test)
    efficient = sq.efficient_scores(train, interest=0)
    projected = test @ np.linalg.lstsq(train, efficient)[0]
    intervals = sq.fit_quantizer(efficient, n_bins=8).predict_scores(projected)
    rival = sq.profiled_information_report(test, intervals, interest=0).geometric_mean_retention
    assert fit.validation_profiled_report.geometric_mean_retention > max(rival - 0.001, 0.9)


def test_default_profiled_rule_rests_on_no_accident_of_the_sample():
    """Here, intervals of the efficient score measure the nuisance only by luck."""
    for seed in range(20):
        train, test = np.split(inputs.normal(20_000, 3, seed)[0], [2000])
        criterion = sq.ProfiledDOptimality(0)
        fit = sq.fit_quantizer(train, n_bins=8, criterion=criterion, validation=test)
        assert fit.validation_profiled_report.geometric_mean_retention > 0.8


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


def test_a_dominant_row_is_named_however_many_bins_there_are():
    scores, _ = inputs.normal(1000, 2)
    assert sq.fit_quantizer(scores, n_bins=64).warnings == ()
    scores[0, 0] = 9999
    assert "one holds 100% of" in sq.fit_quantizer(scores, n_bins=64).warnings[0]


def test_bins_that_rounding_leaves_empty_are_counted():
    scores = np.array([[-1.0], [1.0], [np.nextafter(1.0, 2)], [1 + 1e-12], [1 + 2e-12]])
    fit = sq.fit_quantizer(scores, n_bins=5)
    assert f"Only {len(set(fit.labels))} of the 5 bins hold rows" in fit.warnings[0]


@pytest.mark.parametrize("seed", [3, 13, 37])
def test_rows_crowded_at_a_point_get_the_same_bins_on_any_machine(seed, monkeypatch):
    scores, _ = inputs.mixture(30_000, 2, seed)
    plain = sq.fit_quantizer(scores, n_bins=7)
    monkeypatch.setattr(backend, "IN_BROWSER", not backend.IN_BROWSER)
    assert (sq.fit_quantizer(scores * [1e-6, 1], n_bins=7).labels == plain.labels).all()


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
