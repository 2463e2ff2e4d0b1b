"""Target leakage: columns from which, alone, the label of almost every row can be read."""

from collections.abc import Mapping

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.schema.groups import FEW_SITES
from surecut.schema.kinds import ColumnKind, comparable
from surecut.tables import Table

# A column gives the target away when it leaves less than this share of the disorder of labels.
DISORDER_LEFT = 0.02
FEWEST_CHANGES = 15


def leaking_columns(
    table: Table, kinds: Mapping[str, ColumnKind], labels: Indices, rows: Indices
) -> list[str]:
    """The columns whose value, or whose order if they are numbers, settles these rows' labels."""
    shuffled = np.random.default_rng(0).permutation(rows)
    return [
        name
        for name, values in comparable(table, kinds).items()
        if _gives_away(values[shuffled], labels[shuffled], ordered=kinds[name] != "categorical")
    ]


def hidden_groups(table: Table, kinds: Mapping[str, ColumnKind], labels: Indices) -> list[str]:
    """Columns of many codes, each with one label: an identifier under a name that hides it."""
    found, shuffled = [], np.random.default_rng(0).permutation(len(labels))
    for name, values in comparable(table, kinds).items():
        if kinds[name] == "date" or (values % 1 > 0).any():
            continue
        many = len(np.unique(values)) > max(FEW_SITES, 2 * (labels.max() + 1))
        drawn = values[shuffled], labels[shuffled]
        if many and _gives_away(*drawn, ordered=False):
            # Numbers whose very order settles the label are a measurement.
            changes = np.count_nonzero(np.diff(labels[np.argsort(values)]))
            if kinds[name] == "categorical" or changes > labels.max() + 2:
                found.append(name)
    return found


def _gives_away(values: Floats, labels: Indices, *, ordered: bool) -> bool:
    """Sort the rows by value, and count how often the label changes between neighbours."""
    order = np.argsort(values, kind="stable")
    changes = np.diff(labels[order]) != 0
    shares = np.bincount(labels) / len(labels)
    if ordered:
        unavoidable = int(np.count_nonzero(shares)) - 1
    else:
        changes, unavoidable = changes[np.diff(values[order]) == 0], 0
    by_chance = len(changes) * (1 - shares @ shares) - unavoidable
    telling = by_chance >= FEWEST_CHANGES and len(changes) >= len(labels) / 2
    return bool(telling and np.count_nonzero(changes) - unavoidable <= DISORDER_LEFT * by_chance)
