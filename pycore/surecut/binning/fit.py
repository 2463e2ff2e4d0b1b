"""The second task: a rule that bins any future score."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from surecut.binning.cautions import cautions
from surecut.binning.checks import bin_count
from surecut.binning.configs import (
    DExchangeConfig,
    ExecutionConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    ScalarDPConfig,
    SoftVoronoiConfig,
    SolverConfig,
    as_execution,
)
from surecut.binning.criteria import (
    Criterion,
    DOptimality,
    NormalizedTrace,
    ProfiledDOptimality,
    resolved,
)
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.problem import Problem
from surecut.binning.profiled_rule import best_profiled_rule
from surecut.binning.profiling import ProfiledInformationReport
from surecut.binning.quantizer import Quantizer
from surecut.binning.records import Record
from surecut.binning.schema import ScoreProvenance, ScoreSchema
from surecut.binning.scoring import Scored, hard_retentions
from surecut.binning.solutions import Solution, Task
from surecut.binning.sources import IntegrationSource, ObservationSample, ScoreSample, scored
from surecut.binning.trace import OptimizationTrace
from surecut.binning.transform import FisherTransform
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Floats, Indices
from surecut.parameters import Choice
from surecut.steps import Steps, finish

if TYPE_CHECKING:
    from surecut.charts import Chart

CRITERIA_OF: dict[type[SolverConfig], tuple[type[Criterion], ...]] = {
    DExchangeConfig: (DOptimality,),
    MahalanobisLloydConfig: (DOptimality,),
    KMeansConfig: (NormalizedTrace,),
    SoftVoronoiConfig: (DOptimality, ProfiledDOptimality),
    ScalarDPConfig: (DOptimality,),
}
DIAGNOSTICS = Choice(
    "diagnostics",
    "Steps scored",
    "endpoints",
    {"final": "Last", "endpoints": "Ends", "full": "All"},
)


@dataclass(frozen=True, eq=False)
class QuantizerResult(Record):
    """The record of a fit. `quantizer` is the rule to deploy; `warnings` say what to beware of."""

    quantizer: Quantizer
    criterion: Criterion
    config: SolverConfig
    execution: ExecutionConfig
    trace: OptimizationTrace
    labels: Indices
    train_report: InformationReport
    validation_report: InformationReport | None
    provenance: ScoreProvenance
    hardening_gap: float | None = None
    source_kind: str = "score_sample"
    train_profiled_report: ProfiledInformationReport | None = None
    validation_profiled_report: ProfiledInformationReport | None = None
    warnings: tuple[str, ...] = ()

    _omitted = ("quantizer",)
    _derived = ("centers", "metric", "transform", "schema", "information_kind")

    @property
    def centers(self) -> Floats:
        return self.quantizer.centers

    @property
    def metric(self) -> Floats | None:
        return self.quantizer.metric

    @property
    def transform(self) -> FisherTransform:
        return self.quantizer.transform

    @property
    def schema(self) -> ScoreSchema | None:
        return self.quantizer.schema

    @property
    def n_bins(self) -> int:
        return self.quantizer.n_bins

    @property
    def rank(self) -> int:
        return self.quantizer.rank

    @property
    def information_kind(self) -> str:
        return self.quantizer.information_kind

    def predict_scores(self, scores: Any, *, execution: ExecutionConfig | None = None) -> Indices:
        return self.quantizer.predict_scores(scores, execution=execution)

    def evaluate_scores(
        self, scores: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
    ) -> InformationReport:
        return self.quantizer.evaluate_scores(scores, weights, execution=execution)

    def report(self) -> InformationReport:
        return self.train_report

    def plot_summary(self, scores: Any, weights: Any = None) -> "Chart":
        from surecut.binning.plots import plot_summary

        return plot_summary(self, scores, weights)


def fit_quantizer(
    source: Any,
    *,
    provider: object = None,
    validation: Any = None,
    n_bins: int,
    criterion: Criterion | None = None,
    config: SolverConfig | None = None,
    diagnostics: str = "endpoints",
    execution: ExecutionConfig | None = None,
) -> QuantizerResult:
    """Fit `n_bins` cells to scores [N, P], or to observations and their score `provider`.

    With no `config` the solver suits the criterion and rank: exchange for D-optimality, the exact
    programme at rank one, k-means for the trace, and cells of the efficient score when profiled.
    `validation` is only reported on. `diagnostics` says which steps of the trace are scored.
    """
    sample, kind = scored(source, provider)
    held_out = None
    if validation is not None:
        observed = isinstance(validation, ObservationSample | IntegrationSource)
        held_out = _comparable(scored(validation, provider if observed else None)[0], sample)
    steps = fitting(
        sample, n_bins, criterion, config, execution, validation=held_out, diagnostics=diagnostics
    )
    return replace(finish(steps), source_kind=kind)


def fitting(
    sample: ScoreSample,
    n_bins: int,
    criterion: Criterion | None = None,
    config: SolverConfig | None = None,
    execution: ExecutionConfig | None = None,
    *,
    validation: ScoreSample | None = None,
    diagnostics: str = "endpoints",
    seed: int = 0,
) -> Steps[QuantizerResult]:
    """`fit_quantizer` in steps. `seed` is for the solver chosen when there is no `config`."""
    n_bins, execution = bin_count(n_bins), as_execution(execution)
    criterion = resolved(criterion, sample.schema, sample.dimension)
    DIAGNOSTICS.coerce(diagnostics)
    if config is not None:
        _require_pair(config, criterion)
    full = Unbinned.of(sample, config.rank_rtol if config else None)
    merge = getattr(config, "collapse_duplicates", None) is not False
    task = Task(Problem.of(full, merge=merge), n_bins, criterion, execution)
    (transform, metric, trace, soft_retention), config = yield from _solved(task, config, seed)

    rule = Quantizer(
        transform, trace.centers[-1], metric, sample.schema, sample.provenance, criterion, execution
    )
    train = Scored.of(rule, full, task.problem.ruled(rule.planes))
    trace._settle(train_hard_retention=hard_retentions(train, trace, diagnostics))
    tested = None
    if validation is not None:
        tested = Scored.of(rule, Unbinned.of(validation, config.rank_rtol))
        trace._settle(validation_hard_retention=hard_retentions(tested, trace, diagnostics))
    gap = 0.0 if isinstance(config, DExchangeConfig | MahalanobisLloydConfig) else None
    if soft_retention is not None:
        gap = soft_retention - train.retention
    return QuantizerResult(
        quantizer=rule,
        criterion=criterion,
        config=config,
        execution=execution,
        trace=trace,
        labels=train.labels,
        train_report=train.report,
        validation_report=tested.report if tested else None,
        provenance=sample.provenance,
        hardening_gap=gap,
        train_profiled_report=train.require_profiled(),
        validation_profiled_report=tested.profiled if tested else None,
        warnings=cautions(task.problem, train.report),
    )


def _solved(
    task: Task, config: SolverConfig | None, seed: int
) -> Steps[tuple[Solution, SolverConfig]]:
    if config is None:
        if isinstance(task.criterion, ProfiledDOptimality):
            return (yield from best_profiled_rule(task, seed))
        if isinstance(task.criterion, NormalizedTrace):
            config = KMeansConfig(seed=seed)
        else:
            config = (ScalarDPConfig if task.problem.atoms.rank == 1 else DExchangeConfig)(
                seed=seed
            )
    return (yield from task.solve(config)), config


def _require_pair(config: SolverConfig, criterion: Criterion) -> None:
    if type(config) not in CRITERIA_OF:
        raise ContractError(
            f"config must be one of {listed(kind.__name__ for kind in CRITERIA_OF)}, "
            f"but it is {quoted(config)}."
        )
    if not isinstance(criterion, supported := CRITERIA_OF[type(config)]):
        raise ContractError(
            f"{type(config).__name__} fits {' or '.join(kind.__name__ for kind in supported)}, not "
            f"{type(criterion).__name__}. Change the criterion, or leave config unset."
        )


def _comparable(validation: ScoreSample, sample: ScoreSample) -> ScoreSample:
    if validation.dimension != sample.dimension:
        raise ContractError(
            f"The validation scores have {validation.dimension} columns, and the training scores "
            f"{sample.dimension}."
        )
    if validation.schema and sample.schema and validation.schema != sample.schema:
        raise ContractError(
            f"The validation parameters are {listed(validation.schema.parameters)}, and the "
            f"training ones {listed(sample.schema.parameters)}. Give the same names in one order."
        )
    return validation
