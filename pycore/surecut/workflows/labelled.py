"""What `audit` and `recertify` share: finding the truth in newly labelled rows."""

from collections.abc import Sequence
from typing import Any

from surecut.errors import ContractError, listed, quoted
from surecut.parameters import Names
from surecut.schema.labelled import before_predict
from surecut.schema.labels import TRUTH_NAMES, truth_in
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.request import Request

LABEL = Names(
    "label",
    "Label column",
    help="The true labels or values. By default, the column that the rule was made with.",
)


def labelled_tables(
    request: Request, rule: Any, given: Sequence[Table]
) -> Steps[tuple[list[Table], list[str]]]:
    """The tables as they were before `predict`, and the name of the truth in each."""
    tables = yield from request.stage(_restored, given)
    names = []
    for table in tables:
        guess = truth_in(table, rule.truth_column) or table.find(*TRUTH_NAMES)
        if (truth := request.column(LABEL, table, guess)) is None:
            usual = f" {quoted(rule.truth_column)} or other" if rule.truth_column else ""
            raise ContractError(
                f"{table.name} has no{usual} column of true labels among {listed(table.names, 12)}."
                " Add one, or name it with the label setting.",
                setting=LABEL.key,
            )
        if truth.nulls.all():
            raise ContractError(
                f"Column {quoted(truth.name)} of {table.name} is empty. Fill in the true labels, "
                "or name their column with the label setting.",
                setting=LABEL.key,
            )
        names.append(truth.name)
    return tables, names


def _restored(tables: Sequence[Table]) -> Steps[list[Table]]:
    yield Progress("Finding the labels")
    return list(map(before_predict, tables))
