"""The exact staircase: how many answered rows it takes to certify a risk despite k errors.

Follow a walk whose rows are each wrong with probability `risk`. Step k is the first row m at which
stopping the walks that have exactly k errors keeps the total stopped within delta * sqrt(m / n).
A threshold with too high a risk is certified only if such a walk is stopped, so that happens with
probability at most delta, for all thresholds together. docs/staircase.md has the proof.

Rather than advance row by row, this jumps from step to step. The next few dozen steps depend only
on as many of the lowest error counts, so the other counts catch up once per flight of steps.
"""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.tails import binomial_at_most

_FLIGHT = 48
# [to, from]: the errors that a walk makes in a jump, after which the lowest count is one higher.
_ERRORS_IN_JUMP = np.subtract.outer(np.arange(_FLIGHT), np.arange(_FLIGHT)) + 1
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
        # Not a bound method: that cycle would keep the matrices until the collector next ran.
        self._jump = cache(partial(_jump_matrix, self._binomial))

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
        errors = np.arange(max(self._most_errors(row - start), _FLIGHT + 1))
        free = np.convolve(self.mass, self._binomial.at(row - start, errors))[_FLIGHT:]
        since = row - np.array(self.steps[-_FLIGHT:], np.intp)[:, None]
        # The i-th walk to stop had i errors more than the lowest count at the start of the flight.
        after_stopping = self._binomial.at(since, errors[_FLIGHT:] - errors[:_FLIGHT, None])
        free[: len(errors) - _FLIGHT] -= np.dot(stopped, after_stopping)
        self.mass = free[: max(self._most_errors(row) - len(self.steps), 1)]

    def _most_errors(self, rows: int) -> int:
        mean = rows * self.risk
        return min(int(mean + _DEVIATIONS * math.sqrt(mean * (1 - self.risk))) + 16, rows + 1)


class _BinomialMass:
    """P(e errors and c right rows) = (e + c)! * (risk^e / e!) * ((1 - risk)^c / c!), by table."""

    def __init__(self, risk: float) -> None:
        self._risk = risk
        self._tabulate(_FLIGHT)

    def at(self, rows: Indices | int, errors: Indices) -> Floats:
        """The chance of so many `errors` in so many `rows`."""
        if (largest := int(np.max(rows))) >= len(self._log_factorial):
            self._tabulate(2 * largest)
        # More errors than rows are clipped to the impossible first entry of the last table.
        logs: Floats = self._log_right.take(rows + 1 - errors, mode="clip")
        logs += self._log_wrong.take(errors, mode="clip")
        logs += self._log_factorial[rows]
        return np.exp(logs, out=logs)

    def _tabulate(self, size: int) -> None:
        counts = np.arange(size + 1.0)
        self._log_factorial = np.cumsum(np.log(np.maximum(counts, 1)))
        self._log_wrong = counts * math.log(self._risk) - self._log_factorial
        log_right = counts * math.log1p(-self._risk) - self._log_factorial
        self._log_right = np.append(-np.inf, log_right)


def _jump_matrix(binomial: _BinomialMass, gap: int) -> Floats:
    """Moves the lowest counts on by `gap` rows, and drops the one that is stopped there."""
    chances = binomial.at(gap, np.arange(_FLIGHT + 1))
    return np.where(_ERRORS_IN_JUMP >= 0, chances[_ERRORS_IN_JUMP], 0)
