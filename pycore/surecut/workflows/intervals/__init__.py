"""Put certified intervals around a regression's predictions, and apply a saved rule."""

from functools import partial

import numpy as np

from surecut.numerics.arrays import Indices
from surecut.parameters import SEED, share
from surecut.regression.rule import InputColumns, IntervalRule
from surecut.regression.settings import COVERAGE, DELTA, SIDE, STRICT, WIDTHS, Settings
from surecut.steps import Progress, Steps, Stepwise
from surecut.tables import Column, Table
from surecut.workflows.blocks import by_blocks
from surecut.workflows.intervals import reading, sentences
from surecut.workflows.intervals.fitting import fit_rule
from surecut.workflows.intervals.view import intervals_view
from surecut.workflows.relations import GROUP, REPEATS, SPLIT, TIME, scope_findings
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Application, Destination, Workflow

TABLE = Slot(
    "table",
    "Predictions and actuals",
    help="A row for each case that the model was not trained on.",
)
MARGIN = share(
    key="margin", label="Plan for a margin of", default=0.02, low=0.005, high=0.1, step=0.005,
    help="The planner says how many rows pin the true coverage down to this.", advanced=True,
)  # fmt: skip


def _run(request: Request) -> Steps[Result]:
    table = request.table(TABLE)
    result, _ = yield from _certify(request, table, reading.read_pair(request, table), Settings())
    return result


def recertify(
    request: Request, rule: IntervalRule, table: Table, truth: Column
) -> Steps[tuple[Result, Indices]]:
    """A new rule with this one's columns and settings, and the rows that tested it."""
    pair = table.column(rule.inputs.prediction), truth
    return (yield from _certify(request, table, pair, rule.settings, rule.inputs))


def _certify(
    request: Request,
    table: Table,
    pair: tuple[Column, Column],
    defaults: Settings,
    earlier: InputColumns | None = None,
) -> Steps[tuple[Result, Indices]]:
    settings = reading.read_settings(request, defaults)
    labelled, columns, relations = yield from reading.read_rows(
        request, table, pair, settings, earlier
    )
    fit = yield from fit_rule(request, labelled, columns, relations, settings, pair[1].name)
    findings = [
        *sentences.findings(fit, table.n_rows - len(labelled.rows)),
        *relations.findings(),
        *scope_findings(fit.scope),
    ]

    def rows() -> Steps[Table]:
        screened = fit.rule.profile.screen(table) if fit.rule.profile else table
        added = yield from by_blocks(partial(APPLICATION.columns, fit.rule), screened)
        part, parts = np.full(table.n_rows, "", object), fit.parts
        named = {"learn": parts.learning, "calibrate": parts.calibrating, "test": parts.testing}
        for name, members in named.items():
            part[labelled.rows[members]] = name
        return table.with_columns({**added, "used_to": part})

    yield Progress("Measuring the intervals")
    view = intervals_view(fit, findings, request.number(MARGIN))
    return Result(view, fit.rule, Stepwise(rows)), labelled.rows[fit.parts.testing]


APPLICATION = Application(
    lambda rule, block: rule.predict(block).columns(), "reason", sentences.applied_view
)

WORKFLOW = Workflow(
    _run,
    inputs=(TABLE,),
    parameters=(
        COVERAGE, SIDE, WIDTHS, STRICT, reading.ACTUAL, reading.PREDICTION, reading.FEATURE,
        reading.SEGMENT, GROUP, reading.STD, reading.QUANTILE, reading.MINIMUM, reading.MAXIMUM,
        TIME, SPLIT, REPEATS, DELTA, MARGIN, SEED,
    ),
    destinations=(
        Destination("out", "rule", "RULE", "Save the intervals as a rule."),
        Destination("rows", "rows", "OUT.csv", "Write every row with its interval and its part."),
    ),
)  # fmt: skip
