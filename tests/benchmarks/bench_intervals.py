"""Calibrating intervals and applying them, beside MAPIE. Neither pays for a model."""

import os
from functools import partial

import numpy as np

from surecut.regression import conformal_intervals
from tests.benchmarks.interval_cases import REPORTED
from tests.benchmarks.interval_quality import (
    ROWS,
    mapie_bounds,
    mapie_quantile_bounds,
    own_features,
    peer_inputs,
)
from tests.benchmarks.measure import Row, best_time


def ours(widths, inputs, actual, new, words=()):
    features = (inputs[:, 1:], new[:, 1:]) if inputs.shape[1] > 1 else (None, None)
    fitted = conformal_intervals(
        inputs[:, 0], actual, features=features[0], categorical=words, widths=widths
    )
    return fitted.predict(new[:, 0], features=features[1])


def measure():
    yield from simulated()
    if os.environ.get("SURECUT_DATA"):
        for name, make in REPORTED.items():
            yield from real(name, make())


def real(name, case):
    order = np.random.default_rng(0).permutation(len(case.actual))
    old, new = order[:ROWS], order[ROWS : 2 * ROWS]
    inputs, (features, words) = peer_inputs(case), own_features(case)
    own = np.column_stack([case.prediction, features])
    mine = best_time(partial(ours, "learned", own[old], case.actual[old], own[new], words), 15)
    arrays = inputs[old], case.actual[old], inputs[new]
    title = f"{name}, {features.shape[1]} features, {ROWS:,} rows"
    normalised = best_time(partial(mapie_bounds, "residual_normalized", *arrays), 15)
    yield Row(title, mine, "MAPIE, residual normalized", normalised)
    boosted = best_time(partial(mapie_quantile_bounds, *arrays), 3)
    yield Row(title, mine, "MAPIE, boosted quantiles", boosted)


def simulated():
    rng = np.random.default_rng(0)
    for n_rows in (2_000, 100_000):
        inputs, new = rng.uniform(1, 10, (2, n_rows, 5))
        actual = inputs[:, 0] + inputs[:, 0] * inputs[:, 1] * rng.normal(size=n_rows) / 30
        for case, widths, score, n_columns in [
            ("Constant widths", "constant", "absolute", 1),
            ("Learned widths", "learned", "residual_normalized", 1),
            ("Learned widths", "learned", "absolute", 1),
            ("Learned widths, 4 features", "learned", "residual_normalized", 5),
        ]:
            arrays = inputs[:, :n_columns].copy(), actual, new[:, :n_columns].copy()
            yield Row(
                f"{case}, {n_rows:,} rows",
                best_time(partial(ours, widths, *arrays), 15),
                f"MAPIE, {score.replace('_', ' ')}",
                best_time(partial(mapie_bounds, score, *arrays), 15),
            )
