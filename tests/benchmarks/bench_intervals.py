"""Calibrating intervals and applying them, beside MAPIE. Neither pays for a model."""

from functools import partial

import numpy as np

from surecut.regression import conformal_intervals
from tests.benchmarks.interval_quality import mapie_bounds
from tests.benchmarks.measure import Row, best_time


def ours(widths, inputs, actual, new):
    features = (inputs[:, 1:], new[:, 1:]) if inputs.shape[1] > 1 else (None, None)
    fitted = conformal_intervals(inputs[:, 0], actual, features=features[0], widths=widths)
    return fitted.predict(new[:, 0], features=features[1])


def measure():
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
