"""What a rule's label sets and answers came to on the test rows."""

import math
from dataclasses import dataclass

import numpy as np

from surecut.classifier.sets import Cutoffs
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.stats.abstention import Certificate
from surecut.stats.planner import Plan


@dataclass(frozen=True, eq=False)
class Tally:
    """How many `rows` there are in each class or segment, and how many of them are `hits`."""

    rows: Indices
    hits: Indices

    @classmethod
    def of(cls, codes: Indices, hit: Bools, size: int) -> "Tally":
        known = codes >= 0
        return cls(*(np.bincount(codes[rows], minlength=size) for rows in (known, known & hit)))

    @property
    def rates(self) -> Floats:
        """NaN where there are no rows."""
        return self.hits / np.where(self.rows > 0, self.rows, np.nan)

    @property
    def margins(self) -> tuple[Floats, Floats]:
        """Wilson's 95% interval of each rate: for drawing, and quick enough to follow a slider."""
        z, rows = 1.96, self.rows.astype(np.float64)
        centre = (self.hits + z**2 / 2) / (rows + z**2)
        half = z * np.sqrt(rows * self.rates * (1 - self.rates) + z**2 / 4) / (rows + z**2)
        return centre - half, centre + half

    @property
    def overall(self) -> float:
        return float(self.hits.sum() / self.rows.sum()) if self.rows.any() else math.nan


@dataclass(frozen=True, eq=False)
class SetOutcome:
    """`sizes[s]` rows had a set of s labels.

    The true coverage of this one calibration is at least `floor` with probability 1 - delta. It has
    no ceiling, since ties and the answered predictions add to the sets.
    With several cut-offs, that is the floor of the one that rests on the fewest rows.
    """

    cutoffs: Cutoffs
    floor: float
    sizes: Indices
    by_class: Tally
    by_segment: Tally | None
    coverage: float

    @property
    def mean_size(self) -> float:
        return float(np.average(np.arange(len(self.sizes)), weights=self.sizes))


@dataclass(frozen=True, eq=False)
class AnswerOutcome:
    """`by_class` counts the answers, and the right ones, in each predicted class.

    Each test row was `answered`, or not, by thresholds that it had no say in. `share` is what the
    rule's own `thresholds` answer. The true precisions are all above `precision_bounds` with
    probability 1 - delta.
    """

    thresholds: Floats
    by_class: Tally
    precision_bounds: Floats
    share: float
    answered: Bools


@dataclass(frozen=True)
class Outlook:
    """What more labels would allow. Only if nothing was certified are there the last two."""

    plan: Plan
    cheapest: Plan | None = None
    nearest: tuple[float, Certificate] | None = None
