"""Both estimators refuse rows in another unit, and try their promise on the latest rows."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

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


def plans(kind, seed=0):
    X, y = parcels("regressor", seed)
    X = X.assign(plan=np.where(np.arange(len(X)) % 2, "free", "paid"), batch=f"batch {seed}")
    X.loc[::3, "batch"] = f"other {seed}"
    y = y + np.where(X["plan"] == "paid", 8, -8)
    return X, (y > 0) if kind == "classifier" else y


@pytest.fixture(scope="module", params=["classifier", "regressor"])
def by_plan(request):
    whole = model(request.param)
    encode = make_column_transformer(("passthrough", FEATURES), (OneHotEncoder(), ["plan"]))
    whole.set_params(estimator=make_pipeline(encode, whole.estimator[-1]))
    return whole.fit(*plans(request.param)), plans(request.param, 1)[0]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("plan", "Paid"), ("plan", "free "), ("plan", "gold"), ("length", None), ("length", "n/a")],
)
def test_a_cell_that_the_estimator_cannot_take_costs_one_row(by_plan, column, cell):
    fitted, new = by_plan
    changed = new.astype({column: object})
    changed.loc[7, column] = cell
    found, usual = fitted.answer(changed), answered(fitted.answer(new))
    assert column in found.reason[7] and not answered(found)[7]
    assert (np.delete(answered(found), 7) == np.delete(usual, 7)).all() and usual.mean() > 0.8


def test_columns_go_by_name_and_unused_ones_do_not_matter(by_plan):
    fitted, new = by_plan
    usual = fitted.answer(new).to_frame()
    for rows in (new[new.columns[::-1]], new.assign(extra=1), new.drop(columns="batch")):
        pd.testing.assert_frame_equal(fitted.answer(rows).to_frame(), usual)


def test_a_search_passes_groups_on_where_routing_is_on():
    rng, groups = np.random.default_rng(0), np.arange(1600) // 8
    X = rng.normal(size=(200, 4))[groups] + rng.normal(0, 0.01, (1600, 4))
    whole = CertifiedClassifier(KNeighborsClassifier())
    search = GridSearchCV(whole, {"estimator__n_neighbors": [1]}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=True):
        search.fit(X, rng.integers(2, size=200)[groups], groups=groups)
    assert not search.best_estimator_.certified_


@pytest.mark.parametrize(("name", "spread"), [("constant", 1), ("id_count", 5000)])
def test_columns_that_train_would_drop_are_watched_too(name, spread):
    X, y = parcels("regressor")
    X[name] = 1 + np.random.default_rng(0).integers(spread, size=len(X))
    fitted = IntervalRegressor(Ridge(fit_intercept=False)).fit(X, y + X[name], range(len(X)))
    assert answered(fitted.answer(X)).mean() > 0.99
    assert not answered(fitted.answer(X.assign(**{name: X[name] * 1000}))).any()
