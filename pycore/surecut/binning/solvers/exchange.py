"""Exact exchange: move rows until no single move gains more than the tolerance.

Only a scan of every row can say that none is left, and scans are dear. So between two scans the
work narrows to lists of rows and the cells that they border on, while the rest stay put.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.borders import SAMPLE, Borders
from surecut.binning.solvers.cells import transferred
from surecut.binning.solvers.descent import ROUNDING, Descent
from surecut.binning.solvers.moves import Moves, Pricing
from surecut.binning.solvers.narrowing import STEP, Narrowing
from surecut.binning.solvers.objective import LogDet
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Backend
from surecut.steps import Steps

# Once a Lloyd step moves no more than this many rows, exact single moves take over.
FEW = 8
# A move's gain shrinks with the row's share of the sample. Past this many rows, the tolerance
# between scans shrinks too. Otherwise many rows would stay just across a boundary, and the
# nearest-mean rule would not reproduce the labels.
MANY_ROWS = 20_000


@dataclass(frozen=True)
class Outcome:
    """`history` holds the starting value, then the value after each accepted step.

    Only the `borderline` rows can be as near to another cell's mean as to their own.
    """

    labels: Indices
    sums: Floats
    history: list[float]
    best_gain: float
    scans: int
    accepted_moves: int
    borderline: Indices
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
        batched = self.batch_moves and not self.first_improvement and self.max_scans is None
        # Where a sample of the rows shows that the start is unstable, that saves the first scan.
        glimpsed = self._glimpse(sums, atoms, labels) if batched else None
        while True:
            yield STEP
            if glimpsed is None:
                scan = self._scan(sums, atoms, labels, self.backend)
                if not len(scan.moves.rows) or len(history) - 1 == self.max_scans:
                    break
            proposed = labels.copy()
            if batched:
                thorough._advance(descent, atoms, proposed, glimpsed or scan.moves)
                yield from thorough._descend(descent, atoms, proposed)
            else:
                self._move(descent, atoms, proposed, self._plain_step(scan, atoms, labels))
            # Rounding in the running sums can hide that a cell has lost its last row.
            proposed = atoms.without_empty_cells(proposed, self.n_bins)
            descent.restart(atoms.sums(proposed, self.n_bins)[None])
            if descent.values[0] > history[-1]:
                accepted += int(np.count_nonzero(proposed != labels))
                labels, sums = proposed, descent.sums[0]
                history.append(float(descent.values[0]))
            elif glimpsed is None:
                break  # Rounding outweighs the gain.
            else:
                descent.restart(sums[None])
            glimpsed = None
        _, _, best_gain = scan.pricing.best_move(atoms, labels, scan.bounds)
        borderline = np.flatnonzero(scan.bounds > -ROUNDING)
        return Outcome(labels, sums, history, best_gain, len(history), accepted, borderline)

    def _scan(self, sums: Floats, atoms: Atoms, labels: Indices, backend: Backend = NUMPY) -> Scan:
        pricing = Pricing(sums, self.objective)
        bounds = pricing.bounds(atoms, labels, backend)
        moves = pricing.best_moves(atoms, labels, np.flatnonzero(bounds > self.tolerance))
        return Scan(pricing, bounds, moves.only(moves.gains > self.tolerance))

    def _glimpse(self, sums: Floats, atoms: Atoms, labels: Indices) -> Moves | None:
        """The moves that gain among a sample of many rows, if there are any."""
        if atoms.size <= 2 * SAMPLE:
            return None
        rows = np.arange(0, atoms.size, atoms.size // SAMPLE)
        moves = self._scan(sums, atoms.take(rows), labels[rows]).moves
        return moves._replace(rows=rows[moves.rows]) if len(moves.rows) else None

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

    def _advance(self, descent: Descent, atoms: Atoms, labels: Indices, moves: Moves) -> int:
        """Make the `moves`, and say in `descent.pace` whether Lloyd steps should follow."""
        found, made = len(moves.rows), self._move(descent, atoms, labels, moves)
        # Where most moves spoil each other, a Lloyd step, which makes them all, would fail too.
        descent.pace = max(descent.pace // 2, found) if 5 * made > found else 0
        return made

    def _descend(self, descent: Descent, atoms: Atoms, labels: Indices) -> Steps[None]:
        finish = partial(self._exchange_within, descent, atoms)
        # Lloyd steps on a profiled criterion lose the nuisance, so there exact moves go first.
        eager = self.objective.nuisance is None
        return Narrowing(atoms, descent, self.tolerance, FEW, finish, eager).descend(labels)

    def _exchange_within(self, descent: Descent, atoms: Atoms, borders: Borders) -> bool:
        """Make listed moves that gain. False if there are none."""
        rows, rivals, points, _, _ = borders.pairs
        sources, pricing = borders.labels[rows], Pricing(descent.sums[0], self.objective)
        chosen, gains = pricing.gaining(
            points, atoms.weights[rows], sources, rivals, self.tolerance
        )
        best = borders.best_of_rows(chosen, -gains)
        chosen, moves = chosen[best], Moves(rows[chosen[best]], rivals[chosen[best]], gains[best])
        if not self._advance(descent, atoms, borders.labels, moves):
            descent.restart(descent.sums)
            return False
        borders.swap(chosen, sources[chosen])
        return True
