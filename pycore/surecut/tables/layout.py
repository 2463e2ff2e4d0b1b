"""Finding the table in a file's first rows: the separator, the header and the decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import TypeAlias

from surecut.errors import ContractError
from surecut.tables import spelling
from surecut.tables.limits import check_columns

Row: TypeAlias = Sequence[str]

HEAD_ROWS = 60
TITLE_ROWS = 15
# In order of preference: text in a cell holds commas far more often than tabs.
SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"

_LONE_NUMBER = re.compile(r"\s*[+-]?[\d.]+(,\d+)?(e[+-]?\d+)?\s*%?\s*", re.I)
_INDEX_NAMES = ("", "unnamed: 0")


@dataclass(frozen=True)
class Layout:
    """`names` has an entry per cell of a row, blank where the header is. Data start at `start`."""

    names: tuple[str, ...]
    start: int
    numeric: tuple[bool, ...]
    decimal_mark: str | None
    notes: tuple[str, ...]

    @property
    def has_index(self) -> bool:
        return len(self.names) > 1 and self.names[0].lower() in _INDEX_NAMES


def find_separator(lines: Sequence[str]) -> str:
    """The separator that gives the most rows one and the same width."""
    agreeing = {}
    for separator in SEPARATORS:
        rows = [row for row in csv.reader(lines, delimiter=separator) if _filled(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and not _is_single_column(rows, separator):
            agreeing[separator] = widths.most_common(1)[0][1]
    return max(agreeing, key=agreeing.__getitem__, default=NO_SEPARATOR)


def find_layout(head: Sequence[Row], name: str, separator: str = ",") -> Layout:
    rows = {position: row for position, row in enumerate(head) if _filled(row)}
    if not rows:
        raise ContractError(f"{name} is empty. It needs a header row and at least one row of data.")
    check_columns(max(len(row) for row in rows.values()), name)
    body = list(rows.values())[len(rows) // 2 :]
    used = sorted({at for row in body for at, cell in enumerate(row) if cell.strip()})
    numeric = {at for at in used if spelling.mostly_numbers(_cell(row, at) for row in body[-12:])}
    top = _header_position(rows, used, numeric)
    notes = []
    if skipped := sum(position < top for position in rows):
        notes.append(f"{name}: the table starts in row {top + 1}; {skipped} above it skipped.")
    names, start = [" ".join(cell.split()) for cell in head[top]], top + 1
    if _is_data(head[top], body):
        names, start = [str(position) for position in range(len(names))], top
        notes.append(f"{name} has no header row, so its columns are named 0, 1, 2 and so on.")
    elif numeric and all(len(row) == len(names) + 1 and row[-1].strip() for row in body):
        names.insert(0, "")  # R leaves its row names out of the header.
    cells = [cell for position, row in rows.items() if position >= start for cell in row]
    mark = spelling.decimal_mark(cells) or _usual_mark(cells, separator)
    kinds = tuple(position in numeric for position in range(len(names)))
    return Layout(tuple(names), start, kinds, mark, tuple(notes))


def _usual_mark(cells: Sequence[str], separator: str) -> str | None:
    """None where 1,234 or 1.234 is as likely to be a thousand as to be one and a bit."""
    commas = separator != "," and any("," in cell and spelling.is_number(cell) for cell in cells)
    return None if commas or separator == ";" else "."


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _is_single_column(rows: Sequence[Row], separator: str) -> bool:
    """Whether this separator only occurs inside the values of one column."""
    split = [position for position, row in enumerate(rows) if len(row) > 1]
    if len(rows) > 8 and len(split) * 2 < len(rows):
        return True
    decimals = all(_LONE_NUMBER.fullmatch(separator.join(row)) for row in rows[split[0] :])
    return separator == "," and split[0] > 0 and decimals


def _header_position(rows: dict[int, Row], used: list[int], numeric: set[int]) -> int:
    """The first row that spans the table, unless a better header follows and makes it a title."""
    spans = {at: _filled([_cell(row, column) for column in used]) for at, row in rows.items()}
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


def _is_data(top: Row, body: Sequence[Row]) -> bool:
    """Whether the top row holds values. Distinct whole numbers above decimals are class names."""
    cells = [cell.strip() for cell in top]
    if not all(spelling.is_number(cell) for cell in cells):
        return False
    if cells == [str(position) for position in range(len(cells))]:
        return False
    whole = all(cell.isdigit() for cell in cells) and 1 < len(set(cells)) == len(cells)
    return not whole or all(cell.strip().isdigit() for row in body for cell in row)
