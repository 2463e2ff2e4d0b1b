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
from surecut.binning.provenance import RatioProvenance
from surecut.binning.records import Record
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, finite_floats

# Each probability may have been rounded to three decimals. A row's total cancels in the scores.
ROUNDING_PER_CLASS = 5e-4


def ratios_from_posteriors(
    posteriors: Any, class_priors: Any, *, execution: ExecutionConfig | None = None
) -> Floats:
    """Density ratios from a calibrated classifier: each posterior divided by its prior.

    Parameters
    ----------
    posteriors
        Probabilities [N, K]. They may be rounded to three decimals.
    class_priors
        The classes' shares, or counts, in training.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        Each class's density over that of the training mixture, [N, K].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ratios_from_posteriors([[0.5, 0.5]], [1, 4])
    array([[2.5  , 0.625]])
    """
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
    """The scores of a mixture's fractions, (rₖ − r_reference) / Σ f·r.

    Parameters
    ----------
    ratios
        Density ratios [N, K], known up to a factor common to each row.
    reference_fractions
        The K fractions at which the scores are taken. They sum to one.
    reference_component
        The component whose fraction is one less the others.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        [N, K − 1], without the reference component.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.mixture_scores_from_ratios([[3, 1]], [0.5, 0.5])
    array([[1.]])
    """
    mixture = MixtureParameterization(reference_fractions, reference_component=reference_component)
    return mixture.scores(ratios)


def scores_from_components(
    components: Any, coefficients: Any, *, execution: ExecutionConfig | None = None
) -> Floats:
    """The scores of an intensity λ = Σ θₖ·fₖ, which are ∂ log λ/∂θₖ = fₖ/λ.

    Parameters
    ----------
    components
        Each fₖ at each row, [N, K]. They may be negative where λ is not.
    coefficients
        The K coefficients θ at which the scores are taken.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    ndarray
        [N, K].

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.scores_from_components([[1, 3]], [1, 1])
    array([[0.25, 0.75]])
    """
    theta = finite_floats(coefficients, "coefficients", 1)
    array = _with_columns(matrix(components, "components"), len(theta), "components")
    return array / _intensity(array, theta)


@dataclass(frozen=True, eq=False, init=False)
class MixtureParameterization(Record):
    """A density Σ fₖ·pₖ whose fractions sum to one. It has K − 1 scores.

    Parameters
    ----------
    reference_fractions
        The K fractions at which the scores are taken. They sum to one.
    reference_component
        The component whose fraction is one less the others.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.MixtureParameterization([0.5, 0.5]).scores([[3, 1]])
    array([[1.]])
    """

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
        """The scores [N, K − 1] of the free fractions.

        Parameters
        ----------
        ratios
            Density ratios [N, K], known up to a factor common to each row.
        execution
            Has no effect: this runs on NumPy.
        """
        array = _ratio_matrix(ratios, self.n_components, "ratios")
        free = np.delete(array, self.reference_component, axis=1)
        contrasts = free - array[:, [self.reference_component]]
        return contrasts / _intensity(array, self.reference_fractions)


@dataclass(frozen=True, eq=False)
class IntensityParameterization(Record):
    """An intensity Σ θₖ·pₖ whose coefficients are all free. It has K scores.

    Parameters
    ----------
    coefficients
        The K coefficients θ at which the scores are taken.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.IntensityParameterization([1, 1]).scores([[1, 3]])
    array([[0.25, 0.75]])
    """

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
        """The scores [N, K] of the coefficients.

        Parameters
        ----------
        ratios
            Density ratios [N, K], known up to a factor common to each row.
        execution
            Has no effect: this runs on NumPy.
        """
        array = _ratio_matrix(ratios, self.n_components, "ratios")
        return scores_from_components(array, self.coefficients)


@dataclass(frozen=True, eq=False)
class RatioClosureReport(Record):
    """The answer of `ratio_closure_report`.

    Attributes
    ----------
    normalizers
        Each ratio's weighted mean, [K].
    max_residual
        The largest distance of one of them from 1.
    """

    normalizers: Floats
    max_residual: float


def ratio_closure_report(
    ratios: Any, weights: Any = None, *, execution: ExecutionConfig | None = None
) -> RatioClosureReport:
    """Check density ratios: each averages 1 over rows drawn from their denominator.

    Parameters
    ----------
    ratios
        Density ratios [N, K].
    weights
        Each row's weight [N], zero or more. By default all are 1.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    RatioClosureReport
        The means, and the worst one's distance from 1.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ratio_closure_report([[0.5, 1], [1.5, 2]]).max_residual
    0.5
    """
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
