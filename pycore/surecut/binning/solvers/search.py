"""The search for a good starting partition: many restarts on small summaries, few on large ones.

Where one partition clearly wins on a summary, it alone goes on, and the search costs little more
than a pass over the rows. Where many are close, as on a flat landscape, they race at every level.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells, cell_means, nearest, planes_of
from surecut.binning.solvers.descent import ROUNDING, Descent
from surecut.binning.solvers.objective import Objective
from surecut.binning.solvers.scalar import best_intervals
from surecut.binning.solvers.seeding import seed_centres, split_and_merge
from surecut.binning.solvers.summary import summaries
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps

# For each restart asked for: seedings, variations in each generation, and racers at finer levels.
SEEDINGS, VARIATIONS, RACERS = 3, 2, 3
GENERATIONS = 3
# Variations stop once half as many candidates as seedings are level with the best: within so many
# standard errors, and within this gain in each direction.
LEVEL_ERRORS, LEVEL_GAIN = 3.0, 5e-3
# For each restart, the atoms times bins that a step may cost. This thins out large searches.
STEP_BUDGET = 400_000
# A step that gains less than this in each direction ends a run, on the coarsest level, on finer
# ones, and on the rows themselves.
ROUGH, FINE, FINAL = 5e-4, 4e-5, 1e-5
# The last summary goes on to this gain over the number of rows, which spares dearer steps on them.
HEAD_START = 3.0
MAX_STEPS = 100
# Partitions are alike if every squared distance between matching means is below this share of
# that to a neighbouring mean.
ALIKE = 0.03
# Candidates within this many standard errors of the best could overtake it on finer atoms.
DOUBT = 4.0
# A wrong choice loses about one such error. Each racer must have this at stake in each direction.
STAKE = 7e-4


class Candidates(NamedTuple):
    sums: Floats
    values: Floats

    def best(self, count: int, window: float = np.inf) -> "Candidates":
        """Up to `count` that differ from each other and are within `window` of the best."""
        # Rounding makes machines agree on the order of candidates that are really equal.
        order = np.argsort(-self.values.round(10), kind="stable")
        order = order[self.values[order] >= self.values[order[0]] - window]
        if count == 1 or len(order) == 1:
            return Candidates(self.sums[order[:1]], self.values[order[:1]])
        planes = planes_of(cell_means(self.sums[order]))
        means, offsets = planes.swapaxes(1, 2).copy(), planes[..., -1]
        means[:, -1] = 1
        # A plane's height at a mean, plus that mean's offset, is minus half the squared distance.
        heights, cells = matmul(planes, means), np.arange(planes.shape[1])
        heights[:, cells, cells] = -np.inf
        limits = ALIKE * (heights.max(axis=1) + offsets) - offsets
        chosen: list[int] = []
        left = np.arange(len(order))
        while len(chosen) < count and len(left):
            one, left = left[0], left[1:]
            chosen.append(order[one])
            left = left[(matmul(planes[left], means[one]).max(axis=1) < limits[one]).any(axis=1)]
        return Candidates(self.sums[chosen], self.values[chosen])


def starting_labels(
    atoms: Atoms, n_bins: int, objective: Objective, restarts: int, rng: np.random.Generator
) -> Steps[Indices]:
    """Labels near a good local optimum, with no cell empty. For rank one, the global optimum."""
    if atoms.rank == 1 or n_bins == 1:
        return (yield from best_intervals(atoms.points[0], atoms.weights, n_bins))
    search = Search(objective, n_bins, restarts, rng)
    levels = yield from summaries(atoms, n_bins, rng)
    candidates = yield from search.explore(levels[0], atoms)
    for coarser, level in pairwise(levels):
        error = search.ranking_error(candidates, coarser, atoms)
        count = search.affordable(min(RACERS, error / atoms.rank / STAKE), level)
        candidates = candidates.best(count, DOUBT * error)
        if level is not atoms or len(candidates.values) > 1:
            _, planes = objective.assess(candidates.sums)
            tolerance = FINAL if level is atoms else FINE
            if level is levels[-2]:
                tolerance = min(tolerance, HEAD_START / atoms.size)
            candidates = yield from search.converge(level, planes, tolerance)
    _, planes = objective.assess(candidates.best(1).sums[0])
    return atoms.without_empty_cells(nearest(planes, atoms.points), n_bins)


@dataclass(frozen=True)
class Search:
    objective: Objective
    n_bins: int
    restarts: int
    rng: np.random.Generator

    def explore(self, summary: Atoms, atoms: Atoms) -> Steps[Candidates]:
        """Many seedings, and then generations of splits and merges on the best that differ."""
        seeds = seed_centres(summary, self.n_bins, self.affordable(SEEDINGS, summary), self.rng)
        pool = yield from self.converge(summary, planes_of(seeds), ROUGH)
        error = self.ranking_error(pool, summary, atoms)
        window = min(LEVEL_ERRORS * error, LEVEL_GAIN * atoms.rank)
        for _ in range(GENERATIONS):
            if 2 * (pool.values > pool.values.max() - window).sum() >= SEEDINGS * self.restarts:
                break
            parents = pool.best(-(-len(seeds) // SEEDINGS))
            planes = split_and_merge(summary, parents.sums, self.objective, VARIATIONS, self.rng)
            children = yield from self.converge(summary, np.concatenate(planes), ROUGH)
            pool = Candidates(*map(np.concatenate, zip(pool, children, strict=True)))
        return pool

    def converge(self, atoms: Atoms, planes: Floats, tolerance: float) -> Steps[Candidates]:
        """The best that each rule reaches before its steps gain under `tolerance` a direction."""
        labels = nearest(planes, atoms.points)
        descent = Descent(self.objective, atoms.sums(labels, self.n_bins), labels)
        found = Candidates(descent.sums.copy(), descent.values.copy())
        running = np.arange(len(labels))
        for _ in range(MAX_STEPS):
            yield Progress("Searching for good bins")
            unsettled = descent.step(atoms, labels, tolerance * atoms.rank)
            rose = descent.values > found.values[running] + ROUNDING
            risers = running[rose]
            found.sums[risers], found.values[risers] = descent.sums[rose], descent.values[rose]
            if not unsettled.any():
                break
            if not unsettled.all():
                running, labels = running[unsettled], labels[unsettled]
                descent.keep(unsettled)
        return found

    def affordable(self, per_restart: float, atoms: Atoms) -> int:
        return int(self.restarts * min(per_restart, STEP_BUDGET / atoms.size / self.n_bins)) or 1

    def ranking_error(self, candidates: Candidates, summary: Atoms, atoms: Atoms) -> float:
        """About how far a value on `summary` is from the one that it will reach on `atoms`.

        Each clump hides some information, and adds an independent error of that size.
        """
        hidden = abs(atoms.information - summary.information)
        worth = np.trace(self.objective.metric(between_cells(candidates.best(1).sums[0])))
        return float(hidden * worth / atoms.rank / np.sqrt(summary.size) + FINE * atoms.rank)
