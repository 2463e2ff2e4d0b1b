"""The recent scores of one stream, which every calibration method reads."""

from bisect import bisect_left, insort
from collections import deque
from itertools import islice
from math import inf, isnan
from numbers import Real

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.online.state import Arrays, Stateful
from surecut.parameters import Number
from surecut.rulefile import Archive
from surecut.stats.conformal import conformal_rank

LOOKBACK = 1024
# Leaves room to add and subtract scores without overflow.
LARGEST_SCORE = 1e300
# A score more than this many units from the window's median is an outlier.
OUTLIER = 5.0

WINDOW = Number(
    "window", "Window", default=100, low=10, high=2000, step=10, minimum=1, maximum=1_000_000,
    integer=True, advanced=True,
    help="How many recent scores the threshold is read from.",
)  # fmt: skip
_LOOKBACK = Number(
    "lookback", "Lookback", default=LOOKBACK, low=0, high=LOOKBACK, step=1, minimum=0, integer=True
)


def checked_score(score: object) -> float:
    if isinstance(score, (float, Real, np.bool_)):
        number = score if isinstance(score, int) else float(score)
        if -LARGEST_SCORE <= number <= LARGEST_SCORE:
            return float(number)
    raise ContractError(
        f"A score must be a finite number, no larger in size than {LARGEST_SCORE:g}, but this one "
        f"is {quoted(score)}. Nothing was learned from it."
    )


class ScoreHistory(Stateful):
    """The last max(window, lookback) scores in arrival order, and the last `window` sorted.

    A method learns a score before it joins the history, and so adapts against the window that it
    predicted from. `count`, `lowest` and `highest` cover the whole stream. `window_sorted` is in
    ascending order: do not change it.

    Parameters
    ----------
    window : int
        How many of the latest scores the quantiles are read from.
    lookback : int
        How many of the latest scores `recent` can return, if that is more than the window.

    Examples
    --------
    >>> history = ScoreHistory(window=3)
    >>> for score in (5.0, 1.0, 4.0, 2.0):
    ...     history.push(score)
    >>> history.window_sorted, history.conformal_quantile(0.5), history.highest
    ([1.0, 2.0, 4.0], 2.0, 5.0)
    """

    saved = ("count", "lowest", "highest")

    def __init__(self, window: int, lookback: int = LOOKBACK) -> None:
        self.window = int(WINDOW.coerce(window))
        self.reach = max(self.window, int(_LOOKBACK.coerce(lookback)))
        self.count = 0
        self.lowest = self.highest = 0.0
        self.window_sorted: list[float] = []
        self._arrivals: deque[float] = deque(maxlen=self.reach)

    @property
    def max_abs_score(self) -> float:
        """The largest absolute score seen."""
        return max(self.highest, -self.lowest)

    @property
    def varied(self) -> bool:
        """Whether any two scores have differed. Until then they have no scale."""
        return self.lowest < self.highest

    def push(self, score: float) -> None:
        """Add a score, dropping the oldest one from the window when it is full."""
        if type(score) is not float or not -LARGEST_SCORE <= score <= LARGEST_SCORE:
            score = checked_score(score)
        ordered = self.window_sorted
        if self.count >= self.window:
            del ordered[bisect_left(ordered, self._arrivals[-self.window])]
        elif not self.count:
            self.lowest = self.highest = score
        insort(ordered, score)
        self._arrivals.append(score)
        self.count += 1
        if score > self.highest:
            self.highest = score
        elif score < self.lowest:
            self.lowest = score

    def recent(self, n: int) -> list[float]:
        """The last `n` scores, oldest first."""
        if not 0 <= n <= self.reach:
            raise ContractError(
                f"This history reaches back {self.reach:,} scores, but {n:,} were asked for. "
                "Ask for fewer, or build it with a larger lookback."
            )
        return list(islice(reversed(self._arrivals), n))[::-1]

    def recent_range(self, n: int) -> float:
        """The largest absolute score among the last `n`."""
        return max(map(abs, self.recent(n)), default=0.0)

    def spread(self, n: int) -> float:
        """The highest minus the lowest of the last `n` scores; 0 for fewer than two."""
        scores = self.recent(n)
        return max(scores) - min(scores) if scores else 0.0

    def cap(self, q: float) -> float:
        """`q` clipped to the largest absolute score seen, which NaN also becomes."""
        if not self.count:
            return q
        limit = self.max_abs_score
        return limit if isnan(q) else max(-limit, min(limit, q))

    def conformal_quantile(self, beta: float) -> float:
        """The ⌈(n + 1)·beta⌉-th smallest of the window: +∞ past its end, and −∞ for beta ≤ 0."""
        if not 0.0 < beta < 1.0:
            return -inf if beta <= 0.0 else inf
        ordered = self.window_sorted
        size = len(ordered)
        rank = conformal_rank(size, 1.0 - beta) or 1
        return ordered[rank - 1] if rank <= size else inf

    def quantile(self, level: float) -> float:
        """The window's plain quantile at a level in [0, 1). Needs one score, and is finite."""
        ordered = self.window_sorted
        return ordered[int(len(ordered) * level)]

    def unit(self) -> float:
        """A robust, positive estimate of the scores' scale, which ignores their offset.

        It is the window's range without its outer 2% at each end, so one outlier cannot stretch
        it. Ties can make that zero, and then wider ranges stand in. Needs one score.
        """
        ordered = self.window_sorted
        trim = (len(ordered) + 40) // 50
        return (
            ordered[~trim] - ordered[trim]
            or ordered[-1] - ordered[0]
            or self.highest - self.lowest
            # Every score so far is equal: just enough to let a threshold pass either side of it.
            or abs(self.highest) * 1e-9 + 1e-280
        )

    def winsorised(self, score: float) -> float:
        """`score`, or if it is an outlier, the nearest value within five units of the median."""
        median, reach = self.quantile(0.5), OUTLIER * self.unit() if self.varied else 0.0
        if score > median + reach:
            return median + reach
        return median - reach if score < median - reach else score

    def state(self, prefix: str) -> Arrays:
        return {**super().state(prefix), f"{prefix}scores": np.array(self._arrivals, np.float64)}

    def restore(self, archive: Archive, prefix: str) -> None:
        super().restore(archive, prefix)
        scores = archive.floats(f"{prefix}scores", min(self.count, self.reach)).tolist()
        bounds = (-LARGEST_SCORE, self.lowest, *sorted(scores), self.highest, LARGEST_SCORE)
        if list(bounds) != sorted(bounds):
            raise archive.damaged("its scores do not lie between their recorded extremes")
        self._arrivals.extend(scores)
        self.window_sorted[:] = sorted(scores[-self.window :])
