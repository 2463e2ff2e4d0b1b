"""A screenful of a table's rows, filtered."""

from collections.abc import Sequence

import numpy as np

from surecut.numerics.arrays import Bools, Indices, runs
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table

PAGE_ROWS = 25
PAGE_COLUMNS = 30
CELL_CHARACTERS = 200
_ROWS_PER_STEP = 20_000
_FLAG_LABELS = {"abstain": "Only rows that need a person"}


def preview(table: Table) -> dict[str, object]:
    shown = table.columns[:PAGE_COLUMNS]
    return {
        "header": [column.name for column in shown],
        "rows": list(zip(*(_clipped(column.head(5)) for column in shown), strict=True)),
    }


def page_of_rows(
    table: Table,
    inputs: set[str],
    *,
    column: str = "",
    text: str = "",
    flags: Sequence[str] = (),
    page: int = 0,
    band: int = 0,
) -> Steps[dict[str, object]]:
    """Rows whose `column` contains `text`, and whose `flags` are all true.

    The job's own columns come first, then the `inputs`. A wide table has several bands of them.
    """
    added = [item for item in table.columns if item.name not in inputs]
    ordered = [*added, *(item for item in table.columns if item.name in inputs)]
    wanted = np.ones(table.n_rows, bool)
    for name, part in [(column, text.lower()), *((flag, "true") for flag in flags)]:
        if part and name in table.names:
            wanted &= yield from _containing(table.column(name), part)
    matching = np.flatnonzero(wanted)
    pages, bands = max(1, -(-len(matching) // PAGE_ROWS)), -(-len(ordered) // PAGE_COLUMNS)
    page, band = min(page, pages - 1), min(band, bands - 1)
    picked = matching[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]
    shown = ordered[band * PAGE_COLUMNS : (band + 1) * PAGE_COLUMNS]
    cells = (
        _clipped(item.at(picked)) if item.name in inputs else _rounded(item, picked)
        for item in shown
    )
    return {
        "header": [item.name for item in shown],
        "rows": list(zip(*cells, strict=True)),
        "columns": [item.name for item in ordered],
        "flags": [
            [item.name, _FLAG_LABELS.get(item.name, f"Only rows with {item.name}")]
            for item in added
            if item.head(1) in (["true"], ["false"])
        ],
        "matching": len(matching),
        "page": page,
        "pages": pages,
        "band": band,
        "bands": bands,
    }


def _containing(column: Column, part: str) -> Steps[Bools]:
    found = np.empty(column.size, bool)
    for rows in runs(column.size, _ROWS_PER_STEP):
        yield Progress("Searching the rows", rows.start / column.size)
        found[rows] = [part in text.lower() for text in column.texts(rows)]
    return found


def _rounded(column: Column, rows: Indices) -> list[str]:
    """The download has every digit of what the job computed. The screen needs six."""
    texts = column.at(rows)
    if column.typed != "float":
        return _clipped(texts)
    return [repr(float(f"{float(text):.6g}")) if "." in text else text for text in texts]


def _clipped(texts: list[str]) -> list[str]:
    return [text[:CELL_CHARACTERS] + "…" * (len(text) > CELL_CHARACTERS) for text in texts]
