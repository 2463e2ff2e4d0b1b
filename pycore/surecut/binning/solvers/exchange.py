"""Exact exchange: move rows until no single move gains more than the tolerance."""

from dataclasses import dataclass, field

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import transferred
from surecut.binning.solvers.lloyd import Descent
from surecut.binning.solvers.moves import Moves, Pricing
from surecut.binning.solvers.objective import LogDet
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Backend
from surecut.steps import Progress, Steps

NARROWING = 5
SMALL = 1500
DRIFT = 0.15
FAST = 1 / 300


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
        descent = Descent.start(self.objective, atoms.sums(labels, self.n_bins)[None])
        sums, history = descent.sums[0], [float(descent.values[0])]
        accepted = 0
        while True:
            yield Progress("Exchanging rows between bins")
            pricing = Pricing(sums, self.objective)
            bounds = pricing.bounds(atoms, labels, self.backend)
            moves = pricing.improving(atoms, labels, bounds, self.tolerance)
            if not len(moves.rows) or len(history) - 1 == self.max_scans:
                break
            proposed = labels.copy()
            if self.first_improvement or not self.batch_moves or self.max_scans is not None:
                self._move(descent, atoms, proposed, self._chosen(pricing, atoms, labels, moves))
            else:
                yield from self._advance(descent, atoms, proposed, moves, bounds)
            descent.rebase(atoms.sums(proposed, self.n_bins)[None])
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
                descent.sums, descent.values = sums, values
                return True
            order = order[: len(order) // 2]
        return False

    def _advance(
        self, descent: Descent, atoms: Atoms, labels: Indices, moves: Moves, bounds: Floats
    ) -> Steps[None]:
        """One batch: Lloyd steps while many rows are moving, or else work near the boundaries."""
        start = labels.copy()
        if atoms.size > SMALL and max(len(moves.rows), descent.moved) < FAST * atoms.size:
            closeness = bounds / atoms.weights
            sample = closeness[:: atoms.size // 1000]
            cut = np.sort(sample)[-len(sample) // NARROWING]
            near = np.flatnonzero((closeness > cut) | (bounds > self.tolerance))
            if len(near) < atoms.size // 2:
                near_labels = labels[near]
                yield from self._settle(descent, atoms.take(near), near_labels)
                labels[near] = near_labels
                return
        if not descent.streaks[0]:
            self._move(descent, atoms, labels, moves)
        while descent.step(atoms, labels[None], self.tolerance)[0] and descent.moved > max(
            FAST * atoms.size / 2, 1
        ):
            yield Progress("Exchanging rows between bins")
            if np.count_nonzero(labels != start) > DRIFT * atoms.size:
                break
        if (labels == start).all():
            self._move(descent, atoms, labels, moves)

    def _settle(self, descent: Descent, atoms: Atoms, labels: Indices) -> Steps[None]:
        """Exchange among rows near a boundary, until they are stable or no longer the nearest."""
        start = labels.copy()
        while np.count_nonzero(labels != start) < DRIFT * atoms.size:
            pricing = Pricing(descent.sums[0], self.objective)
            bounds = pricing.bounds(atoms, labels)
            moves = pricing.improving(atoms, labels, bounds, self.tolerance)
            before = descent.values[0]
            if len(moves.rows):
                yield from self._advance(descent, atoms, labels, moves, bounds)
            if not descent.values[0] > before:
                return
