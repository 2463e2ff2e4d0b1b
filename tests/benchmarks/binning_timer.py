"""`python -m tests.benchmarks.binning_timer LIBRARY BACKEND CASE` times one call, from cold.

It prints seconds and quality as JSON. Imports and inputs are not timed; compilation is.
"""

import json
import sys
import time
from functools import partial
from importlib import import_module

import numpy as np

from tests.benchmarks import binning_cases

CONFIGS = {
    "exchange": "DExchangeConfig",
    "k-means": "KMeansConfig",
    "soft Voronoi": "SoftVoronoiConfig",
    "scalar programme": "ScalarDPConfig",
}


def quantizer_call(sq, backend, case, scores, weights):
    """ScoreQuant and Surecut take the same call. Returns it, and how to judge its result."""
    common = {"n_bins": case.bins, "execution": sq.ExecutionConfig(backend=backend)}
    if case.solver == "branch and bound":
        home = sq if hasattr(sq, "certify_partition") else import_module("scorequant.certify")
        return (
            partial(home.certify_partition, scores, **common),
            lambda proof: np.exp(proof.objective / case.columns),
        )
    if case.solver == "predict":
        rule = sq.fit_quantizer(sq.ScoreSample(scores[:2000]), **common).quantizer
        return partial(rule.predict_scores, scores), lambda labels: None
    if case.solver == "profiled exchange":
        criterion = sq.ProfiledDOptimality((0,))
        return (
            partial(sq.optimize_partition, scores, criterion=criterion, **common),
            lambda result: result.profiled_report.geometric_mean_retention,
        )
    if case.solver == "full scan":
        labels = sq.fit_quantizer(scores[:5000], n_bins=case.bins).predict_scores(scores)
        scan = partial(sq.exchange_stability_report, scores, labels, execution=common["execution"])
        return scan, lambda report: None
    solver, _, variant = case.solver.partition(" with ")
    by_trace = solver == "k-means"
    criterion = sq.NormalizedTrace() if by_trace else sq.DOptimality()
    config = getattr(sq, CONFIGS[solver])(**({"record_every": 1} if variant == "every row" else {}))
    mean = "arithmetic_mean_retention" if by_trace else "geometric_mean_retention"

    def call():
        sample = sq.ScoreSample(scores, weights)
        fit = sq.fit_quantizer(sample, criterion=criterion, config=config, **common)
        if variant == "its trace":
            fit.trace.to_dict()
        return fit

    return call, lambda fit: getattr(fit.train_report, mean)


def clustering_call(library, starts, case, scores):
    """A general clustering library, given scores that are already whitened."""
    rows = scores @ np.linalg.inv(np.linalg.cholesky(scores.T @ scores)).T
    if library == "ckwrap":
        call = partial(import_module("ckwrap").ckmeans, rows[:, 0].copy(), case.bins)
        return call, lambda found: 1 - found.withinss.sum()
    model = import_module("sklearn.cluster").KMeans(case.bins, n_init=int(starts), random_state=0)
    return partial(model.fit, rows), lambda found: 1 - found.inertia_ / case.columns


def main(library, variant, solver, source, *sizes):
    case = binning_cases.Case(solver, getattr(binning_cases, source), *map(int, sizes))
    scores, weights = case.inputs()
    if variant == "jax":
        import_module("jax")
    if library in ("ckwrap", "scikit-learn"):
        call, judge = clustering_call(library, variant, case, scores)
    else:
        call, judge = quantizer_call(import_module(library), variant, case, scores, weights)
    start = time.perf_counter()
    result = call()
    print(json.dumps([time.perf_counter() - start, judge(result)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
