"""Which of a table's rows come from after the change, and so can certify."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from surecut.errors import ContractError, RefusalError, quoted
from surecut.findings import Finding
from surecut.monitoring import Ledger
from surecut.monitoring.ledger import Batch
from surecut.numerics.arrays import Bools
from surecut.parameters import Names
from surecut.schema.periods import compared, times_of
from surecut.schema.times import guess_time
from surecut.stats.changepoint import start_of_rise
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.audit import LEVEL
from surecut.workflows.audit.reading import Roles, read_batches
from surecut.workflows.relations import GROUP, TIME
from surecut.workflows.request import Request
from surecut.workflows.wording import counted

SINCE = Names(
    "since",
    "Use rows from",
    metavar="DATE",
    help="The first date to certify on, or the first row if there are no dates. By default, the "
    "rows after the change, if the old rule starts to fail more often within the table.",
)


def recent_rows(
    request: Request, rule: Any, table: Table, truth: str
) -> Steps[tuple[Table, list[Finding]]]:
    """Rows from before a change would make the new rule look better than it will be."""
    time = request.column(TIME, table, (yield from request.stage(_time, table, truth)))
    since = request.names(SINCE)
    if SINCE.key in request.settings:
        return (yield from request.stage(_rows_since, table, time, since))
    group = request.column(GROUP, table) if GROUP.key in request.settings else None
    roles = Roles(truth, group.name if group else None, time.name if time else None, True)
    return (yield from request.stage(_after_the_change, rule, table, roles))


def _time(table: Table, truth: str) -> Steps[Column | None]:
    yield Progress("Looking for the rows' time")
    return guess_time(table, [truth])


def _after_the_change(rule: Any, table: Table, roles: Roles) -> Steps[tuple[Table, list[Finding]]]:
    _, (labelled,) = yield from read_batches(rule, [table], [roles], 0)
    batch = labelled.batch
    # A sorted table without times has no order in which anything could have changed.
    orderless = labelled.shuffled and not roles.time
    if orderless or not batch.promises or (row := _last_old_row(batch)) is None:
        return table, []
    times = times_of(table.column(roles.time))[0] if roles.time else np.zeros(table.n_rows)
    below = (np.arange(table.n_rows) > row) & (not labelled.shuffled)
    later = (times > times[row]) | ((times == times[row]) & below)
    dated = batch.days is not None
    moment = times[row].astype("datetime64[D]") if dated else f"row {row + 2:,}"
    change = f"The old rule fails more often late in {table.name}"
    if not later.any():
        raise RefusalError(
            f"{change}, and no row is surely from after the change. Label later rows.",
            setting=SINCE.key,
        )
    rows = counted(int(later.sum()), "row")
    return _only(table, later, f"{change}, so only the last {rows} were used, from {moment} on.")


def _last_old_row(batch: Batch) -> int | None:
    """The last row to leave out.

    What follows an audit's alarm is still a fair sample. What follows a rise that is found by
    looking back has, if anything, too many failures.
    """
    ledger, entry = Ledger.empty(len(batch.promises)).add(batch)
    verdicts = ledger.verdicts([promise.limit for promise in batch.promises], LEVEL.default)
    changes = [
        (v.steps[v.watch.change], v.steps[v.watch.alarm]) for v in verdicts if v.watch.change
    ]
    latest = max((change for change, _ in changes), default=0)
    last = min((alarm for _, alarm in changes if alarm >= latest), default=-1)
    # Failures may also rise too little for an alarm, or again after it.
    steps, failed = verdicts[0].steps, verdicts[0].failed
    while start := start_of_rise(failed[steps > last]):
        last = steps[steps > last][start] - 1
    return None if last < 0 else int(entry.counted[last])


def _rows_since(
    table: Table, time: Column | None, since: Sequence[str]
) -> Steps[tuple[Table, list[Finding]]]:
    yield Progress("Choosing the recent rows")
    if not since:
        return table, []
    if time:
        first, later = since[0], compared(time, since[0], SINCE.key) >= 0
    elif re.fullmatch(r"\d+|\d{1,3}(,\d{3})+", since[0]):
        row = float(since[0].replace(",", ""))
        first, later = f"row {since[0]}", np.arange(1, table.n_rows + 1) >= row
    else:
        raise ContractError(
            f"The since setting is {quoted(since[0])}, but {table.name} has no column of dates. "
            "Give the number of a row, or name the column with the time setting.",
            setting=SINCE.key,
        )
    if not later.any():
        raise ContractError(
            f"{table.name} has no row from {first} or later. Start earlier.", setting=SINCE.key
        )
    message = f"Only the {counted(int(later.sum()), 'row')} from {first} were used."
    return _only(table, later, message)


def _only(table: Table, rows: Bools, message: str) -> tuple[Table, list[Finding]]:
    return table.take(np.flatnonzero(rows)), [Finding("recent_rows", message, setting=SINCE.key)]
