"""Rival partitions of the same atoms: improving them together, and choosing among them."""

from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import cell_means, nearest, planes_of
from surecut.binning.solvers.descent import ROUNDING, Descent
from surecut.binning.solvers.narrowing import Narrowing
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps

MAX_STEPS = 100
# From this many atoms × bins, a lone candidate steps on lists of neighbouring cells.
LISTED = 1_000_000
# Partitions are alike if every squared distance between matching means is below this share of
# that to a neighbouring mean.
ALIKE = 0.03


class Candidates(NamedTuple):
    sums: Floats
    values: Floats

    def joined(self, others: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(self, others, strict=True)))

    def best(self, count: int, window: float = np.inf) -> "Candidates":
        """Up to `count` that differ from each other and are within `window` of the best."""
        # Rounding makes machines agree on the order of candidates that are really equal.
        order = np.argsort(-self.values.round(10), kind="stable")
        order = order[self.values[order] >= self.values[order[0]] - window]
        if count == 1 or len(order) == 1:
            return Candidates(self.sums[order[:1]], self.values[order[:1]])
        planes = planes_of(cell_means(self.sums[order]))
        means, offsets = planes.swapaxes(1, 2).copy(), planes[..., -1]
        means[:, -1] = 1
        # A plane's height at a mean, plus that mean's offset, is minus half the squared distance.
        heights, cells = matmul(planes, means), np.arange(planes.shape[1])
        heights[:, cells, cells] = -np.inf
        limits = ALIKE * (heights.max(axis=1) + offsets) - offsets
        chosen: list[int] = []
        left = np.arange(len(order))
        while len(chosen) < count and len(left):
            one, left = left[0], left[1:]
            chosen.append(order[one])
            left = left[(matmul(planes[left], means[one]).max(axis=1) < limits[one]).any(axis=1)]
        return Candidates(self.sums[chosen], self.values[chosen])


def converge(
    atoms: Atoms, planes: Floats, objective: Objective, tolerance: float
) -> Steps[Candidates]:
    """What each rule reaches before its steps gain under `tolerance` a direction."""
    labels = nearest(planes, atoms.points)
    descent = Descent(objective, atoms.sums(labels, planes.shape[1]), labels)
    if len(labels) == 1 and atoms.size * planes.shape[1] > LISTED:
        yield from Narrowing(atoms, descent, tolerance * atoms.rank).descend(labels[0])
        return Candidates(descent.sums, descent.values)
    found = Candidates(descent.sums.copy(), descent.values.copy())
    running = np.arange(len(labels))
    for _ in range(MAX_STEPS):
        yield Progress("Searching for good bins")
        unsettled = descent.step(atoms, labels, tolerance * atoms.rank)
        rose = descent.values > found.values[running] + ROUNDING
        risers = running[rose]
        found.sums[risers], found.values[risers] = descent.sums[rose], descent.values[rose]
        if not unsettled.any():
            break
        if not unsettled.all():
            running, labels = running[unsettled], labels[unsettled]
            descent.keep(unsettled)
    return found
