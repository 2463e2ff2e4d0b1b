"""How well thresholds did. The right miss rate alone is cheap: ±∞ in proportion achieves it."""

from dataclasses import dataclass
from math import nan, sqrt

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Floats, as_floats
from surecut.online.calibrator import ALPHA

SPAN = 200


@dataclass(frozen=True)
class Performance:
    """Over the `steps` that have a score. A figure with no step to rest on is NaN.

    `pinball` is the mean pinball loss at level 1 − alpha of the finite thresholds, and
    `worst_window` is the highest miss rate of `SPAN` steps in a row (of all, if there are fewer).
    """

    alpha: float
    steps: int
    misses: int
    miss_rate: float
    pinball: float
    worst_window: float
    infinite_share: float

    @property
    def held(self) -> bool:
        """Whether the miss rate passes alpha by at most a tenth of it, or two standard errors."""
        noise = 2 * sqrt(self.alpha * (1 - self.alpha) / max(self.steps, 1))
        return self.miss_rate <= self.alpha + max(self.alpha / 10, noise)

    @property
    def dependable(self) -> bool:
        """Whether it held the miss rate without leaning on infinite thresholds."""
        return self.held and self.infinite_share <= 0.01


class Scorecard:
    """Adds up a `Performance` block by block, in constant memory, leaving out `skip` steps."""

    def __init__(self, alpha: float, skip: int = 0) -> None:
        self._alpha = ALPHA.coerce(alpha)
        self._skip = skip
        self._steps = self._misses = self._finite = 0
        self._mean_loss = self._worst = 0.0
        self._latest: Bools = np.zeros(0, bool)

    def add(self, scores: Floats, thresholds: Floats) -> None:
        judged = ~np.isnan(scores)
        judged[: self._skip] = False
        self._skip = max(0, self._skip - len(scores))
        errors = (scores - thresholds)[judged]
        missed = errors > 0
        self._steps += len(missed)
        self._misses += int(np.count_nonzero(missed))

        losses = (errors * (missed - self._alpha))[np.isfinite(errors)]
        if len(losses):
            self._finite += len(losses)
            self._mean_loss += float(((losses - self._mean_loss) / self._finite).sum())

        recent = np.concatenate([self._latest, missed])
        self._worst = max(self._worst, float(rolling_rate(recent, SPAN).max(initial=0)))
        self._latest = recent[-SPAN:]

    def performance(self) -> Performance:
        if not self._steps:
            return Performance(self._alpha, 0, 0, nan, nan, nan, nan)
        miss_rate = self._misses / self._steps
        return Performance(
            self._alpha,
            self._steps,
            self._misses,
            miss_rate,
            self._mean_loss if self._finite else nan,
            self._worst if self._steps >= SPAN else miss_rate,
            1 - self._finite / self._steps,
        )


def evaluate(
    scores: ArrayLike, thresholds: ArrayLike, alpha: float, *, skip: int = 0
) -> Performance:
    """Judge thresholds by their scores, leaving out the first `skip` steps and NaN scores."""
    stream, issued = as_floats(scores, "scores", 1), as_floats(thresholds, "thresholds", 1)
    if len(stream) != len(issued):
        raise ContractError(
            f"There are {len(stream):,} scores but {len(issued):,} thresholds. Give one for each."
        )
    scorecard = Scorecard(alpha, skip)
    scorecard.add(stream, issued)
    return scorecard.performance()


def rolling_rate(missed: Bools, span: int) -> Floats:
    """The miss rate of each `span` steps in a row; empty if there are fewer."""
    totals = np.concatenate([[0.0], np.cumsum(missed, dtype=np.float64)])
    return np.asarray((totals[span:] - totals[:-span]) / span)
