"""The full likelihood of observed counts: HistFactory (Cranmer et al., 2012), in one channel.

Bin k expects γₖ·νₖ events, where νₖ = Σ_c μ_c κ_c(α) (Tₖ_c + Σ_j δₖ_cⱼ(α_j)). A free class has a
multiplier μ, a constrained one a factor κ, and each variation a morph δ. The factor γ stands for
the templates' own statistical error, and is profiled in closed form (Barlow and Beeston, 1993).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surecut.events.likelihood import FREE, Likelihood
from surecut.events.templates import Templates
from surecut.numerics.arrays import Bools, Floats, Indices

# A wider constraint cannot be a factor of 1 ± x that stays positive and keeps its slope x, so it
# is a morph, which is linear.
WIDEST_FACTOR = 0.5
# As in pyhf, a nuisance stays within so many standard deviations.
FARTHEST_PULL = 5.0
# Keeps the logarithm finite in a bin that expects nothing.
LEAST_EXPECTED = 1e-10

_POWERS = np.arange(1, 7)


class Observation(NamedTuple):
    """The bins' `counts`, and where the constraints on the parameters and on γ are centred."""

    counts: Floats
    centres: Floats
    gamma_centres: Floats


class Expansion(NamedTuple):
    """Half the deviance at a point, its gradient, and a positive estimate of its Hessian."""

    value: float
    gradient: Floats
    curvature: Floats


@dataclass(frozen=True, eq=False)
class HistFactory:
    """The parameters are the multipliers of the `free` classes, then the factors, then the morphs.

    `rises` and `falls` [bins, classes, morphs] are up − nominal and nominal − down. Factor i scales
    class `scaled[i]` by `ends[i]` at ±1. `simulation` [bins] is the variance of γ.
    """

    names: tuple[str, ...]
    nominal: Floats
    free: Indices
    scaled: Indices
    ends: Floats
    polynomials: Floats
    rises: Floats
    falls: Floats
    simulation: Floats

    @classmethod
    def of(cls, templates: Templates, likelihood: Likelihood) -> Self:
        nominal, classes, widths = templates.yields, templates.classes, likelihood.widths
        free = np.flatnonzero(np.array(likelihood.normalisations) == FREE)
        scaled = np.flatnonzero((widths > 0) & (widths <= WIDEST_FACTOR))
        wide = np.flatnonzero(widths > WIDEST_FACTOR)
        linear = nominal[..., None] * np.diag(widths)[:, wide]
        ends = 1 + widths[scaled, None] * np.array([1, -1])
        names = [multiplier_name(classes[label]) for label in free]
        names += [constraint_name(classes[label]) for label in (*scaled, *wide)]
        totals = nominal.sum(axis=1)
        return cls(
            (*names, *templates.variations),
            nominal,
            free,
            scaled,
            ends,
            _joining_polynomials(ends),
            np.dstack([linear, templates.up - nominal[..., None]]),
            np.dstack([linear, nominal[..., None] - templates.down]),
            templates.variances.sum(axis=1) / np.where(totals > 0, totals, np.inf) ** 2,
        )

    @property
    def is_constrained(self) -> Bools:
        return np.arange(len(self.names)) >= len(self.free)

    @property
    def start(self) -> Floats:
        """The nominal parameters."""
        return np.where(self.is_constrained, 0.0, 1.0)

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        pulled = self.is_constrained
        return np.where(pulled, -FARTHEST_PULL, 0.0), np.where(pulled, FARTHEST_PULL, np.inf)

    def observed(self, counts: Floats) -> Observation:
        return Observation(counts, np.zeros(len(self.names)), np.ones(len(counts)))

    def asimov(self, parameters: Floats, observed: Observation) -> Observation:
        """The observation that these parameters, and the γ that `observed` gives them, expect."""
        expected = self.yields(parameters)[0].sum(axis=1) + LEAST_EXPECTED
        gammas = self.gammas(expected, observed)
        return Observation(gammas * expected, parameters, gammas)

    def yields(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The yields before γ [bins, classes], and the derivatives of ν [bins, parameters]."""
        first, second = len(self.free), len(self.free) + len(self.scaled)
        multipliers, factors = np.ones((2, self.nominal.shape[1]))
        multipliers[self.free] = parameters[:first]
        factors[self.scaled], factor_slopes = self._factors(parameters[first:second])
        morphs, morph_slopes = self._morphs(parameters[second:])
        shapes, scales = self.nominal + morphs, multipliers * factors
        derivatives = [
            (shapes * factors)[:, self.free],
            (shapes * multipliers)[:, self.scaled] * factor_slopes,
            scales @ morph_slopes,
        ]
        return shapes * scales, np.concatenate(derivatives, axis=1)

    def gammas(self, expected: Floats, observed: Observation) -> Floats:
        """The positive root of γ² + (νσ² − γ₀)γ − nσ², at which the likelihood peaks."""
        half = (observed.gamma_centres - expected * self.simulation) / 2
        product = observed.counts * self.simulation
        # The roots multiply to −nσ². Going by the one of greater size avoids a cancellation.
        larger = np.abs(half) + np.sqrt(half**2 + product)
        return np.where(half >= 0, larger, product / np.maximum(larger, 1e-300))

    def expansion(self, parameters: Floats, observed: Observation) -> Expansion | None:
        """None where some bin would expect less than nothing."""
        yields, derivatives = self.yields(parameters)
        expected, counts = yields.sum(axis=1) + LEAST_EXPECTED, observed.counts
        if expected.min() <= 0:
            return None
        gammas, pulled = self.gammas(expected, observed), self.is_constrained
        fitted, seen = gammas * expected, counts > 0
        pulls = (parameters - observed.centres) * pulled
        variances = np.where(self.simulation > 0, self.simulation, np.inf)
        value = (fitted - counts).sum() + counts[seen] @ np.log(counts[seen] / fitted[seen])
        value += (pulls @ pulls + ((gammas - observed.gamma_centres) ** 2 / variances).sum()) / 2
        # The curvature in ν, with γ profiled. Where it is small or negative, as in an empty bin,
        # a share of its expectation keeps the step finite.
        bends = counts / expected**2 - self.simulation * gammas**2 / (
            counts * self.simulation + gammas**2 + LEAST_EXPECTED
        )
        bends = np.maximum(bends, 0.05 / (expected + self.simulation * expected**2 + 1e-3))
        return Expansion(
            float(value),
            (gammas - counts / expected) @ derivatives + pulls,
            (derivatives.T * bends) @ derivatives + np.diag(pulled * 1.0),
        )

    def _factors(self, pulls: Floats) -> tuple[Floats, Floats]:
        """Exponential beyond ±1, and a polynomial between: pyhf's `code4`."""
        logs = np.where(pulls > 0, np.log(self.ends[:, 0]), -np.log(self.ends[:, 1]))
        outer = np.exp(pulls * logs)
        terms = self.polynomials * pulls[:, None] ** (_POWERS - 1)
        inside = np.abs(pulls) < 1
        values = np.where(inside, 1 + pulls * terms.sum(axis=1), outer)
        return values, np.where(inside, terms @ _POWERS, outer * logs)

    def _morphs(self, pulls: Floats) -> tuple[Floats, Floats]:
        """Linear beyond ±1, and between them |α| is smoothed: pyhf's `code4p`."""
        inside, squares = np.abs(pulls) < 1, pulls**2
        size = np.where(inside, squares * (15 + squares * (3 * squares - 10)) / 8, np.abs(pulls))
        turn = np.where(inside, pulls * (15 + squares * (9 * squares - 20)) / 4, np.sign(pulls))
        values = self.rises @ (pulls + size) + self.falls @ (pulls - size)
        return values / 2, (self.rises * (1 + turn) + self.falls * (1 - turn)) / 2


def multiplier_name(label: str) -> str:
    return f"mu_{label}"


def constraint_name(label: str) -> str:
    return f"norm_{label}"


def _joining_polynomials(ends: Floats) -> Floats:
    """The coefficients of α to α⁶ that meet the exponentials at ±1, up to the second derivative."""
    sides, logs = np.array([[1], [-1]]), np.log(ends) * np.array([1, -1])
    conditions = [
        sides**_POWERS,
        _POWERS * sides ** (_POWERS - 1),
        _POWERS * (_POWERS - 1) * sides**_POWERS,
    ]
    targets = np.hstack([ends - 1, ends * logs, ends * logs**2])
    polynomials: Floats = targets @ np.linalg.inv(np.vstack(conditions)).T
    return polynomials
