"""Precision at the share of true matches expected in use, as a risk that the staircase takes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats
from surecut.stats.abstention import RiskCurve, certify_each
from surecut.stats.planner import plan
from surecut.stats.settings import ABSTENTION
from surecut.steps import Steps

# How many deviations the draw of non-matches is expected to stay within those at hand.
_MARGIN = 2.5


def precision_at(prevalence: ArrayLike, recall: ArrayLike, false_match_rate: ArrayLike) -> Floats:
    """The precision where a share π of pairs are true matches: π·TPR / (π·TPR + (1 − π)·FPR).

    Parameters
    ----------
    prevalence, recall, false_match_rate : float or array
        π, TPR and FPR. The result is NaN where nothing is accepted.

    Examples
    --------
    >>> precision_at([0.5, 0.01], recall=0.95, false_match_rate=0.05).round(2).tolist()
    [0.95, 0.16]
    """
    share = np.asarray(prevalence, np.float64)
    right = share * np.asarray(recall, np.float64)
    accepted = right + (1 - share) * np.asarray(false_match_rate, np.float64)
    return np.asarray(right / np.where(accepted > 0, accepted, np.nan))


@dataclass(frozen=True, eq=False)
class Trial:
    """Independent pairs, each a true match with probability `match_share`.

    Accepting a pair is answering it, and accepting a non-match is an error.
    """

    curve: RiskCurve
    match_share: float

    @classmethod
    def at_known_mix(cls, matches: Floats, others: Floats, rng: np.random.Generator) -> Self:
        """From independent similarities of each class, in random order.

        The staircase needs rows whose class is random, but people choose how many pairs of each
        class to label. Taking a Poisson number of each gives a random sample of a known mix. Where
        a draw asks for more pairs than there are, the missing ones count as errors: matches at the
        lowest similarity and non-matches at the highest, which can only raise the cut-off.
        """
        wanted = np.maximum([len(matches), len(others) - _MARGIN * math.sqrt(len(others))], 1)
        drawn_matches, drawn_others = rng.poisson(wanted).tolist()
        right, wrong = matches[:drawn_matches], others[:drawn_others]
        every = np.concatenate([matches, others])
        extremes = [every.min(), every.max()] if len(every) else [0.0, 0.0]
        lacking = np.repeat(extremes, [drawn_matches - len(right), drawn_others - len(wrong)])
        scores = np.concatenate([right, wrong, lacking])
        curve = RiskCurve.of(scores, np.arange(len(scores)) < len(right))
        return cls(curve, float(wanted[0] / wanted.sum()))

    def cutoff(self, precision: float, prevalence: float, delta: float) -> Steps[float]:
        """The lowest certified cut-off; infinite if there is none."""
        risk = risk_in_mix(precision, prevalence, self.match_share)
        return (yield from certify_each([self.curve], risk, delta))[0].threshold

    def growth_needed(self, precision: float, prevalence: float, delta: float) -> float:
        """How many times more pairs would certify a tenth of the matches or more; may be inf."""
        if self.curve.n_rows == 0:
            return math.inf
        risk = risk_in_mix(precision, prevalence, self.match_share)
        shares = self.match_share * np.arange(1, 11) / 10
        plans = [plan(self.curve, share, risk, delta, ABSTENTION.default) for share in shares]
        return min(each.rows for each in plans) / self.curve.n_rows


def risk_in_mix(precision: float, prevalence: float, match_share: float) -> float:
    """The error rate, where `match_share` of pairs match, that is `precision` at `prevalence`."""
    odds = _odds(prevalence) / (_odds(precision) * _odds(match_share))
    return min(max(odds / (1 + odds), 1e-100), 1 - 1e-9)


def _odds(share: float) -> float:
    return share / (1 - share)
