"""The values that the actual can take: never below zero, say, or always a whole number."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.numerics.arrays import Bools, Floats

# An extreme value is taken for a hard limit if this share of the rows, and this many, sit on it.
LIMIT_SHARE = 0.01
LIMIT_ROWS = 5


@dataclass(frozen=True)
class Support:
    """Actual values lie from `minimum` to `maximum`, and are integers if `whole`."""

    minimum: float = -math.inf
    maximum: float = math.inf
    whole: bool = False

    @classmethod
    def suggested_by(cls, actual: Floats) -> Self:
        """What these rows do not refute: zero as a floor, whole numbers, a pile on an extreme."""
        if not len(actual):
            return cls(0.0, math.inf, True)
        low, high = float(actual.min()), float(actual.max())
        pile = max(LIMIT_SHARE * len(actual), LIMIT_ROWS)
        if np.count_nonzero(actual == low) < pile:
            low = 0.0 if low >= 0 else -math.inf
        if np.count_nonzero(actual == high) < pile:
            high = math.inf
        return cls(low, high, _are_whole(actual))

    def breaches(self, actual: Floats) -> tuple[Bools, Bools, Bools]:
        """Which rows break the minimum, the maximum and wholeness."""
        fractional = actual != np.rint(actual) if self.whole else np.zeros(len(actual), bool)
        return actual < self.minimum, actual > self.maximum, fractional

    def kept_by(self, actual: Floats) -> Self:
        """Those parts that no row breaks."""
        return type(self)(
            self.minimum if actual.min(initial=math.inf) >= self.minimum else -math.inf,
            self.maximum if actual.max(initial=-math.inf) <= self.maximum else math.inf,
            self.whole and _are_whole(actual),
        )

    def narrow(self, ends: Floats) -> None:
        """Take the values that cannot occur out of the intervals [2, rows]. None becomes empty."""
        if self.whole:
            first, last = np.ceil(ends[0]), np.floor(ends[1])
            # Adding zero turns -0 into 0.
            ends[0], ends[1] = np.minimum(first, last) + 0.0, np.maximum(first, last) + 0.0
        if self.minimum > -math.inf or self.maximum < math.inf:
            ends.clip(self.minimum, self.maximum, out=ends)


def _are_whole(values: Floats) -> bool:
    return all((part == np.rint(part)).all() for part in (values[:8], values))
