"""Strongly adaptive online conformal prediction: short-lived trackers, weighed by coin betting."""

from math import inf, sqrt

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

LEVELS = 24
CORRECTION_STEP = 0.01
RICHEST = 1e100


class SAOCP(Method):
    """An expert is born with each score and lives g·2ᵏ steps, where 2ᵏ divides its birth time.

    The experts learn each score as if it were immediate, as in the paper. Their average misses
    too often, above all under delay, so a slow tracker corrects it by the thresholds given out.
    """

    saved = ("experts", "average", "correction")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.lifetime = int(params["g"])
        # Experts of one k are born 2ᵏ⁺¹ steps apart, so they can take turns in g/2 slots.
        self.slots_per_level = (self.lifetime + 1) // 2
        # A column to an expert, with the rows that `_start_expert` fills.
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
        self._start_expert(self.history.count)
        self._step_experts(self.history.tamed(score), self.history.count)

    def _start_expert(self, time: int) -> None:
        level = min((time & -time).bit_length() - 1, LEVELS - 1)
        slot = level * self.slots_per_level + (time >> level + 1) % self.slots_per_level
        prior, end = 1 / (time * time * time.bit_length()), time + (self.lifetime << level)
        self.experts[:, slot] = (self.average, prior, end, 0, 0, 0, 1, 0)

    def _step_experts(self, score: float, time: int) -> None:
        thresholds, priors, ends, ages, squares, gains, wealth, bets = self.experts
        alpha, unit, median = self.alpha, self.history.unit(), self.history.quantile(0.5)
        # An expert from a spell on a far larger scale would otherwise never find its way back.
        reach = 5 * unit
        np.minimum(np.maximum(thresholds, median - reach), median + reach, out=thresholds)
        errors = score - thresholds
        gradients = np.where(errors > 0, 1 - alpha, -alpha)
        error = score - self.history.tamed(self.average)
        own_loss = error * ((error > 0) - alpha)
        gain = (own_loss - errors * gradients) / (sqrt(3) * unit * max(alpha, 1 - alpha))
        gain = np.minimum(np.maximum(gain, np.where(bets > 0, -1.0, 0.0)), 1.0)

        ages += 1
        gains += gain
        np.minimum(wealth + gain * bets, RICHEST, out=wealth)
        np.multiply(gains / ages, wealth, out=bets)
        squares += gradients * gradients
        thresholds += unit / sqrt(3) * gradients / np.sqrt(squares)

        priors[ends == time] = 0
        weights = priors * np.maximum(bets, 0)
        if not (total := weights.sum()):
            weights, total = priors, priors.sum()
        self.average = median + float((weights / total).dot(thresholds - median))
