import numpy as np
import pytest

from surecut.models import Examples


@pytest.fixture(scope="session")
def blobs():
    """Makes overlapping classes, half of whose features are zero."""

    def make(n_classes, rows=300, width=6, seed=0, weighted=False):
        rng = np.random.default_rng(seed)
        labels = np.arange(rows) % n_classes
        features = rng.normal(size=(n_classes, width))[labels] + rng.normal(size=(rows, width))
        features *= rng.random(features.shape) < 0.5
        return Examples.of(features, labels, n_classes, rng.random(rows) if weighted else None)

    return make
