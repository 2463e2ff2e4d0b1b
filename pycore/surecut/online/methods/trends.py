"""Moving averages of a stream, as features for a forecast of its next score."""

from surecut.online.state import Stateful


class Trends(Stateful):
    """Running summaries of the latest scores. Each is in the scores' own units."""

    saved = ("levels", "jitters")

    def __init__(self) -> None:
        # The last two scores; a fast, a middling and a slow average; one that follows the peaks.
        self.levels = [0.0] * 6
        # A fast and a slow average of the distance from one score to the next.
        self.jitters = [0.0] * 2

    def begin(self, first_score: float) -> None:
        self.levels = [first_score] * len(self.levels)

    def add(self, score: float) -> None:
        latest, _, fast, middling, slow, peak = self.levels
        self.levels = [
            score,
            latest,
            fast + 0.3 * (score - fast),
            middling + 0.08 * (score - middling),
            slow + 0.015 * (score - slow),
            peak + (0.6 if score > peak else 0.1) * (score - peak),
        ]
        jump = abs(score - latest)
        fast, slow = self.jitters
        self.jitters = [fast + 0.2 * (jump - fast), slow + 0.04 * (jump - slow)]
