"""A sparse matrix in plain NumPy, and the few operations that take a dense one as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.numerics.arrays import Floats, Indices, runs
from surecut.numerics.backend import matmul

# A product gathers this many numbers at a time, so that they stay in the processor's cache.
GATHERED_AT_ONCE = 1 << 16
LENGTH_RATIO = 1.15


class _Band(NamedTuple):
    """Rows of about the same length, padded with zeros into rectangles [rows, length]."""

    rows: Indices
    columns: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Entry i is `values[i]`, at (`rows[i]`, `columns[i]`). No place is listed twice."""

    rows: Indices
    columns: Indices
    values: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: "Matrix") -> "SparseMatrix":
        if isinstance(matrix, SparseMatrix):
            return matrix
        rows, columns = np.nonzero(matrix)
        return cls(rows, columns, matrix[rows, columns], (matrix.shape[0], matrix.shape[1]))

    @cached_property
    def T(self) -> "SparseMatrix":
        return SparseMatrix(self.columns, self.rows, self.values, self.shape[::-1])

    def __getitem__(self, rows: Indices) -> "SparseMatrix":
        """The rows at these positions, which may repeat."""
        order, starts, lengths = self._by_row
        kept = lengths[rows]
        new_rows = np.repeat(np.arange(len(rows)), kept)
        shift = starts[rows] - (np.cumsum(kept) - kept)
        entries = order[np.arange(len(new_rows)) + shift[new_rows]]
        shape = (len(rows), self.shape[1])
        return SparseMatrix(new_rows, self.columns[entries], self.values[entries], shape)

    def __matmul__(self, right: Floats) -> Floats:
        """The product with a dense [columns, k], as one small dense product per band of rows."""
        right = np.ascontiguousarray(right)
        result = np.zeros((self.shape[0], right.shape[1]))
        for rows, columns, values in self._bands:
            stride = max(1, GATHERED_AT_ONCE // (columns.shape[1] * right.shape[1]))
            for part in runs(len(rows), stride):
                gathered = right.take(columns[part], axis=0)
                result[rows[part]] = matmul(values[part, None], gathered)[:, 0]
        return result

    @cached_property
    def _by_row(self) -> tuple[Indices, Indices, Indices]:
        """The entries' order by row, and each row's start and length in that order."""
        lengths = np.bincount(self.rows, minlength=self.shape[0])
        return np.argsort(self.rows, kind="stable"), np.cumsum(lengths) - lengths, lengths

    @cached_property
    def _bands(self) -> list[_Band]:
        order, starts, lengths = self._by_row
        filled = np.flatnonzero(lengths)
        sizes = np.floor(np.log(lengths[filled]) / np.log(LENGTH_RATIO))
        bands = []
        for size in np.unique(sizes):
            rows = filled[sizes == size]
            offsets = np.arange(lengths[rows].max())
            real = offsets < lengths[rows, None]
            entries = order[starts[rows, None] + offsets * real]
            bands.append(_Band(rows, self.columns[entries], self.values[entries] * real))
        return bands


Matrix: TypeAlias = Floats | SparseMatrix


def product(matrix: Matrix, right: Floats) -> Floats:
    """`matrix @ right`, for a right-hand side with few columns."""
    if isinstance(matrix, SparseMatrix):
        return matrix @ right
    # Transposed twice so that the long axis is the contiguous one, here and in what follows.
    transposed: Floats = matmul(right.T, matrix.T)
    return transposed.T


def dense(matrix: Matrix, columns: Indices | None = None) -> Floats:
    """The matrix, or just these distinct columns of it, as an array.

    Parameters
    ----------
    matrix
        An array or a `SparseMatrix`.
    columns
        The columns to take, counting from 0. By default all.

    Examples
    --------
    >>> import numpy as np
    >>> dense(SparseMatrix.of(np.eye(2))).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    if not isinstance(matrix, SparseMatrix):
        return matrix if columns is None else matrix.take(columns, axis=1)
    columns = np.arange(matrix.shape[1]) if columns is None else columns
    place = np.full(matrix.shape[1], -1, np.intp)
    place[columns] = np.arange(len(columns))
    places = place[matrix.columns]
    kept = places >= 0
    array = np.zeros((matrix.shape[0], len(columns)))
    array[matrix.rows[kept], places[kept]] = matrix.values[kept]
    return array


def side_by_side(blocks: Sequence[Matrix]) -> SparseMatrix:
    parts = [SparseMatrix.of(block) for block in blocks]
    offsets = np.cumsum([0, *(part.shape[1] for part in parts)]).tolist()
    return SparseMatrix(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.columns + at for part, at in zip(parts, offsets, strict=False)]),
        np.concatenate([part.values for part in parts]),
        (parts[0].shape[0], offsets[-1]),
    )


def column_squares(matrix: Matrix, weights: Floats) -> Floats:
    """Each column's weighted sum of squares."""
    squares: Floats
    if isinstance(matrix, SparseMatrix):
        entries = weights[matrix.rows] * matrix.values**2
        squares = np.bincount(matrix.columns, entries, matrix.shape[1]).astype(np.float64)
    else:
        squares = np.einsum("r,rc,rc->c", weights, matrix, matrix)
    return squares
