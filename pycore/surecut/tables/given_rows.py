"""The rows that a program hands to a rule: a table, one record, or cells without names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surecut.errors import ContractError, listed
from surecut.tables.table import Table, is_table


def table_of_rows(data: Any, columns: tuple[str, ...]) -> Table:
    """An array's columns are named in the order of `columns`."""
    if isinstance(data, str) or (isinstance(data, Mapping) and all(map(_is_cell, data.values()))):
        data = [data]
    if is_table(data):
        return Table.of(data)
    unnamed = Table.of(data).without_index_columns().columns
    if len(unnamed) != len(columns):
        raise ContractError(
            f"data has {len(unnamed):,} unnamed columns, but this rule takes "
            f"{len(columns):,}: {listed(columns)}. Give a data frame or a mapping."
        )
    pairs = zip(unnamed, columns, strict=True)
    return Table("data", tuple(column.renamed(name) for column, name in pairs))


def _is_cell(value: object) -> bool:
    return value is None or np.isscalar(value)
