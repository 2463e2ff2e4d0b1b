"""The exact staircase: how many answered rows it takes to certify a risk despite k errors.

Follow a walk whose rows are each wrong with probability `risk`. Step k is the first row m at which
stopping the walks that have exactly k errors keeps the total stopped within delta * sqrt(m / n).
A threshold with too high a risk is certified only if such a walk is stopped, so that happens with
probability at most delta, for all thresholds together. docs/staircase.md has the proof.

Rather than advance row by row, this jumps from step to step. The next few dozen steps depend only
on as many of the lowest error counts, so the other counts catch up once per flight of steps.
A slider waits for the loop in `_Walk.climb`, which runs once for each error, so it is kept lean.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps, finish

_FLIGHT = 48
# [to, from]: the errors that a walk makes in a jump, after which the lowest count is one higher.
_ERRORS_IN_JUMP = np.subtract.outer(np.arange(_FLIGHT), np.arange(_FLIGHT)) + 1
_STEPS_LEFT = np.arange(_FLIGHT, 0, -1)
# A jump needs only as many counts as there are steps left. In eights, few shapes serve every jump.
_SHAPES = list(pairwise(8 * math.ceil(left / 8) for left in range(_FLIGHT, -1, -1)))
# Error counts this many deviations above the mean hold less mass than rounding loses.
_DEVIATIONS = 8.5
_FLIGHTS_PER_REPORT = 64


class Staircase(NamedTuple):
    """M answered rows with K errors are certified when M >= `steps[K]`."""

    steps: Indices
    spent: float


def staircase(n: int, risk: float, delta: float, most_errors: int | None = None) -> Staircase:
    """The steps for `n` rows, going no further than is needed to judge `most_errors` errors."""
    return finish(climbing(n, risk, delta, most_errors))


def climbing(n: int, risk: float, delta: float, most_errors: int | None) -> Steps[Staircase]:
    """`staircase`, for a caller that shows progress or may cancel."""
    walk = _Walk(n, risk, delta, n if most_errors is None else most_errors + 1)
    while walk.climb():
        if len(walk.steps) % (_FLIGHTS_PER_REPORT * _FLIGHT) == 0:
            yield Progress("Certifying a threshold", len(walk.steps) / walk.wanted)
    return Staircase(np.array(walk.steps, np.intp), walk.spent)


def surely_certified(n: int, errors: int, risk: float, delta: float) -> bool:
    """A quick sufficient test that the staircase certifies answering all `n` rows.

    Every row adds at least delta / 2n to the budget, so a rarer count than that is always stopped.
    Below the mean, each count is at most `ratio` times as likely as the next.
    """
    if errors >= risk * n:
        return False
    right = n - errors
    ratio = errors * (1 - risk) / ((right + 1) * risk)
    log_ways = math.lgamma(n + 1) - math.lgamma(errors + 1) - math.lgamma(right + 1)
    chance = math.exp(log_ways + errors * math.log(risk) + right * math.log1p(-risk))
    return chance <= (1 - ratio) * delta / (2 * n)


class _Walk:
    """`mass[j]` is the chance of being unstopped at the last step with `len(steps) + j` errors."""

    def __init__(self, n: int, risk: float, delta: float, wanted: int) -> None:
        self.n, self.risk, self.delta, self.wanted = n, risk, delta, wanted
        self.steps: list[int] = []
        self.spent = 0.0
        self.mass = np.ones(1)
        self._binomial = _BinomialMass(risk)
        self._chances = cache(self._binomial.in_rows)
        # Not a bound method: that cycle would keep the matrices until the collector next ran.
        whole = cache(partial(_jump_matrix, self._binomial))
        cut = {shape: cache(partial(_corner, whole, *shape)) for shape in _SHAPES}
        self._jumps = [cut[shape] for shape in _SHAPES]

    def climb(self) -> bool:
        """Take a flight of steps. False once the rows run out, or no more steps are wanted."""
        steps, n, right, spent = self.steps, self.n, 1 - self.risk, self.spent
        start = row = steps[-1] if steps else 0
        budget = self.delta**2 / n  # The square of what may be spent grows by this much a row.
        gap = row - steps[-2] if steps[1:] else 1
        lowest = np.zeros(_FLIGHT)
        lowest[: len(self.mass)] = self.mass[:_FLIGHT]
        stopped = []
        for jump in self._jumps[: self.wanted - len(steps)]:
            # Nothing flows into the lowest count, so it decays geometrically until it fits.
            stop = lowest.item(0) * right**gap
            row += gap
            if (total := spent + stop) * total > budget * row:
                while row <= n:
                    gap, row, stop = gap + 1, row + 1, stop * right
                    if (total := spent + stop) * total <= budget * row:
                        break
            else:
                while (total := spent + stop / right) * total <= budget * (row - 1) and gap > 1:
                    gap, row, stop = gap - 1, row - 1, stop / right
            if row > n:
                break
            spent += stop
            stopped.append(stop)
            steps.append(row)
            lowest = jump(gap).dot(lowest)
        self.spent = spent
        if row >= n or len(steps) == self.wanted:
            return False
        self._catch_up(start, stopped)
        return True

    def _catch_up(self, start: int, stopped: list[float]) -> None:
        """Let every walk run on unchecked through the flight, then take out the stopped ones."""
        row = self.steps[-1]
        chances = self._chances(row - start)
        size = max(_most_errors(row, self.risk) - len(self.steps), 1)
        self.mass = _convolved(self.mass, chances, _FLIGHT, size)
        since = row - np.array(self.steps[-_FLIGHT:], np.intp)
        spread = self._binomial.after_stopping(since, min(len(chances) - _FLIGHT, size))
        self.mass[: spread.shape[1]] -= np.array(stopped).dot(spread)


def _most_errors(rows: int, risk: float) -> int:
    mean = rows * risk
    return int(min(mean + _DEVIATIONS * math.sqrt(mean * (1 - risk)) + 16, rows + 1))


def _convolved(mass: Floats, chances: Floats, first: int, size: int) -> Floats:
    """`np.convolve(mass, chances)[first:][:size]`, in half the time where there is no BLAS."""
    width = len(chances)
    padded = np.zeros(width + max(len(mass), first + size))
    padded[width - 1 : width - 1 + len(mass)] = mass
    windows = np.ndarray((size, width), float, padded[first:], strides=padded.strides * 2)
    result: Floats = np.einsum("ij,j", windows, chances[::-1].copy())
    return result


class _BinomialMass:
    """P(e errors and c right rows) = (e + c)! * (risk^e / e!) * ((1 - risk)^c / c!), by table."""

    def __init__(self, risk: float) -> None:
        self._risk = risk
        self._tabulate(_FLIGHT)
        self._ratios = cache(partial(_ratios, risk))

    def in_rows(self, rows: int) -> Floats:
        """The chances of 0, 1, 2 and more errors, for more counts than a flight has."""
        if rows >= len(self._log_factorial):
            self._tabulate(2 * rows)
        return self._at(rows, np.arange(max(_most_errors(rows, self._risk), _FLIGHT + 1)))

    def after_stopping(self, since: Indices, size: int) -> Floats:
        """[i, j]: the chance that the i-th walk to stop would have ended the flight at count j."""
        errors, per_right_row = self._ratios(size)
        chances = since[:, None].astype(float) - errors
        chances *= per_right_row
        chances[:, 0] = self._at(since, _STEPS_LEFT)
        return np.multiply.accumulate(chances, axis=1, out=chances)

    def _at(self, rows: Indices | int, errors: Indices) -> Floats:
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


def _ratios(risk: float, size: int) -> tuple[Floats, Floats]:
    """From e errors to e + 1, a chance is multiplied by (rows - e) and by the second of these."""
    errors = _STEPS_LEFT[:, None] + np.arange(-1.0, size - 1)
    return errors, risk / (1 - risk) / (errors + 1)


def _jump_matrix(binomial: _BinomialMass, gap: int) -> Floats:
    """Moves the lowest counts on by `gap` rows, and drops the one that is stopped there."""
    chances = binomial.in_rows(gap)
    return np.where(_ERRORS_IN_JUMP >= 0, chances[_ERRORS_IN_JUMP], 0)


def _corner(whole: Callable[[int], Floats], before: int, after: int, gap: int) -> Floats:
    return whole(gap)[:after, :before]
