"""Check one batch, or a series of them, against a reference."""

from dataclasses import replace

from surecut.drift import Reference
from surecut.drift.levels import HORIZON, LEVEL, open_ended_share, spend
from surecut.errors import ContractError, listed, quoted
from surecut.monitoring import Monitor
from surecut.parameters import SEED
from surecut.schema.periods import PERIOD
from surecut.schema.times import guess_time
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.drift.series import Roles, Series, check_batches, digests, same_table
from surecut.workflows.drift.settings import (
    BATCHES,
    DATE,
    FOCUS,
    GROUP,
    IGNORE,
    INCLUDE,
    INDEPENDENT,
    ONGOING,
    REFERENCE,
    RESUME,
    UNTIL,
)
from surecut.workflows.drift.view import drift_view
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow


def _run(request: Request) -> Steps[Result]:
    source = request.rule(REFERENCE) or request.table(REFERENCE)
    batches, roles = _batches_and_roles(request)
    series = yield from request.stage(check_batches, source, batches, roles, request.integer(SEED))
    state: Monitor | None = request.rule(RESUME)
    level = request.number(LEVEL, state.drift_level if state else None)
    if request.switch(ONGOING, state is not None) or state:
        state, given = state or Monitor(), (yield from request.stage(digests, series.batches))
        checked = tuple(dict.fromkeys([*state.checked, *given]))
        levels = [level * open_ended_share(checked.index(digest)) for digest in given]
        state = replace(state, checked=checked, drift_level=level)
    else:
        levels = [spend(level, len(series.checks), request.integer(HORIZON))] * len(series.checks)
    series = series.at(levels)
    return Result(drift_view(series, _focus(request, series), level, state), state)


def _batches_and_roles(request: Request) -> tuple[tuple[Table, ...], Roles]:
    batches, tables = request.tables(BATCHES), request.tables(REFERENCE)
    if not (batches or tables):
        raise ContractError("A saved reference needs new rows to compare. Add a table of them.")
    first = next((table for table in (*batches, *tables) if table.n_rows), (*batches, *tables)[0])
    guess = None if batches else guess_time(first)
    date = request.column(DATE, first, guess) if first.n_rows else None
    if date and len(batches) == 1 and tables and same_table(tables[0], batches[0]):
        batches = []
    if not (batches or date):
        raise ContractError(
            f"{first.name} alone has nothing to be compared with. Add a table of new rows, or name "
            "its date column with the date setting, to compare its later rows with its earlier.",
            setting=DATE.key,
        )
    # A saved reference has settled its own columns.
    group = request.column(GROUP, tables[0]) if tables else None
    include = request.columns(INCLUDE, tables[0]) if tables else []
    if tables:
        ignore = tuple(column.name for column in request.columns(IGNORE, tables[0]))
    else:
        # It may name a column that the batch has lost.
        rule = request.rule(REFERENCE)
        tested = rule.columns if isinstance(rule, Reference) else ()
        ignore = request.names(IGNORE, offered=tested)
        first.select(name for name in ignore if first.n_rows and name not in tested)
    return tuple(batches), Roles(
        date.name if date else None,
        request.choice(PERIOD) if date else PERIOD.default,
        None if batches else next(iter(request.names(UNTIL)), None),
        group.name if group else None,
        tuple(column.name for column in include),
        ignore,
        request.switch(INDEPENDENT),
    )


def _focus(request: Request, series: Series) -> str:
    names = list(series.checks)
    if len(names) == 1:
        return names[0]
    latest = (series.alarms or names)[-1]
    chosen = next(iter(request.names(FOCUS, [latest], names)), latest)
    if chosen in names:
        return chosen
    if not request.in_browser:
        raise ContractError(
            f"There is no batch {quoted(chosen)}. Set focus to one of {listed(names)}.",
            setting=FOCUS.key,
        )
    # The page keeps the chosen batch when the batches are cut anew.
    request.used[FOCUS.key] = (latest,)
    return latest


WORKFLOW = Workflow(
    _run,
    inputs=(REFERENCE, BATCHES, RESUME),
    parameters=(
        LEVEL, DATE, PERIOD, UNTIL, FOCUS, IGNORE, ONGOING,
        HORIZON, GROUP, INCLUDE, INDEPENDENT, SEED,
    ),
    destinations=(
        Destination(
            "save", "rule", "STATE", "Write the state from which the next check resumes.",
            implies=ONGOING.key, continues=RESUME.key,
        ),
    ),
)  # fmt: skip
