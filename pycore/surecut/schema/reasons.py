"""Why a rule gives no answer for a row, where that is not for lack of confidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Bools, Indices
from surecut.tables.column import TEXT


@dataclass(frozen=True, eq=False)
class Reasons:
    """`names[codes[i]]` is row i's reason. The first name is empty, and stands for none."""

    names: tuple[str, ...]
    codes: Indices

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls(("",), np.zeros(n_rows, np.intp))

    @property
    def given(self) -> Bools:
        """The rows that have a reason, and so must abstain."""
        return self.codes > 0

    def adding(self, reasons: Mapping[str, Bools]) -> Self:
        """These reasons too, for the rows that have none yet."""
        names, codes = self.names, self.codes
        for name, rows in reasons.items():
            if rows.any():
                names, codes = (*names, name), np.where(rows & (codes == 0), len(names), codes)
        return type(self)(names, codes)

    def joined(self, other: "Reasons") -> Self:
        """The other's reasons too, for the rows that have none yet."""
        if len(other.names) == 1:
            return self
        theirs = np.where(other.given, other.codes + len(self.names) - 1, 0)
        return type(self)(self.names + other.names[1:], np.where(self.given, self.codes, theirs))

    def take(self, rows: Indices) -> Self:
        return type(self)(self.names, self.codes[rows])

    def texts(self) -> NDArray[Any]:
        if len(self.names) == 1:
            return np.zeros(len(self.codes), TEXT)
        return np.array(self.names, TEXT)[self.codes]
