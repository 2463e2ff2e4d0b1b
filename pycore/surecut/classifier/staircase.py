"""The exact staircase: how many answered rows it takes to certify a risk despite k errors.

Follow a walk whose rows are each wrong with probability `risk`. Step k is the first row m at which
stopping the walks that have exactly k errors keeps the total stopped within delta * sqrt(m / n).
A threshold with too high a risk is certified only if such a walk is stopped, so that happens with
probability at most delta, for all thresholds together. docs/classifier.md has the proof.

Rather than advance row by row, this jumps from step to step. The next few dozen steps depend only
on as many of the lowest error counts, so the other counts catch up once per flight of steps.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.tails import binomial_at_most

_FLIGHT = 48
# Error counts this many deviations above the mean hold less mass than rounding loses.
_DEVIATIONS = 8.5


class Staircase(NamedTuple):
    """M answered rows with K errors are certified when M >= `steps[K]`."""

    steps: Indices
    spent: float


def staircase(n: int, risk: float, delta: float, most_errors: int | None = None) -> Staircase:
    """The steps for `n` rows, going no further than is needed to judge `most_errors` errors."""
    walk = _Walk(n, risk, delta)
    wanted = n if most_errors is None else most_errors + 1
    while len(walk.steps) < wanted and walk.climb(min(_FLIGHT, wanted - len(walk.steps))):
        pass
    return Staircase(np.array(walk.steps, np.intp), walk.spent)


def surely_certified(n: int, errors: int, risk: float, delta: float) -> bool:
    """A quick sufficient test that the staircase certifies answering all `n` rows.

    Every row adds at least delta / 2n to the budget, so a rarer count than that is always stopped.
    """
    return bool(errors < risk * n and binomial_at_most(errors, n, risk) <= delta / (2 * n))


class _Walk:
    """`mass[j]` is the chance of being unstopped at the last step with `len(steps) + j` errors."""

    def __init__(self, n: int, risk: float, delta: float) -> None:
        self.n, self.risk, self.delta = n, risk, delta
        self.steps: list[int] = []
        self.spent = 0.0
        self.mass = np.ones(1)
        self._binomial = _BinomialMass(risk)
        self._jump = cache(self._jump_matrix)

    def climb(self, count: int) -> bool:
        """Take `count` more steps, or as many as the rows allow. False once the rows run out."""
        start = row = self.steps[-1] if self.steps else 0
        n, right, spent, jump = self.n, 1 - self.risk, self.spent, self._jump
        budget = self.delta**2 / n  # The square of what may be spent grows by this much a row.
        gap = row - self.steps[-2] if self.steps[1:] else 1
        lowest = np.zeros(_FLIGHT)
        lowest[: len(self.mass)] = self.mass[:_FLIGHT]
        stopped = []
        for _ in range(count):
            # Nothing flows into the lowest count, so it decays geometrically until it fits.
            edge = lowest.item(0)
            while gap > 1 and (spent + edge * right ** (gap - 1)) ** 2 <= budget * (row + gap - 1):
                gap -= 1
            while (spent + (stop := edge * right**gap)) ** 2 > budget * (row + gap) and gap <= n:
                gap += 1
            row += gap
            if row > n:
                break
            spent += stop
            stopped.append(stop)
            self.steps.append(row)
            lowest = jump(gap).dot(lowest)
        self.spent = spent
        if len(stopped) == _FLIGHT:
            self._catch_up(start, stopped)
        return row < n

    def _catch_up(self, start: int, stopped: list[float]) -> None:
        """Let every walk run on unchecked through the flight, then take out the stopped ones."""
        row = self.steps[-1]
        reach = max(self._most_errors(row - start) - _FLIGHT, 1)
        free = np.convolve(self.mass, self._binomial.of(row - start, _FLIGHT + reach))[_FLIGHT:]
        since = row - np.array(self.steps[-_FLIGHT:], np.intp)
        free[:reach] -= np.dot(stopped, self._binomial.fan(since, reach))
        self.mass = free[: max(self._most_errors(row) - len(self.steps), 1)]

    def _jump_matrix(self, gap: int) -> Floats:
        """Moves the lowest counts on by `gap` rows, and drops the one that is stopped there."""
        padded = np.concatenate([np.zeros(_FLIGHT - 2), self._binomial.of(gap, _FLIGHT + 1)])
        return np.take(padded, _JUMP_POSITIONS)

    def _most_errors(self, rows: int) -> int:
        mean = rows * self.risk
        return min(int(mean + _DEVIATIONS * math.sqrt(mean * (1 - self.risk))) + 16, rows + 1)


_JUMP_POSITIONS = _FLIGHT - 1 + np.subtract.outer(np.arange(_FLIGHT), np.arange(_FLIGHT))


class _BinomialMass:
    """P(e errors and c right rows) = (e + c)! * (risk^e / e!) * ((1 - risk)^c / c!), by table."""

    def __init__(self, risk: float) -> None:
        self._risk = risk
        self._log_factorial = np.zeros(0)

    def of(self, rows: int, counts: int) -> Floats:
        """The chance of 0 to `counts - 1` errors in `rows` rows."""
        self._extend(rows + counts)
        log_right = self._log_right[self._size - rows :][:counts]
        logs: Floats = self._log_factorial[rows] + self._log_wrong[:counts] + log_right
        return np.exp(logs)

    def fan(self, rows: Indices, counts: int) -> Floats:
        """[i, j]: the chance of `len(rows) - i + j` errors in `rows[i]` rows, which descend."""
        self._extend(rows[0] + len(rows) + counts)
        errors = np.arange(len(rows), 0, -1)
        logs: Floats = self._right_windows[self._size - rows + errors, :counts]
        logs += self._wrong_windows[len(rows) : 0 : -1, :counts]
        logs += self._log_factorial[rows, None]
        return np.exp(logs, out=logs)

    def _extend(self, size: int) -> None:
        if size < len(self._log_factorial):
            return
        self._size = size = 2 * size
        counts = np.arange(size + 1.0)
        self._log_factorial = np.cumsum(np.log(np.maximum(counts, 1)))
        impossible = np.full(2 * size, -np.inf)
        wrong = counts * math.log(self._risk) - self._log_factorial
        right = counts * math.log1p(-self._risk) - self._log_factorial
        self._log_wrong = np.concatenate([wrong, impossible])
        # Reversed, so that one more error is one place further on in both tables.
        self._log_right = np.concatenate([right[::-1], impossible])
        self._wrong_windows = sliding_window_view(self._log_wrong, size)
        self._right_windows = sliding_window_view(self._log_right, size)
