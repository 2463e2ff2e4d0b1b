"""A sample made ready for a solver: whitened, without weightless rows, and with copies merged."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from surecut.binning.checks import bin_labels
from surecut.binning.criteria import Criterion, ProfiledDOptimality
from surecut.binning.information import Unbinned
from surecut.binning.profiling import VACUOUS_PROFILE, InterestSplit
from surecut.binning.solvers.atoms import Atoms, identical_rows
from surecut.binning.solvers.cells import as_points, between_cells, nearest, nearest_rows
from surecut.binning.solvers.objective import LogDet
from surecut.binning.transform import is_singular
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import blocks, matmul

MAX_BINS = 1024


@dataclass(frozen=True, eq=False)
class Problem:
    """`atom_of` gives each row's atom, −1 for a row of no weight; None if rows are atoms."""

    full: Unbinned
    atoms: Atoms
    atom_of: Indices | None

    @classmethod
    def of(cls, full: Unbinned, *, merge: bool = True) -> Self:
        scores, weights = full.sample.scores, full.sample.weights
        counted, atom_of = weights > 0, None
        if not counted.all():
            scores, weights = scores[counted], weights[counted]
            atom_of = np.where(counted, np.cumsum(counted) - 1, -1)
        if merge and (copies := identical_rows(scores)):
            firsts, groups = copies
            scores, weights = scores[firsts], np.bincount(groups, weights).astype(np.float64)
            atom_of = groups if atom_of is None else np.where(counted, groups[atom_of], -1)
        points = np.ones((full.transform.rank + 1, len(scores)))
        # BLAS shares even a small product of transposed arrays among threads, and waits for them.
        axes = np.ascontiguousarray(full.transform.matrix.T)
        for rows in blocks(len(scores), scores.shape[1], depth=scores.shape[1]):
            points[:-1, rows] = matmul(axes, np.ascontiguousarray(scores[rows].T))
        return cls(full, Atoms(points, weights), atom_of)

    def require_rows(self, n_bins: int) -> None:
        if n_bins > MAX_BINS:
            raise ContractError(f"{n_bins:,} bins were asked for, and the limit is {MAX_BINS:,}.")
        if n_bins > self.atoms.size:
            raise ContractError(
                f"{n_bins:,} bins cannot be filled from {self.atoms.size:,} distinct rows of "
                "positive weight. Ask for fewer bins, or give more rows."
            )

    def require_bins(self, n_bins: int) -> None:
        """Refuse a count with which no determinant can be positive."""
        self.require_rows(n_bins)
        if n_bins < (rank := self.atoms.rank):
            raise ContractError(
                f"Too few bins: {n_bins} cannot measure {rank} independent parameters, whose "
                f"information would be singular. Ask for at least {rank + 1} bins, or use the "
                "trace criterion (k-means), which gives some directions up."
            )

    def atom_labels(self, values: Any, n_bins: int | None, name: str) -> tuple[Indices, int]:
        """A caller's labels for the atoms, and the number of cells. None may be empty."""
        labels, count = bin_labels(values, self.full.sample.weights, n_bins, name)
        if self.atom_of is not None:
            counted = self.atom_of >= 0
            given, labels = labels[counted], np.empty(self.atoms.size, np.intp)
            labels[self.atom_of[counted]] = given
            if (labels[self.atom_of[counted]] != given).any():
                raise ContractError(f"{name} puts identical rows in different bins. Give them one.")
        if not (sizes := np.bincount(labels, minlength=count)).all():
            raise ContractError(
                f"{name} leaves bin {sizes.argmin()} of {count} empty. Every bin needs a row of "
                "positive weight."
            )
        return labels, count

    def ruled(self, planes: Floats) -> Indices:
        """Each row's bin under a rule's `planes`, looked up once for all copies of a row."""
        scores = self.full.sample.scores
        if self.atom_of is None or self.atom_of.min() < 0:
            return nearest_rows(planes, scores)
        copies = np.empty(self.atoms.size, np.intp)
        copies[self.atom_of] = np.arange(len(scores))
        return nearest_rows(planes, scores[copies])[self.atom_of]

    def row_labels(self, labels: Indices, planes: Floats) -> Indices:
        """The atoms' labels for the rows. A row of no weight gets its nearest centre."""
        if self.atom_of is None:
            return labels
        rows, idle = labels[self.atom_of], self.atom_of < 0
        if idle.any():
            points = as_points(self.full.transform.apply(self.full.sample.scores[idle]))
            rows[idle] = nearest(planes, points)
        return rows


def objective_for(criterion: Criterion, full: Unbinned) -> LogDet:
    """The log determinant in whitened coordinates, where it is the log of the share kept."""
    if not isinstance(criterion, ProfiledDOptimality):
        return LogDet()
    split = InterestSplit.of(criterion.interest, full.sample)
    if full.transform.dropped_directions:
        raise ContractError(
            f"Profiling needs independent scores, but these {full.sample.dimension} columns have "
            f"rank {full.transform.rank}. Remove the redundant ones."
        )
    scores_in_whitened_terms = matmul(full.fisher, full.transform.matrix)
    return LogDet(np.linalg.qr(scores_in_whitened_terms[split.nuisance].T)[0])


def objective_offset(criterion: Criterion, full: Unbinned) -> float:
    """What turns that value into the reported one: profiled objectives are in raw units."""
    if not isinstance(criterion, ProfiledDOptimality):
        return 0.0
    return InterestSplit.of(criterion.interest, full.sample).log_det(full.fisher)


def require_regular(sums: Floats, objective: LogDet) -> None:
    """Refuse cells that have lost a direction."""
    if not is_singular(between_cells(sums)):
        return
    n_bins, rank = len(sums), sums.shape[1] - 1
    message = (
        f"The information in these {n_bins} bins is singular: some combination of the {rank} "
        f"parameters is lost. Scores that average zero need at least {rank + 1} bins."
    )
    if objective.nuisance is None:
        raise ContractError(message)
    raise RefusalError(message, VACUOUS_PROFILE)
