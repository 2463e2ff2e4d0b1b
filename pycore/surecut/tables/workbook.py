"""One sheet of an Excel workbook, as the rows that Excel would show."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from surecut.errors import ContractError, listed, quoted
from surecut.findings import Finding
from surecut.steps import Progress, Steps
from surecut.tables.grid import Batch, table_of
from surecut.tables.layout import HEAD_ROWS, find_layout
from surecut.tables.limits import check_size
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table
from surecut.tables.values import cell_text

CELLS_PER_STEP = 20_000

_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_STALE = re.compile(rb'fullCalcOnLoad="(1|true)"')
# Formats such as 00000 and 000-00-0000, with which Excel shows postcodes and identifiers.
_PADDING = re.compile(r"0[0\\ -]*0")


def read_workbook(stream: IO[bytes], name: str, options: ReadOptions) -> Steps[Table]:
    sheets = {sheet.title: sheet for sheet in _opened(stream, data_only=True).worksheets}
    heads = {
        title: [*map(_texts, islice(_cell_rows(sheet), HEAD_ROWS))]
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible" or title == options.sheet
    }
    title = options.chosen(list(heads), name) or _first_table(heads)
    others = [other for other, head in heads.items() if other != title and any(map(any, head))]
    findings: tuple[Finding, ...] = ()
    if others and options.sheet is None:
        message = f"{name}: read the sheet {quoted(title)}, and not {listed(others)}."
        findings = (Finding("sheet", message, setting="sheet", quotes_data=True),)
    yield from _refuse_uncalculated(stream, sheets[title], name)
    layout = find_layout(heads[title], name)
    layout = replace(layout, decimal_marks=(".",) * len(layout.names))
    rows = islice(map(_texts, _cell_rows(sheets[title])), layout.start, None)
    batches, first, width = [], layout.start + 1, len(layout.names)
    while block := list(islice(rows, CELLS_PER_STEP // width + 1)):
        batches.append(Batch.of_rows(block, layout, name, first, options))
        first += len(block)
        check_size(8 * first * width, name)
        yield Progress(f"Reading {name}: {first:,} rows")
    # A sheet stores no empty cell at the end of a row, so a short row is nothing to remark on.
    batches = [replace(batch, short=(), findings=findings) for batch in batches]
    table = table_of(
        batches or [Batch.of_rows([], layout, name, first, options)], name, is_whole=True
    )
    return replace(table, sheets=tuple(heads))


def _opened(stream: IO[bytes], *, data_only: bool) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(stream, read_only=True, data_only=data_only)


def _first_table(heads: dict[str, list[list[str]]]) -> str:
    """A sheet of notes holds less than a third as much as the fullest, in its first rows."""
    filled = {title: sum(map(bool, chain(*head))) for title, head in heads.items()}
    lengths = {title: sum(map(any, head)) for title, head in heads.items()}
    fullest = max(filled, key=filled.__getitem__)
    return next(
        title
        for title in heads
        if 3 * filled[title] > filled[fullest] or lengths[title] >= lengths[fullest]
    )


def _cell_rows(sheet: Any) -> Iterator[Any]:
    """Up to the last row that holds a value: a sheet also stores rows that are only formatted."""
    sheet.reset_dimensions()  # Some writers record too small a range, which would drop rows.
    n_empty = 0
    for row in sheet.iter_rows():
        if any(cell.value is not None for cell in row):
            yield from [*[()] * n_empty, row]
            n_empty = 0
        else:
            n_empty += 1


def _texts(row: Any) -> list[str]:
    return list(map(_text, row))


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        # Excel shows a duration in hours, however many there are.
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours}{str(rest)[1:]}"
    if type(value) is int and value >= 0 and _PADDING.fullmatch(cell.number_format):
        return str(value).zfill(cell.number_format.count("0"))
    # Python would write these long identifiers with an exponent.
    if isinstance(value, float) and 1e16 <= value < 1e21:
        return f"{Decimal(repr(value)):f}"
    return cell_text(value)


def _refuse_uncalculated(stream: IO[bytes], sheet: Any, name: str) -> Steps[None]:
    """A program that writes formulas stores no result for them, or stores 0 and sets a flag."""
    with zipfile.ZipFile(stream) as container:
        parts = (part for part in container.namelist() if part.startswith("xl/worksheets/"))
        if not any(_FORMULA.search(container.read(part)) for part in parts):
            return
        is_stale = _STALE.search(container.read("xl/workbook.xml"))
    written = _opened(stream, data_only=False)[sheet.title]
    written.reset_dimensions()
    for number, rows in enumerate(zip(written.iter_rows(), sheet.iter_rows(), strict=True)):
        for formula, result in zip(*rows, strict=True):
            is_absent = result.value is None or (is_stale and result.value == 0)
            if formula.data_type == "f" and result.data_type == "n" and is_absent:
                raise ContractError(
                    f"{name}, cell {formula.coordinate}: its formula has never been calculated, so "
                    "the file holds no value for it. Open the file in a spreadsheet and save it."
                )
        if number % 1_000 == 0:
            yield Progress(f"Checking the formulas of {name}")
