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
from surecut.binning.solvers.screen import Screen
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Array, Namespace, blocks, matmul

# A list of at most this many pairs is always read whole.
SMALL = 1500
# The widest list has BREADTH · √bins pairs for each row. Past BROAD_ROWS it has fewer, since the
# boundaries of a larger sample have less far to go.
BREADTH, BROAD_ROWS = 0.15, 180_000
# Once a step moves less than the share SLOW of a list, later steps read only its nearest NEAR.
NEAR, SLOW = 0.25, 0.008
# The pairs beyond this quantile of a list's slack are its rim.
RIM = 0.8
# A mean moves in proportion to its cell's radius, and that changes the lead of a distant row most.
# So slack is measured in exposures: that radius times √(distance² + CENTRAL · radius²).
CENTRAL = 0.5
# Single precision blurs a cell whose squared radius is under this share of its plane's offset.
BLURRED = 2e-4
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

    def leads(self, planes: Floats, labels: Indices) -> Floats:
        """How far each row's own plane is above its rival's."""
        rows, rivals, points, _, _ = self
        (n_bins, width), ones = planes.shape, np.ones(planes.shape[1])
        # A table of the planes' differences saves a look-up, but only if it stays in the cache.
        tabled = n_bins**2 < min(len(rows) // 2, NUMPY.block_values // width)
        leads = np.empty(len(rows))
        table = (planes[:, None] - planes).reshape(-1, width) if tabled else planes
        for block in blocks(len(rows), 4 * width):
            own = labels.take(rows[block])
            if tabled:
                normals = table.take(own * n_bins + rivals[block], axis=0)
            else:
                normals = planes.take(own, axis=0)
                normals -= planes.take(rivals[block], axis=0)
            normals *= points[block]
            # Quicker than a sum along so short an axis.
            np.matmul(normals, ones, out=leads[block])
        return leads

    def slack(self, leads: Floats) -> Floats:
        return (leads - self.allowances) / self.exposures

    def take(self, chosen: Indices) -> "Pairs":
        return Pairs._make(values.take(chosen, axis=0) for values in self)


class Borders:
    """The `pairs` near the boundaries, and their `leads`. Their rows change `labels` in place."""

    def __init__(self, pairs: Pairs, labels: Indices, leads: Floats) -> None:
        self.pairs, self.labels, self.size = pairs, labels, len(pairs.rows)
        self.first_leads, slack = leads, pairs.slack(leads)
        reach = rough_quantile(slack, RIM) if self.size else 0.0
        self._rim = np.flatnonzero(slack > max(reach, 0.0) * MARGIN)
        self._rim_rivals = pairs.rivals.take(self._rim)

    def overrun(self) -> int:
        """How many of the farthest pairs have changed sides, as unlisted ones would have too."""
        return int(np.count_nonzero(self.pairs.rivals.take(self._rim) != self._rim_rivals))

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
        slack = self.pairs.slack(leads)
        near = np.flatnonzero(slack <= max(rough_quantile(slack, NEAR), 0.0) * MARGIN)
        return near if len(near) < self.size // 2 else None

    def take(self, chosen: Indices, planes: Floats) -> "Borders":
        pairs = self.pairs.take(chosen)
        return Borders(pairs, self.labels, pairs.leads(planes, self.labels))


class Survey:
    """Makes the widest list, from every row and every cell."""

    def __init__(self, atoms: Atoms, descent: Descent, labels: Indices) -> None:
        self.atoms, self.descent, self.labels = atoms, descent, labels
        sums = descent.sums[0]
        cells = cell_means(sums), descent.objective.metric(between_cells(sums))
        errors = NUMPY.mapped(_errors, cells, [atoms.points, labels], 2 * atoms.rank)
        leaving = leaving_factor(np, atoms.weights, sums[:, -1].take(labels))
        self.allowances = errors * (leaving / atoms.weights - 1)
        # One more row of average error gives a cell of one row a spread too.
        counts = np.bincount(labels, minlength=len(sums))
        spreads = (np.bincount(labels, errors, len(sums)) + (errors.mean() or 1.0)) / (counts + 1)
        self.exposures = spreads.take(labels)
        self.exposures *= np.sqrt(errors / self.exposures + CENTRAL)
        # Every row of a blurred cell could pass the screen once for each other blurred cell.
        blurred = counts[spreads < -BLURRED * descent.planes[0, :, -1]]
        self.screen = Screen(atoms, single=int(blurred.sum()) * len(blurred) < atoms.size)

    def borders(self) -> Borders | None:
        """None if so many rows are in the wrong cell that every step should read them all."""
        if (reach := self._reach()) is None:
            return None
        margins = self.allowances + reach * self.exposures
        runs = list(self.screen.rivals(self.descent.planes[0], self.labels, margins))
        # Each run is written straight to its place. Joining them later would take as long again.
        most, size = sum(len(rows) for rows, _ in runs), 0
        fields: list[Array] = []
        for rows, rivals in runs:
            points = self.atoms.points.T[rows]
            pairs = Pairs(rows, rivals, points, self.allowances[rows], self.exposures[rows])
            leads = pairs.leads(self.descent.planes[0], self.labels)
            within, parts = np.flatnonzero(pairs.slack(leads) < reach), (*pairs, leads)
            fields = fields or [np.empty((most, *part.shape[1:]), part.dtype) for part in parts]
            for field, part in zip(fields, parts, strict=True):
                part.take(within, axis=0, out=field[size : size + len(within)], mode="clip")
            size += len(within)
        *listed, leads = (field[:size] for field in fields)
        return Borders(Pairs(*listed), self.labels, leads)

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


def rough_quantile(values: Floats, share: float) -> float:
    """From about a thousand of the values."""
    sample = np.sort(values[:: len(values) // SAMPLE or 1])
    return float(sample[int(share * len(sample))])


def _errors(_: Namespace, means: Floats, metric: Floats, points: Floats, labels: Indices) -> Floats:
    """Each point's squared distance from its cell's mean."""
    offsets = points[:-1] - means.T.take(labels, axis=1)
    errors: Floats = np.abs(np.einsum("rn,rn->n", matmul(metric, offsets), offsets))
    return errors
