"""What a rule's `predict` returns: an answer for each row, which can go back beside those rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.tables.table import Table


@dataclass(frozen=True, eq=False)
class Answers(ABC):
    """The base of a prediction with several columns. `rows` is the input, if that was a table."""

    rows: Table | None = field(default=None, kw_only=True, repr=False)

    @abstractmethod
    def columns(self) -> Mapping[str, Any]:
        """The columns that `surecut predict` adds, by name."""

    def to_frame(self) -> Any:
        """The answers as a frame of the input's library and with its index; else of pandas."""
        return _frame(self.columns(), self.rows)


class AnswerArray(np.ndarray[Any, np.dtype[Any]]):
    """A prediction of one column: a NumPy array that also has `to_frame`.

    A selection from it, or anything computed from it, is a plain array.

    Examples
    --------
    >>> bins = AnswerArray.of("bin", [2, 0, 1])
    >>> bins.tolist(), type(bins + 1).__name__
    ([2, 0, 1], 'ndarray')
    """

    # A copy may have been reordered, so it inherits neither.
    _name: str | None = None
    _rows: Table | None = None
    _beside: Mapping[str, Any]

    @classmethod
    def of(cls, name: str, values: ArrayLike, rows: Table | None = None, **beside: Any) -> Self:
        """`values` as the column `name`, which a frame shows with the columns `beside` it.

        `rows` is the input, if that was a table.
        """
        answers = np.asarray(values).view(cls)
        answers._name, answers._rows, answers._beside = name, rows, beside
        return answers

    def to_frame(self) -> Any:
        """The answers as a frame of the input's library and with its index; else of pandas."""
        if self._name is None:
            raise ContractError("This is a copy of a prediction. Call to_frame on the original.")
        return _frame({self._name: np.asarray(self), **self._beside}, self._rows)

    def __getattr__(self, name: str) -> Any:
        """Each column of the frame is also an attribute."""
        if self._name is None or name not in (self._name, *self._beside):
            raise AttributeError(name)
        return self._beside.get(name, np.asarray(self))

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _frame(columns: Mapping[str, Any], rows: Table | None) -> Any:
    return (rows.aligned(columns) if rows else Table.of(columns)).to_frame()
