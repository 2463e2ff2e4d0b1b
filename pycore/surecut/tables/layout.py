"""Finding the table in a file's first rows: the header, and each column's decimal mark."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from typing import TypeAlias

from surecut.errors import ContractError
from surecut.findings import Finding
from surecut.tables import spelling
from surecut.tables.limits import check_columns

Row: TypeAlias = Sequence[str]

HEAD_ROWS = 60
TITLE_ROWS = 15
SENTENCE_WORDS = 4

_INDEX_NAMES = ("", "unnamed: 0")
# As likely a list of two whole numbers as one number with a decimal comma.
_PAIR = re.compile(r"\s*(\d,\d|[1-9]\d*,[1-9]\d*)\s*")


@dataclass(frozen=True)
class Layout:
    """The tuples have an entry for each cell of a row. The data start at `start`, counted from 0.

    A name is blank where the header is; a decimal mark is None where `1.234` could be a thousand.
    `margins` are the columns that have neither a name nor, in the first rows, a value.
    """

    names: tuple[str, ...]
    start: int
    numeric: tuple[bool, ...]
    decimal_marks: tuple[str | None, ...]
    margins: frozenset[int]
    findings: tuple[Finding, ...]

    @property
    def has_index(self) -> bool:
        return len(self.names) > 1 and self.names[0].lower() in _INDEX_NAMES

    @property
    def plain(self) -> list[bool]:
        """Which columns seem to hold numbers with decimal points."""
        pairs = zip(self.numeric, self.decimal_marks, strict=True)
        return [numeric and mark == "." for numeric, mark in pairs]


def find_layout(head: Sequence[Row], name: str, separator: str = ",") -> Layout:
    rows = dict(islice(((at, row) for at, row in enumerate(head) if _filled(row)), HEAD_ROWS))
    if not rows:
        raise ContractError(f"{name} is empty. It needs a header row and at least one row of data.")
    check_columns(max(len(row) for row in rows.values()), name)
    body = list(rows.values())[len(rows) // 2 :]
    used = sorted({at for row in body for at, cell in enumerate(row) if cell.strip()})
    numeric = {at for at in used if spelling.mostly_numbers(_cell(row, at) for row in body[-12:])}
    top = _header_position(rows, used, numeric)
    findings = []
    if skipped := sum(position < top for position in rows):
        message = f"{name}: the table starts in row {top + 1}; {skipped} above it skipped."
        findings.append(Finding("title_rows", message))
    names, start = [" ".join(cell.split()) for cell in head[top]], top + 1
    if _is_data(head[top], body, numeric) or _is_labelled_text(head[top], head[start:], numeric):
        names, start = [str(position) for position in range(len(names))], top
        message = f"{name} has no header row, so its columns are named 0, 1, 2 and so on."
        findings.append(Finding("no_header", message))
    elif numeric and all(len(row) == len(names) + 1 and row[-1].strip() for row in body):
        names.insert(0, "")  # R leaves its row names out of the header.
    data = [row for position, row in rows.items() if position >= start]
    columns = [[_cell(row, at) for row in data if at in numeric] for at in range(len(names))]
    kinds = tuple(at in numeric for at in range(len(names)))
    margins = frozenset(at for at, title in enumerate(names) if not title) - set(used)
    marks = _decimal_marks(columns, separator)
    return Layout(tuple(names), start, kinds, marks, margins, tuple(findings))


def _decimal_marks(columns: Sequence[list[str]], separator: str) -> tuple[str | None, ...]:
    """A column's own cells decide. Where they all read both ways, the other columns do."""
    cells = [cell for column in columns for cell in column]
    has_commas = [any("," in cell for cell in column) for column in columns]
    sure = cells if separator == ";" else (cell for cell in cells if not _PAIR.fullmatch(cell))
    usual = spelling.decimal_mark(sure)
    if usual is None and not (separator == ";" or (separator != "," and any(has_commas))):
        usual = "."
        if spelling.decimal_mark(cells) == ",":
            # Some column may have decimal commas after all, and then so may one with `1,234`.
            return tuple(
                spelling.decimal_mark(column) if commas else "."
                for column, commas in zip(columns, has_commas, strict=True)
            )
    return tuple(
        (spelling.decimal_mark(column) if commas or usual != "." else None) or usual
        for column, commas in zip(columns, has_commas, strict=True)
    )


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _header_position(rows: dict[int, Row], used: list[int], numeric: set[int]) -> int:
    """The first row that spans the table, unless a better header follows and makes it a title."""
    spans = {at: _filled([row[k] for k in used if k < len(row)]) for at, row in rows.items()}
    full = [at for at in rows if spans[at] == len(used)]

    def is_wide(at: int) -> bool:
        above_index = not rows[at][0].strip() and spans[at] == len(used) - 1 > 0
        return spans[at] * 2 > len(used) or above_index

    def numeric_cells_are(kind: Callable[[str], bool], at: int) -> bool:
        return bool(numeric) and all(kind(_cell(rows[at], column)) for column in numeric)

    header = next(filter(is_wide, rows), min(rows))
    if len(used) == 1:
        # A title spans one column as well as its header does: take the last line of words.
        words = takewhile(lambda at: not numeric_cells_are(spelling.is_number, at), rows)
        return max(filter(partial(numeric_cells_are, spelling.is_word), words), default=header)
    for at in [at for at in rows if at > header][:TITLE_ROWS]:
        if len(numeric) > 1 and numeric_cells_are(spelling.is_number, at):
            break  # The data have begun.
        if at in full and numeric_cells_are(spelling.is_word, at):
            follows_gap = at - 1 not in rows and len(numeric) > 1
            if follows_gap or at == full[0]:
                return at
    return header


def _is_data(top: Row, body: Sequence[Row], numeric: set[int]) -> bool:
    """Whether the top row holds values. Distinct whole numbers above decimals are class names."""
    cells = [cell.strip() for cell in top]
    if not all(spelling.is_number(cell) for cell in cells):
        # Beside words, fractions may be names too, such as those of quantiles.
        above = [_cell(cells, at) for at in numeric]
        recurs = any(_cell(row, at) == _cell(top, at) for row in body for at in range(len(top)))
        is_value = all(map(spelling.is_number, above)) and any("." in cell for cell in above)
        return is_value and (recurs or len(above) == 1)
    if cells == [str(position) for position in range(len(cells))]:
        return False
    whole = all(cell.isdigit() for cell in cells) and 1 < len(set(cells)) == len(cells)
    return not whole or all(cell.strip().isdigit() for row in body for cell in row)


def _is_labelled_text(top: Row, below: Sequence[Row], numeric: set[int]) -> bool:
    """Whether the top row is a sentence, beside a label that other rows have too."""
    if any(spelling.is_word(_cell(top, at)) for at in numeric):
        return False
    return any(len(cell.split()) >= SENTENCE_WORDS for cell in top) and any(
        cell.strip() and _cell(row, at) == cell
        for row in below
        if row != top
        for at, cell in enumerate(top)
    )
