"""From a classifier's posteriors to density ratios, and from ratios to scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surecut.binning.checks import (
    matrix,
    not_negative,
    positive,
    row_weights,
    summing_to_one,
    whole,
)
from surecut.binning.configs import ExecutionConfig
from surecut.binning.records import Record
from surecut.binning.schema import RatioProvenance
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, finite_floats

# Each probability may have been rounded to three decimals. A row's total cancels in the scores.
ROUNDING_PER_CLASS = 5e-4


def ratios_from_posteriors(
    posteriors: Any, class_priors: Any, *, execution: ExecutionConfig | None = None
) -> Floats:
    """posterior / prior, [N, K]. The priors may be counts, and the posteriors rounded."""
    priors = shares(positive(class_priors, "class_priors"))
    array = _ratio_matrix(posteriors, len(priors), "posteriors")
    return rounded_probabilities(array, "posteriors") / priors


def mixture_scores_from_ratios(
    ratios: Any,
    reference_fractions: Any,
    reference_component: int = -1,
    *,
    execution: ExecutionConfig | None = None,
) -> Floats:
    """The scores of a mixture's fractions, [N, K − 1]; one component takes up the rest."""
    mixture = MixtureParameterization(reference_fractions, reference_component=reference_component)
    return mixture.scores(ratios)


def scores_from_components(
    components: Any, coefficients: Any, *, execution: ExecutionConfig | None = None
) -> Floats:
    """∂ log λ/∂θ for the intensity λ = Σ θ·component, [N, K]. Either factor may be negative."""
    theta = finite_floats(coefficients, "coefficients", 1)
    array = _with_columns(matrix(components, "components"), len(theta), "components")
    return array / _intensity(array, theta)


@dataclass(frozen=True, eq=False, init=False)
class MixtureParameterization(Record):
    """A density Σ fₖ·pₖ whose fractions sum to one."""

    reference_fractions: Floats
    reference_component: int

    def __init__(self, reference_fractions: Any, reference_component: int = -1) -> None:
        fractions = positive(reference_fractions, "reference_fractions")
        count = _component_count(summing_to_one(fractions, "reference_fractions"))
        component = whole("reference_component", -count, count - 1).coerce(reference_component)
        self._settle(reference_fractions=fractions, reference_component=component)

    @property
    def n_components(self) -> int:
        return len(self.reference_fractions)

    @property
    def description(self) -> RatioProvenance:
        return RatioProvenance(
            parameterization="mixture",
            reference_fractions=tuple(self.reference_fractions),
            reference_component=self.reference_component % self.n_components,
        )

    def scores(self, ratios: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        array = _ratio_matrix(ratios, self.n_components, "ratios")
        free = np.delete(array, self.reference_component, axis=1)
        contrasts = free - array[:, [self.reference_component]]
        return contrasts / _intensity(array, self.reference_fractions)


@dataclass(frozen=True, eq=False)
class IntensityParameterization(Record):
    """An intensity Σ θₖ·pₖ whose coefficients are all free."""

    coefficients: Floats

    def __post_init__(self) -> None:
        self._settle(coefficients=finite_floats(self.coefficients, "coefficients", 1).copy())
        _component_count(self.coefficients)

    @property
    def n_components(self) -> int:
        return len(self.coefficients)

    @property
    def description(self) -> RatioProvenance:
        return RatioProvenance(parameterization="intensity", coefficients=tuple(self.coefficients))

    def scores(self, ratios: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        array = _ratio_matrix(ratios, self.n_components, "ratios")
        return scores_from_components(array, self.coefficients)


@dataclass(frozen=True, eq=False)
class RatioClosureReport(Record):
    normalizers: Floats
    max_residual: float


def ratio_closure_report(
    ratios: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
) -> RatioClosureReport:
    """Each ratio's weighted mean, which is one if the rows follow the ratios' denominator."""
    array = not_negative(matrix(ratios, "ratios"), "ratios")
    normalizers = np.average(array, axis=0, weights=row_weights(weights, len(array)))
    return RatioClosureReport(normalizers, float(np.abs(normalizers - 1).max()))


def shares(counts: Floats) -> Floats:
    normalised: Floats = counts / counts.sum(axis=-1, keepdims=True)
    return normalised


def rounded_probabilities(array: Floats, name: str) -> Floats:
    return summing_to_one(array, name, min(ROUNDING_PER_CLASS * array.shape[-1], 0.05) + 1e-7)


def _component_count(values: Floats) -> int:
    if len(values) < 2:
        raise ContractError(f"Ratios need at least two components, but there are {len(values)}.")
    return len(values)


def _ratio_matrix(values: Any, count: int, name: str) -> Floats:
    array = not_negative(_with_columns(matrix(values, name), count, name), name)
    _component_count(array[0])
    return array


def _with_columns(array: Floats, count: int, name: str) -> Floats:
    if array.shape[1] != count:
        raise ContractError(f"{name} has {array.shape[1]} columns for {count} components.")
    return array


def _intensity(components: Floats, coefficients: Floats) -> Floats:
    intensity: Floats = np.einsum("nk,k->n", components, coefficients)
    if intensity.min() <= 0:
        row = np.argmax(intensity <= 0)
        raise ContractError(
            f"The model's density is {intensity[row]:g} at row {row} (counting from 0), where it "
            "must be positive. Check the coefficients, or remove that row."
        )
    return intensity[:, None]
