"""Both estimators refuse rows in another unit, and try their promise on the latest rows."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from surecut.errors import ContractError
from surecut.sklearn import CertifiedClassifier, IntervalRegressor

pd = pytest.importorskip("pandas")
KINDS = pytest.mark.parametrize("kind", ["classifier", "regressor"])
FEATURES = ["length", "weight"]


def parcels(kind, seed=0, n_rows=3000, changed=0.0):
    """The last share `changed` of the rows have a far noisier outcome."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(3, 0.3, (n_rows, 2)), columns=FEATURES)
    noise = np.where(np.arange(n_rows) >= (1 - changed) * n_rows, 15, 2)
    y = X["length"] - X["weight"] + noise * rng.normal(size=n_rows)
    return X, (y > 0) if kind == "classifier" else y


def model(kind, frozen_on=None):
    inner = LogisticRegression() if kind == "classifier" else Ridge()
    inner = make_pipeline(make_column_transformer(("passthrough", FEATURES)), inner)
    if frozen_on:
        inner = FrozenEstimator(inner.fit(*frozen_on))
    return CertifiedClassifier(inner) if kind == "classifier" else IntervalRegressor(inner)


def answered(found):
    return ~found.abstain if hasattr(found, "abstain") else ~np.isnan(found.lower)


def days(n_rows=3000):
    return pd.date_range("2024-01-01", periods=n_rows, freq="h")


@KINDS
@pytest.mark.parametrize("frozen", [False, True])
def test_rows_in_another_unit_get_no_answer(kind, frozen):
    fitted = model(kind, parcels(kind, 2) if frozen else None).fit(*parcels(kind))
    new = parcels(kind, 1)[0]
    assert answered(fitted.answer(new)).mean() > 0.8
    assert (answered(fitted.answer(new[FEATURES[::-1]])) == answered(fitted.answer(new))).all()
    found = fitted.answer(new.assign(length=new["length"] / 2.54))
    assert not answered(found).any() and "'length'" in found.reason[0]


def test_an_array_is_read_by_position_after_a_frame():
    X, y = parcels("regressor")
    fitted = IntervalRegressor(Ridge()).fit(X, y)
    with pytest.warns(UserWarning, match="feature names"):
        found = fitted.answer(np.array([[20.0, 20.0], [20.0, 20_000.0]]))
    assert answered(found).tolist() == [True, False] and "'weight'" in found.reason[1]


@KINDS
@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("given", ["column", "index", "argument"])
def test_a_promise_that_the_latest_rows_break_is_withdrawn(kind, frozen, given):
    X, y = parcels(kind, changed=0.1)
    X = {"column": X.assign(date=days()), "index": X.set_axis(days()), "argument": X}[given]
    order = np.random.default_rng(0).permutation(len(y))
    X, y, time = X.iloc[order], y.iloc[order], days()[order] if given == "argument" else None
    fitted = model(kind, parcels(kind, 2) if frozen else None).fit(X, y, time=time)
    found = fitted.answer(X[:5])
    assert fitted.withdrawn_ and not fitted.certified_ and not answered(found).any()
    assert found.reason[0] == "the promise failed on the latest rows"


@KINDS
def test_steady_rows_seldom_lose_their_promise(kind):
    fits = [model(kind).fit(*parcels(kind, seed), time=days()) for seed in range(20)]
    assert sum(fitted.certified_ for fitted in fits) >= 18


def test_several_columns_of_dates_are_asked_about():
    X, y = parcels("regressor")
    rng = np.random.default_rng(0)
    X = X.assign(packed=rng.permutation(days()), sent=rng.permutation(days()))
    with pytest.raises(ContractError, match="to fit as time"):
        model("regressor").fit(X, y)
    assert model("regressor").fit(X, y, time=[0] * len(X)).certified_
