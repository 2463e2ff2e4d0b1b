"""A table: columns that are found by name, in any order and any letter case."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from surecut.errors import ContractError, import_extra, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Floats, Indices
from surecut.tables.column import Column, Origin
from surecut.tables.spelling import fold
from surecut.tables.values import is_from_frame_library
from surecut.tables.vectors import COMPONENT, components

if TYPE_CHECKING:
    from surecut.tables.frames import Frame


class Verbatim(NamedTuple):
    """A file's `lines`, in which the cells of these `columns` stand as they would be written.

    Each of the functions gives the next run of them.
    """

    columns: tuple[Column, ...]
    lines: tuple[Callable[[], list[str]], ...]


class Whole(NamedTuple):
    """Every row of a file, and the positions of those that are observations.

    The others are blank, but for a row of totals at position `total`.
    """

    table: "Table"
    rows: Indices
    total: int | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """`index` is an unnamed first column, as pandas writes; it is passed on, never analysed.

    `findings` tell the user what reading the file skipped or assumed. `frame` remembers the data
    frame that the table was made from, for `to_frame`. A file's blank rows and row of totals are
    no observations, and are only in `whole`, from which `with_columns` brings them back.
    `sheets` are all those of the workbook that it was read from.
    """

    name: str
    columns: tuple[Column, ...]
    index: Column | None = None
    findings: tuple[Finding, ...] = ()
    verbatim: Verbatim | None = None
    frame: "Frame | None" = None
    whole: Whole | None = None
    sheets: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        repeated = [name for name, count in Counter(self.names).items() if count > 1]
        if repeated:
            raise ContractError(
                f"{self.name} has more than one column named {listed(repeated)}. "
                "Give each column its own name."
            )
        if len({column.size for column in self.columns}) != 1:
            raise ContractError(f"{self.name} needs one or more columns, all of the same length.")

    @classmethod
    def of(cls, data: Any, name: str = "data") -> "Table":
        """From a data frame, a mapping of columns, a list of records, or a 1-D or 2-D array.

        Each level of a pandas index that has a name or holds dates becomes a leading column.
        """
        if isinstance(data, Table):
            return data
        if is_from_frame_library(data):
            from surecut.tables.frames import frame_columns

            columns, index, frame = frame_columns(data, name)
            return cls(name, columns, index, frame=frame)
        if isinstance(data, list) and data and isinstance(data[0], Mapping):
            keys = dict.fromkeys(key for record in data for key in record)
            data = {key: [record.get(key) for record in data] for key in keys}
        if isinstance(data, Mapping):
            named = list(data.items())
        elif hasattr(data, "columns"):
            named = [(key, data[key]) for key in data.columns]
        else:
            named = _array_columns(data, name)
        origin = Origin(name)
        return cls(name, tuple(Column.of_values(str(key), origin, item) for key, item in named))

    @property
    def n_rows(self) -> int:
        return self.columns[0].size

    @property
    def index_and_columns(self) -> tuple[Column, ...]:
        return (self.index, *self.columns) if self.index else self.columns

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that the table has, or a list's component."""
        for name in names:
            matches = self._by_name.get(_key(name), [])
            if not matches and COMPONENT.fullmatch(name):
                matches = self.with_lists_spread._by_name.get(_key(name), [])
            exact = [column for column in matches if column.name == name]
            if len(exact or matches) == 1:
                return (exact or matches)[0]
        return None

    def column(self, name: str) -> Column:
        return self.select([name])[0]

    def select(self, names: Iterable[str]) -> list[Column]:
        """These columns in this order, or an error that names every one that is missing."""
        found = {name: self.find(name) for name in names}
        missing = [name for name, column in found.items() if column is None]
        if missing:
            raise ContractError(
                f"{self.name} has no column named {listed(missing, most=20)}. "
                f"Its columns are {listed(self.names, most=12)}. Check the name and the file."
            )
        return [column for column in found.values() if column]

    def matrix(self, names: Sequence[str], *, missing: bool = False) -> Floats:
        """These columns as finite numbers, [rows, len(names)]."""
        return np.stack([column.numbers(missing=missing) for column in self.select(names)], axis=1)

    def take(self, rows: Indices) -> "Table":
        columns = tuple(column.take(rows) for column in self.columns)
        index, frame = self.index and self.index.take(rows), self.frame and self.frame.take(rows)
        return replace(self, columns=columns, index=index, frame=frame, whole=None)

    def keeping(self, rows: Indices, total: int | None = None) -> "Table":
        """As `take`, but `with_columns` will bring the other rows back. See `Whole`."""
        if len(rows) == self.n_rows:
            return self
        return replace(self.take(rows), whole=Whole(self, rows, total))

    def with_blank_rows(self) -> "Table":
        """For a job to which a row that holds nothing still counts, as a step in time does."""
        return self.whole.table if self.whole else self

    def without_index_columns(self) -> "Table":
        """For callers that take columns by position, as a frame's `to_numpy()` would give them."""
        return replace(self, columns=tuple(c for c in self.columns if not c.from_index))

    def aligned(self, columns: Mapping[str, Any]) -> "Table":
        """A table of these columns alone, whose frame has this table's library and index."""
        return replace(self, columns=Table.of(columns, self.name).columns, whole=None)

    def to_frame(self) -> Any:
        """A frame of the library that the table came from, with its index and types; else pandas.

        A file's column becomes numbers only where that loses nothing, so `007` stays text.
        """
        import_extra("narwhals", extra="desktop", purpose="A data frame")
        from surecut.tables.frames import to_frame

        return to_frame(self.columns, self.index, self.frame)

    def with_columns(
        self, added: Mapping[str, Any], unanswered: Mapping[str, object] | None = None
    ) -> "Table":
        """This table and more columns. One of the user's that has the same name gains `input_`.

        The result lines up with the file, so it also has the rows that are no observations. Their
        added cells are blank, or as `unanswered` gives them: one value, or one for each row.
        """
        if self.whole:
            spread = {}
            for name, values in added.items():
                spread[name] = np.full(
                    self.whole.table.n_rows, (unanswered or {}).get(name), object
                )
                spread[name][self.whole.rows] = getattr(values, "cells", values)
            return self.whole.table.with_columns(spread)
        kept = []
        for column in self.columns:
            name = column.name
            while name in added or (name != column.name and name in self.names):
                name = f"input_{name}"
            kept.append(column if name == column.name else column.renamed(name))
        return replace(self, columns=(*kept, *Table.of(added, self.name).columns))

    @cached_property
    def with_lists_spread(self) -> "Table":
        """Each column of equally long lists of numbers becomes a column for each position."""
        columns = tuple(part for column in self.columns for part in components(column) or [column])
        return self if columns == self.columns else replace(self, columns=columns)

    @cached_property
    def _by_name(self) -> dict[str, list[Column]]:
        groups: dict[str, list[Column]] = {}
        for column in self.columns:
            groups.setdefault(_key(column.name), []).append(column)
        return groups


def is_table(data: object) -> bool:
    """Whether `data` has named columns: a frame, a mapping of columns or a list of records."""
    records = isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)
    # The type is asked first, because a lazy frame warns when its columns are read.
    framed = hasattr(type(data), "columns") or hasattr(data, "columns")
    return records or isinstance(data, Table | Mapping) or framed


def _key(name: str) -> str:
    return fold(name).replace(" ", "_")


def _array_columns(data: Any, name: str) -> list[tuple[str, Any]]:
    try:
        array = np.asarray(data)
    except ValueError:
        raise ContractError(f"{name} has rows of different lengths. Make them equal.") from None
    if array.dtype.names and array.ndim == 1:
        return [(key, array[key]) for key in array.dtype.names]
    if array.ndim not in (1, 2) or array.size == 0 or array.dtype.kind in "Vc":
        raise ContractError(
            f"{name} must be a table of rows and columns, but it has shape {array.shape} and type "
            f"{quoted(array.dtype)}. Give a data frame, a mapping of columns or a 2-D array."
        )
    return [(str(key), item) for key, item in enumerate(array.reshape(len(array), -1).T)]
