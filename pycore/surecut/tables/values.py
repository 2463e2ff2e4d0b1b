"""Values that were given with a type, in a list or array, and how each is written as a cell."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import count
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, quoted
from surecut.numerics.arrays import Floats, Indices

TEXT: np.dtype[Any] = np.dtypes.StringDType()
Cells: TypeAlias = NDArray[Any]
Moments: TypeAlias = NDArray[np.datetime64]
Typed: TypeAlias = Literal["text", "integer", "float", "boolean", "time", "list"]

_FRAME_LIBRARIES = {"pandas", "polars", "pyarrow"}
_TRUTH_VALUES = np.array(["false", "true"], object)
_SEQUENCES = (list, tuple, np.ndarray)
# The first that covers every value wins: a bool is an int, and an int is a fair float.
_TYPES: dict[Typed, tuple[type, ...]] = {
    "text": (str,),
    "boolean": (bool, np.bool_),
    "integer": (int, np.integer),
    "float": (int, float, np.integer, np.floating, Decimal),
    "time": (date, np.datetime64),
    "list": _SEQUENCES,
}


class Distinct(NamedTuple):
    """`spellings[codes[i]]` is row i's cell, exactly as written, in order of first appearance."""

    spellings: list[str]
    codes: Indices

    @classmethod
    def of(cls, texts: list[str]) -> "Distinct":
        position: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(position.__getitem__, texts), np.intp, len(texts))
        return cls(list(position), codes)

    @classmethod
    def joined(cls, parts: Sequence["Distinct"]) -> "Distinct":
        """Of the parts' rows, one after another."""
        spellings, codes = cls.of([text for part in parts for text in part.spellings])
        recoded = np.split(
            codes, np.cumsum([len(part.spellings) for part in parts[:-1]], dtype=int)
        )
        return cls(
            spellings, np.concatenate([new[p.codes] for new, p in zip(recoded, parts, strict=True)])
        )

    def texts(self, rows: Indices | slice) -> list[str]:
        return list(map(self.spellings.__getitem__, self.codes[rows].tolist()))

    def cells(self, rows: Indices | slice = slice(None)) -> Cells:
        cells: Cells = np.array(self.spellings, TEXT)[self.codes[rows]]
        return cells


@dataclass(frozen=True, eq=False)
class Given:
    """What a column is made from. `cells` writes its text; the rest is known only for some.

    `original` returns the array or series that the user gave, and `items` are its lists.
    `texts` gives a run of the cells as a list, without writing them all. A file's column of a few
    recurring words is held as `distinct`.
    """

    cells: Callable[[], Cells]
    typed: Typed | None = None
    numbers: Floats | None = None
    moments: Moments | None = None
    original: Callable[[], Any] | None = None
    items: NDArray[np.object_] | None = None
    texts: Callable[[slice], list[str]] | None = None
    distinct: Distinct | None = None

    def take(self, rows: Indices) -> "Given":
        original, distinct = self.original, self.distinct
        return Given(
            lambda: distinct.cells(rows) if distinct else self.cells()[rows],
            self.typed,
            None if self.numbers is None else self.numbers[rows],
            None if self.moments is None else self.moments[rows],
            original and (lambda: original()[rows]),
            None if self.items is None else self.items[rows],
        )


def is_from_frame_library(data: object) -> bool:
    """Tells without importing any of them."""
    return any(kind.__module__.partition(".")[0] in _FRAME_LIBRARIES for kind in type(data).__mro__)


def given(values: Any, name: str) -> Given:
    # NumPy would pad every text in a list to the longest one, and round whole numbers among floats.
    if isinstance(values, list | tuple):
        return given_objects(np.fromiter(values, object, len(values)))
    array = np.asarray(values)
    if array.ndim == 2 and array.dtype.kind in "fiu":
        return given_objects(np.fromiter(array, object, len(array)))
    if array.ndim != 1:
        raise ContractError(f"Column {quoted(name)} must be flat, but has shape {array.shape}.")
    return given_objects(array) if array.dtype.kind == "O" else given_array(array)


def given_array(array: NDArray[Any]) -> Given:
    kind = array.dtype.kind
    types: dict[str, Typed] = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}
    types |= {"M": "time", "U": "text", "S": "text", "T": "text"}
    numbers = array.astype(np.float64) if kind in "fiu" else None
    moments = array if kind == "M" else None
    source = Given(lambda: _written(array), types.get(kind), numbers, moments, lambda: array)
    # How a moment is written depends on the others.
    return source if kind == "M" else replace(source, texts=lambda rows: _texts(array[rows]))


def given_objects(items: NDArray[np.object_]) -> Given:
    kinds = set(map(type, items))
    if kinds == {str}:
        source = Given(lambda: items.astype(TEXT), "text", original=lambda: items)
        return replace(source, texts=lambda rows: items[rows].tolist())
    if kinds in ({float}, {bool}, {int}):
        array = np.array(items.tolist())
        if kinds != {int} or array.dtype.kind in "iu":
            return given_array(array)
    present = np.fromiter((not _is_null(item) for item in items), bool, len(items))
    kinds = set(map(type, items[present]))
    covering = (name for name, types in _TYPES.items() if all(issubclass(k, types) for k in kinds))
    typed = next(covering, None) if kinds else None
    numbers = None
    if typed in ("integer", "float") and all(abs(item) < 1e308 for item in items[present]):
        numbers = np.where(present, items, np.nan).astype(np.float64)

    def cells() -> Cells:
        return np.array(list(map(cell_text, items)), TEXT)

    source = Given(cells, typed, numbers, None, lambda: items, items if typed == "list" else None)
    return replace(source, texts=lambda rows: list(map(cell_text, items[rows])))


def cell_text(item: object) -> str:
    """Lists and records are written whole, as JSON, and bytes in hexadecimal."""
    if _is_null(item):
        return ""
    if isinstance(item, (*_SEQUENCES, dict)):
        return json.dumps(item, ensure_ascii=False, default=_plain)
    if isinstance(item, bytes):
        return item.hex()
    return str(item).lower() if isinstance(item, bool | np.bool_) else str(item)


def _plain(item: object) -> object:
    return item.tolist() if isinstance(item, np.ndarray | np.generic) else cell_text(item)


def _is_null(item: object) -> bool:
    if isinstance(item, float | np.floating | Decimal | np.datetime64):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _written(array: NDArray[Any]) -> Cells:
    kind = array.dtype.kind
    if kind == "b":
        return _TRUTH_VALUES.astype(TEXT)[array.view(np.uint8)]
    if kind == "M":
        array = _coarsest(array)
    if kind == "S":
        array = np.strings.decode(array, "utf-8", "backslashreplace")
    cells: Cells = (array.astype(str) if kind in "Mm" else array).astype(TEXT)
    if kind in "fMm":
        cells[np.isnan(array)] = ""
    return cells


def _texts(array: NDArray[Any]) -> list[str]:
    if array.dtype == float:
        return _float_texts(array)
    cells = _TRUTH_VALUES[array.view(np.uint8)] if array.dtype == bool else _written(array)
    texts: list[str] = cells.tolist()
    return texts


def _float_texts(values: Floats) -> list[str]:
    """What `repr` gives. Rounded fractions, such as confidences, take half the time by `%`."""
    is_short = (np.abs(values) < 1) & (values != 0)
    is_short[is_short] = values[is_short].round(12) == values[is_short]
    if 2 * np.count_nonzero(is_short) > len(values):
        texts = ("%.12g " * len(values) % tuple(values.tolist())).split()
        others = np.flatnonzero(~is_short)
    else:
        texts, others = list(map(repr, values.tolist())), np.flatnonzero(np.isnan(values))
    for row, value in zip(others.tolist(), values[others].tolist(), strict=True):
        texts[row] = cell_text(value)
    return texts


def _coarsest(moments: Moments) -> Moments:
    """Spares a column of days its midnights, and one of whole seconds its zeros."""
    for unit in ("D", "s", "ms", "us"):
        rounded = moments.astype(f"datetime64[{unit}]")
        if np.array_equal(rounded, moments, equal_nan=True):
            return rounded
    return moments
