"""Applying a binning rule to a table."""

from collections.abc import Mapping

import numpy as np

from surecut.binning import Quantizer
from surecut.charts import binning as charts
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Indices
from surecut.tables import Table
from surecut.workflows.bins.columns import guess_scores, guess_weight
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent
from surecut.workflows.workflow import Application


def _columns(rule: Quantizer, table: Table) -> dict[str, Indices]:
    return {"bin": rule.predict_scores(table.matrix(_score_names(rule, table)))}


def _score_names(rule: Quantizer, table: Table) -> tuple[str, ...]:
    """By name. A rule that was not fitted from a table may know its parameters by other names, or
    by none, and then takes the table's score columns in order.
    """
    names = rule.schema.parameters if rule.schema else ()
    if names and (rule.evidence is not None or any(table.find(name) for name in names)):
        return names
    found = tuple(column.name for column in guess_scores(table, guess_weight(table)))
    if len(found) != rule.input_dim:
        raise ContractError(
            f"The rule takes {counted(rule.input_dim, 'score column')}"
            f"{f' ({listed(names)})' if names else ', in order'}, but {table.name} has "
            f"{len(found)}{': ' if found else ''}{listed(found, 12)}. Keep just the score columns."
        )
    return found


def _summary(rule: Quantizer, counts: Mapping[str, int]) -> View:
    sizes = np.array([counts.get(str(cell), 0) for cell in range(rule.n_bins)], np.int64)
    rows, used = int(sizes.sum()), int(np.count_nonzero(sizes))
    return View(
        f"Put {counted(rows, 'row')} into {used} of the rule's {counted(rule.n_bins, 'bin')}.",
        {"rows": rows, "bins": rule.n_bins, "bin_counts": sizes.tolist()},
        figures=[
            Figure("Rows", f"{rows:,}", "Each has gained a bin, numbered from 0."),
            Figure("Fullest bin", percent(sizes.max() / max(rows, 1)), "Its share of the rows."),
        ],
        charts=lambda: [charts.occupancy(sizes.astype(float), "rows")] if rows else [],
        assumptions=[]
        if rule.evidence
        else [
            "Score columns are found by name or, if none of the rule's names is there, in order."
        ],
    )


APPLICATION = Application(_columns, "bin", _summary)
