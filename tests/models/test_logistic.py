from dataclasses import replace

import numpy as np
import pytest

from surecut.models import Examples, SparseMatrix
from surecut.models.logistic import _backend_for, fit_logistic
from surecut.steps import finish


def fitted(examples, penalty=1.0, **options):
    return finish(fit_logistic(examples, penalty, tolerance=1e-14, **options))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("form", [np.asarray, SparseMatrix.of])
def test_it_finds_the_same_optimum_as_scikit_learn(blobs, n_classes, form):
    linear_model = pytest.importorskip("sklearn.linear_model")
    examples = blobs(n_classes, weighted=True)
    # For two classes scikit-learn penalises one vector, the difference of our two.
    strength = (2 if n_classes == 2 else 1) / 3
    theirs = linear_model.LogisticRegression(C=strength, tol=1e-10, max_iter=1000)
    theirs.fit(examples.features, examples.labels, examples.weights)

    ours = fitted(replace(examples, features=form(examples.features)), penalty=3)
    expected = theirs.predict_proba(examples.features)
    assert np.allclose(ours.probabilities(examples.features), expected, atol=1e-5)


def test_a_weight_of_two_is_a_repeated_row(blobs):
    examples = blobs(3, rows=90)
    counts = np.arange(90) // 3 % 3
    weighted = Examples.of(examples.features, examples.labels, 3, counts.astype(float))
    repeated = examples[np.repeat(np.arange(90), counts)]
    assert np.allclose(fitted(weighted).weights, fitted(repeated).weights, atol=1e-5)


def test_without_information_it_gives_the_class_shares():
    examples = Examples.of(np.ones((10, 1)), np.array([0] * 7 + [2] * 3), 3)
    probabilities = fitted(examples).probabilities(np.ones((1, 1)))
    assert np.allclose(probabilities, [[0.7, 0, 0.3]], atol=1e-5)


def test_separable_classes_give_finite_weights():
    examples = Examples.of(np.array([[-1.0], [-2], [1], [2]]), np.array([0, 0, 1, 1]), 2)
    model = fitted(examples, penalty=1e-4)
    assert np.isfinite(model.weights).all()
    assert model.probabilities(np.array([[1e6]])).tolist() == [[0, 1]]


def test_jax_agrees_with_numpy(blobs):
    pytest.importorskip("jax")
    examples = blobs(4, weighted=True)
    by_jax, by_numpy = (fitted(examples, backend=name) for name in ("jax", "numpy"))
    assert np.allclose(by_jax.weights, by_numpy.weights, atol=1e-6)


def test_only_large_dense_fits_go_to_jax(blobs):
    pytest.importorskip("jax")
    rows = 200_000
    large = Examples.of(np.broadcast_to(1.0, (rows, 768)), np.arange(rows) % 10, 10)
    assert _backend_for(large, "auto").name == "jax"
    assert _backend_for(blobs(2), "auto").name == "numpy"
