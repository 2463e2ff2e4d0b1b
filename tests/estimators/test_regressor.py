"""`IntervalRegressor` is a scikit-learn estimator, and its promise holds."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from samples.regression import deliveries
from surecut.sklearn import IntervalRegressor


@parametrize_with_checks([IntervalRegressor(Ridge())])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_widths_follow_a_frames_categories_and_keep_its_index():
    pd = pytest.importorskip("pandas")
    encode = make_column_transformer((OneHotEncoder(), ["weather"]), remainder="passthrough")
    by_weather = []
    for seed in range(10):
        frame = pd.DataFrame(deliveries(8000, seed), index=np.arange(8000)[::-1] * 3)
        X, y = frame[["distance_km", "weather"]], frame["minutes"]
        model = IntervalRegressor(make_pipeline(encode, Ridge())).fit(X[:4000], y[:4000])
        found = model.answer(X[4000:]).to_frame()
        inside = y[4000:].between(found["lower"], found["upper"])
        by_weather.append(inside.groupby(X["weather"]).mean())
    assert np.mean(by_weather, axis=0) == pytest.approx([0.9] * 3, abs=0.04)


def test_a_model_that_memorises_copied_rows_is_still_covered():
    rng = np.random.default_rng(0)
    X, y = rng.random((4000, 3)), rng.normal(size=4000)
    model = IntervalRegressor(KNeighborsRegressor(1))
    found = model.fit(np.tile(X[:1000], (4, 1)), np.tile(y[:1000], 4)).answer(X[1000:])
    assert np.mean((found.lower <= y[1000:]) & (y[1000:] <= found.upper)) > 0.83


def test_too_few_rows_give_a_reason():
    X = np.arange(8.0)[:, None]
    model = IntervalRegressor(FrozenEstimator(Ridge().fit(X, X[:, 0]))).fit(X, X[:, 0] + 0.5)
    found = model.answer(X[:1])
    assert not model.certified_ and np.isnan(found.upper[0])
    assert found.reason[0] == "too few labelled rows"
