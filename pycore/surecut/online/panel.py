"""Many series, each with thresholds of its own. A lone stream is a panel of one with no name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import nan
from typing import Any, NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.online.rule import Checkpoint
from surecut.online.series import Answer, Plan, Series
from surecut.rulefile import Archive, HashedTexts
from surecut.steps import Progress, Steps

ROWS_PER_STEP = 2048
# Columns of an array of answers. A row that was seen before a restart is NaN throughout.
SCORE, THRESHOLD, LOWER, UPPER, EPISODE = range(len(Answer._fields))
_SEEN = (nan,) * len(Answer._fields)


class Rows(NamedTuple):
    """NaN is a blank. `values` are scores, or actuals where there are forecasts."""

    times: Floats
    values: Floats
    forecasts: Floats

    def take(self, rows: Indices | slice) -> "Rows":
        return Rows(self.times[rows], self.values[rows], self.forecasts[rows])


class Ending(NamedTuple):
    """Where a series stands after its last row: see `Series` and `Clock.gap`."""

    reach: tuple[float, float]
    gap: tuple[float, float] | None
    is_new: bool
    earlier_episodes: int
    n_back_filled: int


class Panel:
    """Series are known by the keyed hashes of their names, and are started when first met."""

    def __init__(
        self, settings: Mapping[str, Any], plan: Plan, named: bool, resumed: Checkpoint | None
    ) -> None:
        self._settings, self._plan, self._named = settings, plan, named
        self._names = resumed.names if resumed else None
        keys = [0] if self._names is None else self._names.hashes.tolist()
        self._paused: dict[int, Archive] = (
            dict(zip(keys, resumed.states, strict=True)) if resumed else {}
        )
        self._resumed = set(self._paused)
        self._live: dict[int, Series] = {}

    def keys(self, names: Sequence[str]) -> list[int]:
        if not self._named:
            return [0] * len(names)
        if self._names is None:
            self._names = HashedTexts.of(names)
        return list(self._names.hash(names).tolist())

    def answer(self, keys: Sequence[int], rows: Rows) -> Floats:
        """Answer rows as they come, each for the series with its key."""
        for key in set(keys) - self._live.keys():
            self._live[key] = self._opened(key)
        return _answers([self._live[key] for key in keys], rows)

    def ending(self, key: int) -> Ending:
        """Of a series that `answer` has met."""
        series = self._live[key]
        reach = Series.unpack(series.pack(), self._plan).next_reach()
        return self._ending(key, series, reach)

    def replaying(self, key: int, rows: Rows) -> Steps[tuple[Floats, Ending]]:
        """Answer all that a file holds of one series, oldest first, and put the series away.

        Its state is kept from before any last rows with blank values, so that a later file can
        bring them again with their values.
        """
        series, size = self._opened(key), len(rows.times)
        answers = np.full((size, len(_SEEN)), nan)
        timed = series.clock.at_latest and not np.isnan(rows.times).all()
        seen = 0 if timed else series.skip_seen(rows.values.tolist())
        known = np.flatnonzero(~np.isnan(rows.values + rows.forecasts * self._plan.intervals))
        settled = max(seen, int(known[-1]) + 1 if len(known) else 0)

        def answering(start: int, stop: int) -> Steps[None]:
            for first in range(start, stop, ROWS_PER_STEP):
                block = slice(first, min(first + ROWS_PER_STEP, stop))
                answers[block] = _answers([series] * (block.stop - first), rows.take(block))
                yield Progress("Replaying the stream", block.stop / size)

        yield from answering(seen, settled)
        state, awaited = series.pack(), series.awaited[:]
        yield from answering(settled, size)
        if blank := rows.times[settled:][~np.isnan(answers[settled:, THRESHOLD])].tolist():
            waiting = Series.awaiting(awaited, blank)
            state = replace(state, arrays={**state.arrays, "series/awaited": waiting})
        self._paused[key] = state
        return answers, self._ending(key, series, series.next_reach())

    def checkpoint(self, columns: Mapping[str, str], reading: Mapping[str, Any]) -> Checkpoint:
        states = self._paused | {key: series.pack() for key, series in self._live.items()}
        # The order of the hashes says nothing of the names.
        keys = sorted(states)
        hashes = np.array(keys, np.int64)
        names = None if self._names is None else HashedTexts(self._names.key, hashes)
        return Checkpoint(tuple(states[key] for key in keys), self._plan, columns, names, reading)

    def _ending(self, key: int, series: Series, reach: tuple[float, float]) -> Ending:
        is_new = key not in self._resumed
        return Ending(
            reach, series.clock.gap, is_new, series.earlier_episodes, series.n_back_filled
        )

    def _opened(self, key: int) -> Series:
        if key in self._paused:
            return Series.unpack(self._paused[key], self._plan)
        return Series.start(self._plan, self._settings)


def _answers(series: Sequence[Series], rows: Rows) -> Floats:
    answers = map(Series.answer, series, *(column.tolist() for column in rows))
    flat = chain.from_iterable([answer or _SEEN for answer in answers])
    return np.fromiter(flat, np.float64).reshape(len(series), len(_SEEN))
