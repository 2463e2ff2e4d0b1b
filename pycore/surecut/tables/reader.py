"""The one way in for every table. A file's first bytes decide its format, whatever its name."""

import gzip
import io
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any

from surecut.errors import ContractError, SurecutError, listed
from surecut.files import reading
from surecut.steps import Steps, finish
from surecut.tables import formats
from surecut.tables.formats import GZIP, ZIP, Format
from surecut.tables.limits import check_size, check_unpacked
from surecut.tables.options import GUESSED, ReadOptions
from surecut.tables.table import Table

_NO_ROWS = "has a header but no rows. Add at least one row of data."


class NoRows(ContractError):
    """Has its own type because a partition of a larger data set may well be empty."""


def read_table(
    path: str | PathLike[str],
    *,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table from a file, as every command does.

    Parameters
    ----------
    path : path
        CSV in any usual dialect, JSON Lines, `.xlsx`, `.npy`, `.npz` or Parquet; also gzipped or
        zipped.
    separator, encoding, sheet : str, optional
        Overrule the guesses.
    """
    file = Path(path)
    with reading(file) as stream:
        return finish(unpack_table(stream, file.name, ReadOptions(separator, encoding, sheet)))


def unpack_table(stream: IO[bytes], name: str, options: ReadOptions = GUESSED) -> Steps[Table]:
    """Read a whole table, in steps.

    Parameters
    ----------
    stream : binary file
    name : str
        What messages call it.
    options : ReadOptions
    """
    size = _size(stream)
    if size is None:
        size = len(content := stream.read())
        stream = io.BytesIO(content)
    check_size(size, name)
    with _opened(stream, name, options, packed_size=size) as (format, unpacked):
        table = formats.function(format.read)(unpacked, name, options)
        if isinstance(table, Generator):
            table = yield from table
    if table.n_rows == 0:
        raise NoRows(f"{name} {_NO_ROWS}")
    assert isinstance(table, Table)
    return table


def read_blocks(
    stream: IO[bytes], name: str, options: ReadOptions = GUESSED, *, every_row: bool = False
) -> Iterator[Table]:
    """The table a few megabytes at a time, or as its rows arrive on a pipe.

    Parameters
    ----------
    stream : binary file
    name : str
        What messages call it.
    options : ReadOptions
    every_row : bool
        Also give a last block that has only blank rows, for a caller that passes those on.
    """
    n_rows = 0
    with _opened(stream, name, options, packed_size=None) as (format, unpacked):
        if format.blocks:
            blocks = formats.function(format.blocks)(unpacked, name, options)
        else:
            blocks = [finish(unpack_table(unpacked, name, options))]
        for block in blocks:
            n_rows += block.n_rows
            if block.n_rows or (every_row and n_rows and block.whole):
                yield block
    if n_rows == 0:
        raise NoRows(f"{name} {_NO_ROWS}")


@contextmanager
def _opened(
    stream: Any, name: str, options: ReadOptions, packed_size: int | None
) -> Iterator[tuple[Format, Any]]:
    """The format, and the stream unpacked. With `packed_size`, it will be held in memory whole."""
    if not isinstance(stream, io.BufferedReader):
        stream = Borrowed(stream)
    head, format, title = _head(stream, name), None, "a file that can be read"
    if head.startswith(ZIP):
        with _damage_refused(name, title := "an Excel workbook or a zip archive"):
            format, stream = _in_zip(_seekable(stream, name), name, options)
    elif head.startswith(GZIP):
        title, stream = "a whole gzip file", Borrowed(gzip.GzipFile(fileobj=stream))
    is_packed = head.startswith((ZIP, GZIP)) and format is None
    with _damage_refused(name, title, active=is_packed):
        if format is None:
            head = _head(stream, name)
            if head.startswith((ZIP, GZIP)):
                raise ContractError(f"{name} holds another archive or a workbook. Unpack it first.")
            format = next(one for one in formats.FORMATS if formats.matches(one.signature, head))
        if is_packed and (packed_size is not None or not format.is_text):
            stream = _in_memory(stream, name, packed_size)
        with _damage_refused(name, format.title, active=not format.is_text):
            yield format, stream if format.is_text else _seekable(stream, name)


class Borrowed(io.BufferedReader):
    """Lets any stream be peeked into, and leaves it open for its owner."""

    def close(self) -> None:
        pass


def _head(stream: io.BufferedReader, name: str) -> bytes:
    head = stream.peek(formats.HEAD_BYTES)[: formats.HEAD_BYTES]
    for signature, what, advice in formats.NOT_READ:
        if formats.matches(signature, head):
            raise ContractError(f"{name} is {what}, which Surecut does not read. {advice}.")
    return head


def _in_zip(stream: Any, name: str, options: ReadOptions) -> tuple[Format | None, Any]:
    """The format of the zip as a whole; or else None, and the one file in it."""
    size, container = _size(stream), zipfile.ZipFile(stream)
    check_unpacked(sum(member.file_size for member in container.infolist()), size or 0, name)
    if any(member.compress_type > zipfile.ZIP_DEFLATED for member in container.infolist()):
        raise ContractError(f"{name} is not packed in zip's usual way (deflate). Unpack it first.")
    files = [
        member
        for member in container.namelist()
        if not (member.endswith("/") or PurePosixPath(member).name.startswith("."))
    ]
    stream.seek(0)
    if "[Content_Types].xml" in files:
        return formats.WORKBOOK, stream
    if all(member.endswith(".npy") for member in files):
        return formats.ARRAYS, stream
    chosen = options.chosen(files, name) if len(files) > 1 else files[0]
    if chosen is None:
        raise ContractError(
            f"{name} holds several files: {listed(files)}. Choose one as the sheet, or unpack it.",
            setting="sheet",
        )
    return None, Borrowed(container.open(chosen))  # type: ignore[arg-type]


def _size(stream: IO[bytes]) -> int | None:
    if not stream.seekable():
        return None
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def _seekable(stream: Any, name: str) -> Any:
    return stream if stream.seekable() else _in_memory(stream, name, None)


def _in_memory(stream: io.BufferedReader, name: str, packed_size: int | None) -> Any:
    content = io.BytesIO()
    while piece := stream.read(1 << 24):
        content.write(piece)
        check_unpacked(content.tell(), packed_size or content.tell(), name)
    content.seek(0)
    return Borrowed(content)


@contextmanager
def _damage_refused(name: str, expected: str, *, active: bool = True) -> Iterator[None]:
    try:
        yield
    except (SurecutError, MemoryError, ImportError):
        raise
    except Exception as error:
        if not active:
            raise
        # The libraries raise many unrelated types on bad bytes.
        raise ContractError(
            f"{name} is damaged or unfinished, or is not {expected}. Download or save it again."
        ) from error
