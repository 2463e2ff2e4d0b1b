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
    """How well a stream's thresholds did. A figure with no step to rest on is NaN.

    Attributes
    ----------
    alpha : float
        The target miss rate.
    steps, misses : int
        How many steps had a score, and how many of those were above their threshold.
    miss_rate : float
        misses / steps.
    pinball : float
        The mean of e · (1[e > 0] − alpha), with e = score − threshold, over finite thresholds.
    worst_window : float
        The highest miss rate of 200 steps in a row, or of all if there are fewer.
    infinite_share : float
        The share of thresholds that were infinite.

    Examples
    --------
    >>> evaluate([1, 2, 3, 9], [4, 4, 4, 4], alpha=0.25).held
    True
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

    def add(self, scores: Floats, thresholds: Floats, missed: Bools | None = None) -> None:
        """`missed` is for intervals, which a bound can narrow beyond what their threshold says."""
        judged = ~np.isnan(scores)
        judged[: self._skip] = False
        self._skip = max(0, self._skip - len(scores))
        errors = (scores - thresholds)[judged]
        missed = errors > 0 if missed is None else missed[judged]
        self._steps += len(missed)
        self._misses += int(np.count_nonzero(missed))

        losses = (errors * ((errors > 0) - self._alpha))[np.isfinite(errors)]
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
    """Judge thresholds by their scores: miss rate, pinball loss and worst stretch.

    Parameters
    ----------
    scores, thresholds : array_like
        One of each for every step. Steps whose score is NaN are left out.
    alpha : float
        The target miss rate.
    skip : int
        How many first steps to leave out.

    Returns
    -------
    Performance

    Examples
    --------
    >>> result = evaluate([1, 2, 3, 9], [4, 4, 4, 4], alpha=0.25)
    >>> result.miss_rate, result.pinball
    (0.25, 1.3125)
    """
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
