"""One column of a table: its cells as written, and their readings as numbers, labels or dates."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.tables import spelling
from surecut.tables.values import TEXT as TEXT
from surecut.tables.values import Cells as Cells
from surecut.tables.values import Distinct, Given, Moments, Typed, given, is_from_frame_library

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Origin:
    """Where a table came from. `row_number` turns a position into the row a spreadsheet shows."""

    name: str
    row_number: Callable[[int], int] = int
    decimal_mark: str | None = "."


class Categories(NamedTuple):
    """`names[codes[i]]` is row i's value, -1 if missing. `merged` lists the spellings joined."""

    names: tuple[str, ...]
    codes: Indices
    merged: tuple[str, ...] = ()


class Numbers(NamedTuple):
    """`values` is NaN where a cell is missing, and also where it is `unreadable`."""

    values: Floats
    unreadable: Bools


class Dates(NamedTuple):
    """`values` is NaT where a cell is missing, and also where it is `unreadable`.

    `ambiguous` marks those unreadable cells that are a date in either order of day and month.
    `day_first` is the order that was given or that the cells show, and None if neither.
    """

    values: Moments
    unreadable: Bools
    ambiguous: Bools
    day_first: bool | None


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """A named column. Its text, and each reading of it, is derived on first use.

    `from_index` marks a level of a data frame's index.
    """

    name: str
    origin: Origin
    size: int
    source: Given
    from_index: bool = False

    @classmethod
    def of_text(cls, name: str, origin: Origin, cells: Cells) -> "Column":
        return cls(name, origin, len(cells), Given(lambda: cells))

    @classmethod
    def of_values(cls, name: str, origin: Origin, values: Any) -> "Column":
        """From a list, array or series. Booleans read `true` or `false`; NaN is blank."""
        if isinstance(values, Column):
            return values.renamed(name)
        if is_from_frame_library(values):
            from surecut.tables.frames import given_series

            return cls(name, origin, len(values), given_series(values))
        source = given(values, name)
        return cls(name, origin, len(values), source)

    @property
    def typed(self) -> Typed | None:
        """The type that the values were given in. None for a CSV's cells, and for mixed types."""
        return self.source.typed

    def renamed(self, name: str) -> "Column":
        return replace(self, name=name, source=replace(self.source, cells=lambda: self.cells))

    def take(self, rows: Indices) -> "Column":
        """These rows. Errors still give their numbers in the file."""
        origin = replace(self.origin, row_number=lambda row: self.origin.row_number(int(rows[row])))
        source = replace(self.source, cells=lambda: self.cells).take(rows)
        return replace(self, origin=origin, size=len(rows), source=source)

    @cached_property
    def cells(self) -> Cells:
        """The text exactly as it was written."""
        return self.source.cells()

    @cached_property
    def nulls(self) -> Bools:
        """Where there is no value at all: a null, NaN or empty cell, but never the text `NA`."""
        if self.source.numbers is not None:
            return np.isnan(self.source.numbers)
        if (items := self.source.items) is not None:
            return np.array([not hasattr(item, "__len__") for item in items], bool)
        if distinct := self.source.distinct:
            return np.array([not text.strip() for text in distinct.spellings], bool)[distinct.codes]
        return np.asarray(np.strings.strip(self.cells) == "")

    @cached_property
    def distinct(self) -> Distinct:
        return self.source.distinct or Distinct.of(self.texts())

    def texts(self, rows: slice = slice(None)) -> list[str]:
        """The cells as a list. A run of `rows` costs little more than its own length."""
        if distinct := self.source.distinct:
            return distinct.texts(rows)
        # A file's whole column is parsed once, and kept as `cells`.
        if self.source.texts and (self.typed or rows != slice(None)):
            return self.source.texts(rows)
        texts: list[str] = self.cells[rows].tolist()
        return texts

    def at(self, rows: Indices) -> list[str]:
        """A few cells for display. Numbers are written afresh, to spare reading all the text."""
        if self.source.distinct:
            return self.source.distinct.texts(rows)
        numbers = self.source.numbers
        if (
            numbers is None
            and self.source.texts
            and "cells" not in vars(self)
            and len(rows) <= SAMPLE_ROWS
        ):
            return [self.texts(slice(row, row + 1))[0] for row in rows.tolist()]
        # Past 15 digits a float no longer holds an identifier.
        if numbers is None or "cells" in vars(self) or (np.abs(numbers[rows]) >= 1e15).any():
            return list(self.cells[rows].tolist())
        return ["" if np.isnan(value) else f"{value:.15g}" for value in numbers[rows]]

    def head(self, count: int) -> list[str]:
        return self.at(np.arange(min(count, self.size)))

    @cached_property
    def is_numeric(self) -> bool:
        if self.source.numbers is not None:
            return True
        return spelling.mostly_numbers(self._sample)

    def numbers(self, *, missing: bool = False) -> Floats:
        """Finite numbers, and with `missing` NaN for a missing cell. Do not write to the result."""
        values, words, ambiguous = self._parsed
        self.refuse(words, "where a number is needed")
        self.refuse(
            ambiguous,
            "which could have a decimal mark or a thousands separator",
            "Save the file comma-separated, with decimal points and no thousands separators",
        )
        unusable = np.isinf(values) if missing else ~np.isfinite(values)
        self.refuse(unusable, "where a finite number is needed")
        return values

    def try_numbers(self) -> Numbers:
        """Marks the cells that `numbers(missing=True)` would refuse: words, infinities and more."""
        values, words, ambiguous = self._parsed
        unreadable = words | ambiguous | np.isinf(values)
        return Numbers(np.where(unreadable, np.nan, values), unreadable)

    def categories(
        self,
        *,
        missing: bool = False,
        exact: bool = False,
        missing_texts: Collection[str] = spelling.MISSING_TEXT,
    ) -> Categories:
        """The distinct values in natural order.

        Spellings that `fold` alike become the commonest of them, unless `exact`. An empty cell is
        missing, as are `missing_texts` in any letter case: give `()` to keep a class called NA.
        """
        absent = {"", *map(spelling.fold, missing_texts)}
        spellings, codes = self.distinct
        counts = np.bincount(codes, minlength=len(spellings))
        keys = [text.strip() if exact else spelling.fold(text) for text in spellings]
        chosen: dict[str, str] = {}
        for position in np.argsort(-counts, kind="stable").tolist():
            key, text = keys[position], spellings[position].strip()
            if key.casefold() not in absent:
                chosen.setdefault(key, key if key.lstrip("+-").isdigit() else text)
        rank = {key: index for index, key in enumerate(sorted(chosen, key=_natural_order))}
        recoded = np.array([rank.get(key, -1) for key in keys], np.intp)[codes]
        if not missing:
            self.refuse(recoded < 0, "where a value is needed")
        merged = tuple(
            text
            for text, key in zip(spellings, keys, strict=True)
            if key in chosen and text.strip() not in (chosen[key], chosen[key] + ".0")
        )
        return Categories(tuple(chosen[key] for key in rank), recoded, merged)

    def codes_for(self, names: Sequence[str]) -> Indices:
        """Each row's position among `names`, or -1. An exact match wins over a folded one."""
        exact = {name: position for position, name in enumerate(names)}
        folded: dict[str, int] = {}
        for name, position in exact.items():
            key = spelling.fold(name)
            folded[key] = -1 if key in folded else position
        spellings, codes = self.distinct
        found = [exact.get(text.strip(), folded.get(spelling.fold(text), -1)) for text in spellings]
        return np.array(found, np.intp)[codes]

    def labels_among(self, names: Sequence[str], noun: str) -> Indices:
        """As `codes_for`, and refuses a row that matches none of the `noun`, such as "classes"."""
        codes = self.codes_for(names)
        self.refuse(codes < 0, f"which is none of the {noun}: {listed(names)}")
        return codes

    def dates(self, day_first: bool | None = None, unit: str = "s") -> Moments:
        """A moment for every row, in UTC where a zone is given."""
        found = self.try_dates(day_first, unit)
        advice = "Write dates as 2024-12-31"
        self.refuse(np.isnat(found.values) & ~found.ambiguous, "where a date is needed", advice)
        self.refuse(found.ambiguous, "which could have the day or the month first", advice)
        return found.values

    def try_dates(self, day_first: bool | None = None, unit: str = "s") -> Dates:
        """With no order of day and month given, takes the one that reads more of the cells."""
        from surecut.tables.dates import plain_iso_dates, read_dates

        plain = self.source.moments
        if plain is not None or (plain := plain_iso_dates(self.texts())) is not None:
            none = np.zeros(self.size, bool)
            return Dates(plain.astype(f"datetime64[{unit}]"), none, none, day_first)
        spellings, codes = self.distinct
        values, ambiguous, day_first = read_dates(spellings, day_first)
        written = np.array([not spelling.is_missing(text) for text in spellings], bool)
        unreadable = written & np.isnat(values)
        values = values.astype(f"datetime64[{unit}]")
        return Dates(values[codes], unreadable[codes], ambiguous[codes], day_first)

    @cached_property
    def is_dated(self) -> bool:
        """Dates far outnumber other words, so that a stray word is an error and not a category."""
        from surecut.tables.dates import both_readings

        if self.typed == "time":
            return True
        if self.typed == "list" or self.is_numeric:
            return False
        sample = [cell for cell in self._sample if not spelling.is_missing(cell)]
        uses = Counter(sample)
        strays = min(
            sum(count for count, date in zip(uses.values(), dates, strict=True) if date is None)
            for dates in both_readings([*uses])
        )
        return spelling.far_outnumber(len(sample) - strays, strays)

    def refuse(self, bad: Bools, problem: str, advice: str = "") -> None:
        """Raise for the first row where `bad` holds, if there is one."""
        if bad.any():
            others = np.count_nonzero(bad) - 1
            suffix = f" (and likewise in {others:,} more)" if others else ""
            raise self.error(int(np.argmax(bad)), problem + suffix, advice)

    def error(self, row: int, problem: str, advice: str = "") -> ContractError:
        """`file, row 7, column 'x': found 'abc' <problem>. <advice>.`"""
        cell = self.cells[row]
        found = quoted(cell) if cell.strip() else "an empty cell"
        return ContractError(
            f"{self.origin.name}, row {self.origin.row_number(row)}, column {quoted(self.name)}: "
            f"found {found} {problem}. {advice or 'Correct the cell or remove the row'}."
        )

    @cached_property
    def _sample(self) -> list[str]:
        """Evenly spaced cells among those that are not empty."""
        if distinct := self.source.distinct:
            rows = np.flatnonzero((np.array(distinct.spellings, TEXT) != "")[distinct.codes])
        elif self.typed in ("text", "boolean"):
            present = list(filter(None, self.texts()))
            return present[:: len(present) // SAMPLE_ROWS + 1]
        else:
            rows = np.flatnonzero(self.cells != "")
        return self.at(rows[:: len(rows) // SAMPLE_ROWS + 1])

    @cached_property
    def _parsed(self) -> tuple[Floats, Bools, Bools]:
        """The numbers, the cells that are words, and those that depend on an unknown mark."""
        none = np.zeros(self.size, bool)
        if self.source.numbers is not None:
            return self.source.numbers, none, none
        sample = self.cells[:: self.size // SAMPLE_ROWS + 1].tolist()
        mark = spelling.decimal_mark(sample) or self.origin.decimal_mark
        if mark and (plain := _plain_numbers(self.cells, mark)) is not None:
            return plain, none, none
        spellings, codes = self.distinct
        mark = mark or spelling.decimal_mark(spellings)
        values = [spelling.parse_number(text, mark or ".") for text in spellings]
        words = np.array([value is None for value in values], bool)[codes]
        numbers = np.array(values, np.float64)
        if mark is not None:
            return numbers[codes], words, none
        by_comma = np.array([spelling.parse_number(text, ",") for text in spellings], float)
        with np.errstate(invalid="ignore"):
            return numbers[codes], words, (np.abs(numbers - by_comma) > 0)[codes]


def _plain_numbers(cells: Cells, mark: str) -> Floats | None:
    """The quick reading of a column that holds only plain numbers and blanks."""
    # Python's float would also take 1_000, which here is a label.
    if (np.strings.find(cells, "_" if mark == "." else ".") >= 0).any():
        return None
    filled = np.where((cells == "") | (cells == "NA"), "nan", cells)
    try:
        return (filled if mark == "." else np.strings.replace(filled, mark, ".")).astype(np.float64)
    except ValueError:
        return None


def _natural_order(key: str) -> tuple[float, str]:
    number = spelling.parse_number(key, ".")
    return (np.inf if number is None or np.isnan(number) else number, key)
