"""Applying a binning rule to a table."""

from collections.abc import Mapping

import numpy as np

from surecut.binning import Quantizer
from surecut.charts import binning as charts
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent
from surecut.workflows.workflow import Application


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


APPLICATION = Application(Quantizer.columns, "bin", _summary)
