"""A table as CSV that reads back as it was, and in which no text is a spreadsheet formula."""

import re
from collections.abc import Iterator

from surecut.numerics.arrays import runs
from surecut.tables.column import Column
from surecut.tables.formulas import escaped
from surecut.tables.table import Table

_NEED_QUOTES = ',"\r\n'
# In a header or a lone column, these too could be taken for the separator.
_MISLEADING = _NEED_QUOTES + ";\t|"
_CELLS_PER_STEP = 100_000


def csv_bytes(table: Table, *, header: bool = True) -> bytes:
    """Comma-separated UTF-8. Cells come out as they went in, but a formula gains a leading `'`."""
    return b"".join(piece for piece, _ in csv_pieces(table, header=header))


def csv_pieces(table: Table, *, header: bool = True) -> Iterator[tuple[bytes, int]]:
    """`csv_bytes`, a run of rows at a time. Each comes with the number of rows written so far."""
    names = ",".join(_fields([column.name for column in table.index_and_columns], _MISLEADING))
    done = 0
    if header:
        yield f"{names}\n".encode(), done
    for parts in _runs(table):
        done += len(parts[0])
        yield "\n".join([*map(",".join, zip(*parts, strict=True)), ""]).encode(), done


def _runs(table: Table) -> Iterator[list[list[str]]]:
    """For one run of rows after another, the fields of each column, or the file's own lines."""
    columns, start = table.index_and_columns, 0
    is_alone = len(columns) == 1
    if (source := table.verbatim) and columns[: len(source.columns)] == source.columns:
        for lines in (get() for get in source.lines):
            rows = slice(start, start := start + len(lines))
            yield [
                lines,
                *(_column_fields(c, rows, is_alone) for c in columns[len(source.columns) :]),
            ]
        return
    for rows in runs(table.n_rows, max(_CELLS_PER_STEP // len(columns), 1000)):
        yield [_column_fields(column, rows, is_alone) for column in columns]


def _column_fields(column: Column, rows: slice, is_alone: bool) -> list[str]:
    texts = column.texts(rows)
    if is_alone:
        # A blank line would be taken for the end of the table, and a space for a separator.
        return [field or '""' for field in _fields(texts, _MISLEADING + " ")]
    return texts if column.typed in ("float", "integer", "boolean") else _fields(texts)


def _fields(texts: list[str], special: str = _NEED_QUOTES) -> list[str]:
    joined = "\0" + "\0".join(texts)
    texts = escaped(texts, joined)
    if not any(character in joined for character in special):
        return texts
    needs_quotes = re.compile(f"[{special}]").search
    return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts]
