"""What a calibration method does, apart from keys, checks and clipping."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, TypeAlias

from surecut.online.history import ScoreHistory
from surecut.online.state import Stateful

Params: TypeAlias = Mapping[str, float]
# A threshold, then whatever else its method wants back with the score: a fixed count of numbers.
Ticket: TypeAlias = tuple[float, ...]


class Method(Stateful, ABC):
    """Issues tickets, and learns from those that come back, late or in any order.

    The caller pushes each score to `history` after `learn`. `lookback` is how many scores the
    method reads beyond the window. These two calls run once for every score of a stream, which is
    why they work on plain floats wherever an array would be short.
    """

    lookback: ClassVar[int] = 0
    # The oldest format of rule file that knows the method's state.
    version: ClassVar[int] = 1

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        self.history = history
        self.alpha = alpha

    @abstractmethod
    def issue(self) -> Ticket:
        """The next ticket. Its threshold is +∞ until a score has arrived."""

    def learn(self, ticket: Ticket, score: float) -> None:
        """Adapt to the score of a ticket. A method that only reads the history does nothing."""
