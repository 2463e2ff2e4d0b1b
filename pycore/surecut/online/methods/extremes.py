"""Peaks over a threshold: a generalised Pareto tail reaches past the largest score seen."""

from bisect import bisect_right
from math import expm1, inf, log

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

LEAST_SCORES = 50
LEAST_PEAKS = 10
# Zhang and Stephens's (2009) grid for shape / scale, in thirds of an inverse lower quartile.
GRID = np.sqrt(32 / (np.arange(32) + 0.5)) - 1


class SPOT(Method):
    """Fits the scores above the window's `level` quantile. With too few, it is split conformal."""

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.level = params["level"]
        self._fitted_tail: list[float] = []
        self._shape = self._scale = 0.0

    def issue(self) -> Ticket:
        return (self._threshold(self.history),)

    def _threshold(self, history: ScoreHistory) -> float:
        ordered = history.window_sorted
        size = len(ordered)
        if size >= LEAST_SCORES:
            base = ordered[min(int(self.level * size), size - 1 - LEAST_PEAKS)]
            # The base, then the peaks above it.
            tail = ordered[bisect_right(ordered, base) - 1 :]
            rarity = len(tail) / (self.alpha * (size + 1))
            if len(tail) > LEAST_PEAKS and rarity > 1:
                return base + self._excess(tail, rarity)
        return history.conformal_quantile(1.0 - self.alpha)

    def _excess(self, tail: list[float], rarity: float) -> float:
        """How far above the base lies the score that one peak in `rarity` exceeds."""
        if tail != self._fitted_tail:
            self._fitted_tail = tail
            self._shape, self._scale = fit_pareto([peak - tail[0] for peak in tail[1:]])
        # log(rarity), lengthened by just what makes up for estimating a scale from few peaks.
        peaks = len(tail) - 1
        reach = peaks * expm1(log(rarity) / peaks)
        return self._scale * expm1(min(self._shape * reach, 700.0)) / self._shape


class DSPOT(SPOT):
    """SPOT on each score's distance from the mean of the `depth` scores before its prediction.

    A ticket is (threshold, that mean).
    """

    saved = ("latest", "distances")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.latest = [0.0] * int(params["depth"])
        self.distances = ScoreHistory(history.window, 0)

    def issue(self) -> Ticket:
        if not self.history.count:
            return inf, inf
        mean = sum(self.latest) / len(self.latest)
        return mean + self._threshold(self.distances), mean

    def learn(self, ticket: Ticket, score: float) -> None:
        if not self.history.count:
            self.latest = [score] * len(self.latest)
        if ticket[1] < inf:
            self.distances.push(max(-1e300, min(1e300, score - ticket[1])))
        del self.latest[0]
        self.latest.append(score)


def fit_pareto(excesses: list[float]) -> tuple[float, float]:
    """The shape and scale of a generalised Pareto law, from positive excesses in rising order.

    Given the ratio shape / scale, the likeliest shape is the mean of log(1 + ratio · excess).
    The ratio is the likelihood's mean over a grid; its maximum need not exist for ten excesses.
    """
    size, largest = len(excesses), excesses[-1]
    relative = np.array(excesses) / largest
    quartile = max(excesses[max(0, (size - 2) // 4)] / largest, 1e-12)
    ratios = GRID / (3 * quartile) - 1
    # Zero is the exponential law, which the formulas reach only as a limit.
    ratios[ratios == 0] = 1e-9
    shapes = np.log1p(ratios[:, None] * relative).sum(axis=1) / size
    log_likelihood = size * (np.log(ratios / shapes) - shapes)
    weights = np.exp(log_likelihood - log_likelihood.max())
    ratio = float(weights.dot(ratios) / weights.sum())
    shape = float(np.log1p(ratio * relative).sum()) / size
    return shape, largest * shape / ratio
