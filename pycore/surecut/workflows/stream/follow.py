"""The stream job on rows that arrive in blocks and may never end, in constant memory."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.online.performance import Scorecard
from surecut.online.series import Plan
from surecut.tables import Column, Table
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.stream.columns import Roles, read_roles
from surecut.workflows.stream.order import TIME, count_late, likely_time, times_of
from surecut.workflows.stream.settings import SKIP, read_setup
from surecut.workflows.stream.view import summary
from surecut.workflows.wording import counted


class StreamFollower:
    """Gives the thresholds of a whole-table run, but must take rows in the order they come."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._setup = read_setup(request)
        self._calibrator = self._setup.calibrator()
        self._scorecard = Scorecard(self._setup.alpha, request.integer(SKIP))
        self._roles = Roles()
        self._time = ""
        self._latest_time: NDArray[Any] | None = None
        self._n_rows = self._n_blank = self._n_late = 0

    def rows(self, block: Table) -> Table:
        if not self._n_rows:
            self._roles = read_roles(self._request, block, self._setup.remembered_columns)
            time = self._request.column(TIME, block, likely_time(block, self._roles))
            self._time = time.name if time else ""
        scores = self._roles.scores(block)
        issued = self._calibrator.replay(scores, delay=self._setup.delay, missing=True)
        thresholds = self._roles.usable(issued)
        self._scorecard.add(scores, thresholds)
        self._n_rows += block.n_rows
        self._n_blank += int(np.count_nonzero(np.isnan(scores)))
        if self._time and block.n_rows:
            self._watch_order(block.column(self._time))
        return self._roles.with_thresholds(block, thresholds)

    def result(self) -> Result:
        checkpoint = replace(
            self._calibrator.checkpoint(), columns=self._roles.named(), plan=Plan(self._setup.delay)
        )
        view = summary(self._scorecard.performance(), checkpoint, self._n_rows, self._n_blank)
        if self._n_late:
            late = Finding(
                "late_rows",
                f"By {quoted(self._time)}, {counted(self._n_late, 'row')} came after a later one. "
                "Followed rows are taken as they come: to have them sorted, name the file instead.",
            )
            view = replace(view, findings=[late, *view.findings])
        return Result(view, checkpoint)

    def _watch_order(self, time: Column) -> None:
        # A block of a row or two often cannot tell day from month, which must not end the stream.
        with suppress(ContractError):
            times = times_of(time)
            if self._latest_time is not None and self._latest_time.dtype == times.dtype:
                times = np.concatenate([self._latest_time, times])
            self._n_late += count_late(times)
            self._latest_time = times.max(keepdims=True)
