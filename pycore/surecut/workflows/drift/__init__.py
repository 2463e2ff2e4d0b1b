"""Check one batch, or a series of them, against a reference."""

from surecut.drift.levels import HORIZON, LEVEL, spend
from surecut.drift.periods import PERIOD
from surecut.errors import ContractError, listed, quoted
from surecut.parameters import SEED, Names
from surecut.steps import Steps
from surecut.workflows.drift.series import Roles, Series, check_batches
from surecut.workflows.drift.view import drift_view
from surecut.workflows.request import TABLE, Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Workflow

REFERENCE = Slot(
    "reference",
    "Reference",
    (TABLE, "reference"),
    in_folder="reference.rule",
    help="The rows that new ones should look like.",
)
BATCHES = Slot("batch", "New batches", many=True, help="One or more, oldest first.")

DATE = Names(
    "date", "Date column", help="Cut the new rows into a series of batches by this column."
)
IGNORE = Names("ignore", "Columns to ignore", help="Leave this column untested.", many=True)
INCLUDE = Names(
    "include", "Columns to test anyway", many=True, advanced=True,
    help="Test this column although it looks like an identifier or a date.",
)  # fmt: skip
GROUP = Names(
    "group", "Group column", advanced=True,
    help="Rows that share this value, such as one customer's, count as one observation.",
)  # fmt: skip
FOCUS = Names(
    "focus", "Batch in detail", metavar="NAME",
    help="The batch of a series to show in detail. By default, the last with an alarm.",
)  # fmt: skip


def _run(request: Request) -> Steps[Result]:
    source = request.rule(REFERENCE) or request.table(REFERENCE)
    batches = tuple(request.tables(BATCHES))
    series = yield from request.stage(
        check_batches, source, batches, _roles(request), request.integer(SEED)
    )
    level = request.number(LEVEL)
    series = series.at(spend(level, len(series.checks), request.integer(HORIZON)))
    return Result(drift_view(series, _focus(request, series), level))


def _roles(request: Request) -> Roles:
    batch = request.table(BATCHES)
    date = request.column(DATE, batch)
    period = request.choice(PERIOD) if date else PERIOD.default
    tables = request.tables(REFERENCE)
    # A saved reference has settled its own columns.
    group = request.column(GROUP, tables[0]) if tables else None
    include = request.columns(INCLUDE, tables[0]) if tables else []
    ignore = request.columns(IGNORE, tables[0] if tables else batch)
    return Roles(
        date.name if date else None,
        period,
        group.name if group else None,
        tuple(column.name for column in include),
        tuple(column.name for column in ignore),
    )


def _focus(request: Request, series: Series) -> str:
    names = list(series.checks)
    if len(names) == 1:
        return names[0]
    latest = (series.alarms or names)[-1]
    chosen = next(iter(request.names(FOCUS, [latest], names)), latest)
    if chosen not in names:
        raise ContractError(
            f"There is no batch {quoted(chosen)}. Set focus to one of {listed(names)}.",
            setting=FOCUS.key,
        )
    return chosen


WORKFLOW = Workflow(
    _run,
    inputs=(REFERENCE, BATCHES),
    parameters=(LEVEL, DATE, PERIOD, FOCUS, IGNORE, HORIZON, GROUP, INCLUDE, SEED),
)
