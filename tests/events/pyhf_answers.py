"""pyhf's own answer for a workspace."""

import numpy as np
import pytest


def asimov_uncertainty(spec, measurement="expected"):
    """σ of the parameter of interest, from the curvature of pyhf's log likelihood at its peak."""
    workspace = pytest.importorskip("pyhf").Workspace(spec)
    model = workspace.model(measurement_name=measurement)
    data, peak = workspace.data(model), np.array(model.config.suggested_init())
    free = np.flatnonzero(~np.array(model.config.suggested_fixed()))
    steps = 1e-3 * np.eye(len(peak))[free]

    def curvature(one, other):
        corners = [(a * b, peak + a * one + b * other) for a in (1, -1) for b in (1, -1)]
        return -sum(sign * model.logpdf(point, data)[0] for sign, point in corners) / 4e-6

    covariance = np.linalg.inv([[curvature(one, other) for other in steps] for one in steps])
    poi = free.tolist().index(model.config.poi_index)
    return covariance[poi, poi] ** 0.5


def pyhf_fit(spec, near, tolerance=1e-9):
    """μ, its 68% interval, its significance and its limit. `near` says where to look for them."""
    pyhf, optimize = pytest.importorskip("pyhf"), pytest.importorskip("scipy.optimize")
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=tolerance))
    workspace = pyhf.Workspace(spec)
    model = workspace.model()
    data = workspace.data(model)
    best, lowest = pyhf.infer.mle.fit(data, model, return_fitted_val=True)

    def rise(mu):
        return pyhf.infer.mle.fixed_poi_fit(mu, data, model, return_fitted_val=True)[1] - lowest

    def root(function, guess):
        return optimize.brentq(function, 0.9 * guess, 1.1 * guess, rtol=1e-3)

    null = rise(0.0)
    low = root(lambda mu: rise(mu) - 1, near.interval[0]) if null > 1 else 0.0
    high = root(lambda mu: rise(mu) - 1, near.interval[1])
    limit = root(lambda mu: pyhf.infer.hypotest(mu, data, model) - 0.05, near.upper_limit)
    return best[model.config.poi_index], low, high, max(null, 0) ** 0.5, limit
