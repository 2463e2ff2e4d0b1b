"""What a solver maximises, as a function of the information G that the cells keep.

Each objective is concave in G. Its gradient is the metric in which rows seek their nearest centre,
and by concavity the linear estimate of a move's gain is also an upper bound on it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from surecut.binning.solvers.cells import between_cells, cell_means, planes_of
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul

# Keeps a singular G invertible, far below the level at which a direction counts as lost.
RIDGE = 1e-14


class Objective:
    """The trace of G, which k-means maximises."""

    def value(self, kept: Floats) -> Floats:
        trace: Floats = np.trace(kept, axis1=-2, axis2=-1)
        return trace

    def metric(self, kept: Floats) -> Floats:
        return np.broadcast_to(np.eye(kept.shape[-1]), kept.shape)

    def assess(self, sums: Floats) -> tuple[Floats, Floats]:
        """The value for these cell sums, and the planes of their nearest-mean rule."""
        means = cell_means(sums)
        kept = matmul(means.swapaxes(-1, -2), sums[..., :-1])
        filled = sums[..., -1].min(axis=-1) > 0
        return np.where(filled, self.value(kept), -np.inf), planes_of(means, self.metric(kept))

    def of_cells(self, sums: Floats) -> Floats:
        """The value for these cell sums; −∞ if a cell is empty."""
        return np.where(sums[..., -1].min(axis=-1) > 0, self.value(between_cells(sums)), -np.inf)


@dataclass(frozen=True, eq=False)
class LogDet(Objective):
    """log det G − profiling · log det NᵀGN, where the orthonormal N spans the nuisance scores.

    With no nuisance this is D-optimality. A `profiling` below 1 blends the two criteria.
    """

    nuisance: Floats | None = None
    profiling: float = 1.0

    def value(self, kept: Floats) -> Floats:
        if self.nuisance is None:
            return _log_det(kept)
        return _log_det(kept) - self.profiling * _log_det(_within(kept, self.nuisance))

    def metric(self, kept: Floats) -> Floats:
        if self.nuisance is None:
            return inverse(kept)
        return inverse(kept) - self.profiling * self.nuisance_metric(kept)

    def directions(self, rank: int) -> int:
        """How many directions are of interest."""
        return rank if self.nuisance is None else rank - self.nuisance.shape[1]

    def retention(self, kept: Floats) -> Floats:
        """The geometric mean share kept in those directions."""
        return np.exp(self.value(kept) / self.directions(kept.shape[-1]))

    def efficient_axes(self) -> Floats:
        """An orthonormal basis of the scores that are uncorrelated with the nuisance."""
        assert self.nuisance is not None
        basis = np.linalg.qr(self.nuisance, "complete")[0]
        return np.asarray(basis[:, self.nuisance.shape[1] :], np.float64)

    def nuisance_metric(self, kept: Floats) -> Floats:
        """N (NᵀGN)⁻¹ Nᵀ."""
        assert self.nuisance is not None
        return _within(inverse(_within(kept, self.nuisance)), self.nuisance.T)


@cache
def _ridge(rank: int) -> Floats:
    return RIDGE * np.eye(rank)


def inverse(kept: Floats) -> Floats:
    return np.asarray(np.linalg.inv(kept + _ridge(kept.shape[-1])), np.float64)


def _log_det(kept: Floats) -> Floats:
    log_det: Floats = np.linalg.slogdet(kept + _ridge(kept.shape[-1]))[1]
    return log_det


def _within(matrix: Floats, basis: Floats) -> Floats:
    block: Floats = matmul(basis.T, matmul(matrix, basis))
    return block
