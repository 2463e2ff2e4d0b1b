"""Quantile trackers: gradient descent on the pinball loss, one miss or cover at a time.

A step that follows the recent scale balances Σ step·(miss − alpha), not the misses themselves,
and the guarantee is lost. So these run the papers' rules unchanged on standardised scores,
(score − moving average) / window range, and only their output returns to the scores' units.
"""

from abc import abstractmethod
from math import copysign, exp, inf, log, pi, sqrt, tan
from typing import ClassVar

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

CENTRING_RATE = 0.03


class Tracker(Method):
    """`position` is the threshold on the standardised scale, whose zero is `centre`."""

    saved: ClassVar[tuple[str, ...]] = ("centre", "position")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.centre = 0.0
        # Roughly right for normal scores.
        self.position = log((1 - alpha) / alpha) / 7

    def issue(self) -> Ticket:
        return (self._in_score_units(self.position),)

    def learn(self, ticket: Ticket, score: float) -> None:
        self._step(ticket, score, (score > ticket[0]) - self.alpha)
        history = self.history
        if history.count:
            centre = history.winsorised(self.centre)
            self.centre = centre + CENTRING_RATE * (history.winsorised(score) - centre)
        else:
            self.centre = score

    @abstractmethod
    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        """Move the position. `gradient` is 1 − alpha after a miss and −alpha after a cover."""

    def _in_score_units(self, position: float) -> float:
        return self.centre + self.history.unit() * position if self.history.count else inf


class QuantileTracker(Tracker):
    """The quantile tracker: x ← x + lr · (miss − alpha), where x is the standardised threshold.

    The step is constant, so the net change of x is lr times the excess of misses.

    Parameters
    ----------
    lr : float
        The step, in ranges of the window.

    References
    ----------
    Angelopoulos, Candès and Tibshirani (2023), Conformal PID control for time series prediction.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("qt", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.lr = params["lr"]

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        self.position += self.lr * gradient


class ScaleFreeOGD(Tracker):
    """Scale-free online gradient descent on the standardised threshold x.

    With g = miss − alpha, each score sets G ← G + g² and x ← x + g / √G.

    References
    ----------
    Orabona and Pál (2016), Scale-free online learning.
    Bhatnagar, Wang, Xiong and Bai (2023), Improved online conformal prediction via strongly
    adaptive online learning.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("sfogd", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.7
    """

    saved = (*Tracker.saved, "squares")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        # As if after one miss, so that the first cover does not move a whole range.
        self.squares = 1.0

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        self.squares += gradient * gradient
        self.position += gradient / sqrt(self.squares)


class ECI(QuantileTracker):
    """Error-quantified conformal inference: the tracker, nudged by the size of the last error.

    With u the standardised score − threshold and f the logistic function of c · u, the next
    threshold alone gains lr · c · u · f (1 − f).

    Parameters
    ----------
    lr : float
        The step, in ranges of the window.
    c : float
        The steepness: the larger, the more only near misses nudge.
    h : float
        Errors with |u| ≤ h give no nudge.

    References
    ----------
    Wu, Hu, Bao, Xia and Zou (2025), Error-quantified conformal inference for time series.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("eci", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    saved = (*Tracker.saved, "nudge")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.steepness, self.dead_zone = params["c"], params["h"]
        self.nudge = 0.0

    def issue(self) -> Ticket:
        return (self._in_score_units(self.position + self.nudge),)

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        super()._step(ticket, score, gradient)
        error = (score - ticket[0]) / self.history.unit() if ticket[0] < inf else 0.0
        # The nudge is lr·error times the slope of the logistic function of steepness·error.
        decay = exp(-self.steepness * abs(error))
        felt = decay > 0 and abs(error) > self.dead_zone
        self.nudge = self.lr * self.steepness * error * decay / (1 + decay) ** 2 if felt else 0.0


class ConformalPID(QuantileTracker):
    """Conformal PID control: the tracker x (P), an integrator (I) and a forecast of the score (D).

    The standardised threshold is x + ki · tan(E · ln t / (C · t)) + forecast, where
    E = Σ (miss − alpha) and C is just under 2/π. The tangent reaches ±∞, which bounds E for any
    scores whatever. The forecast regresses each score on the latest one known when its threshold
    was issued. A ticket is (threshold, that latest score standardised).

    Parameters
    ----------
    lr : float
        The step, in ranges of the window.
    ki : float
        The integrator's gain.

    References
    ----------
    Angelopoulos, Candès and Tibshirani (2023), Conformal PID control for time series prediction.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("pid", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.7
    """

    saved = (*Tracker.saved, "debt", "latest", "squares", "products")
    FORGETTING = 0.995

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.ki = params["ki"]
        self.debt = self.latest = self.squares = self.products = 0.0

    def issue(self) -> Ticket:
        time = self.history.count + 1
        # The authors' saturation constant, for a horizon that grows with the stream.
        saturation = 2 / pi * (1 - 1 / log(time + 1000))
        angle = self.debt * log(time) / (saturation * time)
        integral = self.ki * tan(angle) if abs(angle) < pi / 2 else copysign(inf, angle)
        forecast = self.latest * self.products / (self.squares + 1.0)
        return self._in_score_units(self.position + integral + forecast), self.latest

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        super()._step(ticket, score, gradient)
        self.debt += gradient
        if self.history.count:
            self.latest = max(-2.0, min(2.0, (score - self.centre) / self.history.unit()))
            self.squares = self.FORGETTING * self.squares + ticket[1] * ticket[1]
            self.products = self.FORGETTING * self.products + ticket[1] * self.latest
