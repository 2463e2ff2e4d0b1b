"""Quantiles of recent scores that count for less as they age."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil, inf, log, sqrt

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.changepoints import RunLengths
from surecut.online.methods.method import Method, Params, Ticket
from surecut.rulefile import Archive


class AgedScores(Method):
    """Keeps the last `size` scores sorted with their arrival numbers, which give their ages."""

    def __init__(self, history: ScoreHistory, alpha: float, params: Params, size: int) -> None:
        super().__init__(history, alpha, params)
        self.size = size
        self._by_arrival: deque[tuple[float, int]] = deque()
        self._by_score: list[tuple[float, int]] = []

    def learn(self, ticket: Ticket, score: float) -> None:
        self._insert((score, self.history.count))

    def restore(self, archive: Archive, prefix: str) -> None:
        super().restore(archive, prefix)
        scores = self.history.recent(self.size)
        for arrival, score in enumerate(scores, self.history.count - len(scores)):
            self._insert((score, arrival))

    def _insert(self, entry: tuple[float, int]) -> None:
        if len(self._by_arrival) == self.size:
            del self._by_score[bisect_left(self._by_score, self._by_arrival.popleft())]
        self._by_arrival.append(entry)
        insort(self._by_score, entry)

    def _from_the_top(self, weights: Sequence[float]) -> Iterator[tuple[float, float]]:
        """Each score, highest first, with the weight of its age."""
        newest = self.history.count - 1
        return ((score, weights[newest - arrival]) for score, arrival in reversed(self._by_score))

    def _conformal_quantile(self, weights: Sequence[float], total: float) -> float:
        """The weighted 1 − alpha quantile, where +∞ stands for the next score with weight 1."""
        room = self.alpha * (total + 1) - 1 + 1e-12
        threshold = inf
        for score, weight in self._from_the_top(weights):
            if room < 0:
                break
            threshold = score
            room -= weight
        return threshold


class NexCP(AgedScores):
    """Non-exchangeable conformal prediction: a conformal quantile in which old scores count less.

    A score of age a has weight rhoᵃ, and +∞ has weight 1. The threshold is the lowest value at
    which the cumulative weight reaches 1 − alpha of the total.

    Parameters
    ----------
    rho : float
        The factor by which a weight fades at each step.

    References
    ----------
    Barber, Candès, Ramdas and Tibshirani (2023), Conformal prediction beyond exchangeability.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("nexcp", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    lookback = 500

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params, history.reach)
        self._weights = [params["rho"] ** age for age in range(self.size)]
        self._totals = [0.0, *accumulate(self._weights)]

    def issue(self) -> Ticket:
        return (self._conformal_quantile(self._weights, self._totals[len(self._by_score)]),)


class ChangepointCP(AgedScores):
    """NexCP with weights from changepoint detection.

    A score of age a has weight max(P(no change in the last a steps), 0.02 · 0.99ᵃ).

    Parameters
    ----------
    lambda_ : float
        The expected number of steps between changes.

    References
    ----------
    Barber, Candès, Ramdas and Tibshirani (2023), Conformal prediction beyond exchangeability.
    Adams and MacKay (2007), Bayesian online changepoint detection.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("cpcp", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    lookback = 500
    saved = ("runs",)

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params, history.reach)
        self.runs = RunLengths(history, params["lambda"])
        self._floor = 0.02 * 0.99 ** np.arange(self.size)

    def issue(self) -> Ticket:
        weights = np.maximum(self.runs.survival(self.size), self._floor)[: len(self._by_score)]
        return (self._conformal_quantile(weights.tolist(), float(weights.sum())),)

    def learn(self, ticket: Ticket, score: float) -> None:
        self.runs.absorb(score)
        super().learn(ticket, score)


class Belief(AgedScores):
    """Bayesian belief conformal prediction: the quantile of discounted scores mixed with a prior.

    A score of age a has mass d · (1 − beta) · betaᵃ, with d = beta / (beta + √(1 − beta)). The rest
    is uniform across the window, rather than all time, so that an outlier is forgotten.

    Parameters
    ----------
    beta : float
        The factor by which a score's mass fades at each step.

    References
    ----------
    Zhang, Lu and Yang (2024), The benefit of being Bayesian in online conformal prediction.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("belief", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.2
    """

    lookback = 5000

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        beta = params["beta"]
        super().__init__(history, alpha, params, min(self.lookback, ceil(log(1e-6, beta)) + 1))
        data_share = beta / (beta + sqrt(1 - beta))
        self._masses = [data_share * (1 - beta) * beta**age for age in range(self.size)]
        self._totals = [0.0, *accumulate(self._masses)]

    def issue(self) -> Ticket:
        return (self._quantile() if self.history.count else inf,)

    def _quantile(self) -> float:
        history = self.history
        low, high = (history.winsorised(history.window_sorted[end]) for end in (0, -1))
        prior = 1 - self._totals[len(self._by_score)]
        room = self.alpha
        for score, mass in self._from_the_top(self._masses):
            above = 0.0 if score >= high else 1.0 if score <= low else (high - score) / (high - low)
            if prior * above > room:
                break
            room -= mass
            if prior * above > room:
                return score
        return high - (high - low) * room / prior
