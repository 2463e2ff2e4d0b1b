"""A table as CSV, in which no text can become a spreadsheet formula."""

import csv
import io
import re

import numpy as np

from surecut.tables.column import TEXT, Cells
from surecut.tables.spelling import is_number
from surecut.tables.table import Table

_FORMULA_IN_COLUMN = re.compile(r"\0(?!-\d+\.?\d*(?:e[+-]?\d+)?(?:\0|\Z))\s*[=+@-]")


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
    # One search spares most columns a look at every cell.
    if _FORMULA_IN_COLUMN.search("\0" + "\0".join(texts)):
        return [f"'{text}" if _is_formula(text) else text for text in texts]
    return texts


def _is_formula(text: str) -> bool:
    return len(text) > 1 and text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text)
