"""`python -m tests.benchmarks.interval_quality [tuning]`: interval scores beside MAPIE's."""

import sys

import numpy as np
import pandas as pd
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor

from surecut.regression import conformal_intervals, interval_score
from tests.benchmarks.interval_cases import REPORTED, TUNING

ROWS, NEW_ROWS, SEEDS = 2000, 8000, 20


class Given(RegressorMixin, BaseEstimator):
    """A model whose first feature is its prediction, so that the peer pays for no model."""

    def fit(self, inputs, actual):
        self.n_features_in_, self.fitted_ = inputs.shape[1], True
        return self

    def predict(self, inputs):
        return inputs[:, 0]


def mapie_bounds(score, inputs, actual, new):
    peer = SplitConformalRegressor(Given().fit(inputs, actual), 0.9, score, prefit=True)
    return peer.conformalize(inputs, actual).predict_interval(new)[1][:, :, 0].T


def mapie_quantile_bounds(inputs, actual, new):
    """Boosted quantiles of the error, fitted on 70% of the rows and calibrated on the rest."""
    trees = HistGradientBoostingRegressor(
        loss="quantile", learning_rate=0.06, max_leaf_nodes=12, min_samples_leaf=40
    )
    errors, cut = actual - inputs[:, 0], round(0.7 * len(actual))
    peer = ConformalizedQuantileRegressor(trees, 0.9).fit(inputs[:cut], errors[:cut])
    ends = peer.conformalize(inputs[cut:], errors[cut:]).predict_interval(new)[1]
    return new[:, 0] + ends[:, :, 0].T


def peer_inputs(case):
    """The prediction, then the features with one-hot categories and blanks at the median."""
    table = pd.get_dummies(case.features, drop_first=True).astype(float)
    return np.column_stack([case.prediction, table.fillna(table.median())])


def own_features(case):
    words = [k for k, kind in enumerate(case.features.dtypes) if kind == "category"]
    columns = [c.cat.codes if k in words else c for k, (_, c) in enumerate(case.features.items())]
    return np.column_stack(columns).astype(float), words


def judged(case, seeds=SEEDS):
    """For each method: its score over that of MAPIE's default, its coverage, its worst tenth."""
    prediction, actual, inputs = case.prediction, case.actual, peer_inputs(case)
    features, words = own_features(case)
    results = {}
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(actual))
        old, new = order[:ROWS], order[ROWS : ROWS + NEW_ROWS]
        given = prediction[old], actual[old]
        # How far more rows would get. Each half of the new rows is judged by a fit on all others.
        halves = [(np.setdiff1d(order, half), half) for half in np.array_split(new, 2)]
        halves = [(np.random.default_rng(seed).permutation(rest), half) for rest, half in halves]
        # MAPIE draws its own split from NumPy's global generator.
        np.random.seed(seed)  # noqa: NPY002
        methods = {
            "MAPIE, default": mapie_bounds("absolute", inputs[old], actual[old], inputs[new]),
            "MAPIE, normalised, prediction alone": mapie_bounds(
                "residual_normalized", inputs[old, :1], actual[old], inputs[new, :1]
            ),
            "MAPIE, normalised, features": mapie_bounds(
                "residual_normalized", inputs[old], actual[old], inputs[new]
            ),
            "MAPIE, boosted quantiles": mapie_quantile_bounds(
                inputs[old], actual[old], inputs[new]
            ),
            "MAPIE, boosted quantiles on every other row": np.hstack(
                [mapie_quantile_bounds(inputs[a], actual[a], inputs[b]) for a, b in halves]
            ),
            "Surecut, prediction alone": conformal_intervals(*given).predict(prediction[new]),
            "Surecut, features": conformal_intervals(
                *given, features=features[old], categorical=words
            ).predict(prediction[new], features=features[new]),
        }
        default = interval_score(*methods["MAPIE, default"], actual[new])
        for name, (lower, upper) in methods.items():
            inside = (lower <= actual[new]) & (actual[new] <= upper)
            rising = inside[np.argsort(prediction[new], kind="stable")]
            worst = min(part.mean() for part in np.array_split(rising, 10))
            score = interval_score(lower, upper, actual[new]) / default
            results.setdefault(name, []).append((score, inside.mean(), worst))
    return {name: np.mean(rows, axis=0) for name, rows in results.items()}


if __name__ == "__main__":
    cases = {name: judged(make()) for name, make in (TUNING if sys.argv[1:] else REPORTED).items()}
    print(f"| Method | {' | '.join(cases)} | Geometric mean |\n|---|{'--:|' * (len(cases) + 1)}")
    for method in next(iter(cases.values())):
        rows = np.array([case[method] for case in cases.values()])
        cells = [f"{score:.2f} ({coverage:.1%}, {worst:.0%})" for score, coverage, worst in rows]
        print(f"| {method} | {' | '.join(cells)} | {np.exp(np.log(rows[:, 0]).mean()):.3f} |")
