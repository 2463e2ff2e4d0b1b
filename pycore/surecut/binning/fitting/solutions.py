"""Each solver, run to a nearest-centre rule and the trace of how it got there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from surecut.binning.configs import (
    ExecutionConfig,
    KMeansConfig,
    PartitionConfig,
    ScalarDPConfig,
    SoftVoronoiConfig,
    SolverConfig,
)
from surecut.binning.criteria import Criterion
from surecut.binning.fitting.labelling import (
    gain_tolerance,
    label_atoms,
    require_stable,
    voronoi_outcome,
)
from surecut.binning.fitting.problem import Problem, objective_for, objective_offset
from surecut.binning.fitting.soft_trace import SoftRows
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.profiling import VACUOUS_PROFILE
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells, cell_means
from surecut.binning.solvers.kmeans import Clustering, k_means
from surecut.binning.solvers.scalar import best_intervals
from surecut.binning.solvers.soft import Annealing
from surecut.binning.transform import FisherTransform, is_singular
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Floats
from surecut.steps import Steps


class Solution(NamedTuple):
    """The rule's centres are the last of the trace, whose retentions are not scored yet.

    `soft_retention` is the last of a soft fit's.
    """

    transform: FisherTransform
    metric: Floats | None
    trace: OptimizationTrace
    soft_retention: float | None = None


@dataclass(frozen=True)
class Task:
    problem: Problem
    n_bins: int
    criterion: Criterion
    execution: ExecutionConfig

    def solve(self, config: SolverConfig) -> Steps[Solution]:
        match config:
            case KMeansConfig():
                return self._k_means(config)
            case SoftVoronoiConfig():
                return self._soft(config)
            case ScalarDPConfig():
                return self._intervals(config)
        return self._compiled(config)

    def _compiled(self, config: PartitionConfig) -> Steps[Solution]:
        self.problem.require_bins(self.n_bins)
        atoms, objective = self.problem.atoms, objective_for(self.criterion, self.problem.full)
        backend = self.execution.for_scans(atoms.size, self.n_bins)
        found = yield from label_atoms(atoms, self.n_bins, objective, config, backend)
        require_stable(found.best_gain <= gain_tolerance(config), found.best_gain)
        found = yield from voronoi_outcome(atoms, found, objective, gain_tolerance(config), backend)
        metric = objective.metric(between_cells(found.sums))
        trace = constant_trace(found.sums, found.history, "logdet_retained")
        return Solution(self.problem.full.transform, metric, trace)

    def _intervals(self, config: ScalarDPConfig) -> Steps[Solution]:
        if (rank := self.problem.atoms.rank) > 1:
            raise ContractError(
                f"The scalar programme needs scores of rank one, but these have rank {rank}. "
                "Choose another solver."
            )
        transform, atoms = self._coordinates(config.whiten)
        if config.max_rows is not None and atoms.size > config.max_rows:
            raise ContractError(
                f"There are {atoms.size:,} distinct rows, and max_rows is {config.max_rows:,}. "
                "Raise it, or leave it unset."
            )
        self.problem.require_rows(self.n_bins)
        labels = yield from best_intervals(atoms.points[0], atoms.weights, self.n_bins)
        sums = atoms.sums(labels, self.n_bins)
        error = max(atoms.information - between_cells(sums)[0, 0], 0.0)
        return Solution(transform, None, constant_trace(sums, [error], "whitened_sse"))

    def _k_means(self, config: KMeansConfig) -> Steps[Solution]:
        self.problem.require_rows(self.n_bins)
        transform, atoms = self._coordinates(config.whiten)
        states = yield from self._clustered(
            atoms,
            config.solver_restarts,
            config.max_iter,
            config.tolerance,
            default_rng(config.seed),
        )
        steps = np.append(np.arange(0, len(states) - 1, config.record_every), len(states) - 1)
        centres, masses, errors = (np.array(part)[steps] for part in zip(*states, strict=True))
        trace = OptimizationTrace(steps, centres, errors, masses, errors * np.nan, "whitened_sse")
        return Solution(transform, None, trace)

    def _soft(self, config: SoftVoronoiConfig) -> Steps[Solution]:
        self.problem.require_bins(self.n_bins)
        full, rng = self.problem.full, default_rng(config.seed)
        objective = objective_for(self.criterion, full)
        transform, atoms = self._coordinates(config.whiten)
        states = yield from self._clustered(
            atoms, config.initializer_restarts, config.kmeans_max_iter, config.tolerance, rng
        )
        annealing = Annealing(
            objective,
            config.max_steps,
            config.learning_rate,
            config.gradient_clip,
            config.temperature_end_ratio,
            config.record_every,
        )
        # The caller may change the weights before the trace is read.
        whitened = Atoms(self.problem.atoms.points, atoms.weights.copy())
        stretch, offset = self._stretch(config.whiten), objective_offset(self.criterion, full)
        rows = SoftRows(whitened, stretch, self.n_bins, objective, offset, self.execution)
        cells = rows.cells(passes=2 * config.max_steps if annealing.reads_every_row else 1)
        snapshots = yield from annealing.run(cells, states[-1].centres, rng)
        last = snapshots[-1]
        kept = between_cells(cells.sums(last.centres, last.temperature))
        if is_singular(kept):
            raise RefusalError(
                f"The soft fit ended with singular information: {self.n_bins} bins do not measure "
                f"all {atoms.rank} parameters. Ask for more bins.",
                VACUOUS_PROFILE,
            )
        return Solution(transform, None, rows.trace(snapshots), float(objective.retention(kept)))

    def _clustered(
        self, atoms: Atoms, restarts: int, max_iter: int, tolerance: float, rng: Generator
    ) -> Steps[list[Clustering]]:
        return k_means(atoms, self.n_bins, restarts, max_iter, tolerance, rng)

    def _stretch(self, whiten: bool) -> Floats:
        lengths = np.sqrt(self.problem.full.transform.retained_eigenvalues)
        return np.ones_like(lengths) if whiten else lengths

    def _coordinates(self, whiten: bool) -> tuple[FisherTransform, Atoms]:
        transform, atoms = self.problem.full.transform, self.problem.atoms
        if whiten:
            return transform, atoms
        stretch = np.append(self._stretch(whiten), 1.0)[:, None]
        return transform.unwhitened(), Atoms(atoms.points * stretch, atoms.weights)


def constant_trace(sums: Floats, history: list[float], label: str) -> OptimizationTrace:
    """The trace of a solver that moves labels and not centres: it repeats the final cells."""
    count = len(history)
    return OptimizationTrace(
        steps=np.arange(count),
        centers=np.tile(cell_means(sums), (count, 1, 1)),
        objective=np.array(history),
        bin_weights=np.tile(sums[:, -1], (count, 1)),
        train_hard_retention=np.full(count, np.nan),
        objective_label=label,
    )
