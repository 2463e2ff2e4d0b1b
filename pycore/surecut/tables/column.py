"""One column of a table: its cells as written, and their readings as numbers, labels or dates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.tables import spelling

TEXT: np.dtype[Any] = np.dtypes.StringDType()
Cells: TypeAlias = NDArray[Any]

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


class Column:
    """Holds text, numbers or both; whichever is absent is derived on first use."""

    def __init__(
        self,
        name: str,
        origin: Origin,
        size: int,
        cells: Callable[[], Cells],
        values: Floats | None = None,
    ) -> None:
        self.name = name
        self.origin = origin
        self.size = size
        self._load_cells = cells
        self._values = values

    @classmethod
    def of_text(cls, name: str, origin: Origin, cells: Cells) -> "Column":
        return cls(name, origin, len(cells), lambda: cells)

    @classmethod
    def of_values(cls, name: str, origin: Origin, values: Any) -> "Column":
        """From a list, array or series. Booleans read `true` or `false`; NaN is blank."""
        array = np.asarray(values, dtype=object if _holds_text(values) else None)
        if array.ndim != 1:
            raise ContractError(f"Column {quoted(name)} must be flat, but has shape {array.shape}.")
        if array.dtype.kind == "b":
            return cls.of_text(
                name, origin, np.array(["false", "true"], TEXT)[array.view(np.uint8)]
            )
        if array.dtype.kind in "fiu":
            return cls(name, origin, len(array), lambda: _written(array), array.astype(np.float64))
        return cls.of_text(name, origin, _written(array))

    def renamed(self, name: str) -> "Column":
        return Column(name, self.origin, self.size, lambda: self.cells, self._values)

    def take(self, rows: Indices) -> "Column":
        """These rows. Errors still give their numbers in the file."""
        origin = replace(self.origin, row_number=lambda row: self.origin.row_number(int(rows[row])))
        values = None if self._values is None else self._values[rows]
        return Column(self.name, origin, len(rows), lambda: self.cells[rows], values)

    @cached_property
    def cells(self) -> Cells:
        """The text exactly as it was written."""
        return self._load_cells()

    def texts(self) -> list[str]:
        texts: list[str] = self.cells.tolist()
        return texts

    def at(self, rows: Indices) -> list[str]:
        """A few cells for display. Numbers are written afresh, to spare reading all the text."""
        if self._values is None or "cells" in vars(self):
            return list(self.cells[rows].tolist())
        return ["" if np.isnan(value) else f"{value:.15g}" for value in self._values[rows]]

    def head(self, count: int) -> list[str]:
        return self.at(np.arange(min(count, self.size)))

    @cached_property
    def is_numeric(self) -> bool:
        if self._values is not None:
            return True
        present = self.cells[self.cells != ""]
        return spelling.mostly_numbers(present[:: len(present) // SAMPLE_ROWS + 1].tolist())

    def numbers(self, *, missing: bool = False) -> Floats:
        """Finite numbers, and with `missing` NaN for a missing cell. Do not write to the result."""
        if self._values is None:
            self._values = self._parsed()
        unusable = np.isinf(self._values) if missing else ~np.isfinite(self._values)
        self.refuse(unusable, "where a finite number is needed")
        return self._values

    def categories(self, *, missing: bool = False, exact: bool = False) -> Categories:
        """The distinct values in natural order.

        Spellings that `fold` alike become the commonest of them, unless `exact`.
        """
        spellings, codes = self._distinct
        counts = np.bincount(codes, minlength=len(spellings))
        keys = [text.strip() if exact else spelling.fold(text) for text in spellings]
        chosen: dict[str, str] = {}
        for position in np.argsort(-counts, kind="stable").tolist():
            key, text = keys[position], spellings[position].strip()
            if key.casefold() not in spelling.MISSING_TEXT:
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
        spellings, codes = self._distinct
        found = [exact.get(text.strip(), folded.get(spelling.fold(text), -1)) for text in spellings]
        return np.array(found, np.intp)[codes]

    def labels_among(self, names: Sequence[str], noun: str) -> Indices:
        """As `codes_for`, and refuses a row that matches none of the `noun`, such as "classes"."""
        codes = self.codes_for(names)
        self.refuse(codes < 0, f"which is none of the {noun}: {listed(names)}")
        return codes

    def dates(self) -> NDArray[np.datetime64]:
        from surecut.tables.dates import UnreadableDate, parse_dates, plain_iso_dates

        if (plain := plain_iso_dates(self.texts())) is not None:
            return plain
        spellings, codes = self._distinct
        try:
            return parse_dates(spellings)[codes]
        except UnreadableDate as fault:
            row = int(np.argmax(codes == fault.position))
            raise self.error(row, fault.problem, "Write dates as 2024-12-31") from None

    @cached_property
    def is_dated(self) -> bool:
        """Dates far outnumber other words, so that a stray word is an error and not a category."""
        from surecut.tables.dates import both_readings

        if self.is_numeric:
            return False
        present = self.cells[self.cells != ""]
        sample = present[:: len(present) // SAMPLE_ROWS + 1].tolist()
        sample = [cell for cell in sample if cell.strip().lower() not in spelling.MISSING_NUMBER]
        strays = min(reading.count(None) for reading in both_readings(sample))
        return spelling.far_outnumber(len(sample) - strays, strays)

    def possible_dates(self) -> list[NDArray[np.datetime64]]:
        """The cells that are dates, in each order of day and month that reads the most of them."""
        from surecut.tables.dates import both_readings

        spellings, codes = self._distinct
        readings = [np.array(dates, "datetime64[s]")[codes] for dates in both_readings(spellings)]
        readings = [dates[~np.isnat(dates)] for dates in readings]
        return [dates for dates in readings if len(dates) == max(map(len, readings))]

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
    def _distinct(self) -> tuple[list[str], Indices]:
        texts = self.texts()
        position = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        return list(position), np.fromiter(map(position.__getitem__, texts), np.intp, len(texts))

    def _parsed(self) -> Floats:
        sample = self.cells[:: self.size // SAMPLE_ROWS + 1].tolist()
        mark = spelling.decimal_mark(sample) or self.origin.decimal_mark
        if mark and (plain := _plain_numbers(self.cells, mark)) is not None:
            return plain
        spellings, codes = self._distinct
        mark = mark or spelling.decimal_mark(spellings)
        values = [spelling.parse_number(text, mark or ".") for text in spellings]
        self.refuse(
            np.array([value is None for value in values])[codes], "where a number is needed"
        )
        numbers = np.array(values, np.float64)
        if mark is None:
            by_comma = np.array([spelling.parse_number(text, ",") for text in spellings], float)
            self.refuse(
                (np.abs(numbers - by_comma) > 0)[codes],
                "which could have a decimal mark or a thousands separator",
                "Save the file comma-separated, with decimal points and no thousands separators",
            )
        return numbers[codes]


def _plain_numbers(cells: Cells, mark: str) -> Floats | None:
    """The quick reading of a column that holds only plain numbers and blanks."""
    # Python's float would also take 1_000, which here is a label.
    if (np.strings.find(cells, "_" if mark == "." else ".") >= 0).any():
        return None
    filled = np.where(cells == "", "nan", cells)
    try:
        return np.strings.replace(filled, mark, ".").astype(np.float64)
    except ValueError:
        return None


def _holds_text(values: Any) -> bool:
    # NumPy would pad every text in a list to the longest one.
    return isinstance(values, list | tuple) and any(isinstance(item, str) for item in values)


def _written(array: NDArray[Any]) -> Cells:
    if array.dtype.kind == "O":
        is_text = set(map(type, array)) == {str}
        return array.astype(TEXT) if is_text else np.array(list(map(cell_text, array)), TEXT)
    cells: Cells = (array.astype(str) if array.dtype.kind in "MS" else array).astype(TEXT)
    if array.dtype.kind in "fM":
        cells[np.isnan(array)] = ""
    return cells


def cell_text(item: object) -> str:
    if item is None or (isinstance(item, float) and np.isnan(item)):
        return ""
    return str(item).lower() if isinstance(item, bool) else str(item)


def _natural_order(key: str) -> tuple[float, str]:
    number = spelling.parse_number(key, ".")
    return (np.inf if number is None or np.isnan(number) else number, key)
