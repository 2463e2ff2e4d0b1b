"""A table as CSV, in which no text can become a spreadsheet formula."""

import csv
import io

import numpy as np

from surecut.tables.column import TEXT, Cells
from surecut.tables.spelling import is_number
from surecut.tables.table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(table: Table, *, header: bool = True) -> bytes:
    """Comma-separated UTF-8. Cells come out as they went in, but a formula gains a leading `'`."""
    columns = [table.index, *table.columns] if table.index else table.columns
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(_defused(np.array([column.name for column in columns], TEXT)))
    writer.writerows(zip(*(_defused(column.cells) for column in columns), strict=True))
    return text.getvalue().encode()


def _defused(cells: Cells) -> list[str]:
    texts: list[str] = cells.tolist()
    return [
        f"'{text}"
        if len(text) > 1 and text.startswith(_FORMULA_STARTS) and not is_number(text)
        else text
        for text in texts
    ]
