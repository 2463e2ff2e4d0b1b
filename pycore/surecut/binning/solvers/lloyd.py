"""Guarded Lloyd steps with momentum, for a batch of candidate partitions at once."""

from dataclasses import dataclass

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import (
    between_cells,
    cell_means,
    nearest,
    planes_of,
    transferred,
)
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import NUMPY, Backend
from surecut.steps import Progress, Steps

# A smaller rise in value may be rounding, on which machines disagree.
ROUNDING = 1e-12
# After n good steps in a row, the momentum is n / (n + INERTIA).
INERTIA = 2.0


def voronoi_planes(sums: Floats, objective: Objective) -> Floats:
    """The nearest-mean rule of these cells, in the objective's metric."""
    return planes_of(cell_means(sums), objective.metric(between_cells(sums)))


@dataclass
class Descent:
    """The cell sums [S, K, R + 1] of S candidates, their values, and the momentum they carry.

    The sums may include rows besides those passed to `step`, which then stay where they are.
    """

    objective: Objective
    sums: Floats
    values: Floats
    previous: Floats
    streaks: Floats
    moved: int = 0
    settled: bool = False

    @classmethod
    def start(cls, objective: Objective, sums: Floats) -> "Descent":
        return cls(
            objective, sums, objective.of_cells(sums), np.zeros_like(sums), np.zeros(len(sums))
        )

    def rebase(self, sums: Floats) -> None:
        self.sums, self.values = sums, self.objective.of_cells(sums)

    def take(self, candidates: Indices) -> "Descent":
        parts = (self.sums, self.values, self.previous, self.streaks)
        return Descent(self.objective, *(part[candidates] for part in parts))

    def step(
        self, atoms: Atoms, labels: Indices, tolerance: float, backend: Backend = NUMPY
    ) -> Bools:
        """Relabel `labels` [S, n] in place where that raises the value. Says who has not settled.

        Boundaries are carried on in the direction they last moved (Nesterov), which crosses flat
        stretches in about the square root of the steps. A failed step is undone and stops them.
        """
        planes = voronoi_planes(self.sums, self.objective)
        momentum = (self.streaks / (self.streaks + INERTIA))[:, None, None]
        proposed = nearest(
            planes + momentum * (planes - self.previous), atoms.points, backend
        ).ravel()
        flat = labels.reshape(-1)
        moved = np.flatnonzero(proposed != flat)
        owners, rows = np.divmod(moved, atoms.size)
        offsets, targets = owners * self.sums.shape[1], proposed[moved]
        sums = transferred(self.sums, atoms.moments(rows), offsets + flat[moved], offsets + targets)
        values = self.objective.of_cells(sums)

        better = values > self.values + ROUNDING
        unsettled: Bools = (values > self.values + tolerance) | (~better & (self.streaks > 0))
        accepted = better[owners]
        flat[moved[accepted]] = targets[accepted]
        self.moved = int(np.count_nonzero(accepted))
        self.settled = not unsettled.any()
        self.sums = np.where(better[:, None, None], sums, self.sums)
        self.values = np.where(better, values, self.values)
        self.previous, self.streaks = planes, (self.streaks + 1) * better
        return unsettled


def guarded_lloyd(
    atoms: Atoms,
    labels: Indices,
    n_bins: int,
    objective: Objective,
    max_iter: int,
    tolerance: float,
    backend: Backend,
) -> Steps[tuple[Indices, list[float], int]]:
    """Plain Lloyd steps while the rebuilt value rises: labels, values, and proposals made."""
    sums = atoms.sums(labels, n_bins)
    history = [float(objective.of_cells(sums))]
    while len(history) <= max_iter:
        proposed = nearest(voronoi_planes(sums, objective), atoms.points, backend)
        sums = atoms.sums(proposed := atoms.without_empty_cells(proposed, n_bins), n_bins)
        value = float(objective.of_cells(sums))
        if not value > history[-1] + tolerance:
            return labels, history, len(history)
        labels = proposed
        history.append(value)
        yield Progress("Moving rows to their nearest centre")
    return labels, history, max_iter
