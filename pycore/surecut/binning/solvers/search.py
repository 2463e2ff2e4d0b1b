"""The search for a good starting partition: many restarts on small summaries, few on large ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest, planes_of
from surecut.binning.solvers.lloyd import Descent, voronoi_planes
from surecut.binning.solvers.objective import Objective
from surecut.binning.solvers.scalar import best_intervals
from surecut.binning.solvers.seeding import seed_centres, split_and_merge
from surecut.binning.solvers.summary import clump, subsample
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

COARSEST_PER_BIN = 32
GROWTH = 6
LARGEST_CLUMPING_PER_BIN = 256
STARTS = 4
VARIATIONS = 3
GENERATIONS = 3
SURVIVORS = (8, 3, 1)
ROUGH, FINE = 2e-4, 2e-5
MAX_STEPS = 100
MAX_BATCH_VALUES = 1 << 22


class Candidates(NamedTuple):
    sums: Floats
    values: Floats

    def best(self, count: int) -> "Candidates":
        """Best first, without repeats. Rounding makes machines agree on which repeat stays."""
        order = np.unique(-self.values.round(10), return_index=True)[1][:count]
        return Candidates(self.sums[order], self.values[order])


def starting_labels(
    atoms: Atoms, n_bins: int, objective: Objective, restarts: int, rng: np.random.Generator
) -> Steps[Indices]:
    """Labels near a good local optimum, with no cell empty. For rank one, the global optimum."""
    if atoms.rank == 1:
        return (yield from best_intervals(atoms.points[0], atoms.weights, n_bins))
    search = Search(objective, n_bins, rng)
    coarsest, *finer = _levels(atoms, n_bins, rng)
    candidates = yield from search.explore(coarsest, restarts)
    for depth, level in enumerate(finer):
        count = SURVIVORS[min(depth, len(SURVIVORS) - 1)]
        if level is not atoms or count > 1:
            planes = voronoi_planes(candidates.best(count).sums, objective)
            candidates = yield from search.converge(level, planes, FINE)
    planes = voronoi_planes(candidates.best(1).sums[0], objective)
    return atoms.without_empty_cells(nearest(planes, atoms.points), n_bins)


@dataclass(frozen=True)
class Search:
    objective: Objective
    n_bins: int
    rng: np.random.Generator

    def explore(self, atoms: Atoms, restarts: int) -> Steps[Candidates]:
        """Keep the best `restarts` of many seedings, and improve each by splits and merges."""
        restarts = min(restarts, MAX_BATCH_VALUES // (STARTS * self.n_bins * atoms.size) + 1)
        seeds = seed_centres(atoms, self.n_bins, STARTS * restarts, self.rng)
        lines = (yield from self.converge(atoms, planes_of(seeds), ROUGH)).best(restarts)
        for _ in range(GENERATIONS):
            planes = split_and_merge(atoms, lines.sums, self.objective, VARIATIONS, self.rng)
            children = yield from self.converge(atoms, np.concatenate(planes), ROUGH)
            # Each line competes only with its own children, which keeps the lines different.
            best = children.values.round(10).reshape(-1, VARIATIONS).argmax(axis=1)
            best += VARIATIONS * np.arange(len(best))
            better = children.values[best] > lines.values + 1e-10
            lines.sums[better] = children.sums[best[better]]
            lines.values[better] = children.values[best[better]]
        return lines

    def converge(self, atoms: Atoms, planes: Floats, tolerance: float) -> Steps[Candidates]:
        """Lloyd steps from each of these rules, until they gain under `tolerance` a direction."""
        labels = nearest(planes, atoms.points)
        descent = Descent.start(self.objective, atoms.sums(labels, self.n_bins))
        found, running = (
            Candidates(descent.sums.copy(), descent.values.copy()),
            np.arange(len(labels)),
        )
        for _ in range(MAX_STEPS):
            unsettled = descent.step(atoms, labels, tolerance * atoms.rank)
            found.sums[running], found.values[running] = descent.sums, descent.values
            if not unsettled.any():
                break
            if not unsettled.all():
                running, labels, descent = (
                    running[unsettled],
                    labels[unsettled],
                    descent.take(unsettled),
                )
            yield Progress("Searching for good bins")
        return found


def _levels(atoms: Atoms, n_bins: int, rng: np.random.Generator) -> list[Atoms]:
    """Summaries of growing size, ending in `atoms` itself."""
    sizes = [COARSEST_PER_BIN * n_bins]
    while 2 * sizes[-1] < atoms.size:
        sizes.append(GROWTH * sizes[-1])
    levels = [atoms]
    for size in reversed(sizes[:-1]):
        if size > LARGEST_CLUMPING_PER_BIN * n_bins:
            levels.insert(0, subsample(levels[0], size, rng))
        else:
            ample = (level for level in levels if level.size >= 12 * size or size == sizes[0])
            levels.insert(0, clump(next(ample, atoms), size, rng))
    return levels
