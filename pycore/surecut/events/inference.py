"""A fit to observed counts: the signal strength, its interval, its significance and its limit.

The tests use the asymptotic formulae of Cowan, Cranmer, Gross and Vitells (2011).
"""

import math
from dataclasses import dataclass

import numpy as np

from surecut.errors import ContractError
from surecut.events.histfactory import LEAST_EXPECTED, HistFactory
from surecut.events.likelihood import Likelihood
from surecut.events.profile_likelihood import ProfileLikelihood, root_above
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats
from surecut.numerics.tails import chi_square_sf

LIMIT_LEVEL = 0.95
SIGMAS_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class SignalFit:
    """The result of `fit_counts`.

    Attributes
    ----------
    mu
        The measured yield of the class `signal` over its expected yield. Never negative.
    interval, interval_95
        Where twice the log profile likelihood is within 1 and 3.84 of its peak: 68% and 95%.
    significance
        √q₀, the evidence against μ = 0 in standard deviations.
    upper_limit, expected_limit
        The 95% CLs limit on μ, and its median if there were no signal.
    names, values, errors
        Every parameter. A nuisance's value is its pull, in its own standard deviations.
    counts, fitted
        The observed counts [bins], and the fitted yields [bins, classes].
    p_value
        Of the deviance from the saturated model. None if no degree of freedom is left.
    """

    signal: str
    mu: float
    interval: tuple[float, float]
    interval_95: tuple[float, float]
    significance: float
    upper_limit: float
    expected_limit: float
    names: tuple[str, ...]
    values: Floats
    errors: Floats
    counts: Floats
    fitted: Floats
    p_value: float | None


def fit_counts(templates: Templates, likelihood: Likelihood, counts: object) -> SignalFit:
    """Fit the templates to observed bin counts, by maximum likelihood.

    The likelihood is that of the workspace which `pyhf_workspace` writes, with the templates' own
    statistical error floating. Every nuisance is profiled.

    Parameters
    ----------
    templates
        What each class is expected to put in each bin.
    likelihood
        What floats and what is constrained. Its first class of interest is the signal.
    counts
        The observed number of events in each bin.

    References
    ----------
    Cowan, Cranmer, Gross and Vitells (2011), Asymptotic formulae for likelihood-based tests of new
    physics. Read (2002), Presentation of search results: the CLs technique.

    Examples
    --------
    >>> from surecut.events import FREE, Likelihood, Templates, fit_counts
    >>> templates = Templates.of({"signal": [20.0], "background": [100.0]})
    >>> fit = fit_counts(templates, Likelihood(interest=(0,), normalisations=(FREE, 0)), [130])
    >>> round(fit.mu, 2), round(fit.significance, 2)
    (1.5, 2.87)
    """
    observed = templates.checked_counts(counts)
    if (strays := np.flatnonzero((observed > 0) & (templates.yields.sum(axis=1) <= 0))).size:
        raise ContractError(
            f"Bin {strays[0]} holds observed events, but no template expects any there. Fill the "
            "templates from more events."
        )
    model, signal = HistFactory.of(templates, likelihood), likelihood.interest[0]
    data, place = model.observed(observed), model.free.tolist().index(signal)
    profile = ProfileLikelihood(model, data, place)
    null = profile.at(0.0)
    without = ProfileLikelihood(model, model.asimov(null.parameters, data), place, null.parameters)
    yields = model.yields(profile.best.parameters)[0]
    spare = len(observed) - len(model.free)
    return SignalFit(
        templates.classes[signal],
        profile.mu,
        profile.interval(1.0),
        profile.interval(SIGMAS_95),
        math.sqrt(max(2 * (null.value - profile.best.value), 0)),
        _upper_limit(profile, without),
        without.interval(SIGMAS_95)[1],
        model.names,
        profile.best.parameters,
        profile.errors,
        observed,
        yields * model.gammas(yields.sum(axis=1) + LEAST_EXPECTED, data)[:, None],
        float(chi_square_sf(max(2 * profile.best.value, 0), spare)) if spare > 0 else None,
    )


def _upper_limit(observed: ProfileLikelihood, without_signal: ProfileLikelihood) -> float:
    """Where CLs of the statistic q̃ falls to 1 − `LIMIT_LEVEL`."""

    def excess(mu: float) -> float:
        seen, expected = observed.sigmas(mu), without_signal.sigmas(mu)
        shift = seen - expected
        if shift > 0 and expected > 0:
            shift = (seen**2 - expected**2) / (2 * expected)
        log_cls = _log_tail(shift + expected) - _log_tail(shift)
        # The root of −log CLs is nearly linear in μ, which suits the search.
        return math.sqrt(max(-log_cls, 0)) - math.sqrt(-math.log(1 - LIMIT_LEVEL))

    return root_above(excess, observed.mu, SIGMAS_95 * observed.step)


def _log_tail(z: float) -> float:
    """log P(Z > z), by Mills' ratio where the probability itself would underflow."""
    if z < 30:
        return math.log(math.erfc(z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi))
