"""Rows of text cells become a table. CSV files and spreadsheets both end here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.steps import Progress, Steps
from surecut.tables.column import TEXT, Column, Origin
from surecut.tables.layout import Layout, Row
from surecut.tables.table import Table

CELLS_PER_STEP = 100_000

# What ends a table that was copied out of Markdown; the opening fence passes as a title.
_CLOSING_FENCE = ["```"]
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.I)


def table_from_rows(rows: Iterator[Row], layout: Layout, name: str, first: int) -> Steps[Table]:
    """Blank rows are skipped and short ones padded. `first` is the number of the first row."""
    width = len(layout.names)
    blocks, row_numbers = [np.empty((0, width), TEXT)], [np.empty(0, np.int64)]
    while block := list(islice(rows, CELLS_PER_STEP // width + 1)):
        kept = {
            number: row if len(row) == width else _fitted(row, width, number, name)
            for number, row in enumerate(block, first)
            if any(map(str.strip, row)) and row != _CLOSING_FENCE
        }
        blocks.append(np.array(list(kept.values()), TEXT).reshape(-1, width))
        row_numbers.append(np.fromiter(kept, np.int64))
        first += len(block)
        yield Progress(f"Reading {name}: {first:,} rows")
    numbers = np.concatenate(row_numbers)
    origin = Origin(name, lambda row: int(numbers[row]), layout.decimal_mark)
    columns = []
    for at, title in enumerate(layout.names):
        columns.append(Column.of_text(title, origin, np.concatenate([b[:, at] for b in blocks])))
        yield Progress(f"Reading {name}", at / width)
    return assemble(columns, layout, name)


def assemble(columns: Sequence[Column], layout: Layout, name: str) -> Table:
    """Sets the index aside, drops empty margins, and names columns whose header is blank."""
    named = [
        column if column.name else column.renamed(f"column {position}")
        for position, column in enumerate(columns, 1)
        if not (position == 1 and layout.has_index) and not _is_margin(column)
    ]
    index = columns[0] if layout.has_index and not _is_margin(columns[0]) else None
    return _without_total(Table(name, tuple(named), index, layout.notes))


def _without_total(table: Table) -> Table:
    """Drops a last row that is labelled as a total and does hold a column's sum."""
    last = np.array([table.n_rows - 1])
    columns = table.index_and_columns
    if table.n_rows < 3 or not any(_TOTAL.fullmatch(c.at(last)[0].strip()) for c in columns[:3]):
        return table
    if not any(map(_ends_in_its_sum, table.columns)):
        return table
    note = f"{table.name}: the last row is a total, and was left out."
    return replace(table.take(np.arange(table.n_rows - 1)), notes=(*table.notes, note))


def _ends_in_its_sum(column: Column) -> bool:
    try:
        values = column.numbers(missing=True)
    except ContractError:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(values[-1] != 0 and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))


def _is_margin(column: Column) -> bool:
    return not column.name and not column.is_numeric and not np.strings.strip(column.cells).any()


def _fitted(row: Row, width: int, number: int, name: str) -> Row:
    if extra := [cell for cell in row[width:] if cell.strip()]:
        raise ContractError(
            f"{name}, row {number}: found {len(row)} cells where the header has {width}; the "
            f"first extra one is {quoted(extra[0])}. Put quotes around a cell that contains the "
            "separator, or name the extra column."
        )
    return [*row[:width], *[""] * (width - len(row))]
