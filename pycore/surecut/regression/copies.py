"""Which rows of predictions and actual values are copies of each other."""

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.stats.copies import copy_groups
from surecut.stats.splits import count_groups

# Ties are put down to chance if they are at most this many times as common as near misses suggest.
CHANCE_FACTOR = 1.5
# If more rows than this repeat, they count once whatever the near misses say.
MOST_CHANCE_REPEATS = 1 / 3


def copied_rows(prediction: Floats, actual: Floats) -> Indices | None:
    """A code for each row, which copies share; None if there are none.

    `copy_groups` takes its columns to be independent. These two are not, so in a large table of
    rounded values it sees more ties than it expects. Near misses tell how many chance explains.
    """
    groups = copy_groups([prediction, actual])
    if groups is None or count_groups(groups, 0) < (1 - MOST_CHANCE_REPEATS) * len(actual):
        return groups
    first, second = (np.unique(each, return_inverse=True)[1] for each in (prediction, actual))
    cells, counts = np.unique(first * (second.max() + 2.0) + second, return_counts=True)
    sizes = counts.astype(np.float64)
    # Under a smooth distribution, a cell holds as many ordered pairs as it shares with the next.
    ties, near_misses = sizes @ (sizes - 1), (sizes[1:] * sizes[:-1]) @ (np.diff(cells) == 1)
    return groups if ties > CHANCE_FACTOR * near_misses else None
