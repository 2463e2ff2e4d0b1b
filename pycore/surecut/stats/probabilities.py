"""Whether scores are what they claim to be: probabilities, shares or logits."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from surecut.numerics.arrays import Bools, Floats

Unit: TypeAlias = Literal["probability", "percent", "logit", "logprob", "partial"]

# Half-precision arithmetic leaves probabilities and their sums up to about this far out.
SLACK = 0.011
# For each number of decimals, the furthest that rounding to it may excuse a total being from 1.
_MOST_ROUNDING = {1: 0.25, 2: 0.75, 3: 0.75, 4: 0.75}
_UNIT_ADVICE = "Correct the cell or, if these are not probabilities, change the unit setting"


class Fault(NamedTuple):
    """The rows that are wrong in one column of the scores."""

    rows: Bools
    column: int
    problem: str
    advice: str = ""


def as_fractions(values: Floats) -> Floats:
    """Rows of probabilities as they are, and rows of percentages divided by 100."""
    totals = _totals(values[:9])
    return values / 100 if 2 * np.count_nonzero(totals > 20) > len(totals) else values


def adds_up(values: Floats) -> Bools:
    """Which rows add up to 1 or to 100, as nearly as the digits they were rounded to allow."""
    shares = as_fractions(values)
    gap = np.abs(_totals(shares) - 1)
    good: Bools = gap <= SLACK
    for digits, most in _MOST_ROUNDING.items():
        if good.all():
            break
        rows = np.flatnonzero(~good & (gap < min(0.4999 * values.shape[1] / 10**digits, most)))
        good[rows] = (np.abs(shares[rows] - shares[rows].round(digits)) < 1e-7).all(axis=1)
    return good


def probability_fault(values: Floats) -> Fault | None:
    """The first reason why these are not rows of probabilities, if there is one."""
    if not values.min(initial=0) >= -1e-6:
        return _first(~(values >= -1e-6), "where a probability is needed", _UNIT_ADVICE)
    bad = ~adds_up(values)
    if not bad.any():
        return None
    row = values[np.argmax(bad)]
    problem = f"in a row whose probabilities add up to {_totals(row[None])[0]:.4g}, not 1"
    advice = "Check that every class has its column, or change the unit setting"
    return Fault(bad, int(np.argmax(row)), problem, advice)


def partial_fault(values: Floats) -> Fault | None:
    """The first reason why these are not probabilities that add up to 1 or less."""
    if not values.min(initial=0) >= -1e-6:
        return _first(~(values >= -1e-6), "where a probability is needed", _UNIT_ADVICE)
    over = _totals(as_fractions(values)) > 1 + SLACK
    over[over] = ~adds_up(values[over])
    problem = "in a row whose probabilities add up to more than 1"
    return (
        Fault(over, int(np.argmax(values[over][0])), problem, _UNIT_ADVICE) if over.any() else None
    )


def rescaled(values: Floats) -> Floats:
    """Each row divided by its total. A row of zeros favours no class."""
    totals = _totals(values)[:, None]
    shares: Floats = np.divide(
        values, totals, out=np.full(values.shape, 1 / values.shape[1]), where=totals > 0
    )
    return shares


def logprob_fault(values: Floats) -> Fault | None:
    """Whether the last column is above 0, which no log-probability is."""
    above = ~(values[:, -1] <= SLACK)
    problem = "where a log-probability, of 0 or less, is needed"
    return Fault(above, -1, problem, _UNIT_ADVICE) if above.any() else None


def share_fault(values: Floats, whole: int) -> Fault | None:
    """Whether the last column strays outside 0 to `whole`."""
    outside = ~(np.abs(values[:, -1] / whole - 0.5) <= 0.5 + SLACK)
    problem = f"where a number from 0 to {whole} is needed"
    return Fault(outside, -1, problem, _UNIT_ADVICE) if outside.any() else None


def logit_fault(values: Floats) -> Fault | None:
    if fault := _first(~np.isfinite(values), "where a finite number is needed"):
        return fault
    # Chance does not make this many logits add up to 1.
    if min(values.shape) > 1 and values.size > 20 and probability_fault(values) is None:
        problem = "in a row of probabilities, where logits are needed"
        advice = "Give logits, or change the unit setting"
        return Fault(np.ones(len(values), bool), 0, problem, advice)
    return None


def _first(bad: Bools, problem: str, advice: str = "") -> Fault | None:
    if not bad.any():
        return None
    column = int(np.argmax(bad)) % bad.shape[1]
    return Fault(bad[:, column], column, problem, advice)


def _totals(values: Floats) -> Floats:
    totals: Floats = np.einsum("ij->i", values)
    return totals
