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
