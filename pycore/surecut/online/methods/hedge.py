"""Weights for four forecasts of a quantile, from how each has done lately."""

from collections.abc import Sequence

from surecut.online.state import Stateful

DISCOUNT = 0.995
SHARPNESS = 8.0
# In units of the window's range: the least regret of a step, and the most worth remembering.
LEAST_REGRET = 5e-6
MOST_REGRET = 2000.0


class Hedge(Stateful):
    """Weighs forecast k by Rₖ to the power −SHARPNESS, where Rₖ is its discounted regret.

    The regret of a step is the forecast's pinball loss less that of the step's best forecast. A
    spike that all of them miss therefore changes nothing. Only ratios of regrets count, so there is
    no learning rate to match to the scores' scale.
    """

    saved = ("regrets", "weights")

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha
        self.regrets = [0.0] * 4
        self.weights = [1.0] * 4

    def mean(self, forecasts: Sequence[float]) -> float:
        (p, q, r, s), (a, b, c, d) = forecasts, self.weights
        return (a * p + b * q + c * r + d * s) / (a + b + c + d)

    def learn(self, forecasts: Sequence[float], score: float, unit: float) -> None:
        # Written out for the four, since loops would cost twice as much at every step.
        over, under = self.alpha, 1.0 - self.alpha
        p, q, r, s = forecasts
        p = (score - p) * under if score > p else (p - score) * over
        q = (score - q) * under if score > q else (q - score) * over
        r = (score - r) * under if score > r else (r - score) * over
        s = (score - s) * under if score > s else (s - score) * over
        least, always = min(p, q, r, s), LEAST_REGRET * unit + 1e-300
        a, b, c, d = self.regrets
        a = DISCOUNT * a + (p - least) + always
        b = DISCOUNT * b + (q - least) + always
        c = DISCOUNT * c + (r - least) + always
        d = DISCOUNT * d + (s - least) + always
        self.regrets = [a, b, c, d]
        best, power = min(a, b, c, d), SHARPNESS
        self.weights = [
            (best / a) ** power,
            (best / b) ** power,
            (best / c) ** power,
            (best / d) ** power,
        ]

    def rescale(self, unit: float) -> None:
        """Regrets from a spell on a far larger scale would drown out new ones for too long."""
        if (largest := max(self.regrets)) > MOST_REGRET * unit:
            self.regrets = [regret / largest * MOST_REGRET * unit for regret in self.regrets]
