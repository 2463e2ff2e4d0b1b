"""A CSV stream of any length, cut into blocks of whole rows."""

import csv
import io
from collections import deque
from collections.abc import Iterator

from surecut.steps import finish
from surecut.tables.delimited import Body, Dialect, as_utf8, text_lines
from surecut.tables.layout import find_separator
from surecut.tables.limits import MAX_CELL_CHARACTERS, check_size
from surecut.tables.table import Table

BLOCK_BYTES = 8 << 20


def delimited_blocks(stream: io.BufferedIOBase, name: str) -> Iterator[Table]:
    """The first block settles the dialect and the header for all the others."""
    dialect, first = None, 1
    for piece in _pieces(stream, name):
        content, skip = as_utf8(piece, name), 0
        if dialect is None:
            dialect = Dialect.of(text_lines(content), name)
            skip = dialect.layout.start
        yield finish(Body(content, dialect, name, skip, first + skip).table())
        first += content.count(b"\n")


def _pieces(stream: io.BufferedIOBase, name: str) -> Iterator[bytes]:
    # On a pipe, `read1` returns what has arrived and does not wait for a full block.
    is_file = stream.seekable() and not stream.isatty()
    read = stream.read if is_file else stream.read1
    pending, lines_needed = b"", 2
    while arrived := read(BLOCK_BYTES):
        pending += arrived
        check_size(len(pending), name)
        whole = pending[: pending.rfind(b"\n") + 1]
        if whole.count(b"\n") >= lines_needed and not _ends_inside_quotes(whole):
            yield whole
            pending, lines_needed = pending[len(whole) :], 1
    yield pending


def _ends_inside_quotes(content: bytes) -> bool:
    """An odd number of quotes may also be an inch mark, which only a parser can tell."""
    if content.count(b'"') % 2 == 0 or len(content) > BLOCK_BYTES + MAX_CELL_CHARACTERS:
        return False
    lines = io.StringIO(content.decode("latin-1"), newline=None).readlines()
    try:
        deque(csv.reader(lines, delimiter=find_separator(lines[:20]), strict=True), maxlen=0)
    except csv.Error:
        return True
    return False
