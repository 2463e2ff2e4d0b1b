"""What a rule remembers of one input column, and how new cells compare with that."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive, HashedTexts, hiding_order
from surecut.schema.labels import TRUTH_VALUES
from surecut.schema.times import counts_from_1970
from surecut.stats.magnitudes import magnitude_counts
from surecut.tables import Column, fold
from surecut.tables.spelling import MISSING_TEXT

# A score's unit is part of the promise. A scope column holds the values that the promise is for.
# A gradient is a score to be binned: its unit is fixed, but rows of one class alone may come.
Role: TypeAlias = Literal["numeric", "categorical", "date", "text", "score", "gradient", "scope"]
# What was counted in new cells: a fault's name, or a step of magnitude.
Tally: TypeAlias = Mapping[Any, int]

# Where more rows than this share had a value of their own, a new value is nothing unusual.
USUAL_NOVELTY = 0.005
_SAMPLE_ROWS = 5_000
_RARE = 0.02


class Cells(NamedTuple):
    """New cells in the form that the rule knows, the rows with each fault, and their tally."""

    column: Column
    faults: dict[str, Bools]
    tally: Counter[Any]


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """A column's shares and rounded range, and hashes of its values. It holds no cell.

    Attributes
    ----------
    blank, novel : float
        The shares of rows that were blank, and that had a value which no other row had.
    low, high : float
        Numbers outside these limits were never seen, nor anything near them.
    fractions, zeros : float
        The shares of numbers between 0 and 1, and of those that were 0.
    magnitudes : dict
        How many numbers were of each size: see `magnitude_counts`.
    truth : tuple of str
        How no and yes were written, if the column held nothing else.
    """

    name: str
    role: Role
    blank: float = 0.0
    novel: float = 0.0
    low: float = -math.inf
    high: float = math.inf
    fractions: float = 1.0
    magnitudes: Mapping[int, int] = field(default_factory=dict)
    known: HashedTexts | None = None
    truth: tuple[str, ...] = ()
    zeros: float = 1.0

    @classmethod
    def of(cls, column: Column, role: Role, limits: tuple[float, float] | None = None) -> Self:
        """`limits` are those of the numbers' unit, if it has any."""
        if role in ("numeric", "score", "gradient"):
            return cls._of_numbers(column.name, role, column.numbers(missing=True), limits)
        if role in ("date", "text"):
            return cls(column.name, role, blank=float(missing_cells(column).mean()))
        keys, codes = _folded(column)
        counts: Counter[str] = Counter()
        for key, count in zip(keys, np.bincount(codes).tolist(), strict=True):
            counts[key] += count
        blanks = sum(counts.pop(key, 0) for key in MISSING_TEXT)
        # Good and Turing: values seen once tell how often a value will be one never seen.
        once = 0 if role == "scope" else sum(count == 1 for count in counts.values())
        return cls(
            column.name,
            role,
            blank=blanks / column.size,
            novel=once / column.size,
            known=HashedTexts.of(hiding_order(list(counts))),
            truth=next((pair for pair in TRUTH_VALUES if set(counts) == set(pair)), ()),
        )

    def read(self, column: Column) -> Cells:
        """Faults are named "blank", "unreadable", "unknown", "outside", "zero" and "fraction"."""
        if self.truth:
            column = _respelled(column, self.truth)
        if self.role in ("numeric", "score", "gradient"):
            return self._read_numbers(column)
        if self.role == "date":
            return self._read_dates(column)
        faults = {"blank": missing_cells(column)}
        if self.known is not None:
            keys, codes = _folded(column)
            faults["unknown"] = (self.known.positions(keys) < 0)[codes] & ~faults["blank"]
        return _tallied(column, faults)

    def usual_share(self, fault: str) -> float:
        """How many of the profiled rows had this fault. Zero makes such a row abstain."""
        novel = self.novel if self.novel > USUAL_NOVELTY else 0.0
        if fault == "zero":
            # Where zeros were common, the mix of classes can make them as common as it likes.
            return max(self.zeros, _RARE / 10) if self.zeros < _RARE else 1.0
        if fault == "fraction":
            share = sum(self.magnitudes.get(step, 0) for step in (-2, -1, 0)) / max(
                sum(self.magnitudes.values()), 1
            )
            return max(share, _RARE / 10) if self.role == "score" and self.fractions < 0.9 else 1.0
        return {"blank": self.blank, "unknown": novel}.get(fault, 0.0)

    def pack(self) -> Archive:
        manifest = {each.name: getattr(self, each.name) for each in fields(self)}
        manifest |= {key: repr(manifest[key]) for key in ("low", "high")}
        manifest["magnitudes"] = sorted(self.magnitudes.items())
        archive = Archive("column", {**manifest, "known": None}, version=2)
        return archive if self.known is None else archive.with_parts(known=self.known.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries, truth = archive.manifest, archive.texts("truth")
        shares = {
            key: float(entries.get(key, 1)) for key in ("blank", "novel", "fractions", "zeros")
        }
        low, high = float(entries["low"]), float(entries["high"])
        sizes = {int(step): int(count) for step, count in entries["magnitudes"]}
        possible = (
            entries["role"] in get_args(Role)
            and truth in ((), *TRUTH_VALUES)
            and all(0 <= share <= 1 for share in shares.values())
            and all(abs(step) < 2**12 and 0 < count < 2**31 for step, count in sizes.items())
        )
        if not (possible and low <= high):
            raise archive.damaged("the profile of a column is impossible")
        known = HashedTexts.unpack(archive.part("known")) if entries["known"] else None
        return cls(
            str(entries["name"]), entries["role"], shares["blank"], shares["novel"], low, high,
            shares["fractions"], sizes, known, truth, shares["zeros"],
        )  # fmt: skip

    @classmethod
    def _of_numbers(
        cls, name: str, role: Role, values: Floats, limits: tuple[float, float] | None
    ) -> Self:
        present = values[~np.isnan(values)]
        if not present.size:
            return cls(name, role, blank=1.0)
        low, high = limits or _widened(float(present.min()), float(present.max()))
        binary = role == "numeric" and bool(((present == 0) | (present == 1)).all())
        return cls(
            name,
            role,
            blank=1 - len(present) / len(values),
            low=low,
            high=high,
            fractions=(_count_fractions(present) + 1) / (len(present) + 1),
            magnitudes=magnitude_counts(_thinned(present)),
            zeros=float(np.mean(present == 0)) if role != "gradient" else 1.0,
            truth=("0", "1") if binary else (),
        )

    def _read_numbers(self, column: Column) -> Cells:
        values, unreadable = column.try_numbers()
        absent, outside = np.isnan(values), (values < self.low) | (values > self.high)
        if unreadable.any():
            column = Column.of_values(column.name, column.origin, values)
        faults = {"blank": absent & ~unreadable, "unreadable": unreadable, "outside": outside}
        faults |= {"zero": values == 0, "fraction": (values >= 0.5) & (values <= 1)}
        cells = _tallied(column, faults)
        cells.tally.update(numbers=len(values) - int(absent.sum()))
        cells.tally.update(fractions=_count_fractions(values))
        if self.role == "numeric":
            cells.tally.update(whole=int(np.count_nonzero(values == np.floor(values))))
        cells.tally.update(
            magnitude_counts(_thinned(values[outside if self.role == "score" else ~absent]))
        )
        return cells

    def _read_dates(self, column: Column) -> Cells:
        """Dates that could be either way round are left for the rule to settle or refuse."""
        if counts_from_1970(column):
            unreadable = column.try_numbers().unreadable
        else:
            found = column.try_dates()
            unreadable = found.unreadable & ~found.ambiguous
        faults = {"blank": missing_cells(column) & ~unreadable, "unreadable": unreadable}
        if unreadable.any():
            cells = np.where(unreadable, "", column.cells)
            column = Column.of_text(column.name, column.origin, cells)
        return _tallied(column, faults)


def _tallied(column: Column, faults: dict[str, Bools]) -> Cells:
    counts = {fault: int(np.count_nonzero(rows)) for fault, rows in faults.items()}
    found = {fault: faults[fault] for fault in faults if counts[fault]}
    return Cells(column, found, Counter(rows=column.size, **counts))


def _folded(column: Column) -> tuple[list[str], Indices]:
    spellings, codes = column.distinct
    return list(map(fold, spellings)), codes


def missing_cells(column: Column) -> Bools:
    spellings, codes = column.distinct
    return np.array([cell.strip().casefold() in MISSING_TEXT for cell in spellings], bool)[codes]


def written_texts(column: Column) -> list[str]:
    """The column's texts, with a blank for a cell such as NA."""
    cells = zip(column.texts(), missing_cells(column).tolist(), strict=True)
    return ["" if missing else text for text, missing in cells]


def _respelled(column: Column, truth: tuple[str, ...]) -> Column:
    """`True`, `yes` and `1` are one value, written as the rule knows it."""
    if column.is_numeric and truth == ("0", "1"):
        return column
    meanings = {word: truth[at] for pair in TRUTH_VALUES for at, word in enumerate(pair)}
    spellings, codes = column.distinct
    cells = np.array([meanings.get(fold(cell), cell) for cell in spellings], column.cells.dtype)
    return Column.of_text(column.name, column.origin, cells[codes])


def _widened(least: float, most: float) -> tuple[float, float]:
    """The range with its own width added at each end, rounded so that it gives no cell away."""
    width = (most - least) or abs(most) or 1.0
    if not 1e-300 < width < 1e300:
        return -math.inf, math.inf
    step = 10.0 ** math.floor(math.log10(width))
    return math.floor((least - width) / step) * step, math.ceil((most + width) / step) * step


def _count_fractions(values: Floats) -> int:
    return int(np.count_nonzero((values >= 0) & (values <= 1.01)))


def _thinned(values: Floats) -> Floats:
    return values[:: len(values) // _SAMPLE_ROWS + 1]
