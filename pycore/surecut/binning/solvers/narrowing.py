"""Lloyd steps that narrow, as they slow down, to the rows near a boundary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import strays
from surecut.binning.solvers.descent import Descent
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import Backend
from surecut.steps import Progress, Steps

# Once a step moves less than the share SLOW of the rows, later steps read only the share NEAR that
# is nearest to a boundary. A set of at most SMALL rows is always read whole.
SMALL, NEAR, SLOW = 2000, 0.2, 0.015
# When this share of a narrowed set has changed cell, other rows are nearer the boundaries.
DRIFT = 0.15
# A turning boundary sweeps past distant rows fastest, so a row's distance from a boundary is
# divided by √(|x|² + CENTRAL · mean |x|²).
CENTRAL = 0.3
STEP = Progress("Moving rows between bins")


class WorkingSet:
    """Atoms whose `labels` change in place, until `most` of them differ from where they began."""

    def __init__(self, atoms: Atoms, labels: Indices, most: float = np.inf) -> None:
        self.atoms, self.labels, self.most = atoms, labels, most
        self.start = labels.copy() if most < np.inf else None

    def room(self) -> float:
        if self.start is None:
            return self.most
        return self.most - np.count_nonzero(self.labels != self.start)

    def nearest(self, slack: Floats, pace: int) -> Indices | None:
        """The rows with least `slack`; None while steps that move `pace` rows need them all."""
        size = self.atoms.size
        if size <= SMALL or pace >= SLOW * size:
            return None
        slack = slack / self._exposure
        near = np.flatnonzero(slack <= max(rough_quantile(slack, NEAR), 0.0))
        return near if len(near) < size // 2 else None

    def take(self, rows: Indices) -> "WorkingSet":
        most = min(DRIFT * len(rows), self.room())
        return WorkingSet(self.atoms.take(rows), self.labels[rows], most)

    @cached_property
    def _exposure(self) -> Floats:
        norms = self.atoms.squared_norms()
        norms += CENTRAL * norms.mean()
        return np.sqrt(norms, out=norms)


@dataclass(frozen=True)
class Narrowing:
    """Steps end when they gain under `tolerance`, or move no more than `few` rows."""

    descent: Descent
    tolerance: float
    backend: Backend
    few: int

    def descend(
        self,
        rows: WorkingSet,
        slack: Floats | None,
        settle: Callable[[WorkingSet, Floats], Steps[bool]] | None = None,
    ) -> Steps[bool]:
        """Yields after each step, and is False if `rows` ran out of room.

        `slack` is how far each row was from a boundary when last seen. A narrower set is handed
        to `settle`, if there is one.
        """
        descent = self.descent
        while True:
            if slack is not None and (near := rows.nearest(slack, descent.pace)) is not None:
                inner = rows.take(near)
                settled = yield from (settle or self.descend)(inner, slack[near])
                rows.labels[near] = inner.labels
                if settled:
                    return True
            elif slack is not None and descent.pace <= self.few:
                return True
            backend = self.backend.for_rows(rows.atoms.size)
            slack, moved, targets = strays(
                descent.planes[0], rows.atoms.points, rows.labels, backend
            )
            if len(moved) > rows.room():
                return False
            if not descent.relabel(rows.atoms, rows.labels, moved, targets, self.tolerance):
                descent.pace = 0
            yield STEP


def rough_quantile(values: Floats, share: float) -> float:
    """From about a thousand of the values."""
    sample = np.sort(values[:: len(values) // 1000 or 1])
    return float(sample[int(share * len(sample))])
