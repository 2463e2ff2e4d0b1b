"""Tables whose columns have types of their own: NumPy's `.npy` and `.npz`, and Parquet."""

import io
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from surecut.errors import ContractError, import_extra, listed
from surecut.numerics.arrays import array_from_npy
from surecut.tables.column import Column, Origin
from surecut.tables.limits import check_columns, check_size, check_unpacked
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table

PARQUET_CELLS_PER_BLOCK = 2_000_000


def read_array(stream: IO[bytes], name: str, options: ReadOptions) -> Table:
    return _array_table(array_from_npy(stream.read()), name)


def read_arrays(stream: IO[bytes], name: str, options: ReadOptions) -> Table:
    """An `.npz`'s arrays side by side. The columns of a matrix `p` are `p_0`, `p_1` and so on."""
    with zipfile.ZipFile(stream) as container:
        members = {member.removesuffix(".npy"): member for member in container.namelist()}
        keys = [key] if (key := options.chosen(list(members), name)) else list(members)
        arrays = {key: array_from_npy(container.read(members[key])) for key in keys}
    if len(arrays) == 1 and (only := arrays[keys[0]]).ndim != 1:
        return _array_table(only, name)
    tables = {key: _array_table(array, name) for key, array in arrays.items() if array.ndim}
    if len({table.n_rows for table in tables.values()}) != 1:
        shapes = listed(f"{key}: {array.shape}" for key, array in arrays.items())
        raise ContractError(
            f"{name} holds arrays of different lengths ({shapes}). Save only those with a value "
            "for each row, or choose one as the sheet.",
            setting="sheet",
        )
    columns = tuple(
        column.renamed(key if len(table.columns) == 1 else f"{key}_{column.name}")
        for key, table in tables.items()
        for column in table.columns
    )
    check_columns(len(columns), name)
    return Table(name, columns)


def read_parquet(stream: IO[bytes], name: str, options: ReadOptions) -> Table:
    file = _parquet_file(stream, name)
    metadata = file.metadata
    check_size(metadata.num_rows * metadata.num_columns, name)
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    check_unpacked(unpacked, stream.seek(0, io.SEEK_END), name)
    return _arrow_table(file.read(), name, 1)


def parquet_blocks(stream: IO[bytes], name: str, options: ReadOptions) -> Iterator[Table]:
    file, first = _parquet_file(stream, name), 1
    metadata, width = file.metadata, file.metadata.num_columns
    if metadata.num_row_groups and (group := metadata.row_group(0)).num_rows:
        # A list column holds many values in each row.
        width = max(
            width, sum(group.column(at).num_values for at in range(width)) // group.num_rows
        )
    for batch in file.iter_batches(PARQUET_CELLS_PER_BLOCK // width + 1):
        yield _arrow_table(batch, name, first)
        first += batch.num_rows


def _array_table(array: Any, name: str) -> Table:
    check_columns(array.shape[1] if array.ndim > 1 else 1, name)
    return Table.of(array, name)


def _parquet_file(stream: IO[bytes], name: str) -> Any:
    parquet = import_extra("pyarrow.parquet", extra="desktop", purpose="Reading Parquet")
    file = parquet.ParquetFile(stream)
    check_columns(file.metadata.num_columns, name)
    return file


def _arrow_table(batch: Any, name: str, first: int) -> Table:
    origin = Origin(name, lambda row: first + row)
    named = zip(batch.column_names, batch.columns, strict=True)
    columns = [Column.of_values(title, origin, values) for title, values in named]
    if columns[-1].name != "__index_level_0__":  # How pandas stores an index without a name.
        return Table(name, tuple(columns))
    index = columns.pop()
    if index.typed == "time" and "index" not in batch.column_names:
        return Table(name, (index.renamed("index"), *columns))
    return Table(name, tuple(columns), index.renamed(""))
