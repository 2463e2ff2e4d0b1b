"""Strongly adaptive online conformal prediction: short-lived trackers, weighed by coin betting."""

from math import inf, sqrt

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

LEVELS = 24
CORRECTION_STEP = 0.01
RICHEST = 1e100
# The rows of `experts`, which has a column to each expert.
THRESHOLD, PRIOR, END, AGE, SQUARES, GAINS, WEALTH, BET = range(8)


class SAOCP(Method):
    """Strongly adaptive online conformal prediction: short-lived trackers, weighed by betting.

    An SF-OGD expert is born with score j and lives g · 2ᵏ steps, where 2ᵏ is the largest power of
    two that divides j. The threshold averages them with weights max(bet, 0) / (j² (1 + ⌊log₂ j⌋)).
    They learn each score as if it were immediate, as in the paper. Their average misses too often,
    above all under delay, so a slow tracker corrects it by the thresholds given out.

    Parameters
    ----------
    g : int
        Multiplies how long each expert lives.

    References
    ----------
    Bhatnagar, Wang, Xiong and Bai (2023), Improved online conformal prediction via strongly
    adaptive online learning.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("saocp", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.7
    """

    saved = ("experts", "average", "correction")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.lifetime = int(params["g"])
        # Experts of one k are born 2ᵏ⁺¹ steps apart, so they can take turns in g/2 slots.
        self.slots_per_level = (self.lifetime + 1) // 2
        self.experts = np.zeros((8, LEVELS * self.slots_per_level))
        self.average = self.correction = 0.0

    def issue(self) -> Ticket:
        if not self.history.count:
            return (inf,)
        return (self.average + self.history.unit() * self.correction,)

    def learn(self, ticket: Ticket, score: float) -> None:
        self.correction += CORRECTION_STEP * ((score > ticket[0]) - self.alpha)
        if not self.history.count:
            self.average = score
            return
        time = self.history.count
        self._start_expert(time)
        self._step_experts(self.history.winsorised(score))
        if self.lifetime % 2:
            # With an even g, each expert is replaced just as its time runs out.
            self.experts[PRIOR, self.experts[END] == time] = 0
        if not time % 16:
            self._rein_in()
        self._take_average()

    def _start_expert(self, time: int) -> None:
        level = min((time & -time).bit_length() - 1, LEVELS - 1)
        slot = level * self.slots_per_level + (time >> level + 1) % self.slots_per_level
        prior, end = 1 / (time * time * time.bit_length()), time + (self.lifetime << level)
        self.experts[:, slot] = (self.average, prior, end, 0.0, 0.0, 0.0, 1.0, 0.0)

    def _step_experts(self, score: float) -> None:
        experts, alpha, unit = self.experts, self.alpha, self.history.unit()
        thresholds, bets, wealth = experts[THRESHOLD], experts[BET], experts[WEALTH]
        errors = score - thresholds
        gradients = np.heaviside(errors, 0.0) - alpha
        error = score - self.average
        regrets = error * ((error > 0) - alpha) - errors * gradients
        # An expert that is not betting can gain but not lose.
        limit = sqrt(3) * unit * max(alpha, 1 - alpha)
        floors = np.heaviside(bets, 0.0) * -limit
        gains = np.minimum(np.maximum(regrets, floors), limit) / limit

        ages, total_gains, squares = experts[AGE], experts[GAINS], experts[SQUARES]
        ages += 1.0
        total_gains += gains
        wealth += gains * bets
        np.multiply(total_gains / ages, wealth, bets)
        squares += gradients * gradients
        thresholds += gradients * (unit / sqrt(3)) / np.sqrt(squares)

    def _rein_in(self) -> None:
        """An expert from a spell on a far larger scale would never find its own way back."""
        low, high = self.history.winsorised(-inf), self.history.winsorised(inf)
        self.experts[THRESHOLD] = self.experts[THRESHOLD].clip(low, high)
        self.experts[WEALTH] = np.minimum(self.experts[WEALTH], RICHEST)

    def _take_average(self) -> None:
        # The betting amplifies rounding, so no `dot`, whose order of summing varies by machine.
        priors = self.experts[PRIOR]
        stakes = priors * np.maximum(self.experts[BET], 0.0)
        total = stakes.sum()
        weights = stakes / total if total else priors / priors.sum()
        self.average = float((weights * self.experts[THRESHOLD]).sum())
