"""Random splits of rows that keep each group on one side."""

from collections.abc import Sequence

import numpy as np

from surecut.numerics.arrays import Indices


def random_split(
    n_rows: int, shares: Sequence[float], rng: np.random.Generator, groups: Indices | None = None
) -> list[Indices]:
    """Disjoint, sorted row numbers for each of `shares`, which add up to 1.

    With `groups`, one code per row, the shares are of groups: were a group's size to decide its
    part, the parts would no longer be samples of one population. How the groups are numbered makes
    no difference, and no part is empty while there are enough groups to go round.
    """
    units = np.arange(n_rows) if groups is None else _numbered_by_appearance(groups)
    n_units = int(units.max(initial=-1)) + 1
    ends = np.rint(np.cumsum(shares) / np.sum(shares) * n_units).astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    for empty in np.flatnonzero(sizes == 0):
        if sizes.max() > 1:
            sizes[np.argmax(sizes)] -= 1
            sizes[empty] = 1
    parts = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))[units]
    return [np.flatnonzero(parts == part) for part in range(len(sizes))]


def one_per_group(rows: Indices, groups: Indices | None, rng: np.random.Generator) -> Indices:
    """One of `rows`, drawn at random, from each group among them: these are independent."""
    if groups is None:
        return rows
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[np.unique(groups[shuffled], return_index=True)[1]])


def _numbered_by_appearance(groups: Indices) -> Indices:
    _, first_rows, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]
