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
            centre = history.tamed(self.centre)
            self.centre = centre + CENTRING_RATE * (history.tamed(score) - centre)
        else:
            self.centre = score

    @abstractmethod
    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        """Move the position. `gradient` is 1 − alpha after a miss and −alpha after a cover."""

    def _in_score_units(self, position: float) -> float:
        return self.centre + self.history.unit() * position if self.history.count else inf


class QuantileTracker(Tracker):
    """A constant step, so that the position's net change is lr times the excess of misses."""

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.lr = params["lr"]

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        self.position += self.lr * gradient


class ScaleFreeOGD(Tracker):
    """A step that shrinks as one over the root of the summed squared gradients."""

    saved = (*Tracker.saved, "squares")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        # As if after one miss, so that the first cover does not move a whole range.
        self.squares = 1.0

    def _step(self, ticket: Ticket, score: float, gradient: float) -> None:
        self.squares += gradient * gradient
        self.position += gradient / sqrt(self.squares)


class ECI(QuantileTracker):
    """The tracker, with the next threshold alone nudged by how far the last one was off."""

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
    """The tracker (P), a tangent of the summed errors (I), and a forecast of the score (D).

    The integrator reaches ±∞, which is what bounds the errors for any scores whatever. The
    forecast regresses each score on the latest one known when its threshold was issued.
    A ticket is (threshold, that latest score standardised).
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
