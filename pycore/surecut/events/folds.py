"""Folds for events that have no number, which a slightly altered copy of an event keeps."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.tails import normal_cdf
from surecut.rulefile import Archive

# Stripes are measured in the projection's normal scores, and reach this far to either side.
REACH = 3.5
# On a line, a stripe must be narrow for the other folds to bridge it. With more features it hides
# less, and a wider one is crossed by fewer rounded values.
WIDTH_ON_A_LINE, WIDEST = 0.05, 0.3
# So narrow that the folds are as good as random.
FINE = 0.005
FEW_VALUES = 20


@dataclass(frozen=True, eq=False)
class Stripes:
    """Parallel slabs of feature space, across `direction`, which take the folds in turn."""

    kind: ClassVar[str] = "stripes"

    direction: Floats
    edges: Floats

    @classmethod
    def fit(cls, features: Floats, weights: Floats, seed: int, *, fine: bool = False) -> Self:
        """Each edge lies midway between two values, so that no common value sits on one."""
        direction = np.random.default_rng(seed).uniform(0.5, 1.5, int(features.shape[1]))
        direction[1::2] *= -1
        continuous = sum(len(np.unique(values)) > FEW_VALUES for values in features[:500].T)
        width = FINE if fine else min(WIDTH_ON_A_LINE * max(continuous, 1) ** 0.5, WIDEST)
        positions = cls(direction, np.empty(0)).positions(features)
        values, which = np.unique(positions.round(9), return_inverse=True)
        shares = np.cumsum(np.bincount(which, weights)) / weights.sum()
        below = np.unique(np.searchsorted(shares, normal_cdf(np.arange(-REACH, REACH, width))))
        below = below[below < len(values) - 1]
        return cls(direction, (values[below] + values[below + 1]) / 2)

    def positions(self, features: Floats) -> Floats:
        positions: Floats = np.einsum("nf,f->n", features, self.direction)
        return positions

    def numbers(self, features: Floats) -> Indices:
        """Each row's stripe."""
        return np.searchsorted(self.edges, self.positions(features))

    def pack(self) -> Archive:
        return Archive(self.kind, {}, vars(self), version=2)

    @classmethod
    def unpack(cls, archive: Archive, width: int) -> Self:
        return cls(archive.floats("direction", width), archive.floats("edges", None))
