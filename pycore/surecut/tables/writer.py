"""A table as CSV, in which no text can become a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Sequence

import numpy as np

from surecut.tables.column import TEXT, Cells
from surecut.tables.spelling import is_number
from surecut.tables.table import Table

_FORMULA_IN_COLUMN = re.compile(r"\0(?!-\d+\.?\d*(?:e[+-]?\d+)?(?:\0|\Z))\s*[=+@-]")


def csv_bytes(table: Table, *, header: bool = True) -> bytes:
    """Comma-separated UTF-8. Cells come out as they went in, but a formula gains a leading `'`."""
    columns = table.index_and_columns
    texts = [_defused(column.cells) for column in columns]
    rows: list[Sequence[str]] = [*zip(*texts, strict=True)]
    if header:
        rows.insert(0, _defused(np.array([column.name for column in columns], TEXT)))
    # Joining is several times quicker than `csv`, and the same when no cell needs quotes.
    joined = "\n".join([*map(",".join, rows), ""])
    if len(columns) > 1 and sum(map(joined.count, ',\n\r"')) == len(rows) * len(columns):
        return joined.encode()
    quoted = io.StringIO()
    csv.writer(quoted, lineterminator="\n").writerows(rows)
    return quoted.getvalue().encode()


def _defused(cells: Cells) -> list[str]:
    texts: list[str] = cells.tolist()
    # One search spares most columns a look at every cell.
    if _FORMULA_IN_COLUMN.search("\0" + "\0".join(texts)):
        return [f"'{text}" if _is_formula(text) else text for text in texts]
    return texts


def _is_formula(text: str) -> bool:
    return len(text) > 1 and text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text)
