"""A test that may be looked at after every outcome, for ever: has a failure rate passed a limit?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Floats, finite_floats

# The prior on the new rate: its odds, as multiples of the limit's odds, and the weight of each.
ODDS_RATIOS = np.array([1.05, 1.2, 1.5, 2.0, 2.7, 4.0, 7.0, 20.0])
RATE_WEIGHTS = np.array([0.02, 0.05, 0.15, 0.28, 0.25, 0.15, 0.06, 0.04])
# The prior on the time: this much on the very start, and half of the rest within MEDIAN_START.
FROM_THE_START = 0.6
MEDIAN_START = 1_000


@dataclass(frozen=True, eq=False)
class RateWatch:
    """The course of a sequential test.

    Attributes
    ----------
    log_evidence : array of shape (outcomes,)
        The logarithm of the test martingale after each outcome.
    alarm : int or None
        The position, from 0, of the outcome at which the evidence first reached 1 / level.
    change : int or None
        With an alarm, the posterior median of the first position that had the higher rate.
    """

    log_evidence: Floats
    alarm: int | None
    change: int | None

    @property
    def p(self) -> float:
        """The smallest level at which there would have been an alarm by now."""
        return float(np.exp(-self.log_evidence.max(initial=0)))


def watch_rate(failed: ArrayLike, limit: float, level: float = 0.05) -> RateWatch:
    """Test, after every outcome, whether the chance of a failure has risen above `limit`.

    The evidence after t outcomes is a mixture of likelihood ratios, over the new rate q and the
    time s from which it holds::

        M(t) = Σ_s w(s) Σ_q π(q) Π_{s ≤ i ≤ t} (q / limit)^x_i ((1 − q) / (1 − limit))^(1 − x_i)

    A product is 1 while s is still to come. As long as each outcome fails with a chance of at most
    `limit`, given those before it, M is a non-negative supermartingale that starts at 1. By Ville's
    inequality (1939) it then ever reaches 1 / `level` with a chance of at most `level`. This is
    Shiryaev's (1963) change-point statistic with Robbins's (1970) method of mixtures.

    Parameters
    ----------
    failed : array of bool
        The outcomes x, in an order that was not chosen by looking at them.
    limit : float
        The largest failure rate that is promised.
    level : float
        The chance of any false alarm, however many outcomes follow.

    Examples
    --------
    >>> watch = watch_rate([False] * 500 + [True] * 20, limit=0.05)
    >>> watch.alarm, watch.change
    (506, 500)
    """
    outcomes = finite_floats(failed, "failed", 1)
    if ((outcomes != 0) & (outcomes != 1)).any():
        raise ContractError("failed must hold only True and False.")
    if not (0 < limit < 1 and 0 < level < 1):
        raise ContractError(f"limit and level must lie between 0 and 1, not {limit} and {level}.")
    failures, positions = outcomes == 1, np.arange(len(outcomes), dtype=np.float64)
    log_starts = np.log(_not_started(positions - 1) - _not_started(positions))
    log_evidence = np.log(_not_started(positions))
    for ratio, weight in zip(ODDS_RATIOS, RATE_WEIGHTS, strict=True):
        walk = _log_likelihood_ratios(failures, limit, ratio)
        started = np.logaddexp.accumulate(log_starts - walk[:-1]) + walk[1:]
        log_evidence = np.logaddexp(log_evidence, np.log(weight) + started)
    crossed = np.flatnonzero(log_evidence >= -np.log(level))
    if not crossed.size:
        return RateWatch(log_evidence, None, None)
    end = int(crossed[0]) + 1
    return RateWatch(log_evidence, end - 1, _median_start(failures[:end], limit, log_starts[:end]))


def _not_started(positions: Floats) -> Floats:
    """The prior chance that the change comes after each position."""
    later = (1 - FROM_THE_START) * MEDIAN_START / (MEDIAN_START + positions)
    return np.where(positions < 0, 1.0, later)


def _log_likelihood_ratios(failures: Bools, limit: float, odds_ratio: float) -> Floats:
    """Of the first 0, 1, … outcomes, for the rate that has `odds_ratio` times the limit's odds."""
    steps = failures * np.log(odds_ratio) - np.log1p(limit * (odds_ratio - 1))
    return np.concatenate([[0.0], np.cumsum(steps)])


def _median_start(failures: Bools, limit: float, log_starts: Floats) -> int:
    walks = np.array([_log_likelihood_ratios(failures, limit, ratio) for ratio in ODDS_RATIOS])
    log_posterior = log_starts + np.log(RATE_WEIGHTS)[:, None] + walks[:, -1:] - walks[:, :-1]
    mass = np.cumsum(np.exp(log_posterior - log_posterior.max()).sum(axis=0))
    return int(np.searchsorted(mass, mass[-1] / 2))
