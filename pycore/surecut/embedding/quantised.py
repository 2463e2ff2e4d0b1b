"""A matrix kept in one byte a number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Indices
from surecut.rulefile import Archive

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Quantised:
    """Each row is its `levels`, from 0 to 255, times its `step`, plus its `lowest` value."""

    levels: NDArray[np.uint8]
    lowest: Singles
    step: Singles

    @classmethod
    def of(cls, matrix: Singles) -> Self:
        lowest = matrix.min(axis=1, keepdims=True)
        step = np.maximum(matrix.max(axis=1, keepdims=True) - lowest, 1e-20) / 255
        return cls(np.rint((matrix - lowest) / step).astype(np.uint8), lowest, step)

    def rows(self, chosen: Indices | slice = slice(None)) -> Singles:
        return self.levels[chosen] * self.step[chosen] + self.lowest[chosen]

    def pack(self) -> Archive:
        return Archive("quantised", {}, vars(self), version=2)

    @classmethod
    def unpack(cls, archive: Archive, n_rows: int, n_columns: int) -> Self:
        levels = archive.arrays["levels"]
        if levels.shape != (n_rows, n_columns) or levels.dtype != np.uint8:
            raise archive.damaged(f"a matrix has shape {levels.shape} and type {levels.dtype}")
        return cls(
            levels, singles(archive, "lowest", n_rows, 1), singles(archive, "step", n_rows, 1)
        )


def singles(archive: Archive, key: str, *shape: int | None) -> Singles:
    """An array of weights, none so large that arithmetic in single precision would overflow."""
    array = archive.floats(key, *shape)
    if np.abs(array).max(initial=0) > 1e4:
        raise archive.damaged(f"its array {key!r} holds a weight out of range")
    return array.astype(np.float32)
