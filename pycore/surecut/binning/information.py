"""Fisher information before and after binning, and the share that the bins keep.

Weights are never divided by their sum and scores are never centred.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample
from surecut.binning.solvers.cells import between_cells, cell_sums
from surecut.binning.transform import FisherTransform, is_singular
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import blocks, matmul


def total_information(sample: ScoreSample) -> Floats:
    """The Fisher information before binning, F = Σ w·s·sᵀ, [P, P]."""
    fisher = np.zeros((sample.dimension, sample.dimension))
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in blocks(len(sample.scores), sample.dimension, depth=sample.dimension):
            columns = np.ascontiguousarray(sample.scores[rows].T)
            fisher += matmul(columns * sample.weights[rows], columns.T)
    for column, total in enumerate(fisher.diagonal()):
        too_small = total < 1e-280 and sample.scores[sample.weights > 0, column].any()
        if too_small or not total < 1e280:
            raise ContractError(
                f"The weighted squares of score column {column} (counting from 0) are too "
                f"{'small' if too_small else 'large'} to add up. Rescale the column or the weights."
            )
    return (fisher + fisher.T) / 2


@dataclass(frozen=True, eq=False)
class InformationReport(Record):
    """What bins keep of the Fisher information, with F the information before binning and B after.

    Attributes
    ----------
    fisher_unbinned, fisher_binned, retained_matrix
        F, B, and B in the coordinates where F is the identity.
    retained_eigenvalues
        The eigenvalues of F⁻¹B: the share kept in each direction, worst first.
    geometric_mean_retention
        Their geometric mean, the D-efficiency. It is zero if any direction is lost.
    arithmetic_mean_retention, logdet_retention
        Their mean, and the sum of their logarithms.
    bin_weights, bin_counts, bin_effective_sample_sizes
        Each bin's Σ w, its rows of positive weight, and (Σ w)²/Σ w².
    effective_rank, rank_threshold
        The directions that hold information, and the eigenvalue below which one does not.
    psd_residual_min_eigenvalue
        The least eigenvalue of F − B. Only rounding makes it negative.
    """

    fisher_unbinned: Floats
    fisher_binned: Floats
    retained_matrix: Floats
    retained_eigenvalues: Floats
    arithmetic_mean_retention: float
    geometric_mean_retention: float
    logdet_retention: float
    bin_weights: Floats
    bin_counts: NDArray[np.int64]
    bin_effective_sample_sizes: Floats
    effective_rank: int
    rank_threshold: float
    psd_residual_min_eigenvalue: float


@dataclass(frozen=True, eq=False)
class Unbinned:
    """A sample with its information and whitening, against which labellings are judged."""

    sample: ScoreSample
    fisher: Floats
    transform: FisherTransform

    @classmethod
    def of(cls, sample: ScoreSample, rank_rtol: float | None = None) -> Self:
        fisher = total_information(sample)
        return cls(sample, fisher, FisherTransform.whitening(fisher, rank_rtol))

    def whitened(self, sums: Floats) -> Floats:
        """Cell sums of scores as cell sums of whitened scores."""
        totals = matmul(sums[..., :-1], self.transform.matrix)
        return np.concatenate([totals, sums[..., -1:]], axis=-1)

    def report(self, labels: Indices, n_bins: int) -> InformationReport:
        sums = score_sums(self.sample, labels, n_bins)
        binned = symmetrised(between_cells(sums))
        retained = symmetrised(between_cells(self.whitened(sums)))
        shares = np.linalg.eigvalsh(retained).astype(np.float64)
        log_det = -np.inf if is_singular(retained) else float(np.log(shares).sum())
        largest = self.sample.weights.max()
        squares = np.bincount(labels, (self.sample.weights / largest) ** 2, n_bins)
        return InformationReport(
            fisher_unbinned=self.fisher,
            fisher_binned=binned,
            retained_matrix=retained,
            retained_eigenvalues=shares,
            arithmetic_mean_retention=float(shares.mean()),
            geometric_mean_retention=float(np.exp(log_det / len(shares))),
            logdet_retention=log_det,
            bin_weights=sums[:, -1],
            bin_counts=np.bincount(labels, self.sample.weights > 0, n_bins).astype(np.int64),
            bin_effective_sample_sizes=(sums[:, -1] / largest) ** 2 / np.where(squares, squares, 1),
            effective_rank=self.transform.rank,
            rank_threshold=self.transform.threshold,
            psd_residual_min_eigenvalue=float(np.linalg.eigvalsh(self.fisher - binned)[0]),
        )


def score_sums(sample: ScoreSample, labels: Indices, n_bins: int) -> Floats:
    """Each cell's Σ w·s and then its mass, [K, P + 1]."""
    totals = cell_sums(sample.scores.T, sample.weights, labels, n_bins)
    return np.column_stack([totals, np.bincount(labels, sample.weights, n_bins)])


def symmetrised(information: Floats) -> Floats:
    return (information + information.T) / 2
