"""`fit_quantizer`: the core's fit, with the page's arguments and its full result."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from surecut.binning.configs import (
    ExecutionConfig,
    PartitionConfig,
    SolverConfig,
)
from surecut.binning.criteria import (
    Criterion,
)
from surecut.binning.fit import fit_rule
from surecut.binning.fitting.assessment import Assessment
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.profiling import ProfiledInformationReport
from surecut.binning.provenance import ScoreProvenance
from surecut.binning.records import Record
from surecut.binning.rule import Quantizer
from surecut.binning.sample import ScoreSample, ScoreSchema
from surecut.binning.scorequant.plots import plot_summary
from surecut.binning.scorequant.sources import IntegrationSource, ObservationSample, source_scores
from surecut.binning.transform import FisherTransform
from surecut.charts import Chart
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, Indices
from surecut.parameters import Choice
from surecut.steps import finish

if TYPE_CHECKING:
    from surecut.tables.answers import AnswerArray

DIAGNOSTICS = Choice(
    "diagnostics",
    "Steps scored",
    default="endpoints",
    options={"final": "Last", "endpoints": "Ends", "full": "All"},
)


@dataclass(frozen=True, eq=False)
class QuantizerResult(Record):
    """The record of `fit_quantizer`: the rule, what it keeps, and how it was found.

    Attributes
    ----------
    quantizer
        The rule to save and deploy.
    criterion, config, execution, provenance, source_kind
        What was fitted, and with which settings.
    trace
        The solver's steps.
    labels
        Each training row's bin.
    train_report, validation_report
        What the rule keeps on each sample.
    train_profiled_report, validation_profiled_report
        The same for the parameters of interest, if the criterion is profiled.
    hardening_gap
        The retention of soft cells less that of the hard rule.
    warnings
        Sentences on redundant columns, too few bins and extreme rows.
    """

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

    def predict(self, rows: Any) -> "AnswerArray":
        """The bin of each of the `rows`, with `to_frame()`; see `Quantizer.predict`."""
        return self.quantizer.predict(rows)

    def predict_scores(self, scores: Any, *, execution: ExecutionConfig | None = None) -> Indices:
        """The bin of each row; see `Quantizer.predict_scores`.

        Parameters
        ----------
        scores
            Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
        execution
            Where passes over all rows run; see `ExecutionConfig`.
        """
        return self.quantizer.predict_scores(scores, execution=execution)

    def evaluate_scores(
        self, scores: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
    ) -> InformationReport:
        """What the rule keeps of the information in other scores.

        Parameters
        ----------
        scores
            Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
        weights
            Each row's weight [N], zero or more. By default all are 1.
        execution
            Where passes over all rows run; see `ExecutionConfig`.
        """
        return self.quantizer.evaluate_scores(scores, weights, execution=execution)

    def report(self) -> InformationReport:
        """The `train_report`."""
        return self.train_report

    def plot_summary(self, scores: Any, weights: Any = None) -> Chart:
        """The bins, what they keep, the solver's steps and each bin's weight, as one chart.

        Parameters
        ----------
        scores
            Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
        weights
            Each row's weight [N], zero or more. By default all are 1.
        """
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
    """Fit a rule that puts any score vector into one of `n_bins` bins, keeping its information.

    The bins are the Voronoi cells of their centres. By default they maximise det B, where B is the
    `binned_fisher_information`.

    Parameters
    ----------
    source
        Scores [N, P], as an array, a data frame or a `ScoreSample`; or, with a `provider`, an
        `ObservationSample` or `IntegrationSource`.
    provider
        The `ScoreProvider` that turns observations into scores.
    validation
        A second source. It is reported on, and has no part in the fit.
    n_bins
        The number of bins. Scores that average zero need at least P + 1.
    criterion
        What to keep. By default `DOptimality`.
    config
        The solver and its settings. By default exchange for D-optimality, exact intervals at rank
        one, k-means for the trace, and cells of the efficient score when profiled.
    diagnostics
        Which steps of the trace get a retention: "final", "endpoints" or "full".
    execution
        Where passes over all rows run; see `ExecutionConfig`.

    Returns
    -------
    QuantizerResult
        The rule, as `quantizer`, and the record of the fit.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> fit = sq.fit_quantizer([[-3], [-1], [1], [3]], n_bins=2)
    >>> fit.predict_scores([[-0.5], [7]]).tolist()
    [0, 1]
    >>> round(fit.train_report.geometric_mean_retention, 3)
    0.8
    """
    sample, kind = source_scores(source, provider)
    held_out = None
    if validation is not None:
        observed = isinstance(validation, ObservationSample | IntegrationSource)
        held_out = _comparable(source_scores(validation, provider if observed else None)[0], sample)
    DIAGNOSTICS.coerce(diagnostics)
    fit = finish(fit_rule(sample, n_bins, criterion, config, execution))
    rule, train, tested = fit.rule, fit.train, None
    fit.trace._settle(train_hard_retention=_hard_retentions(train, fit.trace, diagnostics))
    if held_out is not None:
        tested = Assessment.of(rule, Unbinned.of(held_out, fit.config.rank_rtol))
        fit.trace._settle(
            validation_hard_retention=_hard_retentions(tested, fit.trace, diagnostics)
        )
    gap = 0.0 if isinstance(fit.config, PartitionConfig) else None
    if fit.soft_retention is not None:
        gap = fit.soft_retention - train.retention
    return QuantizerResult(
        quantizer=rule,
        criterion=rule.criterion,
        config=fit.config,
        execution=rule.execution,
        trace=fit.trace,
        labels=train.labels,
        train_report=train.report,
        validation_report=tested.report if tested else None,
        provenance=sample.provenance,
        hardening_gap=gap,
        source_kind=kind,
        train_profiled_report=train.profiled,
        validation_profiled_report=tested.profiled if tested else None,
        warnings=fit.warnings,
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


def _hard_retentions(final: Assessment, trace: OptimizationTrace, diagnostics: str) -> Floats:
    """The retention at the steps that `diagnostics` asks for, and NaN at the others."""
    count = len(trace.steps)
    if (trace.centers == trace.centers[-1]).all() and final.rule.metric is not None:
        return np.full(count, final.retention)
    retentions = np.append(np.full(count - 1, np.nan), final.retention)
    for step in range({"final": 0, "endpoints": min(1, count - 1), "full": count - 1}[diagnostics]):
        earlier = replace(final.rule, centers=trace.centers[step])
        retentions[step] = Assessment.of(earlier, final.full).retention
    return retentions
