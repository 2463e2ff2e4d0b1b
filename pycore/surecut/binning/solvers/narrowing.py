"""Lloyd steps that narrow, as they slow down, to the rows and cells nearest a boundary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.borders import Borders, Survey
from surecut.binning.solvers.descent import PATIENCE, Descent
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

STEP = Progress("Moving rows between bins")
# A list is made again once its overrun is this share of the rows that a step moves. Staler lists
# stall the momentum, and the descent then creeps for thousands of steps.
MISSED = 0.05
# After this many steps without a new best, only `finish` may move rows. So the descent must end.
IDLE = 10


@dataclass(frozen=True)
class Narrowing:
    """Lloyd steps end when they gain under `tolerance`, or move no more than `few` rows.

    Then `finish`, if there is one, may move rows of the narrowest list, and says whether it did.
    If `eager`, the steps resume as soon as a wider list shows more rows in the wrong cell.
    """

    atoms: Atoms
    descent: Descent
    tolerance: float
    few: int = 0
    finish: Callable[[Borders], bool] | None = None
    eager: bool = True

    def descend(self, labels: Indices) -> Steps[None]:
        """Changes `labels` in place, and yields after each step."""
        descent, survey = self.descent, Survey(self.atoms, self.descent, labels)
        while True:
            if (borders := survey.borders()) is None:
                going = descent.step(self.atoms, labels[None], self.tolerance)
                yield STEP
                if not going:
                    return
            elif (yield from self._settle(borders)):
                return
            del borders  # The next list is as large.

    def _settle(self, borders: Borders) -> Steps[bool]:
        """False if the boundaries have moved so far that `borders` misses moves."""
        descent, leads = self.descent, borders.first_leads
        while True:
            before, crossed = descent.values[0], np.flatnonzero(leads < 0)
            resumes = self.eager and len(crossed) > self.few and descent.idle[0] < IDLE
            if descent.pace > self.few or resumes:
                self._step(borders, leads, crossed)
                yield STEP
            if self.finish is None and descent.idle[0] >= PATIENCE:
                return True
            if (near := borders.nearest(leads, descent.pace)) is not None:
                inner = borders.take(near, descent.planes[0])
                settled = yield from self._settle(inner)
                borders.pairs.rivals[near] = inner.pairs.rivals
                if settled and not descent.values[0] > before:
                    return not borders.overrun()
            else:
                while descent.pace <= self.few and not borders.overrun():
                    if self.finish is None or not self.finish(borders):
                        return True
                    yield STEP
            if borders.overrun() > MISSED * descent.pace:
                return False
            leads = borders.pairs.leads(descent.planes[0], borders.labels)

    def _step(self, borders: Borders, leads: Floats, crossed: Indices) -> None:
        rows, rivals, labels = borders.pairs.rows, borders.pairs.rivals, borders.labels
        crossed = crossed[borders.best_of_rows(crossed, leads[crossed])]
        moved, targets = rows[crossed], rivals[crossed]
        sources, points = labels[moved], borders.pairs.points.take(crossed, axis=0)
        moments = np.multiply(points.T, self.atoms.weights[moved], order="C")
        if not self.descent.relabel(labels, moved, targets, moments, self.tolerance):
            self.descent.pace = 0
        borders.swap(crossed, sources)
        leads[crossed] *= -1
