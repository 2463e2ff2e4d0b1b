"""Whether score vectors have changed their unit, and not merely their mix of events.

A binning rule is meant for other mixes: the rows of one class fill that class's template. Their
scores can be far larger than is usual, but stay within the range. They can be far smaller in one
column, but the other columns then change too.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.stats.magnitudes import rescaling

# A factor of 4, in the steps of `magnitude_counts`.
_FOURFOLD = 4
_BEYOND_CHANCE = 1e-5


class Sizes(NamedTuple):
    """One column's `magnitude_counts`, then and now, and whether many left the known range."""

    before: Mapping[int, int]
    after: Mapping[int, int]
    outside: bool


def rescaled_columns(columns: Mapping[str, Sizes]) -> dict[str, float]:
    """The columns that are in another unit, and about how many times larger each has become."""
    known = {name: sizes for name, sizes in columns.items() if sizes.before and sizes.after}
    grown = {name: rescaling(s.before, s.after) or 1 for name, s in known.items() if s.outside}
    shrunk = {name: factor for name, sizes in known.items() if (factor := _shrinkage(sizes))}
    another_mix = any(_differs(sizes) for name, sizes in known.items() if name not in shrunk)
    return {name: f for name, f in grown.items() if f > 1} | ({} if another_mix else shrunk)


def _shrinkage(sizes: Sizes) -> float | None:
    """The factor by which the median has fallen, if it and the top have both fallen fourfold."""
    steps, before, after = _cumulative(sizes)
    fall = steps[np.argmax(before >= 0.5)] - steps[np.argmax(after >= 0.5)]
    as_small = before[steps < max(sizes.after) + _FOURFOLD][-1]
    by_chance = as_small ** sum(sizes.after.values())
    return float(2 ** (-fall / 2)) if fall >= _FOURFOLD and by_chance < _BEYOND_CHANCE else None


def _differs(sizes: Sizes) -> bool:
    """Whether the Kolmogorov distance is large, with an allowance for few rows."""
    _, before, after = _cumulative(sizes)
    return bool(np.abs(before - after).max() > 0.15 + 1.5 / math.sqrt(sum(sizes.after.values())))


def _cumulative(sizes: Sizes) -> tuple[Floats, Floats, Floats]:
    """Every step that occurs, and the share of numbers up to it, before and after."""
    steps = sorted({*sizes.before, *sizes.after})
    before, after = (np.cumsum([counts.get(step, 0) for step in steps]) for counts in sizes[:2])
    return np.array(steps, np.float64), before / before[-1], after / after[-1]
