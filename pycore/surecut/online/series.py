"""One series of a table, row by row: its thresholds or intervals, its clock and its episodes."""

from array import array
from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, isnan, nan
from typing import Any, NamedTuple, Self

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.calibrator import Calibrator
from surecut.online.clock import Clock
from surecut.online.state import Stateful
from surecut.rulefile import Archive

# Misses with at most this many steps from one to the next are one episode.
EPISODE_GAP = 20
NEVER = 2**53
# A row that comes late is recognised as new if it is no older than this many of the latest scores.
TIMES_KEPT = 1000


class Plan(NamedTuple):
    """How rows become thresholds. `bounds` of None keeps zero for as long as the actuals do."""

    delay: int = 1
    intervals: bool = False
    asymmetric: bool = False
    bounds: tuple[float, float] | None = None


class Answer(NamedTuple):
    """One row's outcome. `episode` counts from 1 in each series, and is 0 where there is no miss.

    For an interval, before any bound, `threshold` is half its width and `score` is the actual's
    distance from its middle.
    """

    score: float
    threshold: float
    lower: float
    upper: float
    episode: float


class Series(Stateful):
    """Rows that share a time are all answered before any of them is learned.

    An asymmetric interval has two calibrators, `above` for actual − forecast and `below` for
    forecast − actual, each at half of alpha. `awaited` are the times of the last rows whose actuals
    were still blank: they were answered, but a later file may bring them again, filled in.
    `scored` are the times of the latest rows that had a score, in order.
    """

    saved = ("clock", "awaited", "scored", "first_negative", "episodes", "last_miss")

    def __init__(self, plan: Plan, above: Calibrator, below: Calibrator | None) -> None:
        self.plan, self.above, self.below = plan, above, below
        self.clock = Clock()
        self.awaited, self.scored = array("d"), array("d")
        self.first_negative = NEVER
        self.episodes = self.last_miss = 0
        # These two are about the present run, and are not saved.
        self.earlier_episodes = self.n_back_filled = 0
        self._answered = False

    @classmethod
    def start(cls, plan: Plan, settings: Mapping[str, Any]) -> Self:
        if not plan.asymmetric:
            return cls(plan, Calibrator(**settings), None)
        halved = {**settings, "alpha": settings["alpha"] / 2}
        return cls(plan, Calibrator(**halved), Calibrator(**halved))

    def pack(self) -> Archive:
        archive = self.above.pack()
        arrays = {**archive.arrays, **self.state("series/")}
        if self.below:
            arrays |= {f"below/{key}": value for key, value in self.below.pack().arrays.items()}
        return replace(archive, arrays=arrays, version=2)

    @classmethod
    def unpack(cls, archive: Archive, plan: Plan) -> Self:
        """Also takes the state of a lone calibrator, which has no clock."""
        series = cls(plan, Calibrator.unpack(archive), None)
        if plan.asymmetric:
            arrays = {
                key.removeprefix("below/"): value
                for key, value in archive.arrays.items()
                if key.startswith("below/")
            }
            series.below = Calibrator.unpack(replace(archive, arrays=arrays))
        if "series/awaited" in archive.arrays:
            series.restore(archive, "series/")
            series.earlier_episodes = series.episodes
        else:
            # Its earlier actuals are unknown, so they cannot vouch for a bound at zero.
            series.first_negative = 0
        return series

    def answer(self, time: float, value: float, forecast: float) -> Answer | None:
        """`value` is the score or the actual, NaN if blank. None is a row seen before a restart."""
        clock = self.clock
        if not clock.has_seen(time, value):
            if not self._answered:
                self._answered = True
                self.give_up_waiting(time)
                clock.note_gap(time)
            held = max(clock.advance(time, value), self.plan.delay - 1)
        elif self._lacks(time) and not isnan(value + forecast if self.plan.intervals else value):
            # It is answered as the next step, but the clock keeps its place.
            clock.rows += 1
            self.n_back_filled += 1
            held = self.plan.delay - 1
        else:
            return None
        if self.plan.intervals:
            score, threshold, lower, upper, missed = self._interval(value, forecast, held)
        else:
            score, threshold, lower, upper = value, self.above.step(value, held), nan, nan
            missed = score > threshold
        if not isnan(time + score):
            insort(self.scored, time)
            del self.scored[:-TIMES_KEPT]
        if missed:
            self.episodes += not self.episodes or clock.rows - self.last_miss > EPISODE_GAP
            self.last_miss = clock.rows
        return Answer(score, threshold, lower, upper, self.episodes if missed else 0)

    def skip_seen(self, values: list[float]) -> int:
        """For rows without times: how many first ones were seen before a restart."""
        if seen := self.clock.seen_prefix(values):
            del self.awaited[:]
        return seen

    def give_up_waiting(self, before: float = inf) -> None:
        """Take the awaited rows before this time as blank for good. The others are coming again."""
        for written in self.awaited:
            time = nan if written == -NEVER else written
            if not time >= before:
                held = max(self.clock.advance(time, nan), self.plan.delay - 1)
                for side in filter(None, (self.above, self.below)):
                    side.step(nan, held)
        del self.awaited[:]

    @staticmethod
    def awaiting(earlier: Sequence[float], times: Sequence[float]) -> Floats:
        """`awaited` for these blank rows, after those of the `earlier` that did not come again."""
        kept = [time for time in earlier if not time >= times[0]]
        # A rule file holds no NaN.
        return np.array([-NEVER if isnan(time) else time for time in (*kept, *times)], np.float64)

    def next_reach(self) -> tuple[float, float]:
        """How far below and above its forecast a later row's interval would reach.

        For scores, the second is the next threshold. This takes a step, so ask a copy.
        """
        self.give_up_waiting()
        if self.plan.intervals:
            return self._reach(nan, self.plan.delay - 1)
        return nan, self.above.step(nan, self.plan.delay - 1)

    def _lacks(self, time: float) -> bool:
        """Whether no score is known at this time, though one is both before and after it."""
        at = bisect_left(self.scored, time)
        return 0 < at < len(self.scored) and self.scored[at] != time

    def _reach(self, error: float, held: int) -> tuple[float, float]:
        if not self.below:
            reach = max(self.above.step(abs(error), held), 0.0)
            return reach, reach
        down, up = self.below.step(-error, held), self.above.step(error, held)
        # Where the two ends cross, swapping them only widens the interval.
        return (down, up) if up >= -down else (-up, -down)

    def _interval(
        self, actual: float, forecast: float, held: int
    ) -> tuple[float, float, float, float, bool]:
        error, row = actual - forecast, self.clock.rows
        down, up = self._reach(error, held)
        lower, upper = forecast - down, forecast + up
        missed = error > up or -error > down
        if self.plan.bounds:
            low, high = self.plan.bounds
        else:
            # Only actuals that have been learned may be asked whether zero has held.
            vouched = self.first_negative >= row - held and forecast >= 0 and down < inf
            low, high = 0.0 if vouched else -inf, inf
        if lower < low or upper > high:
            lower, upper = min(max(lower, low), high), min(max(upper, low), high)
            missed = actual < lower or actual > upper
        if actual < 0:
            self.first_negative = min(self.first_negative, row)
        if up == down:
            return abs(error), up, lower, upper, missed
        if abs(up) + abs(down) == inf:
            return abs(error), inf, lower, upper, missed
        return abs(error - (up - down) / 2), (up + down) / 2, lower, upper, missed
