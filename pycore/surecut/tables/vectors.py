"""A column in which every cell is a list of as many numbers, such as an embedding."""

import re
from typing import Any

import numpy as np

from surecut.json_text import from_json
from surecut.numerics.arrays import Floats
from surecut.tables.column import Column
from surecut.tables.limits import check_columns, check_size

# A component's name holds the length, so that a rule never takes vectors of another.
COMPONENT = re.compile(r".*\[\d+ of \d+\]", re.DOTALL)


def components(column: Column) -> list[Column]:
    """`x[1 of 3]`, `x[2 of 3]` and `x[3 of 3]`; none if the column holds anything else."""
    matrix = _matrix(column)
    if matrix is None:
        return []
    return [
        Column.of_values(f"{column.name}[{at} of {matrix.shape[1]}]", column.origin, values)
        for at, values in enumerate(matrix.T, 1)
    ]


def _matrix(column: Column) -> Floats | None:
    """A null is a row of NaN. In a file of text, a list is written as JSON."""
    is_text = column.typed in (None, "text") and column.source.numbers is None
    if column.typed == "list" and column.source.items is not None:
        items: list[Any] = column.source.items.tolist()
    elif is_text and (np.strings.startswith(column.cells, "[") | column.nulls).all():
        try:
            items = [from_json(text) if text.strip() else None for text in column.texts()]
        except ValueError:
            return None
    else:
        return None
    present = np.array([isinstance(item, list | tuple | np.ndarray) for item in items], bool)
    try:
        vectors = np.array([items[row] for row in np.flatnonzero(present).tolist()])
    except ValueError:
        return None
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu":
        return None
    check_columns(vectors.shape[1], column.origin.name)
    check_size(column.size * vectors.shape[1], column.origin.name)
    matrix = np.full((column.size, vectors.shape[1]), np.nan, order="F")
    matrix[present] = vectors
    return matrix
