"""The old rule beside the new one, both measured on the same fresh rows."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from surecut.charts.audit import old_beside_new
from surecut.stats.promises import Promise
from surecut.tables import Table
from surecut.workflows.promises import failures, shown, title
from surecut.workflows.view import Detail, View
from surecut.workflows.wording import counted, finite, percent


def beside_the_old(
    view: View, old: Any, new: Any, rows: Table, truth: str, earlier_rows: int
) -> View:
    """The new rule's own view, led by how the old one does on the rows that tested it.

    `earlier_rows` were left out as being from before a change.
    """
    promises = [rule.promises(rows, rows.column(truth)) for rule in (old, new)]
    before, after = (_measured(r, rows, made) for r, made in zip((old, new), promises, strict=True))
    names = list(dict.fromkeys([*before, *after]))
    titles = {"answered": "Answered"} | {
        p.measure: title(p) for p in chain(*promises) if not p.scope
    }
    shares = np.array([[side.get(name, np.nan) for name in names] for side in (before, after)])
    lines = [
        (titles[name], *map(percent, pair)) for name, pair in zip(names, shares.T, strict=True)
    ]
    caption = f"On {counted(rows.n_rows, 'fresh row')}."
    detail = Detail("Old beside new", ("Measure", "Old rule", "New rule"), lines, caption)
    lead = next((each for each in promises[0] if each.rate().counted), None)
    earlier = f" Under the old rule, {failures(lead, lead.rate())}." if lead else ""
    return replace(
        view,
        headline=view.headline + earlier,
        values={
            **view.values,
            "old": _finite(before),
            "new": _finite(after),
            "earlier_rows": earlier_rows,
        },
        details=[detail, *view.details],
        charts=lambda: [
            old_beside_new([titles[n] for n in names], shares, caption),
            *view.charts(),
        ],
    )


def _measured(rule: Any, rows: Table, promises: list[Promise]) -> dict[str, float]:
    whole: dict[str, float] = {
        each.measure: shown(each, each.rate().share) for each in promises if not each.scope
    }
    return {"answered": 1 - float(rule.signals(rows).abstain.mean()), **whole}


def _finite(shares: dict[str, float]) -> dict[str, float | None]:
    return {name: finite(share) for name, share in shares.items()}
