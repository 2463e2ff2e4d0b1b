"""Labelled rows of features, as every model is fitted on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.models.sparse import Matrix, product
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Examples:
    """`labels` count from 0 and lie below `n_classes`. `weights` average 1."""

    features: Matrix
    labels: Indices
    n_classes: int
    weights: Floats

    @classmethod
    def of(
        cls, features: Matrix, labels: Indices, n_classes: int, weights: Floats | None = None
    ) -> Self:
        """Weights must not be negative, and only their ratios matter."""
        if weights is None or not weights.any():
            return cls(features, labels, n_classes, np.ones(len(labels)))
        return cls(features, labels, n_classes, weights / weights.mean())

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Indices) -> Self:
        return self.of(self.features[rows], self.labels[rows], self.n_classes, self.weights[rows])

    def class_totals(self) -> tuple[Floats, Floats]:
        """Each class's weighted sum of features, [features, classes], and its total weight."""
        members = np.zeros((len(self), self.n_classes))
        members[np.arange(len(self)), self.labels] = self.weights
        return product(self.features.T, members), members.sum(axis=0)
