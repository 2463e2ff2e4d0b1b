"""Rows that have no label, which may be left out only if the others are a fair sample."""

from collections.abc import Iterable

import numpy as np

from surecut.errors import RefusalError, quoted
from surecut.numerics.arrays import Bools, Floats
from surecut.tables import Column

_FEW_UNLABELLED = 0.02
_SMALL_DISTANCE = 0.1
# Kolmogorov's statistic passes this by chance about one time in 100,000.
_BEYOND_CHANCE = 2.5


def unlabelled_rows(label: Column) -> Bools:
    """Empty cells, and `NA` among numbers."""
    if not label.is_numeric:
        return label.nulls
    values, unreadable = label.try_numbers()
    return np.isnan(values) & ~unreadable


def refuse_selective_labels(label: Column, unlabelled: Bools, scores: Iterable[Column]) -> None:
    """Refuse labels that were given by score, as when only the alerts were reviewed."""
    if not _FEW_UNLABELLED < unlabelled.mean() < 1:
        return
    for score in scores:
        values = score.try_numbers().values
        if _differ(*(values[rows & ~np.isnan(values)] for rows in (unlabelled, ~unlabelled))):
            raise RefusalError(
                f"Column {quoted(label.name)} is blank in {np.count_nonzero(unlabelled):,} of "
                f"{label.size:,} rows, and those differ from the rest in {quoted(score.name)}. "
                "The labelled rows are then no fair sample, and a promise made on them would be "
                "false for the others. Label a random sample of all the rows, and give that."
            )


def _differ(one: Floats, other: Floats) -> bool:
    if not (len(one) and len(other)):
        return False
    pooled = np.concatenate([one, other])
    first, second = (np.searchsorted(np.sort(x), pooled, "right") / len(x) for x in (one, other))
    distance, size = np.abs(first - second).max(), 1 / (1 / len(one) + 1 / len(other))
    return bool(distance > max(_SMALL_DISTANCE, _BEYOND_CHANCE / np.sqrt(size)))
