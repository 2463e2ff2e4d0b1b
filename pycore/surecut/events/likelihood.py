"""The binned Poisson likelihood of a fit to the templates, and the uncertainty it will reach.

Bin k expects λₖ = Σ_c μ_c Tₖ_c + Σ_j α_j Dₖⱼ events: a multiplier μ on each class's template T,
and a nuisance α on each variation's slope D. A constrained parameter is counted in its standard
deviations, so that its Gaussian constraint adds 1 to the diagonal of the Fisher information.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from surecut.events.templates import Templates
from surecut.numerics.arrays import Bools, Floats

FREE = math.inf
WIDEST = 10
# Relative to a unit diagonal, a direction with less information than this is not measured.
SINGULAR = 1e-12


class Likelihood(NamedTuple):
    """What a fit to the templates measures, what floats and what is constrained.

    Its parameters are a multiplier for each class, then a nuisance for each variation.

    Parameters
    ----------
    interest
        The positions of the classes that are measured. They must be free.
    normalisations
        Each class's relative uncertainty: `FREE`, a Gaussian's width, or 0 for a known yield.
    n_variations
        The number of the templates' variations.
    fractions
        Whether each class's share of all events is measured, in place of its multiplier.
    acceptances
        For each class of interest, the relative uncertainty of its expected yield, if any. The
        events cannot tell this from the multiplier, so it adds to the result in quadrature.

    Examples
    --------
    >>> from surecut.events import FREE, Likelihood, Templates
    >>> templates = Templates.of({"signal": [20.0], "background": [80.0]})
    >>> Likelihood(interest=(0,), normalisations=(FREE, 0)).covariance(templates) ** 0.5
    array([[0.5]])
    """

    interest: tuple[int, ...]
    normalisations: tuple[float, ...]
    n_variations: int = 0
    fractions: bool = False
    acceptances: tuple[float, ...] = ()

    @property
    def n_classes(self) -> int:
        return len(self.normalisations)

    @property
    def n_free(self) -> int:
        """The number of unconstrained parameters, and so the fewest bins that can measure them."""
        return self.normalisations.count(FREE)

    @property
    def widths(self) -> Floats:
        """The width of the constraint on each class's expected yield; 0 where there is none."""
        widths = np.array([0.0 if size == FREE else size for size in self.normalisations])
        widths[list(self.interest)] = self.acceptances or 0.0
        return widths

    @property
    def units(self) -> Floats:
        """Each parameter's unit, as a multiple of its template or slope."""
        sizes = [1.0 if size == FREE else size for size in self.normalisations]
        return np.array(sizes + [1.0] * self.n_variations)

    @property
    def constraints(self) -> Floats:
        """The information that the Gaussian constraints supply."""
        constrained = [size != FREE for size in self.normalisations] + [True] * self.n_variations
        return np.diag(np.array(constrained, np.float64))

    @property
    def is_nuisance(self) -> Bools:
        return ~np.isin(np.arange(self.n_classes + self.n_variations), self.interest)

    def constrained(self, information: Floats) -> Floats:
        """The events' information on multipliers and variations, in our units and constrained."""
        return information * np.outer(self.units, self.units) + self.constraints

    def covariance(self, templates: Templates, *, simulation: bool = False) -> Floats:
        """The expected covariance of what is measured, with every nuisance profiled.

        `simulation` adds the templates' own variance to each bin's (Barlow and Beeston, 1993, in
        the form with one nuisance per bin).
        """
        derivatives = np.concatenate([templates.yields, templates.slopes.sum(axis=-2)], axis=-1)
        variance = templates.yields.sum(axis=-1) + simulation * templates.variances.sum(axis=-1)
        return self.measured(bin_information(derivatives, variance), templates)

    def measured(self, information: Floats, templates: Templates) -> Floats:
        """The covariance of what is measured, given the information that the events hold."""
        covariance = inverse(self.constrained(information))
        if self.fractions:
            jacobian = _fraction_jacobian(templates)
            covariance = jacobian @ covariance @ jacobian.mT
        chosen = list(self.interest)
        return covariance[..., chosen, :][..., chosen] + np.diag(self.widths[chosen] ** 2)

    def efficiency(self, covariance: Floats, best: Floats) -> float:
        """D-efficiency: the information behind `covariance` as a share of that behind `best`."""
        return math.exp(self.log_variance(best) - self.log_variance(covariance))

    def log_variance(self, covariance: Floats) -> float:
        """The log determinant per measured dimension. Fractions that sum to one lose one."""
        size = min(len(self.interest), self.n_classes - self.fractions)
        return float(np.linalg.slogdet(covariance[:size, :size]).logabsdet) / size

    def to_manifest(self) -> dict[str, object]:
        sizes = [None if size == FREE else size for size in self.normalisations]
        entries = {**self._asdict(), "normalisations": sizes}
        return {key: value for key, value in entries.items() if value != ()}

    @classmethod
    def from_manifest(cls, entries: Mapping[str, Any]) -> Self:
        sizes = tuple(FREE if size is None else float(size) for size in entries["normalisations"])
        interest = tuple(map(int, entries["interest"]))
        if not interest or min(interest) < 0 or any(sizes[label] != FREE for label in interest):
            raise ValueError("the classes of interest must be free")
        acceptances = tuple(map(float, entries.get("acceptances", ())))
        if len(acceptances) not in (0, len(interest)):
            raise ValueError("each class of interest needs one acceptance")
        if not all(0 <= size <= WIDEST for size in (*(set(sizes) - {FREE}), *acceptances)):
            raise ValueError(f"an uncertainty must lie between 0 and {WIDEST}")
        shape = (int(entries["n_variations"]), bool(entries["fractions"]))
        return cls(interest, sizes, *shape, acceptances)


def bin_information(derivatives: Floats, variance: Floats) -> Floats:
    """Σₖ dₖdₖᵀ/vₖ, for derivatives [bins, parameters]. An empty bin contributes nothing."""
    weighted = derivatives / np.where(variance > 0, variance, np.inf)[..., None]
    information: Floats = np.einsum("...kp,...kq->...pq", weighted, derivatives)
    return information


def inverse(information: Floats) -> Floats:
    """The inverse, whatever the units. A direction that is not measured gets a vast variance."""
    diagonal = np.diagonal(information, axis1=-2, axis2=-1)
    scale = np.sqrt(np.where(diagonal > 0, diagonal, SINGULAR))
    scales = scale[..., :, None] * scale[..., None, :]
    values, vectors = np.linalg.eigh(information / scales)
    result: Floats = (vectors / np.maximum(values, SINGULAR)[..., None, :]) @ vectors.mT / scales
    return result


def errors(covariance: Floats) -> Floats:
    """The standard deviations on a covariance's diagonal."""
    return np.sqrt(np.abs(np.diagonal(covariance, axis1=-2, axis2=-1)))


def _fraction_jacobian(templates: Templates) -> Floats:
    """How each class's share of all events moves with each parameter, [classes, parameters]."""
    totals = templates.yields.sum(axis=-2)[..., None]
    by_multiplier = totals * np.eye(len(templates.classes))
    moves = np.concatenate([by_multiplier, templates.slopes.sum(axis=-3)], axis=-1)
    everything = totals.sum(axis=-2, keepdims=True)
    jacobian: Floats = (moves - totals / everything * moves.sum(-2, keepdims=True)) / everything
    return jacobian
