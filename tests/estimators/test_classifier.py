"""`CertifiedClassifier` is a scikit-learn estimator, and its promise holds."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import surecut
from surecut.sklearn import CertifiedClassifier

X, Y = make_classification(2000, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)


@parametrize_with_checks([CertifiedClassifier(LogisticRegression())])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_works_in_pipelines_searches_and_cross_validation():
    inside = CertifiedClassifier(make_pipeline(StandardScaler(), LogisticRegression()), risk=0.1)
    plain = cross_val_score(LogisticRegression(), X, Y, cv=3).mean()
    assert cross_val_score(clone(inside), X, Y, cv=3).mean() == pytest.approx(plain, abs=0.02)
    outside = make_pipeline(StandardScaler(), CertifiedClassifier(LogisticRegression()))
    grid = {"certifiedclassifier__estimator__C": [1e-9, 1]}
    search = GridSearchCV(outside, grid, cv=2, scoring="neg_log_loss").fit(X, Y)
    assert list(search.best_params_.values()) == [1]


def test_a_frozen_estimator_is_certified_on_every_row_and_not_refitted():
    fitted = LinearSVC().fit(X[:500], Y[:500])
    model = CertifiedClassifier(FrozenEstimator(fitted), risk=0.1).fit(X[500:], Y[500:])
    assert len(np.unique(np.concatenate(model.certification_.split))) == 1500 and model.certified_
    assert (model.predict(X) == fitted.predict(X)).all()


def test_answers_keep_the_index_and_the_labels_type():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, index=np.arange(len(X))[::-1] * 7).add_prefix("x")
    model = CertifiedClassifier(LogisticRegression(), risk=0.1).fit(frame, Y * 10)
    answers = model.answer(frame.iloc[:20]).to_frame()
    assert answers.index.equals(frame.index[:20])
    assert answers["prediction"].tolist() == model.predict(frame.iloc[:20]).tolist()


def test_takes_texts_and_counts_each_once():
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, size=300)
    texts = [
        f"a {('small', 'large')[size]} parcel for house number {n}" for n, size in enumerate(sizes)
    ]
    model = CertifiedClassifier(make_pipeline(CountVectorizer(), LogisticRegression()))
    split = model.fit(texts * 3, np.tile(sizes, 3)).certification_.split
    assert len(split.certify) == round(300 * 0.4)
    assert model.predict(["a large parcel", "a small one"]).tolist() == [1, 0]


def test_a_wrong_setting_is_named():
    with pytest.raises(surecut.ContractError, match="risk must be") as raised:
        CertifiedClassifier(LogisticRegression(), risk=5).fit(X, Y)
    assert raised.value.setting == "risk"


def noisy(rng, n):
    x = rng.normal(size=(n, 2))
    return x, (rng.random(n) < 1 / (1 + np.exp(-3 * x[:, 0]))).astype(int)


def false_certificates(estimator, draw, n_draws):
    """How many draws certify, and how many of those are wrong too often on fresh rows."""
    fresh, truth = noisy(np.random.default_rng(1000), 5000)
    certified = false = 0
    for seed in range(n_draws):
        model = CertifiedClassifier(estimator, risk=0.1, delta=0.1, random_state=seed)
        answers = model.fit(*draw(np.random.default_rng(seed))).answer(fresh)
        certified += model.certified_
        false += model.certified_ and (answers.label != truth)[~answers.abstain].mean() > 0.1
    return certified, false


@pytest.mark.slow
def test_the_promise_holds_on_independent_rows():
    certified, false = false_certificates(GaussianNB(), lambda rng: noisy(rng, 1500), 100)
    # 18 is the 99.5th percentile of Binomial(100, delta).
    assert certified > 80 and false <= 18


@pytest.mark.slow
@pytest.mark.parametrize("named", [False, True], ids=["copies", "groups"])
def test_an_estimator_that_memorises_related_rows_earns_no_false_promise(named):
    def draw(rng):
        x, y = noisy(rng, 300)
        rows = np.repeat(np.arange(300), 6)
        jitter = rng.normal(size=(len(rows), 2)) * 1e-6 * named
        return x[rows] + jitter, y[rows], rows if named else None

    assert false_certificates(KNeighborsClassifier(1), draw, 10)[1] <= 3


@pytest.mark.parametrize("form", ["array", "frame", "index"])
def test_customers_joined_to_their_orders_count_once(form):
    pd = pytest.importorskip("pandas")
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(300), 6)
    x, y = noisy(rng, 300)
    orders = np.column_stack([x[rows], rng.random(len(rows))])
    if form == "frame":
        orders = pd.DataFrame(orders).add_prefix("x")
    elif form == "index":
        orders = pd.DataFrame(rng.normal(orders, 0.01), [f"C{row}" for row in rows])
    split = CertifiedClassifier(GaussianNB()).fit(orders, y[rows]).certification_.split
    assert len(split.certify) <= 300 * 0.4
