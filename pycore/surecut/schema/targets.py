"""Which column of a raw table is the one to predict."""

from surecut.schema.kinds import column_kind
from surecut.schema.labels import FEW_NUMBERS, LABEL_NAMES
from surecut.tables import Column, Table

MAX_CLASSES = 2_000

_TARGET_NAMES = ("target", "label", "labels", "intent", "outcome", *LABEL_NAMES)
_GUESS_ROWS = 5_000


def guess_target(table: Table) -> Column | None:
    """A column named like one; failing that, one of few values, and words at an edge first."""
    columns = table.without_index_columns().columns
    edges = [column for column in (columns[-1], columns[0]) if not column.is_numeric]
    candidates = filter(_holds_classes, [*edges, *columns[::-1]])
    return table.find(*_TARGET_NAMES) or next(candidates, None)


def _holds_classes(column: Column) -> bool:
    values = set(column.head(_GUESS_ROWS))
    most = FEW_NUMBERS if column.is_numeric else MAX_CLASSES
    few = 1 < len(values) <= min(most, min(column.size, _GUESS_ROWS) / 4)
    return few and column_kind(column) in ("numeric", "categorical")
