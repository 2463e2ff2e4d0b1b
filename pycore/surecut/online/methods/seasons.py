"""Finding the cycles of a stream, and what they say about the next score."""

from array import array

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.state import Stateful

MEMORY = 4096
CYCLES_AVERAGED = 6
# A peak of the autocorrelation must rise this many standard errors above the trough before it.
# Noise alone reaches about 7, from the lowest to the highest of a few thousand lags.
LEAST_RISE = 7.5


class Seasons(Stateful):
    """The last `MEMORY` scores in the order of their predictions, and two periods found in them.

    A step whose score is late, or never comes, holds a stand-in. A period of 0 means none.
    """

    saved = ("steps", "timeline", "period", "other_period")

    def __init__(self) -> None:
        self.steps = 0
        self.timeline = array("d")
        self.period = self.other_period = 0

    def begin(self, first_score: float) -> None:
        """Let the first score stand in for every step opened before it came."""
        self.timeline = array("d", [first_score]) * len(self.timeline)

    def open_step(self, stand_in: float) -> None:
        if len(self.timeline) >= MEMORY:
            del self.timeline[0]
        self.timeline.append(stand_in)
        self.steps += 1

    def record(self, age: int, score: float) -> None:
        """Fill in the score of the step opened `age` steps ago; 1 is the newest."""
        if 0 < age <= len(self.timeline):
            self.timeline[-age] = score

    def settled(self, delay: int) -> Floats:
        """The steps whose scores have had time to arrive, oldest first."""
        size = len(self.timeline)
        return np.array(self.timeline[max(0, size - self.steps) : max(0, size + 1 - delay)])

    def search(self, settled: Floats) -> None:
        self.period, self.other_period = find_periods(settled)

    def echo(self, period: int, delay: int, otherwise: float) -> tuple[float, float]:
        """The latest known score at the next step's place in the cycle, and the mean of several."""
        if period:
            lag = -(-delay // period) * period
            oldest = min(self.steps, lag + (CYCLES_AVERAGED - 1) * period)
            if scores := self.timeline[-lag : -oldest - 1 : -period]:
                return scores[0], sum(scores) / len(scores)
        return otherwise, otherwise


def find_periods(scores: Floats) -> tuple[int, int]:
    """The lag of the most prominent autocorrelation peak, and that of the best one far from it."""
    size = len(scores)
    if size < 32:
        return 0, 0
    low, high = np.sort(scores)[[size // 50, ~(size // 50)]]
    if low == high:
        return 0, 0
    shape = (np.clip(scores, low, high) - low) / (high - low)
    spectrum = np.fft.rfft(shape - shape.mean(), 2 << (size - 1).bit_length())
    covariance = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[: size // 2]
    rise = (covariance - np.minimum.accumulate(covariance)) / covariance[0]
    rise[rise < LEAST_RISE / np.sqrt(size)] = 0
    # Every multiple of a period peaks too, so take the first peak that is nearly the highest.
    near_first_peak = int(np.argmax(rise >= 0.9 * rise.max()))
    period = int(rise[: near_first_peak * 5 // 4 + 1].argmax())
    rise[period // 2 : 3 * period] = 0
    return period, int(rise.argmax())
