"""Lists of neighbouring cells: the few pairs of a row and another cell that it could soon join.

Comparing every row with every cell is the cost of a fit with many bins. As with the neighbour
lists of molecular dynamics (Verlet, 1967), one such pass lists the pairs that are within some
reach, and many steps then read only those. A list may miss a move, so it never proves stability.
"""

from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells, cell_means
from surecut.binning.solvers.descent import Descent
from surecut.binning.solvers.moves import leaving_factor
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Namespace, blocks, matmul

# A list of at most this many pairs is always read whole.
SMALL = 1500
# The widest list has BREADTH · √bins pairs for each row. Past BROAD_ROWS it has fewer, since the
# boundaries of a larger sample have less far to go.
BREADTH, BROAD_ROWS = 0.1, 150_000
# Once a step moves less than the share SLOW of a list, later steps read only its nearest NEAR.
NEAR, SLOW = 0.25, 0.008
# The pairs beyond this quantile of a list's slack are its rim.
RIM = 0.8
# A turning boundary sweeps past distant rows fastest, so a row's distance from a boundary is
# divided by its exposure, √(|x|² + CENTRAL · mean |x|²).
CENTRAL = 0.3
# A reach is estimated from about this many rows or pairs.
SAMPLE = 1000
# With more pairs on the wrong side than this for each row, a list would save nothing.
CROWDED = 2
# Keeps rounding from deciding whether the very pair that set a reach is within it.
MARGIN = 1 + 1e-6


class Pairs(NamedTuple):
    """Each of `rows`, with its point [pairs, R + 1], could join the cell in `rivals`.

    A row pulls its own mean towards itself, so it gains by leaving before its lead over the rival
    has fallen to zero: at about its `allowance`.
    """

    rows: Indices
    rivals: Indices
    points: Floats
    allowances: Floats
    exposures: Floats


class Borders:
    """The `pairs` near the boundaries that `planes` draw. Their rows change `labels` in place."""

    def __init__(self, pairs: Pairs, labels: Indices, planes: Floats) -> None:
        self.pairs, self.labels, self.size = pairs, labels, len(pairs.rows)
        self.first_leads = self.leads(planes)
        slack = self._slack(self.first_leads)
        reach = rough_quantile(slack, RIM) if self.size else 0.0
        self._rim = np.flatnonzero(slack > max(reach, 0.0) * MARGIN)
        self._rim_rivals = pairs.rivals.take(self._rim)

    def overrun(self) -> int:
        """How many of the farthest pairs have changed sides, as unlisted ones would have too."""
        return int(np.count_nonzero(self.pairs.rivals.take(self._rim) != self._rim_rivals))

    def leads(self, planes: Floats) -> Floats:
        """How far each row's own plane is above its rival's."""
        rows, rivals, points, _, _ = self.pairs
        (n_bins, width), ones = planes.shape, np.ones(planes.shape[1])
        leads, tabled = np.empty(self.size), self.size > 2 * n_bins**2
        table = (planes[:, None] - planes).reshape(-1, width) if tabled else planes
        for block in blocks(self.size, 4 * width):
            own = self.labels.take(rows[block])
            if tabled:
                normals = table.take(own * n_bins + rivals[block], axis=0)
            else:
                normals = planes.take(own, axis=0)
                normals -= planes.take(rivals[block], axis=0)
            normals *= points[block]
            # Quicker than a sum along so short an axis.
            np.matmul(normals, ones, out=leads[block])
        return leads

    def best_of_rows(self, chosen: Indices, costs: Floats) -> Indices:
        """Positions in `chosen`, of the pair with the least cost for each row."""
        rows = self.pairs.rows[chosen]
        # A row's pairs are adjacent, and most rows have only one here.
        firsts = np.append(True, rows[1:] != rows[:-1])[: len(rows)]
        shared = np.flatnonzero(~firsts | np.append(~firsts[1:], False))
        order = np.arange(len(rows))
        order[shared] = shared[np.lexsort((costs[shared], rows[shared]))]
        best: Indices = order[firsts]
        return best

    def swap(self, chosen: Indices, sources: Indices) -> None:
        """Where a row of `chosen` has left its cell in `sources`, that cell becomes the rival."""
        left = self.labels[self.pairs.rows[chosen]] != sources
        self.pairs.rivals[chosen[left]] = sources[left]

    def nearest(self, leads: Floats, pace: int) -> Indices | None:
        """The pairs nearest a boundary; None while steps that move `pace` rows need them all."""
        if self.size <= SMALL or pace >= SLOW * self.size:
            return None
        slack = self._slack(leads)
        near = np.flatnonzero(slack <= max(rough_quantile(slack, NEAR), 0.0) * MARGIN)
        return near if len(near) < self.size // 2 else None

    def take(self, chosen: Indices, planes: Floats) -> "Borders":
        pairs = Pairs._make(values.take(chosen, axis=0) for values in self.pairs)
        return Borders(pairs, self.labels, planes)

    def _slack(self, leads: Floats) -> Floats:
        return (leads - self.pairs.allowances) / self.pairs.exposures


class Survey:
    """Makes the widest list, from every row and every cell."""

    def __init__(self, atoms: Atoms, descent: Descent, labels: Indices) -> None:
        self.atoms, self.descent, self.labels = atoms, descent, labels
        norms = atoms.squared_norms()
        self.exposures = np.sqrt(norms + CENTRAL * norms.mean())
        sums = descent.sums[0]
        cells = cell_means(sums), sums[:, -1], descent.objective.metric(between_cells(sums))
        self.allowances = NUMPY.mapped(_allowances, cells, [*atoms, labels], 2 * atoms.rank)

    def borders(self) -> Borders | None:
        """None if so many rows are in the wrong cell that every step should read them all."""
        if (reach := self._reach()) is None:
            return None
        parts = (self._within(reach, run) for run in blocks(self.atoms.size, self.atoms.rank + 2))
        pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
        return Borders(pairs, self.labels, self.descent.planes[0])

    def _reach(self) -> float | None:
        """The slack within which a list has the breadth that is wanted."""
        planes, size = self.descent.planes[0], self.atoms.size
        rows = np.arange(0, size, size // min(SAMPLE, 64 * SAMPLE // len(planes) + 1) + 1)
        heights = matmul(planes, self.atoms.points.take(rows, axis=1))
        own = self.labels[rows], np.arange(len(rows))
        slack = (heights[own] - self.allowances[rows] - heights) / self.exposures[rows]
        slack[own] = np.inf
        if np.count_nonzero(slack < 0) > CROWDED * len(rows):
            return None
        breadth = BREADTH * np.sqrt(len(planes) * min(1, BROAD_ROWS / size))
        wanted = min(max(breadth, SMALL / size), CROWDED)
        rank = min(int(wanted * len(rows)), slack.size - len(rows) - 1)
        return max(float(np.partition(slack.ravel(), rank)[rank]), 0.0) * MARGIN

    def _within(self, reach: float, chunk: slice) -> Pairs:
        planes, points = self.descent.planes[0], self.atoms.points[:, chunk]
        cells, n_bins = self.labels[chunk], len(planes)
        allowances, exposures = self.allowances[chunk], self.exposures[chunk]
        own = np.einsum("rn,rn->n", planes.T.take(cells, axis=1), points)
        # With the height to beat as one more coordinate, a single product compares every pair.
        lifted = np.vstack([points, allowances + reach * exposures - own])
        normals = np.vstack([planes.T, np.ones(n_bins)])
        within = np.empty((len(cells), n_bins), bool)
        for block in blocks(len(cells), n_bins, depth=len(lifted)):
            np.greater(matmul(lifted[:, block].T, normals), 0, out=within[block])
        within.put(np.arange(0, within.size, n_bins) + cells, False)
        places = np.flatnonzero(within)
        rows = places // n_bins
        return Pairs(
            rows + chunk.start,
            places - rows * n_bins,
            points.T[rows],
            allowances.take(rows),
            exposures.take(rows),
        )


def rough_quantile(values: Floats, share: float) -> float:
    """From about a thousand of the values."""
    sample = np.sort(values[:: len(values) // SAMPLE or 1])
    return float(sample[int(share * len(sample))])


def _allowances(
    xp: Namespace,
    means: Floats,
    masses: Floats,
    metric: Floats,
    points: Floats,
    weights: Floats,
    labels: Indices,
) -> Floats:
    """The lead below which a row gains by moving to a cell about as heavy as its own."""
    offsets = points[:-1] - means.T.take(labels, axis=1)
    errors = np.einsum("rn,rn->n", matmul(metric, offsets), offsets)
    allowances: Floats = errors * (leaving_factor(xp, weights, masses.take(labels)) / weights - 1)
    return allowances
