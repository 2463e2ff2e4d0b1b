"""The search for a good starting partition: many restarts on small summaries, few on large ones.

Where one partition clearly wins on a summary, it alone goes on, and the search costs little more
than a pass over the rows. Where many are close, as on a flat landscape, they race at every level.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.candidates import Candidates, converge
from surecut.binning.solvers.cells import between_cells, nearest, planes_of
from surecut.binning.solvers.coresets import LARGEST_CORESET, summaries
from surecut.binning.solvers.objective import LogDet, Objective
from surecut.binning.solvers.polish import needs_polish, polished
from surecut.binning.solvers.scalar import best_intervals
from surecut.binning.solvers.seeding import seed_centres, split_and_merge
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Steps

# For each restart that is asked for: the k-means++ seedings, and the most candidates that go on to
# a larger summary.
SEEDINGS, SURVIVORS = 3, 3
# Split-and-merge variations of each parent in a generation, and the most generations.
VARIATIONS, GENERATIONS = 2, 4
# A candidate is level with the best if it is within LEVEL_ERRORS ranking errors of it, and within
# LEVEL_GAIN for each score direction. Variations stop once half the seedings are level.
LEVEL_ERRORS, LEVEL_GAIN = 3.0, 5e-3
# For each restart, a step may cost this many atoms × bins × candidates. Large searches run fewer.
STEP_BUDGET = 400_000
# Lloyd steps stop when they gain less than this for each score direction: ROUGH on the smallest
# summary, FINE on larger ones, and FINAL on the rows themselves.
ROUGH, FINE, FINAL = 5e-4, 4e-5, 1e-5
# Where cells hold few rows, this many of the best candidates also make single-row moves.
POLISHED = 8
# A candidate within this many ranking errors of the best could overtake it on a larger summary.
DOUBT = 4.0
# Keeping the wrong candidate loses about one ranking error. So for each restart, one more candidate
# is kept for every so much of that error in a score direction.
ERROR_PER_SURVIVOR = 7e-4


def starting_labels(
    atoms: Atoms, n_bins: int, objective: Objective, restarts: int, rng: np.random.Generator
) -> Steps[Indices]:
    """Labels near a good local optimum, with no cell empty. For rank one, the global optimum."""
    if atoms.rank == 1 or n_bins == 1:
        return (yield from best_intervals(atoms.points[0], atoms.weights, n_bins))
    atoms = atoms.jittered()
    search = Search(atoms, objective, n_bins, restarts, rng)
    levels = yield from summaries(atoms, n_bins, rng)
    candidates = yield from search.explore(levels[0])
    for coarser, level in pairwise(levels):
        error = search.ranking_error(candidates, coarser)
        candidates = candidates.best(search.survivors(error, level), DOUBT * error)
        if level is not atoms or len(candidates.values) > 1:
            _, planes = objective.assess(candidates.sums)
            candidates = yield from search.improve(level, planes, FINAL if level is atoms else FINE)
    _, planes = objective.assess(candidates.best(1).sums[0])
    return atoms.without_empty_cells(nearest(planes, atoms.points), n_bins)


@dataclass(frozen=True)
class Search:
    """Its methods work on a `summary` of `atoms`, which may be `atoms` itself."""

    atoms: Atoms
    objective: Objective
    n_bins: int
    restarts: int
    rng: np.random.Generator

    @cached_property
    def information(self) -> float:
        return self.atoms.information

    def explore(self, summary: Atoms) -> Steps[Candidates]:
        """Many seedings, and then generations of splits and merges on the best that differ."""
        seeds = seed_centres(summary, self.n_bins, self.affordable(SEEDINGS, summary), self.rng)
        pool = yield from self.improve(summary, planes_of(seeds), ROUGH)
        window = min(LEVEL_ERRORS * self.ranking_error(pool, summary), LEVEL_GAIN * summary.rank)
        for _ in range(GENERATIONS):
            if 2 * (pool.values > pool.values.max() - window).sum() >= SEEDINGS * self.restarts:
                break
            parents = pool.best(-(-len(seeds) // SEEDINGS))
            planes = split_and_merge(summary, parents.sums, self.objective, VARIATIONS, self.rng)
            children = yield from self.improve(summary, np.concatenate(planes), ROUGH)
            pool = pool.joined(children)
        return pool

    def improve(self, summary: Atoms, planes: Floats, tolerance: float) -> Steps[Candidates]:
        found = yield from converge(summary, planes, self.objective, tolerance)
        leader = found.best(1).sums[0]
        if summary is not self.atoms or not needs_polish(summary, leader, self.objective):
            return found
        sums = polished(summary, found.best(POLISHED).sums, self.objective)
        return found.joined(Candidates(sums, self.objective.of_cells(sums)))

    def survivors(self, error: float, summary: Atoms) -> int:
        """How many candidates go on to `summary`, from one whose ranking has this `error`."""
        wanted, budget = min(SURVIVORS, error / summary.rank / ERROR_PER_SURVIVOR), STEP_BUDGET
        if isinstance(self.objective, LogDet) and LARGEST_CORESET < summary.size < self.atoms.size:
            # Exchange goes on far past this race, which more directions make longer and less sure.
            budget //= summary.rank
        return self.affordable(wanted, summary, budget)

    def affordable(self, per_restart: float, summary: Atoms, budget: int = STEP_BUDGET) -> int:
        return int(self.restarts * min(per_restart, budget / summary.size / self.n_bins)) or 1

    def ranking_error(self, candidates: Candidates, summary: Atoms) -> float:
        """About how far a value on `summary` is from the one that it will reach on `atoms`.

        Each atom of a summary hides some information, and adds an independent error of that size.
        """
        hidden = abs(self.information - summary.information)
        worth = np.trace(self.objective.metric(between_cells(candidates.best(1).sums[0])))
        return float(hidden * worth / summary.rank / np.sqrt(summary.size) + FINE * summary.rank)
