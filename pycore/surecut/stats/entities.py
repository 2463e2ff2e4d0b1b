"""Rows of one person or item whose identifier has been dropped, as after a join.

Such rows differ in some columns, so they are no copies. But they agree in the measurements that
came from the other table, and in their label.
"""

from collections.abc import Sequence

import numpy as np

from surecut.numerics.arrays import Floats, Indices, all_differ

_FEWEST_ENTITIES = 30
_FEWEST_VALUES = 15
# Labels within an entity disagree at most this often, relative to those of two neighbours.
_DISAGREEMENT = 0.25


def entity_groups(columns: Sequence[Floats], labels: Indices) -> Indices | None:
    """A code for each row, shared by the rows of one entity; None if no entities show.

    One column must tell the entities apart, and a second, which does not follow from the first by
    any smooth rule, must be constant within each.

    Examples
    --------
    >>> rng, customer = np.random.default_rng(0), np.arange(500) // 5
    >>> income, age, label = rng.random(100), rng.integers(18, 80, 100), rng.integers(2, size=100)
    >>> len(set(entity_groups([income[customer], age[customer]], label[customer])))
    100
    """
    repeating = [column for column in columns if not all_differ(column)]
    for key in repeating if len(repeating) > 1 else ():
        _, first_rows, codes, sizes = np.unique(
            key, return_index=True, return_inverse=True, return_counts=True
        )
        plausible = (
            _FEWEST_ENTITIES <= len(sizes) <= 0.8 * len(key) and sizes.max() <= len(key) / 10
        )
        if plausible and _labels_agree(labels, first_rows, codes):
            others = (other for other in repeating if other is not key)
            if any(_belongs_to_entities(other, first_rows, codes) for other in others):
                return codes
    return None


def _labels_agree(labels: Indices, first_rows: Indices, codes: Indices) -> bool:
    """Far better than those of neighbouring values, which a telling column makes agree too."""
    own = labels[first_rows]
    within = np.count_nonzero(labels != own[codes]) / (len(codes) - len(own))
    between = np.count_nonzero(np.diff(own))
    return bool(between >= 10 and within <= _DISAGREEMENT * between / len(own))


def _belongs_to_entities(column: Floats, first_rows: Indices, codes: Indices) -> bool:
    own = column[first_rows]
    values, ranks = np.unique(own, return_inverse=True)
    if len(values) < _FEWEST_VALUES or np.mean(np.abs(column - own[codes]) > 0) > 0.05:
        return False
    # Unrelated neighbours lie a third of the ranks apart, and a smooth rule keeps them close.
    return bool(np.abs(np.diff(ranks)).mean() > len(values) / 8)
