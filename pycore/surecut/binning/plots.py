"""Pictures of a fit. Each is a `Chart`: a notebook shows it, and `save` writes a PNG or SVG."""

from typing import TYPE_CHECKING, Any

from surecut.binning.checks import same_length
from surecut.binning.information import InformationReport
from surecut.binning.partition import PartitionResult
from surecut.binning.schema import parameter_names
from surecut.binning.sources import as_sample
from surecut.binning.trace import OptimizationTrace
from surecut.charts import Chart
from surecut.charts import binning as charts
from surecut.charts.binning_cells import cells

if TYPE_CHECKING:
    from surecut.binning.fit import QuantizerResult


def plot_partition(
    result: "QuantizerResult | PartitionResult", scores: Any = None, weights: Any = None
) -> Chart:
    """Where each bin lies among the scores. A partition's own rows need not be given again."""
    if isinstance(result, PartitionResult):
        sample = as_sample(result.training_scores if scores is None else scores, weights)
        labels, rows = result.labels, result.transform.accepted(sample.scores)
        same_length(rows, len(labels), "scores")
    else:
        sample, rows = as_sample(scores, weights), result.quantizer.in_order(scores)
        labels = result.predict_scores(rows)
    names = parameter_names(result.schema, sample.dimension)
    return cells(rows, sample.weights, labels, names)


def plot_information(report: InformationReport) -> Chart:
    """The share of information kept in each direction, worst first."""
    return charts.directions(report.retained_eigenvalues)


def plot_optimization(trace: OptimizationTrace) -> Chart:
    """The solver's objective at each recorded step."""
    return charts.progress(trace.steps, trace.objective, trace.objective_label)


def plot_summary(result: "QuantizerResult", scores: Any, weights: Any = None) -> Chart:
    """The three pictures above, and the weight in each bin."""
    return charts.panel(
        "Summary of the fit",
        [
            plot_partition(result, scores, weights),
            plot_information(result.train_report),
            plot_optimization(result.trace),
            charts.occupancy(result.train_report.bin_weights),
        ],
    )
