"""A table as CSV, in which no text can become a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Sequence

from surecut.tables.column import Column
from surecut.tables.spelling import is_number
from surecut.tables.table import Table

_FORMULA_IN_COLUMN = re.compile(r"\0(?!-\d+\.?\d*(?:e[+-]?\d+)?(?:\0|\Z))\s*[=+@-]")


def csv_bytes(table: Table, *, header: bool = True) -> bytes:
    """Comma-separated UTF-8. Cells come out as they went in, but a formula gains a leading `'`."""
    columns = table.index_and_columns
    names = [_defused([column.name for column in columns])] if header else []
    return _from_lines(table, names) or _from_cells(columns, names)


def _from_lines(table: Table, names: list[list[str]]) -> bytes | None:
    """The lines that the leading columns were read from, with the other columns added."""
    source, columns = table.verbatim, table.index_and_columns
    if source is None or columns[: len(source.columns)] != source.columns:
        return None
    if _may_hold_formula(lines := source.lines(), ","):
        return None
    added = (_defused(column.texts()) for column in columns[len(source.columns) :])
    return _unquoted([*names, *zip(lines, *added, strict=True)], len(columns))


def _from_cells(columns: Sequence[Column], names: list[list[str]]) -> bytes:
    rows = [*names, *zip(*(_defused(column.texts()) for column in columns), strict=True)]
    if joined := _unquoted(rows, len(columns)):
        return joined
    quoted = io.StringIO()
    csv.writer(quoted, lineterminator="\n").writerows(rows)
    return quoted.getvalue().encode()


def _unquoted(rows: Sequence[Sequence[str]], width: int) -> bytes | None:
    """Joining is several times quicker than `csv`, and the same when no cell needs quotes."""
    joined = "\n".join([*map(",".join, rows), ""])
    is_plain = width > 1 and sum(map(joined.count, ',\n\r"')) == len(rows) * width
    return joined.encode() if is_plain else None


def _defused(texts: list[str]) -> list[str]:
    # One search spares most columns a look at every cell.
    if _may_hold_formula(texts):
        return [f"'{text}" if _is_formula(text) else text for text in texts]
    return texts


def _may_hold_formula(texts: list[str], separator: str = "\0") -> bool:
    return bool(_FORMULA_IN_COLUMN.search("\0".join(["", *texts]).replace(separator, "\0")))


def _is_formula(text: str) -> bool:
    return len(text) > 1 and text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text)
