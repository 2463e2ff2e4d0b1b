"""How good some intervals turned out to be."""

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Bools, Floats, as_floats
from surecut.regression.calibration import Bounds


def covered(bounds: Bounds, actual: Floats) -> Bools:
    return (bounds.lower <= actual) & (actual <= bounds.upper)


def interval_score(
    lower: ArrayLike, upper: ArrayLike, actual: ArrayLike, coverage: float = 0.9
) -> float:
    """The mean interval score (Winkler, 1972): the width, plus a price for each miss.

    For one row it is (upper - lower) + 2 d / (1 - coverage), where d is the distance from the
    actual value to the interval. The true quantiles minimise it, so lower is better.

    Parameters
    ----------
    lower, upper, actual : array_like of shape (rows,)
    coverage : float
        The coverage that the intervals aim at.

    Examples
    --------
    >>> interval_score([0, 0], [2, 2], [1, 3], coverage=0.5)
    4.0
    """
    low, high = as_floats(lower, "lower", 1), as_floats(upper, "upper", 1)
    values = as_floats(actual, "actual", 1)
    missed_by = np.maximum(low - values, 0) + np.maximum(values - high, 0)
    return float(np.mean(high - low + 2 * missed_by / (1 - coverage)))
