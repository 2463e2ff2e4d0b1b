import pickle

import numpy as np
import pytest

import surecut.binning as sq
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import as_points
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.soft_cells import SoftCells
from surecut.numerics import backend
from tests.benchmarks import binning_cases as inputs


def soft_retention(fit, scores, weights, centres, temperature):
    distances = ((fit.transform.apply(scores)[:, None] - centres) ** 2).sum(axis=2)
    shares = np.exp((distances.min(axis=1)[:, None] - distances) / (2 * temperature**2))
    soft = sq.fractional_fisher_information(scores, shares / shares.sum(axis=1)[:, None], weights)
    return np.sqrt(np.linalg.det(soft) / np.linalg.det(scores.T * weights @ scores))


@pytest.mark.parametrize("rows", [20_000, 250_000])
def test_soft_gradient_matches_finite_differences(rows, execution):
    scores, weights = inputs.weighted(rows, 3)
    cells = SoftCells(
        Atoms(as_points(scores), weights), np.array([1, 2, 0.5]), 5, execution.select()
    )
    objective, centres = LogDet(np.eye(3)[:, 1:]), scores[:5]
    _, gradient = cells.slope(objective, centres, 0.7)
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
    expected = soft_retention(fit, scores, np.ones(9000), fit.centers, trace.temperatures[-1])
    assert fit.hardening_gap == pytest.approx(expected - fit.report().geometric_mean_retention)


def test_every_recorded_step_is_measured_on_the_rows_that_were_fitted(execution):
    scores, weights = inputs.weighted(9000, 2)
    given = sq.ScoreSample(scores.copy(), weights.copy())
    config = sq.SoftVoronoiConfig(max_steps=200, record_every=25)
    fit = sq.fit_quantizer(given, n_bins=4, config=config, execution=execution)
    given.scores[:], given.weights[:] = 1.0, 1.0
    trace = fit.trace
    for step, centres in enumerate(trace.centers):
        expected = soft_retention(fit, scores, weights, centres, trace.temperatures[step])
        assert trace.soft_retention[step] == pytest.approx(expected, rel=1e-10)
        labels = ((fit.transform.apply(scores)[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        np.testing.assert_allclose(trace.bin_weights[step], np.bincount(labels, weights, 4))


def test_objective_and_gradient_precede_the_update():
    scores, weights = inputs.weighted(300, 2)
    config = sq.SoftVoronoiConfig(max_steps=3, record_every=1)
    fit = sq.fit_quantizer(sq.ScoreSample(scores, weights), n_bins=4, config=config)
    trace = fit.trace

    def value(centres):
        return 2 * np.log(soft_retention(fit, scores, weights, centres, trace.temperatures[2]))

    before = trace.centers[1]
    slopes = [
        (value(before + nudge) - value(before - nudge)) / 2e-7
        for nudge in 1e-7 * np.eye(8).reshape(8, 4, 2)
    ]
    assert trace.objective[2] == pytest.approx(value(before))
    assert trace.gradient_norms[[0, 2]] == pytest.approx([0, np.linalg.norm(slopes)], rel=1e-5)


def test_pickled_trace_holds_figures_and_no_rows():
    config = sq.SoftVoronoiConfig(max_steps=20)
    trace = sq.fit_quantizer(inputs.normal(9000, 2)[0], n_bins=4, config=config).trace
    saved = pickle.dumps(trace)
    assert len(saved) < 3000
    assert pickle.loads(saved).to_dict() == trace.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("source", [inputs.normal, inputs.weighted])
def test_stand_ins_end_as_well_as_steps_on_every_row(source):
    def kept(seed, record_every):
        sample = sq.ScoreSample(*source(15_000, 3, seed))
        config = sq.SoftVoronoiConfig(record_every=record_every)
        return sq.fit_quantizer(sample, n_bins=6, config=config).report().geometric_mean_retention

    gaps = [abs(kept(seed, 10) - kept(seed, 1)) for seed in range(5)]
    # On some samples a nudge to the learning rate alone moves the result by 0.004.
    assert np.median(gaps) < 1e-4
    assert max(gaps) < 4e-3


@pytest.mark.parametrize("rows", [500, 9000])
@pytest.mark.parametrize("criterion", [sq.DOptimality(), sq.ProfiledDOptimality(0)])
def test_soft_bins_depend_on_neither_units_nor_rounding(rows, criterion, monkeypatch):
    scores, _ = inputs.mixture(rows, 3, seed=1)
    config = sq.SoftVoronoiConfig(max_steps=300)
    plain = sq.fit_quantizer(scores, n_bins=7, criterion=criterion, config=config)
    monkeypatch.setattr(backend, "IN_BROWSER", not backend.IN_BROWSER)
    rescaled = sq.fit_quantizer(
        scores * [1e-6, 1, 1e3], n_bins=7, criterion=criterion, config=config
    )
    assert (rescaled.labels == plain.labels).all()
