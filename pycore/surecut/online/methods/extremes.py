"""Peaks over a threshold: a generalised Pareto tail reaches past the largest score seen."""

from bisect import bisect_right
from math import copysign, expm1, fsum, inf, log

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

LEAST_SCORES = 50
LEAST_PEAKS = 10
# Zhang and Stephens's (2009) grid for shape / scale, in thirds of an inverse lower quartile.
GRID = np.sqrt(32 / (np.arange(32) + 0.5)) - 1


class SPOT(Method):
    """Streaming peaks over threshold: a generalised Pareto law fitted to the window's peaks.

    With N of n scores above the base u, and fitted shape ξ and scale σ, the threshold is about
    u + (σ / ξ) · ((N / (alpha · n))^ξ − 1). With too few peaks it is split conformal.

    Parameters
    ----------
    level : float
        Scores above this quantile of the window are the peaks.

    References
    ----------
    Siffer, Fouque, Termier and Largouët (2017), Anomaly detection in streams with extreme value
    theory.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("spot", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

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
            return_period = len(tail) / (self.alpha * (size + 1))
            if len(tail) > LEAST_PEAKS and return_period > 1:
                return base + self._excess(tail, return_period)
        return history.conformal_quantile(1.0 - self.alpha)

    def _excess(self, tail: list[float], return_period: float) -> float:
        """How far above the base lies the score that one peak in `return_period` exceeds."""
        if tail != self._fitted_tail:
            self._fitted_tail = tail
            self._shape, self._scale = fit_pareto([peak - tail[0] for peak in tail[1:]])
        # log(return_period), lengthened to make up for estimating a scale from few peaks.
        peaks = len(tail) - 1
        reach = peaks * expm1(log(return_period) / peaks)
        return self._scale * expm1(min(self._shape * reach, 700.0)) / self._shape


class DSPOT(SPOT):
    """SPOT with drift: m + SPOT(score − m), for m the mean of the scores before the prediction.

    A ticket is (threshold, m).

    Parameters
    ----------
    level : float
        Scores above this quantile of the window are the peaks.
    depth : int
        How many recent scores give the mean.

    References
    ----------
    Siffer, Fouque, Termier and Largouët (2017), Anomaly detection in streams with extreme value
    theory.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("dspot", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    saved = ("latest", "distances")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.latest = [0.0] * int(params["depth"])
        self.distances = ScoreHistory(history.window, 0)

    def issue(self) -> Ticket:
        if not self.history.count:
            return inf, inf
        # Python's own `sum` rounds differently from 3.12 on, which decides ties among the peaks.
        mean = fsum(self.latest) / len(self.latest)
        return mean + self._threshold(self.distances), mean

    def learn(self, ticket: Ticket, score: float) -> None:
        if ticket[1] < inf:
            self.distances.push(max(-1e300, min(1e300, score - ticket[1])))
        # `fsum` raises an error where a total overflows.
        score = score if -1e300 < score < 1e300 else copysign(1e300, score)
        if not self.history.count:
            self.latest = [score] * len(self.latest)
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
