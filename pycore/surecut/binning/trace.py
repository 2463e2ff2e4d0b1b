"""The record of how a solver reached its rule."""

from dataclasses import dataclass

from surecut.binning.records import Record
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class OptimizationTrace(Record):
    """One entry for each recorded step. A retention that was not scored is NaN.

    `objective_label` is "whitened_sse" (minimised), "logdet_retained" or "profiled_logdet"
    (maximised); only traces with the same label compare. The last three are for soft fits,
    whose figures are measured on every row when one of them is first read.
    """

    steps: Indices
    centers: Floats
    objective: Floats
    bin_weights: Floats
    train_hard_retention: Floats
    objective_label: str
    validation_hard_retention: Floats | None = None
    soft_retention: Floats | None = None
    temperatures: Floats | None = None
    gradient_norms: Floats | None = None
