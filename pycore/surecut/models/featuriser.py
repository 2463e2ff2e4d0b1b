"""Raw columns to a matrix of features: standardised numbers, one-hot categories and TF-IDF."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from surecut.errors import RefusalError, listed
from surecut.models.encoders import CategoryEncoder, DateEncoder, NumberEncoder
from surecut.models.sparse import Matrix, dense, side_by_side
from surecut.models.text import TextEncoder
from surecut.numerics.arrays import Indices
from surecut.rulefile import Archive
from surecut.schema.kinds import ColumnKind, column_kinds
from surecut.tables import Table

Encoder: TypeAlias = NumberEncoder | CategoryEncoder | DateEncoder | TextEncoder

ENCODERS: dict[str, type[Encoder]] = {
    encoder.kind: encoder for encoder in (NumberEncoder, CategoryEncoder, DateEncoder, TextEncoder)
}
# With more features than this per column, a row is mostly zeros and is stored sparse.
DENSE_WIDTH = 8


@dataclass(frozen=True, eq=False)
class Featuriser:
    """Turns a table's columns of numbers, categories, dates and text into a matrix of features.

    Make one with `fit`. It holds an encoder for each column.
    """

    encoders: tuple[Encoder, ...]

    @classmethod
    def fit(
        cls,
        table: Table,
        kinds: Mapping[str, ColumnKind] | None = None,
        rows: Indices | None = None,
    ) -> Self:
        """Learn scales, categories and vocabularies from `rows` of the columns named in `kinds`.

        By default these are all rows and all columns, with the kinds that `column_kinds` detects.
        """
        kinds = column_kinds(table) if kinds is None else kinds
        rows = np.arange(table.n_rows) if rows is None else rows
        fitted = [
            ENCODERS[kind].fit(table.column(name), rows)
            for name, kind in kinds.items()
            if kind in ENCODERS
        ]
        if not any(encoder.width for encoder in fitted):
            raise RefusalError(
                f"{table.name} has no column to learn from among {listed(table.names)}: labels, "
                "identifiers and constant columns do not count. Add rows, or a column of "
                "numbers, categories or text; if one is text, name it in the text_col setting.",
                setting="text_col",
            )
        return cls(tuple(encoder for encoder in fitted if encoder.width))

    @property
    def columns(self) -> tuple[str, ...]:
        """The raw columns that `transform` reads."""
        return tuple(encoder.column for encoder in self.encoders)

    @property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    def transform(self, table: Table) -> Matrix:
        """The features of every row, [rows, width]. Columns are found by name."""
        pairs = zip(self.encoders, table.select(self.columns), strict=True)
        blocks = [encoder.encode(column) for encoder, column in pairs]
        if self.width > DENSE_WIDTH * len(blocks):
            return side_by_side(blocks)
        return np.ascontiguousarray(np.concatenate([dense(block).T for block in blocks]).T)

    def pack(self) -> Archive:
        parts = {str(place): encoder.pack() for place, encoder in enumerate(self.encoders)}
        return Archive("featuriser", {"count": len(parts)}).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        parts = (archive.part(str(place)) for place in range(archive.manifest["count"]))
        encoders = tuple(ENCODERS[part.kind].unpack(part) for part in parts)
        if not encoders or len({each.column for each in encoders if each.width}) < len(encoders):
            raise archive.damaged("a column is listed twice, or gives no features")
        return cls(encoders)
