"""Which of a dated table's rows come from after the change, and so can certify."""

from typing import Any

import numpy as np

from surecut.errors import ContractError
from surecut.findings import Finding
from surecut.parameters import Names
from surecut.schema.periods import compared
from surecut.schema.times import guess_time
from surecut.stats.sequential import watch_rate
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.audit.reading import Roles, read_batches
from surecut.workflows.relations import TIME
from surecut.workflows.request import Request
from surecut.workflows.wording import counted

SINCE = Names(
    "since",
    "Use rows from",
    metavar="DATE",
    help="The first date to certify on. By default, the day after an audit of these rows would "
    "raise the alarm, if the old promise broke part of the way through them.",
)
_LEVEL = 0.01
# A promise that broke within this share of the rows was broken for them all.
_AT_THE_START = 0.1


def recent_rows(
    request: Request, rule: Any, table: Table, truth: str
) -> Steps[tuple[Table, list[Finding]]]:
    """Rows from before a change would make the new rule look better than it will be."""
    time = request.column(TIME, table, (yield from request.stage(_time, table, truth)))
    if time is None:
        return table, []
    guess = yield from request.stage(_after_the_alarm, rule, table, truth, time.name)
    if not (since := request.names(SINCE, guess)):
        return table, []
    recent = yield from request.stage(_rows_since, table, time, since[0])
    why = ", after the old promise was found broken" if [*since] == guess else ""
    message = f"Only the {counted(recent.n_rows, 'row')} from {since[0]} were used{why}."
    return recent, [Finding("recent_rows", message, setting=SINCE.key)]


def _time(table: Table, truth: str) -> Steps[Column | None]:
    yield Progress("Looking for the rows' time")
    return guess_time(table, [truth])


def _after_the_alarm(rule: Any, table: Table, truth: str, time: str) -> Steps[list[str]]:
    """The alarm depends on no later row, so those are a fair sample whenever it came."""
    _, files = yield from read_batches(rule, [table], [Roles(truth, None, time, False)], 0)
    batch = files[0].batch
    if batch.days is None or not batch.promises:
        return []
    promise = batch.promises[0]
    rows = batch.sequence[promise.counted[batch.sequence]]
    watch = watch_rate(promise.failed[rows], promise.limit, _LEVEL)
    if watch.alarm is None or (watch.change or 0) < _AT_THE_START * len(rows):
        return []
    day = batch.days[rows[watch.alarm]] + 1
    return [str(np.datetime64(int(day), "D"))] if day <= batch.days.max() else []


def _rows_since(table: Table, time: Column, since: str) -> Steps[Table]:
    yield Progress("Choosing the recent rows")
    rows = np.flatnonzero(compared(time, since, SINCE.key) >= 0)
    if not rows.size:
        raise ContractError(
            f"{table.name} has no row from {since} or later. Give an earlier date.",
            setting=SINCE.key,
        )
    return table.take(rows)
