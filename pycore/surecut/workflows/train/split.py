"""The four-way split: 60% of rows train, 10% calibrate, 10% certify and 20% test."""

from typing import NamedTuple

import numpy as np

from surecut.classifier.held_out import Split
from surecut.errors import RefusalError
from surecut.numerics.arrays import Indices
from surecut.parameters import Switch
from surecut.schema.groups import repeated_items
from surecut.stats.splits import joined_groups, one_per_group, random_split
from surecut.steps import Progress, Steps
from surecut.workflows.train.reading import Labelled
from surecut.workflows.wording import counted

SHARES = (0.6, 0.1, 0.1, 0.2)
FEWEST_ITEMS = 10

REPEATS = Switch(
    "join_repeats",
    "Keep repeats together",
    default=True,
    advanced=True,
    help="Rows with the same text, and copies of a row, stay on one side and count as one.",
)


class Parts(NamedTuple):
    """`groups` joins the user's groups and the `n_repeats` rows that repeat an earlier one."""

    training: Indices
    held_out: Split
    groups: Indices | None
    n_repeats: int


def split_rows(labelled: Labelled, join_repeats: bool, seed: int) -> Steps[Parts]:
    """One random row stands for each group that certifies or tests, so these are independent."""
    yield Progress("Splitting the rows")
    table = labelled.table
    repeats = repeated_items(table, labelled.kinds) if join_repeats else None
    named = table.column(labelled.group_name).categories().codes if labelled.group_name else None
    groups = joined_groups(named, repeats)
    _check_enough(table.name, table.n_rows, _distinct(groups, table.n_rows))
    rng = np.random.default_rng(seed)
    training, calibrate, *rest = random_split(table.n_rows, SHARES, rng, groups)
    held_out = Split(calibrate, *(one_per_group(rows, groups, rng) for rows in rest))
    return Parts(training, held_out, groups, table.n_rows - _distinct(repeats, table.n_rows))


def _distinct(codes: Indices | None, n_rows: int) -> int:
    return n_rows if codes is None else len(np.unique(codes))


def _check_enough(name: str, n_rows: int, n_items: int) -> None:
    if n_items >= FEWEST_ITEMS:
        return
    found, advice = counted(n_rows, "labelled row"), "Add labelled rows."
    if n_items < n_rows:
        found += f" in {counted(n_items, 'group')} of related or repeated rows"
        advice = f"Add rows, or check the group and {REPEATS.key} settings."
    raise RefusalError(
        f"{name} has {found}. It takes at least {FEWEST_ITEMS} to train, calibrate, certify and "
        f"test, and about a thousand to certify a low risk. {advice}"
    )
