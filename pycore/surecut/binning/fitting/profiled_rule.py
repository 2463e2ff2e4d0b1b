"""The default rule for a profiled criterion: the best of a few families of nearest-centre rules.

Cells of the efficient score come closest to the bound, but may measure the nuisance so poorly that
their profiled retention is an accident of the sample. Blends with plain D-optimality measure it
better. The winner is the rule whose retention best survives resampling.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from surecut.binning.configs import MahalanobisLloydConfig, ScalarDPConfig, SolverConfig
from surecut.binning.fitting.problem import objective_for, objective_offset, require_regular
from surecut.binning.fitting.solutions import Solution, Task, constant_trace
from surecut.binning.information import score_sums
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.candidates import converge
from surecut.binning.solvers.cells import as_points, between_cells, cell_means, nearest, planes_of
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.search import starting_labels
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Steps

# Values of `LogDet.profiling`: 1 is the profiled criterion, and 0 plain D-optimality.
BLENDS = (1.0, 0.995, 0.97, 0.8)
FOLDS, REPLICATES = 32, 64
# A rule is judged by its mean retention under resampling, less this many standard deviations,
# since the search has fitted some of the sample's noise.
CAUTION = 2.0


class Candidate(NamedTuple):
    """The nearest-mean rule of the cells `sums`, in `metric`."""

    sums: Floats
    metric: Floats

    @property
    def planes(self) -> Floats:
        return planes_of(cell_means(self.sums), self.metric)


def best_profiled_rule(task: Task, seed: int) -> Steps[tuple[Solution, SolverConfig]]:
    """The rule, and the settings of the solver that is nearest to how it was found."""
    problem, n_bins, rng = task.problem, task.n_bins, default_rng(seed)
    objective = objective_for(task.criterion, problem.full)
    problem.require_bins(n_bins)
    candidates = [(yield from _efficient_cells(problem.atoms, objective, n_bins, rng))]
    for profiling in BLENDS:
        blend = LogDet(objective.nuisance, profiling)
        planes = [candidates[0].planes]
        if profiling < 1:
            labels = yield from starting_labels(problem.atoms, n_bins, blend, 4, rng)
            planes.append(_candidate(problem.atoms.sums(labels, n_bins), blend).planes)
        found = yield from converge(problem.atoms, np.array(planes), blend, 1e-6)
        candidates += [_candidate(sums, blend) for sums in found.sums]

    folds = rng.integers(FOLDS, size=len(problem.full.sample.weights), dtype=np.int32)
    resampling = FOLDS * rng.dirichlet(np.ones(FOLDS), REPLICATES)
    by_fold = np.array([_fold_sums(task, rule, folds.astype(np.intp)) for rule in candidates])
    resampled = objective.retention(between_cells(np.einsum("bf,cfkr->cbkr", resampling, by_fold)))
    assured = resampled.mean(axis=1) - CAUTION * resampled.std(axis=1)
    filled = by_fold.sum(axis=1)[..., -1].min(axis=1) > 0
    winner = int(np.argmax(np.where(filled, assured.round(9), -np.inf)))

    rule, sums = candidates[winner], by_fold[winner].sum(axis=0)
    require_regular(sums, objective)
    value = float(objective.of_cells(sums)) + objective_offset(task.criterion, problem.full)
    trace = constant_trace(rule.sums, [value], "profiled_logdet")
    trace.bin_weights[0] = sums[:, -1]
    is_intervals = winner == 0 and objective.directions(problem.atoms.rank) == 1
    config = ScalarDPConfig(seed=seed) if is_intervals else MahalanobisLloydConfig(seed=seed)
    return Solution(problem.full.transform, rule.metric, trace), config


def _candidate(sums: Floats, objective: LogDet) -> Candidate:
    return Candidate(sums, objective.metric(between_cells(sums)))


def _efficient_cells(
    atoms: Atoms, objective: LogDet, n_bins: int, rng: np.random.Generator
) -> Steps[Candidate]:
    axes = objective.efficient_axes()
    efficient = Atoms(as_points(matmul(atoms.points[:-1].T, axes)), atoms.weights)
    labels = yield from starting_labels(efficient, n_bins, LogDet(), 8, rng)
    metric = LogDet().metric(between_cells(efficient.sums(labels, n_bins)))
    return Candidate(atoms.sums(labels, n_bins), matmul(matmul(axes, metric), axes.T))


def _fold_sums(task: Task, rule: Candidate, folds: Indices) -> Floats:
    """The whitened cell sums of the rule within each fold of the rows, [FOLDS, K, R + 1]."""
    problem, n_bins = task.problem, task.n_bins
    labels = problem.row_labels(nearest(rule.planes, problem.atoms.points), rule.planes)
    sums = score_sums(problem.full.sample, folds * n_bins + labels, FOLDS * n_bins)
    return problem.full.whitened(sums).reshape(FOLDS, n_bins, -1)
