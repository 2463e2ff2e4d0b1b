"""Fisher information before and after binning, and the share that the bins keep.

Weights are never divided by their sum and scores are never centred.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surecut.binning.checks import bin_labels, matrix, not_negative, same_length, summing_to_one
from surecut.binning.configs import ExecutionConfig
from surecut.binning.records import Record
from surecut.binning.solvers.cells import between_cells, cell_sums
from surecut.binning.sources import ScoreSample, as_sample
from surecut.binning.transform import FisherTransform, is_singular
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import blocks, matmul


def fisher_information(
    scores: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
) -> Floats:
    """F = Σ w·s·sᵀ, [P, P]."""
    sample = as_sample(scores, weights)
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


def binned_fisher_information(
    scores: Any,
    assignments: Any,
    weights: Any = None,
    *,
    n_bins: int | None = None,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """B = Σ t·tᵀ/W over the cells, where t = Σ w·s and W = Σ w."""
    sample = as_sample(scores, weights)
    labels, count = bin_labels(assignments, sample.weights, n_bins, "assignments")
    return _symmetric(between_cells(score_sums(sample, labels, count)))


def fractional_fisher_information(
    scores: Any,
    responsibilities: Any,
    weights: Any = None,
    *,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """B when each row is shared among the cells by `responsibilities` [N, K]."""
    sample = as_sample(scores, weights)
    shares = not_negative(matrix(responsibilities, "responsibilities"), "responsibilities")
    same_length(summing_to_one(shares, "responsibilities"), len(sample.scores), "responsibilities")
    masses = shares.T * sample.weights
    sums = np.column_stack([matmul(masses, sample.scores), masses.sum(axis=1)])
    return _symmetric(between_cells(sums))


@dataclass(frozen=True, eq=False)
class InformationReport(Record):
    """The `retained_eigenvalues` are the shares kept in each direction, worst first.

    Their geometric mean is the D-efficiency: zero if any direction is lost.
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


def information_report(
    scores: Any,
    assignments: Any,
    weights: Any = None,
    *,
    n_bins: int | None = None,
    rank_rtol: float | None = None,
    execution: ExecutionConfig | None = None,
) -> InformationReport:
    """What the labelling `assignments` keeps of the scores' information."""
    sample = as_sample(scores, weights)
    labels, count = bin_labels(assignments, sample.weights, n_bins, "assignments")
    return Unbinned.of(sample, rank_rtol).report(labels, count)


@dataclass(frozen=True, eq=False)
class Unbinned:
    """A sample with its information and whitening, against which labellings are judged."""

    sample: ScoreSample
    fisher: Floats
    transform: FisherTransform

    @classmethod
    def of(cls, sample: ScoreSample, rank_rtol: float | None = None) -> Self:
        fisher = fisher_information(sample)
        return cls(sample, fisher, FisherTransform.whitening(fisher, rank_rtol))

    def whitened(self, sums: Floats) -> Floats:
        """Cell sums of scores as cell sums of whitened scores."""
        totals = matmul(sums[..., :-1], self.transform.matrix)
        return np.concatenate([totals, sums[..., -1:]], axis=-1)

    def report(self, labels: Indices, n_bins: int) -> InformationReport:
        sums = score_sums(self.sample, labels, n_bins)
        binned = _symmetric(between_cells(sums))
        retained = _symmetric(between_cells(self.whitened(sums)))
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


def _symmetric(information: Floats) -> Floats:
    return (information + information.T) / 2
