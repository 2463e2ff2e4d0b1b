"""The one way in for every table: picks the format by the file's first bytes."""

import io
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from surecut.errors import ContractError
from surecut.files import reading
from surecut.steps import Steps, finish
from surecut.tables.limits import check_size
from surecut.tables.table import Table


def read_table(path: str | PathLike[str]) -> Table:
    file = Path(path)
    with reading(file) as stream:
        return finish(unpack_table(stream, file.name))


def unpack_table(stream: BinaryIO, name: str) -> Steps[Table]:
    from surecut.tables.delimited import read_delimited

    content = stream.read()
    check_size(len(content), name)
    if content.startswith(b"\x1f\x8b"):
        import gzip

        content = gzip.decompress(content)
    table = yield from read_delimited(content, name)
    if table.n_rows == 0:
        raise ContractError(f"{name} has a header but no rows. Add at least one row of data.")
    return table


def read_blocks(stream: io.BufferedReader, name: str) -> Iterator[Table]:
    """The table a few megabytes at a time, or as its rows arrive on a pipe."""
    yield finish(unpack_table(stream, name))
