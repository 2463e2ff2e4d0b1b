"""The record of how a solver reached its rule."""

from dataclasses import dataclass

from surecut.binning.records import Record
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class OptimizationTrace(Record):
    """How a solver reached its rule, with one entry for each recorded step.

    Attributes
    ----------
    steps, centers, bin_weights
        The step's number, and the cells at that step.
    objective, objective_label
        The solver's value: "whitened_sse" is minimised, and "logdet_retained" and "profiled_logdet"
        are maximised. Only traces with the same label compare.
    train_hard_retention, validation_hard_retention
        What the hard cells keep; NaN at a step that was not scored.
    soft_retention, temperatures, gradient_norms
        For soft fits, whose figures are measured on every row when one of them is first read.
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
