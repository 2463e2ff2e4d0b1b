"""A column read once into numbers, so that any of its rows can be compared with any others."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Literal, Self, TypeAlias, get_args

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive
from surecut.tables import Column, fold
from surecut.tables.spelling import MISSING_TEXT

ReadingKind: TypeAlias = Literal["numeric", "categorical", "text", "identifier"]


@dataclass(frozen=True, eq=False)
class Reading:
    """`values` are the numbers themselves, or positions in `names`. NaN marks a missing cell.

    An identifier is never tested; it only tells which rows belong together.
    """

    column: str
    kind: ReadingKind
    values: Floats
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column, kind: ReadingKind) -> Self:
        return cls(column.name, kind, np.empty(0)).read(column)

    def read(self, column: Column) -> Self:
        """The same column of another table. Known names keep their places, and new ones follow."""
        if self.kind == "numeric":
            return replace(self, values=column.numbers(missing=True))
        if self.kind == "categorical":
            return self._read_categories(column)
        cells = np.strings.strip(column.cells).tolist()
        names = dict.fromkeys([*self.names, *cells])
        kept = tuple(name for name in names if name.casefold() not in MISSING_TEXT)
        places = dict(zip(kept, range(len(kept)), strict=True))
        values = np.fromiter(map(places.get, cells, repeat(np.nan)), np.float64, len(cells))
        return replace(self, values=values, names=kept)

    def take(self, rows: Indices) -> Self:
        return replace(self, values=self.values[rows])

    def join(self, batch: Self) -> Self:
        """These rows and then those of `batch`, which came from `read`."""
        return replace(batch, values=np.concatenate([self.values, batch.values]))

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def present(self) -> Floats:
        return self.values[~self.missing]

    def identities(self) -> Indices:
        """A key for each row's name. A row with none matches no other."""
        unmatched = len(self.names) + np.arange(len(self.values))
        return np.where(self.missing, unmatched, self.values).astype(np.intp)

    def cells(self) -> Floats | list[str]:
        """The column as a table would hold it."""
        if self.kind == "numeric":
            return self.values
        names = (*self.names, "")
        return [names[code] for code in np.nan_to_num(self.values, nan=-1).astype(int).tolist()]

    def pack(self) -> Archive:
        # Texts can outgrow a manifest, and an archive's arrays hold no NaN.
        arrays = {
            "values": np.where(self.missing, np.inf, self.values),
            "names": np.frombuffer(json.dumps(self.names).encode(), np.uint8),
        }
        return Archive(self.kind, {"column": self.column}, arrays)

    @classmethod
    def unpack(cls, archive: Archive, size: int) -> Self:
        kinds: dict[str, ReadingKind] = {kind: kind for kind in get_args(ReadingKind)}
        values = archive.floats("values", size, infinite=True)
        names = tuple(map(str, json.loads(archive.arrays["names"].tobytes())))
        values[np.isinf(values)] = np.nan
        reading = cls(str(archive.manifest["column"]), kinds[archive.kind], values, names)
        if reading.kind != "numeric" and not np.isin(reading.present, np.arange(len(names))).all():
            raise archive.damaged("a row refers to a category that is not listed")
        return reading

    def _read_categories(self, column: Column) -> Self:
        found, codes, _ = column.categories(missing=True)
        places = {fold(name): place for place, name in enumerate(self.names)}
        new = [name for name in found if fold(name) not in places]
        places |= {fold(name): place for place, name in enumerate(new, len(self.names))}
        recoding = np.array([*(places[fold(name)] for name in found), np.nan])
        return replace(self, values=recoding[codes], names=(*self.names, *new))
