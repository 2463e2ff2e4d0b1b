"""Single moves for a batch of candidate partitions, priced to first order as in `moves`.

A row in a cell of few rows pulls the mean towards itself, so Lloyd steps never move it. They then
stall well short of what exchange reaches, and by a different amount for each candidate.
"""

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells, cell_means, nearest, planes_of, transferred
from surecut.binning.solvers.descent import LIGHT
from surecut.binning.solvers.moves import leaving_factor
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import matmul

# Every round prices all atoms against all bins, so there is a limit to their product.
MOST_PAIRS = 1 << 16
LEAST_GAIN, MAX_ROUNDS = 1e-4, 40


def needs_polish(atoms: Atoms, sums: Floats, objective: Objective) -> bool:
    if atoms.size * len(sums) > MOST_PAIRS:
        return False
    return bool(np.bincount(nearest(objective.assess(sums)[1], atoms.points)).min() < LIGHT)


def polished(atoms: Atoms, sums: Floats, objective: Objective) -> Floats:
    """The cell `sums` [S, K, R + 1] after rounds of moves that share no cell."""
    n_bins = sums.shape[1]
    labels = nearest(objective.assess(sums)[1], atoms.points)
    sums = atoms.sums(labels, n_bins)
    for _ in range(MAX_ROUNDS):
        owners, rows, targets = _gaining(atoms, sums, labels, objective)
        if not len(rows):
            break
        cells = owners * n_bins + np.stack([labels[owners, rows], targets])
        made = _first_in_both(cells)
        sums = transferred(sums, atoms.moments(rows[made]), *cells[:, made])
        labels[owners[made], rows[made]] = targets[made]
    return sums


def _gaining(
    atoms: Atoms, sums: Floats, labels: Indices, objective: Objective
) -> tuple[Indices, Indices, Indices]:
    """The candidate, row and destination of each move that gains, best first."""
    metrics, masses = objective.metric(between_cells(sums)), sums[..., -1]
    own = np.arange(len(sums))[:, None], labels, np.arange(atoms.size)
    costs = matmul(-2 * planes_of(cell_means(sums), metrics), atoms.points)
    costs += (matmul(metrics, atoms.points[:-1]) * atoms.points[:-1]).sum(axis=1, keepdims=True)
    savings = costs[own] * leaving_factor(np, atoms.weights, masses[own[:2]])
    costs *= masses[..., None] * atoms.weights / (masses[..., None] + atoms.weights)
    costs[own] = np.inf
    # Rounding makes machines agree on moves that are really equal.
    gains = (savings - costs.min(axis=1)).round(12)
    owners, rows = np.nonzero(gains > LEAST_GAIN)
    order = np.argsort(-gains[owners, rows], kind="stable")
    owners, rows = owners[order], rows[order]
    return owners, rows, costs[owners, :, rows].round(12).argmin(axis=1)


def _first_in_both(cells: Indices) -> Bools:
    """Which moves, from `cells[0]` to `cells[1]`, follow no other that touches either cell."""
    moves = np.arange(cells.shape[1])
    first = np.full(cells.max() + 1, len(moves))
    np.minimum.at(first, cells.ravel(), np.tile(moves, 2))
    alone: Bools = first[cells].min(axis=0) == moves
    return alone
