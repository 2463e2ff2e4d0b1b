"""Thresholds read straight from the sorted window."""

from typing import ClassVar

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket


class Split(Method):
    """The window's conformal quantile."""

    def issue(self) -> Ticket:
        return (self.history.conformal_quantile(1.0 - self.alpha),)


class ACI(Method):
    """The conformal quantile at a level that rises after a miss and falls after a cover.

    Outside (0, 1) the threshold is infinite, so the level can only turn back. It is therefore
    bounded, and its net change is gamma times the excess of misses.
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
