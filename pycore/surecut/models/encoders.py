"""How a column of numbers, categories or dates becomes features."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.models.sparse import SparseMatrix
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive, HashedTexts, hiding_order
from surecut.schema.times import seconds
from surecut.tables import Column, fold

# Beyond this many standard deviations a value grows only as its logarithm, so that one wild
# cell cannot swamp a linear model. The order of values, which is all a tree sees, is kept.
LINEAR_RANGE = 8.0
LARGEST = 1e150

MIN_CATEGORY_ROWS = 3
MAX_CATEGORIES = 2_000

DAY = 86_400.0
PERIODS = {"time of day": DAY, "day of week": 7 * DAY, "time of year": 365.2425 * DAY}


@dataclass(frozen=True, eq=False)
class NumberEncoder:
    """A standardised number. A missing one is the mean, with a flag if training saw any."""

    kind: ClassVar[str] = "numeric"

    column: str
    centre: float
    scale: float
    flags_missing: bool

    @classmethod
    def fit(cls, column: Column, rows: Indices) -> Self:
        return cls.of_values(column.name, column.numbers(missing=True)[rows])

    @classmethod
    def of_values(cls, name: str, values: Floats) -> Self:
        present = np.clip(values[~np.isnan(values)], -LARGEST, LARGEST)
        return cls(name, *_centre_and_scale(present), len(present) < len(values))

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    def encode(self, column: Column) -> Floats:
        return self.standardised(column.numbers(missing=True))

    def standardised(self, values: Floats) -> Floats:
        missing = np.isnan(values)
        scores = (np.clip(values, -LARGEST, LARGEST) - self.centre) / self.scale
        scores[missing] = 0
        far = np.abs(scores) > LINEAR_RANGE
        excess = np.abs(scores[far]) - LINEAR_RANGE
        scores[far] = np.copysign(LINEAR_RANGE + np.log1p(excess), scores[far])
        return np.column_stack([scores, missing]) if self.flags_missing else scores[:, None]

    def pack(self) -> Archive:
        return Archive(self.kind, vars(self))

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        centre, scale = float(entries["centre"]), float(entries["scale"])
        if not (abs(centre) <= 2 * LARGEST and 1 / LARGEST <= scale <= 2 * LARGEST):
            raise archive.damaged("a column's centre or scale is out of range")
        return cls(str(entries["column"]), centre, scale, bool(entries["flags_missing"]))


def _centre_and_scale(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, with the outer 1% at each end pulled in."""
    ordered = np.sort(values)
    for tail in (1 + len(values) // 100, 0):
        if 2 * tail < len(values) and ordered[tail] < ordered[-1 - tail]:
            sample = np.clip(ordered, ordered[tail], ordered[-1 - tail])
            return float(sample.mean()), max(float(sample.std()), 1 / LARGEST)
    return float(values[0]) if len(values) else 0.0, 1.0


@dataclass(frozen=True, eq=False)
class CategoryEncoder:
    """One feature per category, and a last one for any that is missing, rare or new."""

    kind: ClassVar[str] = "categorical"

    column: str
    categories: HashedTexts

    @classmethod
    def fit(cls, column: Column, rows: Indices) -> Self:
        names, codes, _ = column.categories(missing=True)
        counts = np.bincount(codes[rows] + 1, minlength=len(names) + 1)[1:]
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
        kept = commonest[counts[commonest] >= MIN_CATEGORY_ROWS]
        return cls(column.name, HashedTexts.of(hiding_order([fold(names[code]) for code in kept])))

    @property
    def width(self) -> int:
        return len(self.categories) + 1 if self.categories else 0

    def encode(self, column: Column) -> SparseMatrix:
        spellings, rows = column.distinct
        codes = self.categories.positions(map(fold, spellings))[rows] % self.width
        shape = (column.size, self.width)
        return SparseMatrix(np.arange(column.size), codes, np.ones(column.size), shape)

    def pack(self) -> Archive:
        return Archive(self.kind, {"column": self.column}).with_parts(known=self.categories.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        if "categories" in archive.manifest:
            categories = HashedTexts.of(map(fold, archive.texts("categories")))
        else:
            categories = HashedTexts.unpack(archive.part("known"))
        return cls(str(archive.manifest["column"]), categories)


@dataclass(frozen=True, eq=False)
class DateEncoder:
    """The standardised moment, and where it falls in the day, the week and the year.

    `day_first` is the order that the training dates showed, and None if they showed none.
    """

    kind: ClassVar[str] = "date"

    moment: NumberEncoder
    day_first: bool | None

    @classmethod
    def fit(cls, column: Column, rows: Indices) -> Self:
        day_first = None if column.is_numeric else column.try_dates().day_first
        return cls(NumberEncoder.of_values(column.name, seconds(column)[rows]), day_first)

    @property
    def column(self) -> str:
        return self.moment.column

    @property
    def width(self) -> int:
        return self.moment.width + 2 * len(PERIODS)

    def encode(self, column: Column) -> Floats:
        moments, periods = seconds(column, self.day_first), np.array([*PERIODS.values()])
        angles = 2 * np.pi * (moments[:, None] % periods) / periods
        # Rounded, as the sine of half a turn is not the same speck above zero on every machine.
        waves = np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)])).round(12)
        return np.hstack([self.moment.standardised(moments), waves])

    def pack(self) -> Archive:
        manifest = {**self.moment.pack().manifest, "day_first": self.day_first}
        return Archive(self.kind, manifest, version=2 if self.day_first is None else 1)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        day_first = archive.manifest["day_first"]
        return cls(NumberEncoder.unpack(archive), None if day_first is None else bool(day_first))
