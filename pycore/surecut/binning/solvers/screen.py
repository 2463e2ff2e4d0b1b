"""A pass over every row and every cell in single precision, which is twice as quick as in double.

It only rules pairs out, and allows for its own rounding. Its caller checks the rest in double
precision, so that no result depends on how a machine rounds.
"""

from collections.abc import Iterator

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import blocks, matmul

# A height's error is taken as this many roundings for each of its terms, and at least UNDERFLOW.
ROUNDINGS, UNDERFLOW = 4, 1e-30


class Screen:
    """Holds the points as unit vectors, so that a plane's length bounds the error of its heights.

    Each has two more coordinates: a one, which adds that error, and minus the height to beat.
    A single product then compares every pair.
    """

    def __init__(self, atoms: Atoms, *, single: bool = True) -> None:
        norms = atoms.squared_norms()
        # The points' last coordinate is brought to the size of the others, whatever their unit.
        self._unit = np.sqrt(norms.mean()) or 1.0
        self._shrink = 1 / np.sqrt(norms + self._unit**2)
        self._lifted = np.ones((atoms.size, atoms.rank + 3), np.float32 if single else float)
        for run in blocks(atoms.size, 2 * atoms.rank):
            points = atoms.points[:, run] * self._shrink[run]
            points[-1] *= self._unit
            self._lifted[run, :-2] = points.T

    def rivals(
        self, planes: Floats, labels: Indices, margins: Floats
    ) -> Iterator[tuple[Indices, Indices]]:
        """Rows and other cells, in order: all with a lead under the margin, and a few more."""
        (n_bins, width), dtype = planes.shape, self._lifted.dtype
        planes = planes / np.append(np.ones(width - 1), self._unit)
        scale = width * np.abs(planes).max() or 1.0
        planes = planes.T / scale
        rounding = ROUNDINGS * (width + 4) * float(np.finfo(dtype).eps)
        errors = rounding * np.linalg.norm(planes, axis=0) + UNDERFLOW
        raised = np.vstack([planes, errors, np.ones(n_bins)], dtype=dtype)
        lowered = np.vstack([planes, -errors, np.zeros(n_bins)], dtype=dtype).T.copy()
        ones = np.ones(width + 2, dtype)
        for run in blocks(len(labels), width):
            cells, lifted = labels[run], self._lifted[run]
            own = lowered.take(cells, axis=0)
            own *= lifted
            # No lead is over 2 in these units, and a far larger margin could overflow.
            lifted[:, -1] = np.minimum(margins[run] * self._shrink[run] / scale, 3) - own @ ones
            within = np.empty((len(cells), n_bins), bool)
            for block in blocks(len(cells), n_bins, depth=width + 2):
                np.greater(matmul(lifted[block], raised), 0, out=within[block])
            within.ravel()[np.arange(0, within.size, n_bins) + cells] = False
            places = np.flatnonzero(within)
            rows = places // n_bins
            yield rows + run.start, places - rows * n_bins
