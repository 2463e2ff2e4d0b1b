"""The rows near a boundary, which are all that slow steps can move."""

from functools import cached_property

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.numerics.arrays import Floats, Indices

# A set of over SMALL rows narrows to its NEAR share, once under its SLOW share moves in a step.
SMALL, NEAR, SLOW = 2000, 0.2, 0.015
# When this share of a narrowed set has changed cell, other rows are nearer the boundaries.
DRIFT = 0.15
# Rows far out feel a turn of the planes most. Those at the origin feel this share of the mean.
CENTRAL = 0.3


class WorkingSet:
    """Atoms whose `labels` change in place, until `most` of them differ from where they began."""

    def __init__(self, atoms: Atoms, labels: Indices, most: float = np.inf) -> None:
        self.atoms, self.labels, self.most = atoms, labels, most
        self.start = labels.copy() if most < np.inf else None

    def room(self) -> float:
        if self.start is None:
            return self.most
        return self.most - np.count_nonzero(self.labels != self.start)

    def nearest(self, slack: Floats, pace: int) -> Indices | None:
        """The rows with least `slack`; None while steps that move `pace` rows need them all."""
        size = self.atoms.size
        if size <= SMALL or pace >= SLOW * size:
            return None
        slack = slack / self._exposure
        near = np.flatnonzero(slack <= max(rough_quantile(slack, NEAR), 0.0))
        return near if len(near) < size // 2 else None

    def take(self, rows: Indices) -> "WorkingSet":
        most = min(DRIFT * len(rows), self.room())
        return WorkingSet(self.atoms.take(rows), self.labels[rows], most)

    @cached_property
    def _exposure(self) -> Floats:
        norms = self.atoms.squared_norms()
        norms += CENTRAL * norms.mean()
        return np.sqrt(norms, out=norms)


def rough_quantile(values: Floats, share: float) -> float:
    """From about a thousand of the values."""
    sample = np.sort(values[:: len(values) // 1000 or 1])
    return float(sample[int(share * len(sample))])
