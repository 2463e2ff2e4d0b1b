"""Pictures of a fit. Each is a `Chart`: a notebook shows it, and `save` writes a PNG or SVG."""

from typing import Any, Protocol

from surecut.binning.checks import same_length
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.information import InformationReport
from surecut.binning.rule import Quantizer
from surecut.binning.sample import parameter_names
from surecut.binning.scorequant.partition import PartitionResult
from surecut.binning.scorequant.sources import as_sample
from surecut.charts import Chart
from surecut.charts import binning as charts
from surecut.charts.binning_cells import cells


class FittedRule(Protocol):
    """What the plots read of a `QuantizerResult`."""

    @property
    def quantizer(self) -> Quantizer: ...

    @property
    def train_report(self) -> InformationReport: ...

    @property
    def trace(self) -> OptimizationTrace: ...


def plot_partition(
    result: FittedRule | PartitionResult, scores: Any = None, weights: Any = None
) -> Chart:
    """Draw where each bin lies among the scores.

    Parameters
    ----------
    result
        A `QuantizerResult` or a `PartitionResult`.
    scores
        The rows to draw. A partition's own need not be given again.
    weights
        Each row's weight [N], zero or more. By default all are 1.

    Returns
    -------
    Chart
        A notebook shows it, and its `save` writes a PNG or SVG.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> chart = sq.plot_partition(sq.optimize_partition([[-3], [-1], [1], [3]], n_bins=2))
    """
    if isinstance(result, PartitionResult):
        sample = as_sample(result.training_scores if scores is None else scores, weights)
        labels, rows = result.labels, result.transform.accepted(sample.scores)
        same_length(rows, len(labels), "scores")
        schema = result.schema
    else:
        sample, rows = as_sample(scores, weights), result.quantizer.in_order(scores)
        labels = result.quantizer.predict_scores(rows)
        schema = result.quantizer.schema
    names = parameter_names(schema, sample.dimension)
    return cells(rows, sample.weights, labels, names)


def plot_information(report: InformationReport) -> Chart:
    """Draw the share of information kept in each direction, worst first.

    Parameters
    ----------
    report
        What some bins keep.

    Returns
    -------
    Chart
        A notebook shows it, and its `save` writes a PNG or SVG.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> chart = sq.plot_information(sq.information_report([[-3], [-1], [1], [3]], [0, 0, 1, 1]))
    """
    return charts.directions(report.retained_eigenvalues)


def plot_optimization(trace: OptimizationTrace) -> Chart:
    """Draw the solver's objective at each recorded step.

    Parameters
    ----------
    trace
        A fit's `trace`.

    Returns
    -------
    Chart
        A notebook shows it, and its `save` writes a PNG or SVG.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> chart = sq.plot_optimization(sq.fit_quantizer([[-3], [-1], [1], [3]], n_bins=2).trace)
    """
    return charts.progress(trace.steps, trace.objective, trace.objective_label)


def plot_summary(result: FittedRule, scores: Any, weights: Any = None) -> Chart:
    """Draw the bins, what they keep, the solver's steps and each bin's weight.

    Parameters
    ----------
    result
        A `QuantizerResult`.
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    weights
        Each row's weight [N], zero or more. By default all are 1.

    Returns
    -------
    Chart
        A notebook shows it, and its `save` writes a PNG or SVG.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> scores = [[-3], [-1], [1], [3]]
    >>> chart = sq.plot_summary(sq.fit_quantizer(scores, n_bins=2), scores)
    """
    return charts.panel(
        "Summary of the fit",
        [
            plot_partition(result, scores, weights),
            plot_information(result.train_report),
            plot_optimization(result.trace),
            charts.occupancy(result.train_report.bin_weights),
        ],
    )
