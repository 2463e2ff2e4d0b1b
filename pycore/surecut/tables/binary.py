"""Tables that are not text: Excel workbooks, NumPy arrays and Parquet."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from surecut.errors import ContractError, import_extra, listed, quoted
from surecut.numerics.arrays import array_from_npy
from surecut.steps import Steps
from surecut.tables.column import Column, Origin
from surecut.tables.grid import table_from_rows
from surecut.tables.layout import HEAD_ROWS, find_layout
from surecut.tables.limits import check_columns, check_size, check_unpacked
from surecut.tables.table import Table
from surecut.tables.values import cell_text

PARQUET_CELLS_PER_BLOCK = 2_000_000


def read_workbook(content: bytes, name: str) -> Steps[Table]:
    """The first sheet that holds a table."""
    import openpyxl

    with _damage_refused(name, "an Excel workbook (.xlsx)"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_unpacked(sum(member.file_size for member in members), len(content), name)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        heads = {sheet: list(islice(_sheet_rows(sheet), HEAD_ROWS)) for sheet in sheets}
        sheet = next((sheet for sheet in sheets if _holds_table(heads[sheet])), sheets[0])
        layout = replace(find_layout(heads[sheet], name), decimal_mark=".")
        rows = islice(_sheet_rows(sheet), layout.start, None)
        table = yield from table_from_rows(rows, layout, name, layout.start + 1)
    if others := [other.title for other in sheets if other is not sheet and any(heads[other])]:
        note = f"{name}: read the sheet {quoted(sheet.title)}, and not {listed(others)}."
        return replace(table, notes=(*table.notes, note))
    return table


def read_array(content: bytes, name: str) -> Table:
    with _damage_refused(name, "a NumPy array of numbers or text (.npy)"):
        array = array_from_npy(content)
    check_columns(array.shape[1] if array.ndim > 1 else 1, name)
    return Table.of(array, name)


def read_parquet(content: bytes, name: str) -> Table:
    with _damage_refused(name, "a Parquet file"):
        file = _parquet_file(io.BytesIO(content), name)
        check_size(file.metadata.num_rows * file.metadata.num_columns, name)
        return _arrow_table(file.read(), name, 1)


def parquet_blocks(stream: IO[bytes], name: str) -> Iterator[Table]:
    with _damage_refused(name, "a Parquet file"):
        file, first = _parquet_file(stream, name), 1
        for batch in file.iter_batches(PARQUET_CELLS_PER_BLOCK // file.metadata.num_columns):
            yield _arrow_table(batch, name, first)
            first += batch.num_rows


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some writers record too small a range, which would drop rows.
    return ([_sheet_text(value) for value in row] for row in sheet.iter_rows(values_only=True))


def _holds_table(head: list[list[str]]) -> bool:
    return sum(map(any, head)) > 1 and sum(map(bool, chain(*head))) > 3


def _sheet_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return cell_text(value)


def _parquet_file(stream: IO[bytes], name: str) -> Any:
    parquet = import_extra("pyarrow.parquet", extra="desktop", purpose="Reading Parquet")
    file = parquet.ParquetFile(stream)
    check_columns(file.metadata.num_columns, name)
    return file


def _arrow_table(batch: Any, name: str, first: int) -> Table:
    origin = Origin(name, lambda row: first + row)
    named = zip(batch.column_names, batch.columns, strict=True)
    columns = {title: Column.of_values(title, origin, values) for title, values in named}
    index = columns.pop("__index_level_0__", None)  # How pandas stores an index without a name.
    if index and index.typed == "time" and "index" not in columns:
        return Table(name, (index.renamed("index"), *columns.values()))
    return Table(name, tuple(columns.values()), index and index.renamed(""))


@contextmanager
def _damage_refused(name: str, expected: str) -> Iterator[None]:
    try:
        yield
    except (ContractError, MemoryError):
        raise
    except Exception as error:
        # The three libraries raise many unrelated types on bad bytes.
        raise ContractError(
            f"{name} is damaged or is not {expected}. Save the table again, or as CSV."
        ) from error
