"""Applying a rule to a whole table, in steps."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from surecut.steps import Progress, Steps
from surecut.tables import Table

ROWS_PER_STEP = 50_000


def by_blocks(answers: Callable[[Table], Mapping[str, Any]], table: Table) -> Steps[dict[str, Any]]:
    """The columns that `answers` gives for one block of rows after another, joined."""
    parts = []
    for start in range(0, table.n_rows or 1, ROWS_PER_STEP):
        yield Progress("Applying the rule", start / (table.n_rows or 1))
        parts.append(
            answers(table.take(np.arange(start, min(start + ROWS_PER_STEP, table.n_rows))))
        )
    joined = {}
    for name in parts[0]:
        joined[name] = np.concatenate([part[name] for part in parts])
        yield Progress("Applying the rule", 1)
    return joined
