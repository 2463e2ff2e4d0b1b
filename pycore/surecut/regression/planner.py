"""How many labelled rows a coverage takes."""

import math

from surecut.numerics.tails import normal_quantile
from surecut.regression.settings import Settings


def least_rows(settings: Settings, n_segments: int = 1) -> int:
    """The calibrating rows, in each segment, below which no finite interval keeps the promise.

    The largest of n scores covers n / (n + 1) on average, and covers less than c with
    probability cⁿ.
    """
    coverage = settings.coverage
    least = math.ceil(coverage / (1 - coverage) - 1e-9)
    if settings.strict:
        return max(least, math.ceil(math.log(settings.delta / n_segments) / math.log(coverage)))
    return least


def rows_for_margin(settings: Settings, margin: float) -> int:
    """The calibrating rows with which the true coverage is within `margin` of its mean.

    That coverage is a Beta variable of variance c (1 - c) / (n + 2), and nearly normal; it stays
    within the margin with probability 1 - delta.
    """
    z = float(normal_quantile(1 - settings.delta / 2))
    rows = math.ceil(settings.coverage * (1 - settings.coverage) * (z / margin) ** 2 - 2)
    return max(rows, least_rows(settings))
