"""The one way in for every table. A file's first bytes decide its format, whatever its name."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

from surecut.errors import ContractError
from surecut.files import reading
from surecut.steps import Steps, finish
from surecut.tables import binary
from surecut.tables.limits import check_size, check_unpacked
from surecut.tables.table import Table

GZIP, ZIP, NPY, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK\3\4", b"\x93NUMPY", b"PAR1", b"\xd0\xcf\x11"
_NO_ROWS = "has a header but no rows. Add at least one row of data."
_NOT_SPLIT_AT_NEWLINES = (ZIP, NPY, OLD_EXCEL, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NoRows(ContractError):
    """Has its own type because a partition of a larger data set may well be empty."""


def read_table(path: str | PathLike[str]) -> Table:
    """CSV in any usual dialect, `.csv.gz`, `.xlsx`, `.npy` or Parquet."""
    file = Path(path)
    with reading(file) as stream:
        return finish(unpack_table(stream, file.name))


def unpack_table(stream: IO[bytes], name: str) -> Steps[Table]:
    if stream.seekable():
        check_size(stream.seek(0, io.SEEK_END), name)
        stream.seek(0)
    content = stream.read()
    if content.startswith(GZIP):
        content = _unzipped(content, name)
    if content.startswith(ZIP):
        table = yield from binary.read_workbook(content, name)
    elif content.startswith(NPY):
        table = binary.read_array(content, name)
    elif content.startswith(PARQUET) and content.endswith(PARQUET):
        table = binary.read_parquet(content, name)
    elif content.startswith(OLD_EXCEL):
        raise ContractError(f"{name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    else:
        from surecut.tables.delimited import read_delimited

        table = yield from read_delimited(content, name)
    if table.n_rows == 0:
        raise NoRows(f"{name} {_NO_ROWS}")
    return table


def read_blocks(
    stream: io.BufferedReader, name: str, on_bad_row: Callable[[ContractError], None] | None = None
) -> Iterator[Table]:
    """The table a few megabytes at a time, or as its rows arrive on a pipe.

    With `on_bad_row`, a line of CSV that is no row is reported to it and left out.
    """
    from surecut.tables.blocks import delimited_blocks

    head = stream.peek(8)
    if head.startswith(_NOT_SPLIT_AT_NEWLINES):
        blocks = iter([finish(unpack_table(stream, name))])
    elif head.startswith(PARQUET + b"\x15"):
        blocks = binary.parquet_blocks(stream, name)
    else:
        blocks = delimited_blocks(
            gzip.GzipFile(fileobj=stream) if head[:2] == GZIP else stream, name, on_bad_row
        )
    n_rows = 0
    with _gzip_damage_refused(name):
        for block in blocks:
            if block.n_rows:
                n_rows += block.n_rows
                yield block
    if n_rows == 0:
        raise NoRows(f"{name} {_NO_ROWS}")


def _unzipped(content: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    with _gzip_damage_refused(name), gzip.open(io.BytesIO(content)) as stream:
        while piece := stream.read(1 << 24):
            unpacked.write(piece)
            check_unpacked(unpacked.tell(), len(content), name)
    return unpacked.getvalue()


@contextmanager
def _gzip_damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ContractError(
            f"{name} is a damaged or unfinished gzip file ({error}). Download or pack it again."
        ) from error
