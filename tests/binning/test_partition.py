"""Labelling a fixed sample, checked against the definitions."""

import numpy as np
import pytest

import surecut.binning as sq
from tests.benchmarks import binning_cases as inputs
from tests.binning import brute

SOLVERS = [
    sq.DExchangeConfig(),
    sq.DExchangeConfig(init="random", solver_restarts=2),
    sq.DExchangeConfig(init="random", batch_moves=False),
    sq.DExchangeConfig(init="random", first_improvement=True),
    sq.MahalanobisLloydConfig(),
]


@pytest.mark.parametrize("config", SOLVERS)
@pytest.mark.parametrize("nuisance", [(), (1, 2)])
def test_no_single_move_gains(config, nuisance, execution):
    scores, weights = inputs.weighted(40, 3)
    result = sq.optimize_partition(
        scores,
        weights=weights,
        n_bins=5,
        criterion=sq.ProfiledDOptimality(0) if nuisance else None,
        config=config,
        execution=execution,
    )
    gain = brute.best_gain(scores, weights, result.labels, nuisance)
    assert result.exchange_stable
    assert result.best_remaining_gain == pytest.approx(gain, abs=1e-9)
    assert gain <= 1e-10
    assert (np.diff(result.objective_history) > 0).all()
    report = result.profiled_report or result.train_report
    expected = brute.log_retention(scores, weights, result.labels, nuisance)
    assert report.logdet_retention == pytest.approx(expected)
    assert result.objective == pytest.approx(report.objective if nuisance else expected)


@pytest.mark.parametrize(
    "source", [inputs.normal, inputs.weighted, inputs.heavy_tailed, inputs.duplicated]
)
def test_large_samples_end_stable_and_compile(source, execution):
    scores, weights = source(20_000, 3)
    result = sq.optimize_partition(scores, weights=weights, n_bins=9, execution=execution)
    assert sq.exchange_stability_report(scores, result.labels, weights=weights).stable
    assert result.geometry.voronoi_consistent
    assert result.geometry.separation_certified
    assert (result.compile_quantizer().predict_scores(scores) == result.labels).all()


@pytest.mark.parametrize(("seed", "scorequant"), [(0, 0.94432), (1, 0.97011)])
def test_large_profiled_partition_is_stable_and_as_good_as_scorequants(seed, scorequant):
    scores, criterion = inputs.mixture(20_000, 3, seed)[0], sq.ProfiledDOptimality(0)
    result = sq.optimize_partition(scores, n_bins=8, criterion=criterion)
    assert sq.exchange_stability_report(scores, result.labels, criterion=criterion).stable
    assert result.profiled_report.geometric_mean_retention > scorequant - 1e-4


@pytest.mark.parametrize("seed", range(10))
def test_random_starts_never_lose_a_cell(seed):
    scores = np.random.default_rng(seed).standard_cauchy((900, 3)) ** 3
    config = sq.DExchangeConfig(init="random", seed=seed)
    result = sq.optimize_partition(scores, weights=np.full(900, 0.1), n_bins=12, config=config)
    assert result.exchange_stable
    assert result.train_report.bin_counts.all()


def test_weights_act_as_copies_and_zero_weights_as_absence():
    scores, _ = inputs.mixture(60, 2)
    copies = np.arange(60) % 3
    weighted = sq.optimize_partition(scores, weights=copies, n_bins=4)
    repeated = sq.optimize_partition(np.repeat(scores, copies, axis=0), n_bins=4)
    assert (np.repeat(weighted.labels, copies) == repeated.labels).all()
    assert weighted.train_report.bin_counts.sum() == 40
    assert (weighted.compile_quantizer().predict_scores(scores) == weighted.labels).all()


def test_budget_stops_early_and_the_result_does_not_compile():
    scores, _ = inputs.normal(200, 2)
    start = np.arange(200) % 5
    config = sq.DExchangeConfig(max_scans=3, batch_moves=False)
    result = sq.optimize_partition(scores, n_bins=5, config=config, initial_labels=start)
    assert (result.scans, result.accepted_moves, result.exchange_stable) == (4, 3, False)
    assert result.objective_history[0] == pytest.approx(
        brute.log_retention(scores, np.ones(200), start)
    )
    with pytest.raises(sq.RefusalError) as refusal:
        result.compile_quantizer()
    assert refusal.value.counterexample == "CE-D-VORONOI-CONVERSE-001"


def test_rejecting_guard_only_scans():
    scores, _ = inputs.normal(200, 2)
    config = sq.MahalanobisLloydConfig(guard="reject", max_iter=2)
    result = sq.optimize_partition(
        scores, n_bins=5, config=config, initial_labels=np.arange(200) % 5
    )
    assert (result.lloyd_iterations, result.accepted_lloyd_steps) == (2, 2)
    assert (result.scans, result.accepted_moves, len(result.objective_history)) == (1, 0, 3)
    assert result.geometry.violating_moves > 0
    assert 0 < result.geometry.guaranteed_violation_gain <= result.geometry.maximum_violation_gain


def test_named_refusals():
    scores, _ = inputs.normal(50, 2)
    profiled = sq.ProfiledDOptimality(0)
    apart = sq.DExchangeConfig(collapse_duplicates=False)
    attempts = {
        "CE-DS-GLOBAL-GEOMETRY-001": lambda: sq.optimize_partition(
            scores, n_bins=4, criterion=profiled
        ).compile_quantizer(),
        "CE-DS-MARGINS-RANK-VACUITY-001": lambda: sq.optimize_partition(
            scores - scores.mean(axis=0), n_bins=2, criterion=profiled
        ),
        "CE-D-UNMERGED-DUPLICATES-001": lambda: sq.optimize_partition(
            [[1], [1], [-2]], n_bins=3, config=apart
        ),
    }
    for name, attempt in attempts.items():
        with pytest.raises(sq.RefusalError) as refusal:
            attempt()
        assert refusal.value.counterexample == name


@pytest.mark.parametrize("seed", range(3))
def test_certificate_is_the_best_of_all_labellings(seed):
    scores, weights = inputs.weighted(8, 2, seed)
    proof = sq.certify_partition(scores, weights=weights, n_bins=3, incumbent=np.arange(8) % 3)
    assert (proof.status, proof.gap, proof.incumbent_was_optimal) == ("optimal", 0, False)
    assert proof.objective == pytest.approx(brute.best_partition(scores, weights, 3))
    assert proof.objective == pytest.approx(brute.log_retention(scores, weights, proof.labels))


@pytest.mark.parametrize("budget", [1, 10, 300])
def test_spent_budget_still_bounds_the_optimum(budget):
    scores, _ = inputs.normal(20, 2)
    config = sq.CertificationConfig(max_nodes=budget)
    proof = sq.certify_partition(scores, n_bins=4, incumbent=np.arange(20) % 4, config=config)
    optimum = sq.certify_partition(scores, n_bins=4)
    assert (proof.status, proof.nodes_explored) == ("budget_exhausted", budget)
    assert proof.objective - 1e-12 <= optimum.objective <= proof.upper_bound
    assert optimum.incumbent_was_optimal


def test_efficient_bound_caps_every_profiled_partition():
    scores, weights = inputs.weighted(500, 3)
    bound = sq.efficient_score_bound(scores, interest=1, weights=weights, n_bins=6)
    for n_bins in (4, 6):
        criterion = sq.ProfiledDOptimality(1)
        result = sq.optimize_partition(scores, weights=weights, n_bins=n_bins, criterion=criterion)
        assert 0 <= bound.gap_to(result) < 0.5
    with pytest.raises(sq.ContractError, match="profiled for interest"):
        bound.gap_to(sq.optimize_partition(scores, n_bins=6))
    with pytest.raises(NotImplementedError):
        sq.efficient_score_bound(scores, interest=(0, 1), n_bins=6)
