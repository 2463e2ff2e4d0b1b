"""Exact exchange: move rows until no single move gains more than the tolerance.

Only a scan of every row can say that none is left, and scans are dear. So between two scans the
work narrows to the rows nearest a boundary, and among those again, while the rest stay put.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import transferred
from surecut.binning.solvers.descent import Descent
from surecut.binning.solvers.moves import Moves, Pricing
from surecut.binning.solvers.narrowing import STEP, Narrowing, WorkingSet
from surecut.binning.solvers.objective import LogDet
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Backend
from surecut.steps import Steps

# Once a Lloyd step moves no more than this many rows, exact single moves take over.
FEW = 8
# A move's gain shrinks with the row's share of the sample. Past this many rows, the tolerance
# between scans shrinks too. Otherwise many rows would stay just across a boundary, and the
# nearest-mean rule would not reproduce the labels.
MANY_ROWS = 500_000


@dataclass(frozen=True)
class Outcome:
    """`history` holds the starting value, then the value after each accepted step."""

    labels: Indices
    sums: Floats
    history: list[float]
    best_gain: float
    scans: int
    accepted_moves: int
    lloyd_iterations: int = 0
    accepted_lloyd_steps: int = 0


class Scan(NamedTuple):
    """The rows that can gain, and for every row a bound on what it could."""

    pricing: Pricing
    bounds: Floats
    moves: Moves


@dataclass(frozen=True)
class Exchange:
    objective: LogDet
    n_bins: int
    tolerance: float
    backend: Backend = NUMPY
    max_scans: int | None = None
    batch_moves: bool = True
    first_improvement: bool = False

    def run(self, atoms: Atoms, labels: Indices, sums: Floats) -> Steps[Outcome]:
        """Scan every move, take a step, and repeat. The cell `sums` are rebuilt for each scan."""
        descent = Descent(self.objective, sums[None], labels[None])
        history, accepted = [float(descent.values[0])], 0
        thorough = replace(self, tolerance=self.tolerance * min(1, MANY_ROWS / atoms.size))
        while True:
            yield STEP
            scan = self._scan(sums, atoms, labels, self.backend)
            if not len(scan.moves.rows) or len(history) - 1 == self.max_scans:
                break
            proposed = labels.copy()
            if self.batch_moves and not self.first_improvement and self.max_scans is None:
                yield from thorough._advance(descent, WorkingSet(atoms, proposed), scan)
            else:
                self._move(descent, atoms, proposed, self._plain_step(scan, atoms, labels))
            # Rounding in the running sums can hide that a cell has lost its last row.
            proposed = atoms.without_empty_cells(proposed, self.n_bins)
            descent.restart(atoms.sums(proposed, self.n_bins)[None])
            if not descent.values[0] > history[-1]:
                break  # Rounding outweighs the gain.
            accepted += int(np.count_nonzero(proposed != labels))
            labels, sums = proposed, descent.sums[0]
            history.append(float(descent.values[0]))
        _, _, best_gain = scan.pricing.best_move(atoms, labels, scan.bounds)
        return Outcome(labels, sums, history, best_gain, len(history), accepted)

    def _scan(self, sums: Floats, atoms: Atoms, labels: Indices, backend: Backend = NUMPY) -> Scan:
        pricing = Pricing(sums, self.objective)
        bounds = pricing.bounds(atoms, labels, backend)
        moves = pricing.best_moves(atoms, labels, np.flatnonzero(bounds > self.tolerance))
        return Scan(pricing, bounds, moves.only(moves.gains > self.tolerance))

    def _plain_step(self, scan: Scan, atoms: Atoms, labels: Indices) -> Moves:
        if self.first_improvement:
            row = scan.moves.rows[:1]
            gains = scan.pricing.gains(atoms.take(row), labels[row])[0]
            target = np.flatnonzero(gains > self.tolerance)[:1]
            return Moves(row, target, gains[target])
        best = scan.moves.gains.argmax(axis=0, keepdims=True)
        return scan.moves if self.batch_moves else scan.moves.only(best)

    def _move(self, descent: Descent, atoms: Atoms, labels: Indices, moves: Moves) -> int:
        """Make all the moves, or the better half, and so on, until the value rises. How many?"""
        order = np.argsort(-moves.gains, kind="stable")
        while len(order):
            rows, targets, _ = moves.only(order)
            sums = transferred(descent.sums, atoms.moments(rows), labels[rows], targets)
            least = self.tolerance if len(order) > 1 else 0.0
            if self.objective.of_cells(sums)[0] > descent.values[0] + least:
                labels[rows] = targets
                descent.restart(sums)
                break
            order = order[: len(order) // 2]
        return len(order)

    def _advance(self, descent: Descent, rows: WorkingSet, scan: Scan) -> Steps[bool]:
        """Make the moves that a scan has found, and follow them with Lloyd steps."""
        found = len(scan.moves.rows)
        made = self._move(descent, rows.atoms, rows.labels, scan.moves)
        # Where most moves spoil each other, a Lloyd step, which makes them all, would fail too.
        descent.pace = max(descent.pace // 2, found) if 5 * made > found else 0
        return (yield from self._descend(descent, rows, -scan.bounds / rows.atoms.weights))

    def _descend(self, descent: Descent, rows: WorkingSet, slack: Floats) -> Steps[bool]:
        narrowing = Narrowing(descent, self.tolerance, self.backend, FEW)
        return narrowing.descend(rows, slack, partial(self._settle, descent))

    def _settle(self, descent: Descent, rows: WorkingSet, slack: Floats) -> Steps[bool]:
        """Exchange among the rows near a boundary. False if they are no longer the nearest."""
        within = yield from self._descend(descent, rows, slack)
        while within and rows.room() > 0:
            yield STEP
            scan, before = self._scan(descent.sums[0], rows.atoms, rows.labels), descent.values[0]
            if len(scan.moves.rows):
                within = yield from self._advance(descent, rows, scan)
            if not descent.values[0] > before:
                return True
        return False
