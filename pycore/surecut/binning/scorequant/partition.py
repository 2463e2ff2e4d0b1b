"""`optimize_partition`: the best labels for these rows, with no promise about any others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surecut.binning.cautions import cautions
from surecut.binning.checks import bin_count
from surecut.binning.configs import DExchangeConfig, ExecutionConfig, PartitionConfig, as_execution
from surecut.binning.criteria import Criterion, NormalizedTrace, ProfiledDOptimality, resolved
from surecut.binning.fitting.labelling import (
    gain_tolerance,
    label_atoms,
    not_a_rule,
    require_stable,
)
from surecut.binning.fitting.problem import Problem, objective_for, objective_offset
from surecut.binning.information import InformationReport, Unbinned, score_sums
from surecut.binning.profiling import InterestSplit, ProfiledInformationReport
from surecut.binning.provenance import ScoreProvenance
from surecut.binning.records import Record
from surecut.binning.rule import Quantizer
from surecut.binning.sample import ScoreSchema
from surecut.binning.scorequant.sources import as_sample
from surecut.binning.scorequant.stability import (
    GeometryReport,
    ProfiledGeometryReport,
    geometry_report,
    profiled_geometry_report,
)
from surecut.binning.solvers.cells import cell_means, nearest, planes_of
from surecut.binning.solvers.moves import Pricing
from surecut.binning.transform import FisherTransform
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.steps import finish


@dataclass(frozen=True, eq=False)
class PartitionResult(Record):
    """The record of `optimize_partition`: labels, their cells, and how the solver got there.

    Attributes
    ----------
    labels
        Each row's bin.
    cell_weights, cell_score_sums, cell_score_means
        Each bin's Σ w, Σ w·s and their ratio.
    information_full, information_partitioned, train_report
        F, B, and the share that B keeps.
    objective, objective_history
        log det F⁻¹B, or log det of the profiled B: at the end, and after each step.
    exchange_stable, best_remaining_gain
        Whether no single move gains, and the gain of the best one.
    transformed_centers, metric, geometry
        For D-optimality, the nearest-centre rule and how closely the labels follow it.
    profiled_report, profiled_geometry
        Their counterparts for a profiled criterion.
    accepted_moves, scans, lloyd_iterations, accepted_lloyd_steps
        The solver's work.
    warnings
        Sentences on redundant columns, too few bins and extreme rows.
    """

    labels: Indices
    training_scores: Floats
    cell_weights: Floats
    cell_score_sums: Floats
    cell_score_means: Floats
    information_full: Floats
    information_partitioned: Floats
    objective: float
    transform: FisherTransform
    transformed_centers: Floats | None
    metric: Floats | None
    criterion: Criterion
    config: PartitionConfig
    execution: ExecutionConfig
    train_report: InformationReport
    provenance: ScoreProvenance
    accepted_moves: int
    scans: int
    exchange_stable: bool
    best_remaining_gain: float
    objective_history: Floats
    positive_weight_mask: Bools
    lloyd_iterations: int = 0
    accepted_lloyd_steps: int = 0
    geometry: GeometryReport | None = None
    profiled_report: ProfiledInformationReport | None = None
    profiled_geometry: ProfiledGeometryReport | None = None
    schema: ScoreSchema | None = None
    warnings: tuple[str, ...] = ()

    _omitted = ("training_scores", "positive_weight_mask")
    _derived = ("information_kind",)

    @property
    def n_bins(self) -> int:
        return len(self.cell_weights)

    @property
    def rank(self) -> int:
        return self.transform.rank

    @property
    def information_kind(self) -> str:
        return self.provenance.information_kind

    def report(self) -> InformationReport:
        """The `train_report`."""
        return self.train_report

    def compile_quantizer(self, *, execution: ExecutionConfig | None = None) -> Quantizer:
        """The rule behind these labels: a stable D partition is the Voronoi cells of its means.

        Parameters
        ----------
        execution
            Where passes over all rows run; see `ExecutionConfig`.
        """
        if self.geometry is None or self.transformed_centers is None:
            raise RefusalError(
                "Even the best profiled partition need not follow a nearest-centre rule, so it "
                "cannot be compiled. Use fit_quantizer with the same criterion.",
                "CE-DS-GLOBAL-GEOMETRY-001",
            )
        require_stable(self.exchange_stable, self.best_remaining_gain)
        rule = Quantizer(
            self.transform,
            self.transformed_centers,
            self.metric,
            self.schema,
            self.provenance,
            self.criterion,
            as_execution(execution or self.execution),
        )
        if not self.geometry.voronoi_consistent:
            relabelled = rule.predict_scores(self.training_scores) != self.labels
            if relabelled[self.positive_weight_mask].any():
                raise not_a_rule()
        return rule


def optimize_partition(
    scores: Any,
    *,
    weights: Any = None,
    n_bins: int,
    criterion: Criterion | None = None,
    config: PartitionConfig | None = None,
    provenance: ScoreProvenance | None = None,
    initial_labels: Any = None,
    execution: ExecutionConfig | None = None,
) -> PartitionResult:
    """Label these rows so that `n_bins` bins keep the most information.

    By default the result is exchange-stable: no single row can move to another bin and raise log
    det B. That is a local optimum. For a rule that bins new rows, use `fit_quantizer`.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins.
    criterion
        `DOptimality`, the default, or `ProfiledDOptimality`.
    config
        `DExchangeConfig`, the default, or `MahalanobisLloydConfig`.
    provenance
        Where the scores came from.
    initial_labels
        Labels [N] that replace the search of the first restart.
    execution
        Where passes over all rows run; see `ExecutionConfig`.

    Returns
    -------
    PartitionResult
        The labels, their cells, and the checks on them.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.optimize_partition([[-3], [-1], [1], [3]], n_bins=2).labels.tolist()
    [0, 0, 1, 1]
    """
    sample, n_bins = as_sample(scores, weights, provenance), bin_count(n_bins)
    criterion = resolved(criterion, sample.schema, sample.dimension)
    config, execution = config or DExchangeConfig(), as_execution(execution)
    if isinstance(criterion, NormalizedTrace) or not isinstance(config, PartitionConfig):
        raise ContractError(
            "optimize_partition takes DOptimality or ProfiledDOptimality, with DExchangeConfig or "
            f"MahalanobisLloydConfig, not {type(criterion).__name__} with {type(config).__name__}."
        )
    full = Unbinned.of(sample, config.rank_rtol)
    problem = Problem.of(full, merge=config.collapse_duplicates is not False)
    objective = objective_for(criterion, full)
    problem.require_bins(n_bins)
    start = None
    if initial_labels is not None:
        start, _ = problem.atom_labels(initial_labels, n_bins, "initial_labels")
    backend = execution.for_scans(problem.atoms.size, n_bins)
    found = finish(label_atoms(problem.atoms, n_bins, objective, config, backend, start))

    pricing = Pricing(found.sums, objective)
    metric = pricing.metric if objective.nuisance is None else None
    labels = problem.row_labels(found.labels, planes_of(pricing.means, metric))
    report, sums = full.report(labels, n_bins), score_sums(sample, labels, n_bins)
    history = np.array(found.history) + objective_offset(criterion, full)
    result = PartitionResult(
        labels=labels,
        training_scores=sample.scores,
        cell_weights=sums[:, -1],
        cell_score_sums=sums[:, :-1],
        cell_score_means=cell_means(sums),
        information_full=full.fisher,
        information_partitioned=report.fisher_binned,
        objective=float(history[-1]),
        transform=full.transform,
        transformed_centers=None if metric is None else pricing.means,
        metric=metric,
        criterion=criterion,
        config=config,
        execution=execution,
        train_report=report,
        provenance=sample.provenance,
        accepted_moves=found.accepted_moves,
        scans=found.scans,
        exchange_stable=found.best_gain <= gain_tolerance(config),
        best_remaining_gain=found.best_gain,
        objective_history=history,
        positive_weight_mask=sample.weights > 0,
        lloyd_iterations=found.lloyd_iterations,
        accepted_lloyd_steps=found.accepted_lloyd_steps,
        schema=sample.schema,
        warnings=cautions(problem, report),
    )
    return _with_geometry(result, problem, found.labels, pricing)


def _with_geometry(
    result: PartitionResult, problem: Problem, labels: Indices, pricing: Pricing
) -> PartitionResult:
    if isinstance(result.criterion, ProfiledDOptimality):
        split = InterestSplit.of(result.criterion.interest, problem.full.sample)
        return replace(
            result,
            profiled_report=split.report(result.information_full, result.information_partitioned),
            profiled_geometry=profiled_geometry_report(
                problem, labels, pricing, result.exchange_stable
            ),
        )
    alone = np.flatnonzero(~pricing.has_company(problem.atoms.weights, labels))
    ruled = nearest(planes_of(pricing.means, pricing.metric), problem.atoms.take(alone).points)
    if result.exchange_stable and (ruled != labels[alone]).any():
        raise not_a_rule()
    least = gain_tolerance(result.config)
    return replace(result, geometry=geometry_report(problem.atoms, labels, pricing, least))
