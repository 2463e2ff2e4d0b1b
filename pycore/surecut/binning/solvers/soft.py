"""Soft Voronoi cells: Adam ascent on the objective of softmax memberships, while they cool."""

from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import planes_of
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.summary import clump
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import NUMPY, Array, Backend, Namespace, first_largest, matmul
from surecut.steps import Progress, Steps

CLUMPS_PER_BIN = 512
# exp is slow where it underflows, and a membership of e⁻⁶⁰ is already none.
LOWEST_LOGIT = -60.0


class Snapshot(NamedTuple):
    """`value` and `gradient_norm` precede the step's update; the other arrays follow it."""

    step: int
    temperature: float
    value: float
    gradient_norm: float
    centres: Floats
    sums: Floats
    masses: Floats


class SoftCells:
    """The soft objective on some atoms. Centres live in the coordinates `stretch` · point."""

    def __init__(self, atoms: Atoms, stretch: Floats, n_bins: int, backend: Backend) -> None:
        self.stretch = np.append(stretch, 1.0)
        self.sums_at = backend.summing(_soft_sums, atoms, n_bins)
        self.pulls_at = backend.summing(_soft_pulls, atoms, n_bins)
        self.masses_at = backend.summing(_hard_masses, atoms, n_bins)

    def state(self, centres: Floats, temperature: float) -> tuple[Floats, Floats, Floats]:
        """The centres, the sums of their soft cells and the masses of their hard ones."""
        masses = self.masses_at(self._logits(centres, 1.0))
        return centres, self.sums(centres, temperature), masses

    def sums(self, centres: Floats, temperature: float) -> Floats:
        return self.sums_at(self._logits(centres, temperature))

    def gradient(self, centres: Floats, temperature: float, worth: Floats) -> Floats:
        """∂/∂centres, where worth @ point is what a unit of membership adds to the objective."""
        pulls = self.pulls_at(self._logits(centres, temperature), worth) * self.stretch
        gradient: Floats = (pulls[:, :-1] - pulls[:, -1:] * centres) / temperature**2
        return gradient

    def _logits(self, centres: Floats, temperature: float) -> Floats:
        logits: Floats = planes_of(centres) * self.stretch / temperature**2
        return logits


@dataclass(frozen=True)
class Annealing:
    objective: LogDet
    max_steps: int
    learning_rate: float
    gradient_clip: float
    temperature_end_ratio: float
    record_every: int
    backend: Backend

    def run(
        self, atoms: Atoms, stretch: Floats, centres: Floats, rng: np.random.Generator
    ) -> Steps[list[Snapshot]]:
        """Recorded steps use every row. Others use clumps of rows, while the cells' edges are too
        soft to tell the difference.
        """
        exact = SoftCells(atoms, stretch, len(centres), self.backend)
        rough, blur = _clumped(atoms, stretch, len(centres), rng) or (exact, 0.0)
        hottest = _spacing(centres)
        value = float(self.objective.of_cells(exact.sums(centres, hottest)))
        snapshots = [Snapshot(0, hottest, value, 0.0, *exact.state(centres, hottest))]
        mean, square = np.zeros_like(centres), np.zeros_like(centres)
        for step in range(1, self.max_steps + 1):
            temperature = hottest * self.temperature_end_ratio ** (step / self.max_steps)
            recorded = step % self.record_every == 0 or step == self.max_steps
            cells = exact if recorded or temperature < 2 * blur else rough
            values, planes = self.objective.assess(cells.sums(centres, temperature))
            gradient = cells.gradient(centres, temperature, 2 * planes)
            norm = float(np.linalg.norm(gradient))
            gradient *= self.gradient_clip / max(norm, self.gradient_clip)
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            centres = centres + self.learning_rate * hottest * direction
            if recorded:
                after = exact.state(centres, temperature)
                snapshots.append(Snapshot(step, temperature, float(values), norm, *after))
            yield Progress("Cooling the soft cells", step / self.max_steps)
        return snapshots


def _spacing(centres: Floats) -> float:
    """The median distance from a centre to the nearest other."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=-1)
    spacing = float(median(np.where(distances > 0, distances, np.inf).min(axis=1).tolist()))
    return spacing if spacing < np.inf else 1.0


def _clumped(
    atoms: Atoms, stretch: Floats, n_bins: int, rng: np.random.Generator
) -> tuple[SoftCells, float] | None:
    """The objective on clumps, and their radius along an axis; None if there are too few rows."""
    if atoms.size < 4 * CLUMPS_PER_BIN * n_bins:
        return None
    clumps = clump(atoms, CLUMPS_PER_BIN * n_bins, rng)
    lost = 1 - (clumps.points[:-1] ** 2 * clumps.weights).sum(axis=1)
    blur = np.sqrt(max(np.mean(lost * stretch**2), 0) / atoms.weights.sum())
    return SoftCells(clumps, stretch, n_bins, NUMPY), float(blur)


def _hard_masses(xp: Namespace, logits: Array, points: Array, weights: Array) -> Array:
    labels = first_largest(xp, matmul(logits, points))
    return ((labels == xp.arange(len(logits))[:, None]) * weights).sum(axis=1)


def _memberships(xp: Namespace, logits: Array, points: Array) -> tuple[Array, Array]:
    """The softmax [K, n] before it is normalised, and its column sums."""
    exponents = matmul(logits, points)
    exponents -= exponents.max(axis=0)
    shares = xp.exp(exponents.clip(LOWEST_LOGIT, 0.0))
    return shares, shares.sum(axis=0)


def _soft_sums(xp: Namespace, logits: Array, points: Array, weights: Array) -> Array:
    shares, totals = _memberships(xp, logits, points)
    return matmul(shares, (points * (weights / totals)).T)


def _soft_pulls(xp: Namespace, logits: Array, worth: Array, points: Array, weights: Array) -> Array:
    shares, totals = _memberships(xp, logits, points)
    gains = matmul(worth, points)
    gains -= xp.einsum("kn,kn->n", shares, gains) / totals
    gains *= shares
    return matmul(gains, (points * (weights / totals)).T)
