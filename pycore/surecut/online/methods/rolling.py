"""Thresholds read straight from the sorted window."""

from typing import ClassVar

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket


class Split(Method):
    """Rolling split conformal prediction.

    The threshold is the ⌈(n + 1)(1 − alpha)⌉-th smallest of the window's n scores, and +∞ if that
    rank is above n.

    References
    ----------
    Vovk, Gammerman and Shafer (2005), Algorithmic learning in a random world.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("split", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    5.0
    """

    def issue(self) -> Ticket:
        return (self.history.conformal_quantile(1.0 - self.alpha),)


class ACI(Method):
    """Adaptive conformal inference: the window's conformal quantile at a moving level 1 − a.

    It starts at a = alpha, and each score sets a ← a − gamma · (miss − alpha). Outside (0, 1) the
    threshold is infinite, so a can only turn back. It is therefore bounded, and its net change is
    gamma times the excess of misses.

    Parameters
    ----------
    gamma : float
        How far one miss or cover moves the level.

    References
    ----------
    Gibbs and Candès (2021), Adaptive conformal inference under distribution shift.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("aci", alpha=0.2, gamma=0.01).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.0
    """

    saved: ClassVar[tuple[str, ...]] = ("miss_level",)

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.gamma = params["gamma"]
        self.miss_level = alpha

    def issue(self) -> Ticket:
        return (self.history.conformal_quantile(1.0 - self.miss_level),)

    def learn(self, ticket: Ticket, score: float) -> None:
        self.miss_level -= self.gamma * ((score > ticket[0]) - self.alpha)
