"""Thresholds that are quantiles of a Bayesian forecast of the next score."""

from functools import lru_cache
from math import hypot, inf, sinh, sqrt

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.tails import student_quantile
from surecut.online.history import ScoreHistory
from surecut.online.methods.changepoints import RunLengths
from surecut.online.methods.method import Method, Params, Ticket
from surecut.online.methods.rolling import ACI

INVERSE_DEGREES = np.linspace(1e-6, 0.5, 128)


class DiscountedBayes(Method):
    """A normal-inverse-gamma model with a vague prior, whose evidence fades by delta a step.

    With N the discounted count, m the discounted mean and S the discounted squared deviations, the
    threshold is m + √(S / N) times Student's 1 − alpha quantile on N + 1 degrees of freedom.
    `root` holds √S, so that no score is ever squared.

    Parameters
    ----------
    delta : float
        The factor by which the evidence fades at each step.

    References
    ----------
    West and Harrison (1997), Bayesian forecasting and dynamic models.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("nig", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.2
    """

    saved = ("evidence", "mean", "root")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.delta = params["delta"]
        self.evidence = self.mean = self.root = 0.0

    def issue(self) -> Ticket:
        if self.history.count < 2:
            return (inf,)
        quantiles = _asinh_student_quantiles(1 - self.alpha)
        t = sinh(np.interp(1 / (1 + self.evidence), INVERSE_DEGREES, quantiles))
        return (self.mean + t * self.root / sqrt(self.evidence),)

    def learn(self, ticket: Ticket, score: float) -> None:
        history = self.history
        if history.varied:
            # Unchecked, one outlier or wild spell would inflate the variance for a thousand steps.
            score, self.mean = history.winsorised(score), history.winsorised(self.mean)
            self.root = min(self.root, 2 * history.unit() * sqrt(self.evidence))
        error = score - self.mean
        faded = self.delta * self.evidence
        self.evidence = faded + 1
        self.mean += error / self.evidence
        self.root = hypot(sqrt(self.delta) * self.root, sqrt(faded / self.evidence) * error)


class BOCPD(Method):
    """Bayesian online changepoint detection, as a forecast of the next score.

    The threshold is the 1 − alpha quantile of Σᵣ P(r) · Student(r), over the lengths r that the run
    since the last change may have. A change comes with probability 1 / lambda_ at each step.

    Parameters
    ----------
    lambda_ : float
        The expected number of steps between changes.

    References
    ----------
    Adams and MacKay (2007), Bayesian online changepoint detection.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("bocpd", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.2
    """

    saved = ("runs",)

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.runs = RunLengths(history, params["lambda"])

    def issue(self) -> Ticket:
        return (self.runs.quantile(1 - self.alpha),)

    def learn(self, ticket: Ticket, score: float) -> None:
        self.runs.absorb(score)


class BOCPDWithACI(ACI):
    """BOCPD's forecast read at ACI's level 1 − a, and so with ACI's guarantee.

    Each score sets a ← a − gamma · (miss − alpha).

    Parameters
    ----------
    lambda_ : float
        The expected number of steps between changes.
    gamma : float
        How far one miss or cover moves the level.

    References
    ----------
    Adams and MacKay (2007), Bayesian online changepoint detection.
    Gibbs and Candès (2021), Adaptive conformal inference under distribution shift.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("bocpd_aci", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.3
    """

    saved = ("miss_level", "runs")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.runs = RunLengths(history, params["lambda"])

    def issue(self) -> Ticket:
        return (self.runs.quantile(1 - self.miss_level),)

    def learn(self, ticket: Ticket, score: float) -> None:
        super().learn(ticket, score)
        self.runs.absorb(score)


@lru_cache(maxsize=16)
def _asinh_student_quantiles(level: float) -> Floats:
    """On this scale the quantile is nearly linear in 1 / degrees, so it interpolates well."""
    return np.asarray(np.arcsinh(student_quantile(level, 1 / INVERSE_DEGREES)))
