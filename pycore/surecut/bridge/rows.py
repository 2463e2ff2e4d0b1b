"""A screenful of a table's rows, filtered."""

import numpy as np

from surecut.tables import Column, Table

PAGE_ROWS = 25
PAGE_COLUMNS = 30
CELL_CHARACTERS = 200


def preview(table: Table) -> dict[str, object]:
    shown = table.columns[:PAGE_COLUMNS]
    return {
        "header": [column.name for column in shown],
        "rows": list(zip(*(_clipped(column.head(5)) for column in shown), strict=True)),
    }


def page_of_rows(
    table: Table, inputs: set[str], column: str, text: str, page: int
) -> dict[str, object]:
    """Rows whose `column` contains `text`. The job's own columns come first, then the `inputs`."""
    added = [item for item in table.columns if item.name not in inputs]
    shown = [*added, *(item for item in table.columns if item.name in inputs)][:PAGE_COLUMNS]
    matching = np.arange(table.n_rows)
    if column and text:
        cells = np.strings.lower(table.column(column).cells)
        matching = np.flatnonzero(np.strings.find(cells, text.lower()) >= 0)
    pages = max(1, -(-len(matching) // PAGE_ROWS))
    page = min(page, pages - 1)
    picked = matching[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]
    return {
        "header": [item.name for item in shown],
        "rows": list(zip(*(_clipped(item.at(picked)) for item in shown), strict=True)),
        "flags": [item.name for item in added if _is_flag(item)],
        "matching": len(matching),
        "page": page,
        "pages": pages,
    }


def _clipped(texts: list[str]) -> list[str]:
    return [text[:CELL_CHARACTERS] + "…" * (len(text) > CELL_CHARACTERS) for text in texts]


def _is_flag(column: Column) -> bool:
    return column.head(1)[0] in ("true", "false")
