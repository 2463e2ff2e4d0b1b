"""Soft Voronoi cells: Adam ascent on the objective of softmax memberships, while they cool.

Large samples are not read at every step. A coreset stands in for the rows while the cells' soft
edges are wider than the coreset's own cells, and after that a sample of the rows near an edge.
"""

from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.borders import rough_quantile
from surecut.binning.solvers.cells import nearest, strays, transferred
from surecut.binning.solvers.coresets import coreset, draw, importance
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.soft_cells import SoftCells
from surecut.numerics.arrays import Floats
from surecut.steps import Progress, Steps

ATOMS_PER_BIN = 500
# The sample of rows near an edge is drawn again after this many steps.
SAMPLE_STEPS = 40
# This share of the rows, the nearest to an edge, have about equal chances of being drawn.
NEAREST = 0.1


def step_size(n_rows: int, n_bins: int) -> int:
    """How many rows, or stand-ins for them, a step reads."""
    return n_rows if n_rows <= 2 * ATOMS_PER_BIN * n_bins else ATOMS_PER_BIN * n_bins


class Snapshot(NamedTuple):
    """A recorded step, with the centres before and after its update."""

    step: int
    temperature: float
    before: Floats
    centres: Floats


@dataclass(frozen=True)
class Annealing:
    objective: LogDet
    max_steps: int
    learning_rate: float
    gradient_clip: float
    temperature_end_ratio: float
    record_every: int

    @property
    def reads_every_row(self) -> bool:
        return self.record_every == 1

    def run(
        self, rows: SoftCells, centres: Floats, rng: np.random.Generator
    ) -> Steps[list[Snapshot]]:
        hottest, cells, blur, edges = _spacing(centres), rows, 0.0, None
        size = rows.atoms.size
        if not self.reads_every_row and step_size(size, len(centres)) < size:
            cells, blur = _on_coreset(rows, len(centres), rng)
        axes = np.linalg.qr(centres.T)[0]
        snapshots = [Snapshot(0, hottest, centres, centres)]
        # One mean square serves all axes. With one each, the bins would depend on the units.
        mean, square = np.zeros_like(centres), 0.0
        for step in range(1, self.max_steps + 1):
            temperature = hottest * self.temperature_end_ratio ** (step / self.max_steps)
            if step % SAMPLE_STEPS == 1 and temperature**2 / _spacing(centres) < blur:
                edges = edges or Edges(rows, centres)
                cells = edges.sample(centres, rng)
            gradient = _rounded(cells.slope(self.objective, centres, temperature)[1] @ axes)
            norm = float(np.linalg.norm(gradient))
            mean = 0.9 * mean + 0.1 * self.gradient_clip / max(norm, self.gradient_clip) * gradient
            square = 0.999 * square + 0.001 * min(norm, self.gradient_clip) ** 2 / gradient.size
            scale = (1 - 0.9**step) * ((square / (1 - 0.999**step)) ** 0.5 + 1e-8)
            stride = self.learning_rate * hottest / scale * mean @ axes.T
            before, centres = centres, centres + stride
            if step % self.record_every == 0 or step == self.max_steps:
                snapshots.append(Snapshot(step, temperature, before, centres))
            yield Progress("Cooling the soft cells", step / self.max_steps)
        return snapshots


class Edges:
    """Follows the hard cells of all the rows, and samples those near an edge."""

    def __init__(self, rows: SoftCells, centres: Floats) -> None:
        self.rows, self.importance = rows, importance(rows.atoms)
        self.labels = nearest(rows.planes(centres), rows.atoms.points)
        self.sums = rows.atoms.sums(self.labels, len(centres))

    def sample(self, centres: Floats, rng: np.random.Generator) -> SoftCells:
        """The objective on a sample, corrected so that these hard cells have their exact sums."""
        atoms, n_bins = self.rows.atoms, len(centres)
        planes = self.rows.planes(centres, _spacing(centres))
        slack, moved, targets = strays(planes, atoms.points, self.labels)
        self.sums = transferred(self.sums, atoms.moments(moved), self.labels[moved], targets)
        self.labels[moved] = targets

        np.abs(slack, out=slack)
        slack += rough_quantile(slack, NEAREST) + 1e-6 * slack.mean()
        drawn, chances = draw(self.importance / slack**2, ATOMS_PER_BIN * n_bins, rng)
        near = Atoms(atoms.points.take(drawn, axis=1), atoms.weights[drawn] / chances)
        settled = self.sums - near.sums(self.labels[drawn], n_bins)
        return SoftCells(near, self.rows.stretch[:-1], n_bins, settled=settled)


def _rounded(values: Floats) -> Floats:
    """`values` to ten binary digits.

    Cold steps multiply rounding errors until they move a row. Dropping them at every step, along
    axes that turn with the cells, gives the same bins on every machine.
    """
    mantissas, exponents = np.frexp(values)
    rounded: Floats = np.ldexp((mantissas * 1024).round() / 1024, exponents)
    return rounded


def _spacing(centres: Floats) -> float:
    """The median distance from a centre to the nearest other."""
    distances = np.linalg.norm(centres[:, None] - centres, axis=-1)
    spacing = float(median(np.where(distances > 0, distances, np.inf).min(axis=1).tolist()))
    return spacing if spacing < np.inf else 1.0


def _on_coreset(rows: SoftCells, n_bins: int, rng: np.random.Generator) -> tuple[SoftCells, float]:
    """The objective on a coreset, and the radius of the coreset's cells along an axis."""
    core, stretch = coreset(rows.atoms, ATOMS_PER_BIN * n_bins, rng), rows.stretch[:-1]
    lost = 1 - (core.points[:-1] ** 2 * core.weights).sum(axis=1)
    blur = np.sqrt(max(np.mean(lost * stretch**2), 0) / core.weights.sum())
    return SoftCells(core, stretch, n_bins), float(blur)
