"""The stream job on rows that arrive in blocks and may never end, in memory that does not grow."""

from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.online import Checkpoint
from surecut.online.panel import EPISODE, THRESHOLD, Rows
from surecut.online.tally import Tally
from surecut.schema.stream import with_dated_index
from surecut.tables import Table
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.stream.columns import unreadable_cells
from surecut.workflows.stream.order import LATE_SHARE, by_series, read_times, shared_times
from surecut.workflows.stream.outcome import Outcome, by_trouble
from surecut.workflows.stream.settings import RESUME, read_setup
from surecut.workflows.stream.view import summary
from surecut.workflows.wording import counted

# Answers are tallied this many at a time, since a block may hold only a row of each series.
TALLY_ROWS = 20_000


class StreamFollower:
    """Gives the thresholds of a whole-table run, but must take rows in the order they come.

    A cell that cannot be read counts as a blank. Rows that a resumed checkpoint has seen were
    answered then, and are left out.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        resumed: Checkpoint | None = request.rule(RESUME)
        written = resumed.reading.get("written") if resumed else None
        self.resumed = resumed is not None
        self.written = written if isinstance(written, int) and written >= 0 else None
        self._reading: dict[str, Any] = {}
        self._positions: dict[str, int] = {}
        self._keys: list[int] = []
        self._tallies: list[Tally] = []
        self._latest: list[float] = []
        # Blocks of (series' position, time, row number, *answer).
        self._untallied: list[Floats] = []
        self._n_rows = self._n_tallied = self._n_faulty = self._n_late = self._n_tied = 0
        self._fault: ContractError | None = None

    def rows(self, block: Table) -> Table:
        readable = with_dated_index(block)
        if not self._reading:
            self._setup = read_setup(self._request, readable)
            self._panel = self._setup.panel()
        setup, roles = self._setup, self._setup.roles
        if roles.time not in ("", *readable.names):
            # An unnamed first column whose only cells in this block are unreadable.
            roles = roles._replace(time="")
        times = read_times(readable, roles, self._reading.get("day_first", setup.day_first))
        if self._reading.get("dated") is None:
            self._reading = setup.reading(times)
        elif times.dated != self._reading["dated"]:
            times = replace(times, values=np.full(block.n_rows, nan))
        if times.day_first is not None:
            self._reading["day_first"] = times.day_first

        values, forecasts, names, codes, n_faulty, fault = roles.read(readable)
        named = np.flatnonzero(codes >= 0)
        positions = np.array(self._positions_of(names), np.intp)[codes[named]]
        rows = Rows(times.values, values, forecasts).take(named)
        answers = np.full((block.n_rows, EPISODE + 1), nan)
        answers[named] = self._panel.answer([self._keys[at] for at in positions.tolist()], rows)

        numbers = self._n_rows + named + 1
        self._untallied.append(np.column_stack([positions, rows.times, numbers, answers[named]]))
        self._n_rows += block.n_rows
        self._n_faulty += n_faulty
        self._fault = self._fault or fault
        if self._n_rows > self._n_tallied + TALLY_ROWS:
            self._tally()
        shown = np.flatnonzero((codes < 0) | ~np.isnan(answers[:, THRESHOLD]))
        table = roles.with_answers(block, answers, setup.alarms)
        return table if len(shown) == block.n_rows else table.take(shown)

    def state(self) -> Checkpoint | None:
        if not self._keys:
            return None
        reading = {**self._reading, "written": self.written}
        return self._panel.checkpoint(self._setup.roles.named(), reading)

    def result(self) -> Result:
        if (checkpoint := self.state()) is None:
            raise ContractError("No row arrived on standard input, so nothing was learned.")
        self._tally()
        timed = self._reading["dated"] is not None
        outcomes = [
            Outcome.of(name, self._tallies[at], self._panel.ending(self._keys[at]), timed)
            for name, at in self._positions.items()
        ]
        view = summary(self._setup, by_trouble(outcomes), checkpoint, self._n_rows)
        return Result(replace(view, findings=[*self._findings(), *view.findings]), checkpoint)

    def _positions_of(self, names: list[str]) -> list[int]:
        if new := [name for name in names if name not in self._positions]:
            self._positions |= {name: at for at, name in enumerate(new, len(self._keys))}
            self._keys += self._panel.keys(new)
            self._tallies += [self._setup.tally() for _ in new]
            self._latest += [-inf] * len(new)
        return [self._positions[name] for name in names]

    def _tally(self) -> None:
        if not self._untallied:
            return
        table, self._untallied = np.concatenate(self._untallied), []
        self._n_tallied = self._n_rows
        for at, rows in enumerate(by_series(table[:, 0].astype(np.intp), len(self._keys))):
            if len(rows):
                times, numbers, answers = table[rows, 1], table[rows, 2], table[rows, 3:]
                self._tallies[at].add(answers, numbers if self._reading["dated"] is None else times)
                latest = np.fmax.accumulate(np.append(self._latest[at], times))
                self._n_late += int(np.count_nonzero(times < latest[:-1]))
                self._n_tied += int(np.count_nonzero(times == latest[:-1]))
                self._latest[at] = float(latest[-1])

    def _findings(self) -> list[Finding]:
        findings, time = [], self._setup.roles.time
        if self._n_late:
            message = (
                f"By {quoted(time)}, {counted(self._n_late, 'row')} came after a later one. "
                "Followed rows are taken as they come: to have them sorted, name the file instead."
            )
            findings.append(Finding("late_rows", message))
        if self._n_tied > LATE_SHARE * self._n_rows:
            findings.append(shared_times(self._n_tied, time))
        if self._fault:
            findings.append(unreadable_cells(self._n_faulty, self._fault))
        return findings
