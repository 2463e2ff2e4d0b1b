"""Exact exchange: move rows until no single move gains more than the tolerance."""

from dataclasses import dataclass, field

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import transferred
from surecut.binning.solvers.descent import Descent
from surecut.binning.solvers.moves import Moves, Pricing
from surecut.binning.solvers.objective import LogDet
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Backend
from surecut.steps import Progress, Steps

NARROWING = 5
SMALL = 3000
DRIFT = 0.15
SLOW = 1 / 200
FEW = 8
STEP = Progress("Exchanging rows between bins")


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


@dataclass(frozen=True)
class Exchange:
    objective: LogDet
    n_bins: int
    tolerance: float
    max_scans: int | None = None
    batch_moves: bool = True
    first_improvement: bool = False
    backend: Backend = field(default=NUMPY)

    def run(self, atoms: Atoms, labels: Indices) -> Steps[Outcome]:
        """Scan every move, take a step, and repeat. Sums are rebuilt for each scan."""
        descent = Descent(self.objective, atoms.sums(labels, self.n_bins)[None])
        sums, history = descent.sums[0], [float(descent.values[0])]
        accepted = 0
        while True:
            yield STEP
            pricing = Pricing(sums, self.objective)
            bounds = pricing.bounds(atoms, labels, self.backend)
            moves = pricing.improving(atoms, labels, bounds, self.tolerance)
            if not len(moves.rows) or len(history) - 1 == self.max_scans:
                break
            proposed = labels.copy()
            if self.first_improvement or not self.batch_moves or self.max_scans is not None:
                self._move(descent, atoms, proposed, self._chosen(pricing, atoms, labels, moves))
            else:
                yield from self._advance(descent, atoms, proposed, moves, bounds, np.inf)
            descent.restart(atoms.sums(proposed, self.n_bins)[None])
            if not descent.values[0] > history[-1]:
                break  # Rounding outweighs the gain.
            accepted += int(np.count_nonzero(proposed != labels))
            labels, sums = proposed, descent.sums[0]
            history.append(float(descent.values[0]))
        best_gain = pricing.best_move(atoms, labels, bounds)[2]
        return Outcome(labels, sums, history, best_gain, len(history), accepted)

    def _chosen(self, pricing: Pricing, atoms: Atoms, labels: Indices, moves: Moves) -> Moves:
        if self.first_improvement:
            row = moves.rows[:1]
            gains = pricing.gains(atoms.take(row), labels[row])[0]
            target = np.flatnonzero(gains > self.tolerance)[:1]
            return Moves(row, target, gains[target])
        if self.batch_moves:
            return moves
        best = moves.gains.argmax(keepdims=True)
        return Moves(moves.rows[best], moves.targets[best], moves.gains[best])

    def _move(self, descent: Descent, atoms: Atoms, labels: Indices, moves: Moves) -> bool:
        """Make all the moves, or the better half, and so on, until the value rises."""
        order = np.argsort(-moves.gains, kind="stable")
        while len(order):
            rows, targets = moves.rows[order], moves.targets[order]
            sums = transferred(descent.sums, atoms.moments(rows), labels[rows], targets)
            values = self.objective.of_cells(sums)
            if values[0] > descent.values[0] + (self.tolerance if len(order) > 1 else 0.0):
                labels[rows] = targets
                descent.restart(sums)
                return True
            order = order[: len(order) // 2]
        return False

    def _advance(
        self,
        descent: Descent,
        atoms: Atoms,
        labels: Indices,
        moves: Moves,
        bounds: Floats,
        limit: float,
    ) -> Steps[None]:
        """One batch: work near the boundaries if few rows are moving, else on all of `atoms`.

        Stops early once `limit` of them have changed cell.
        """
        slow = SLOW * atoms.size
        if atoms.size > SMALL and max(len(moves.rows), descent.pace) < slow:
            closeness = bounds / atoms.weights
            sample = np.sort(closeness[:: atoms.size // 1000])
            near = (closeness > sample[-len(sample) // NARROWING]) | (bounds > self.tolerance)
            if np.count_nonzero(near) < atoms.size // 2:
                rows = np.flatnonzero(near)
                labels[rows] = yield from self._settle(descent, atoms.take(rows), labels[rows])
                return
        start = labels.copy()
        self._move(descent, atoms, labels, moves)
        descent.pace = max(descent.pace // 2, len(moves.rows))
        while descent.pace > max(slow / 2, FEW) and np.count_nonzero(labels != start) < limit:
            yield STEP
            if not descent.step(
                atoms, labels[None], self.tolerance, self.backend if limit == np.inf else NUMPY
            )[0]:
                descent.pace = 0

    def _settle(self, descent: Descent, atoms: Atoms, start: Indices) -> Steps[Indices]:
        """Exchange among the rows near a boundary, until they are stable or no longer nearest."""
        labels = start.copy()
        while (room := DRIFT * atoms.size - np.count_nonzero(labels != start)) > 0:
            pricing, before = Pricing(descent.sums[0], self.objective), descent.values[0]
            bounds = pricing.bounds(atoms, labels)
            moves = pricing.improving(atoms, labels, bounds, self.tolerance)
            if len(moves.rows):
                yield from self._advance(descent, atoms, labels, moves, bounds, room)
            if not descent.values[0] > before:
                break
            yield STEP
        return labels
