"""A CSV stream of any length, cut into blocks of whole rows."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterator

from surecut.errors import ContractError
from surecut.steps import finish
from surecut.tables.delimited import Body, Dialect, as_utf8, text_lines
from surecut.tables.layout import find_separator
from surecut.tables.limits import MAX_CELL_CHARACTERS, check_size
from surecut.tables.table import Table

BLOCK_BYTES = 8 << 20
# Where bad rows are left out, a stray quote holds back at most this many lines.
QUOTED_LINES = 20


def delimited_blocks(
    stream: io.BufferedIOBase, name: str, on_bad_row: Callable[[ContractError], None] | None = None
) -> Iterator[Table]:
    """The first block settles the dialect and the header for all the others."""
    dialect, first = None, 1
    for piece in _pieces(stream, name, patient=on_bad_row is None):
        parts = [piece]
        while parts:
            part = parts.pop()
            try:
                content = as_utf8(part, name)
                found = dialect or Dialect.of(text_lines(content), name)
                skip = 0 if dialect else found.layout.start
                table = finish(Body(content, found, name, skip, first + skip).table())
            except ContractError as error:
                lines = part.splitlines(keepends=True)
                if on_bad_row is None or (dialect is None and len(lines) <= 2):
                    raise
                # Halving finds a bad line without reading every good one by itself.
                if len(lines) > 1:
                    middle = (len(lines) + 1) // 2
                    parts += [b"".join(lines[middle:]), b"".join(lines[:middle])]
                    continue
                on_bad_row(error)
            else:
                dialect = found
                yield table
            first += part.count(b"\n")


def _pieces(stream: io.BufferedIOBase, name: str, patient: bool) -> Iterator[bytes]:
    # On a pipe, `read1` returns what has arrived and does not wait for a full block.
    is_file = stream.seekable() and not stream.isatty()
    read = stream.read if is_file else stream.read1
    pending, lines_needed = b"", 2
    while arrived := read(BLOCK_BYTES):
        pending += arrived
        check_size(len(pending), name)
        whole = pending[: pending.rfind(b"\n") + 1]
        overdue = not patient and whole.count(b"\n", whole.rfind(b'"') + 1) > QUOTED_LINES
        if whole.count(b"\n") >= lines_needed and (overdue or not _ends_inside_quotes(whole)):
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
