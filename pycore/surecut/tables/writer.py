"""A table as CSV that reads back as it was, and in which no text is a spreadsheet formula."""

import re

from surecut.tables.column import Column
from surecut.tables.formulas import escaped
from surecut.tables.table import Table

_NEED_QUOTES = ',"\r\n'
# In a header or a lone column, these too could be taken for the separator.
_MISLEADING = _NEED_QUOTES + ";\t|"


def csv_bytes(table: Table, *, header: bool = True) -> bytes:
    """Comma-separated UTF-8. Cells come out as they went in, but a formula gains a leading `'`."""
    columns = table.index_and_columns
    parts, rest = [], columns
    if (source := table.verbatim) and columns[: len(source.columns)] == source.columns:
        parts, rest = [source.lines()], columns[len(source.columns) :]
    parts += [_column_fields(column, len(columns) == 1) for column in rest]
    names = [",".join(_fields([column.name for column in columns], _MISLEADING))] if header else []
    return "\n".join([*names, *map(",".join, zip(*parts, strict=True)), ""]).encode()


def _column_fields(column: Column, is_alone: bool) -> list[str]:
    if is_alone:
        # A blank line would be taken for the end of the table, and a space for a separator.
        return [field or '""' for field in _fields(column.texts(), _MISLEADING + " ")]
    return (
        column.texts()
        if column.typed in ("float", "integer", "boolean")
        else _fields(column.texts())
    )


def _fields(texts: list[str], special: str = _NEED_QUOTES) -> list[str]:
    joined = "\0" + "\0".join(texts)
    texts = escaped(texts, joined)
    if not any(character in joined for character in special):
        return texts
    needs_quotes = re.compile(f"[{special}]").search
    return ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in texts]
