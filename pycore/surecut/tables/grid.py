"""Batches of rows become a table. CSV files and spreadsheets both end here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.tables.column import Column, Origin
from surecut.tables.layout import Layout, Row
from surecut.tables.limits import check_unpacked
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table, Verbatim
from surecut.tables.values import TEXT, Cells, Distinct, Given

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.I)


@dataclass(frozen=True)
class Batch:
    """`size` rows, of which the first is row `first` of the file. `cells(at)` is column `at`.

    Some batches have columns of `numbers` or `distinct` words ready, and `lines` that can be
    written as they are.
    `blank` lists the rows with nothing in them, and `short` those that lack cells, by number.
    """

    layout: Layout
    first: int
    size: int
    cells: Callable[[int], Cells]
    numbers: dict[int, Floats] = field(default_factory=dict)
    lines: Callable[[], list[str]] | None = None
    blank: Sequence[int] = ()
    short: Sequence[int] = ()
    findings: tuple[Finding, ...] = ()
    distinct: dict[int, Distinct] = field(default_factory=dict)

    @classmethod
    def of_rows(
        cls, rows: Sequence[Row], layout: Layout, name: str, first: int, options: ReadOptions
    ) -> "Batch":
        width = len(layout.names)
        # Under a wide header, a few megabytes of blank lines would stand for billions of cells.
        check_unpacked(8 * width * len(rows), sum(map(len, rows)), name)
        fitted = [
            row if len(row) == width else _fitted(row, width, f"{name}, row {number}", options)
            for number, row in enumerate(rows, first)
        ]
        blank = [at for at, row in enumerate(fitted, first) if not any(map(str.strip, row))]
        short = {at for at, row in enumerate(rows, first) if len(row) < width}.difference(blank)
        grid = np.array(fitted, TEXT).reshape(-1, width)
        return cls(layout, first, len(rows), lambda at: grid[:, at], {}, None, blank, sorted(short))


def table_of(batches: Sequence[Batch], name: str, *, is_whole: bool) -> Table:
    """Sets aside blank rows and, if these batches are the whole file, a closing row of totals."""
    layout, first, size = batches[0].layout, batches[0].first, sum(b.size for b in batches)
    findings = [*layout.findings, *batches[-1].findings]
    if short := [number for batch in batches for number in batch.short]:
        others = f" (and likewise {len(short) - 1:,} more)" if len(short) > 1 else ""
        message = (
            f"{name}: row {short[0]} has fewer cells than the header{others}. The missing ones "
            "are read as blank; check that no row was cut off."
        )
        findings.append(Finding("short_rows", message, "caution"))
    columns = []
    for at, title in enumerate(layout.names):
        origin = Origin(name, lambda row: first + row, layout.decimal_marks[at])
        source = Given(
            partial(_joined_cells, batches, at),
            numbers=_joined_numbers(batches, at),
            texts=partial(_run_of_texts, batches, at),
            distinct=_joined_distinct(batches, at),
        )
        columns.append(Column(title, origin, size, source))
    table = _assembled(columns, layout, name)
    if all(lines := [batch.lines for batch in batches if batch.size]):
        verbatim = Verbatim(tuple(columns), tuple(filter(None, lines)))
        table = replace(table, verbatim=verbatim)
    kept = np.ones(size, bool)
    kept[[number - first for batch in batches for number in batch.blank]] = False
    rows, total = np.flatnonzero(kept), None
    if is_whole and len(rows) > 2 and _is_total(table, int(rows[-1])):
        findings.append(Finding("total_row", f"{name}: the last row is a total, and is not used."))
        rows, total = rows[:-1], int(rows[-1])
    return replace(table, findings=tuple(findings)).keeping(rows, total)


def _joined_cells(batches: Sequence[Batch], at: int) -> Cells:
    parts = [batch.cells(at) for batch in batches]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _run_of_texts(batches: Sequence[Batch], at: int, rows: slice) -> list[str]:
    first = batches[0].first
    start, stop, _ = rows.indices(batches[-1].first + batches[-1].size - first)
    texts = []
    for batch in batches:
        if start < (offset := batch.first - first) + batch.size and offset < stop:
            texts += batch.cells(at)[max(start - offset, 0) : stop - offset].tolist()
    return texts


def _joined_distinct(batches: Sequence[Batch], at: int) -> Distinct | None:
    filled = [batch for batch in batches if batch.size]
    is_complete = filled and all(at in batch.distinct for batch in filled)
    return Distinct.joined([batch.distinct[at] for batch in filled]) if is_complete else None


def _joined_numbers(batches: Sequence[Batch], at: int) -> Floats | None:
    """Takes the numbers out of the batches, so that a large file is not held twice."""
    parts = [batch.numbers.pop(at) for batch in batches if at in batch.numbers]
    is_complete = parts and len(parts) == sum(batch.size > 0 for batch in batches)
    return np.concatenate(parts) if is_complete else None


def _assembled(columns: Sequence[Column], layout: Layout, name: str) -> Table:
    """Sets the index aside, drops empty margins, and names columns whose header is blank."""
    is_margin = [at in layout.margins and bool(c.nulls.all()) for at, c in enumerate(columns)]
    named = [
        column if column.name else column.renamed(f"column {at + 1}")
        for at, column in enumerate(columns)
        if not (at == 0 and layout.has_index) and not is_margin[at]
    ]
    return Table(name, tuple(named), columns[0] if layout.has_index and not is_margin[0] else None)


def _is_total(table: Table, row: int) -> bool:
    """Whether the row is labelled as a total, and does hold some column's sum."""
    labels = [column for column in table.index_and_columns[:3] if column.source.numbers is None]
    if not any(_TOTAL.fullmatch(column.texts(slice(row, row + 1))[0].strip()) for column in labels):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return any(
            values[row] != 0 and np.isclose(np.nansum(values[:row]), values[row], rtol=1e-3)
            for values, _ in (column.try_numbers() for column in table.columns)
        )


def _fitted(row: Row, width: int, place: str, options: ReadOptions) -> Row:
    if extra := [cell for cell in row[width:] if cell.strip()]:
        message = (
            f"{place}: found {len(row)} cells where the header has {width}; the first extra one "
            f"is {quoted(extra[0])}. Put quotes around a cell that contains the separator, name "
            "the extra column, or say what the separator is."
        )
        options.report(ContractError(message, setting="separator"))
        row = []
    return [*row[:width], *[""] * (width - len(row))]
