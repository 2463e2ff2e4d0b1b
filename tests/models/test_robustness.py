import math

import numpy as np
import pytest

from surecut.models import LinearModel, SparseMatrix, exact_radii, noise_stability
from surecut.models.logistic import fit_logistic
from surecut.steps import finish


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_label_holds_just_inside_the_radius_and_changes_just_outside(blobs, n_classes):
    examples, rng = blobs(n_classes, rows=60), np.random.default_rng(0)
    model, features = finish(fit_logistic(examples)), examples.features
    label, rival, radius = exact_radii(model, features)

    def label_after(directions, share):
        lengths = np.linalg.norm(directions, axis=1)
        moved = features + directions * (share * radius / lengths)[:, None]
        return model.scores(moved).argmax(axis=1)

    worst = (model.weights[:, rival] - model.weights[:, label]).T
    assert (label_after(worst, 1 - 1e-6) == label).all()
    assert (label_after(worst, 1 + 1e-6) == rival).all()
    for _ in range(200):
        assert (label_after(rng.normal(size=features.shape), 0.999) == label).all()
    assert np.allclose(exact_radii(model, SparseMatrix.of(features)).radius, radius)


def test_a_model_that_ignores_its_features_cannot_be_moved():
    model = LinearModel(np.zeros((2, 2)), np.array([1.0, 0.0]))
    assert exact_radii(model, np.ones((1, 2))).radius.tolist() == [np.inf]


def test_noise_stability_is_the_normal_tail_for_one_threshold():
    model = LinearModel(np.array([[-1.0, 1.0]]), np.zeros(2))
    kept = noise_stability(model, np.full((20_000, 1), 3.0), levels=[0, 0.5, 1])
    expected = [1, *((1 + math.erf(z / math.sqrt(2))) / 2 for z in (2, 1))]
    assert np.allclose(kept, expected, atol=0.01)
