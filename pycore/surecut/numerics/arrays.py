"""Array types, and the checks that turn a caller's list, array or data frame into one."""

import io
import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, quoted

Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
# 32-bit under Pyodide: right for positions, too small for products of counts.
Indices: TypeAlias = NDArray[np.intp]


def column_names(values: object) -> tuple[str, ...] | None:
    """The column names of a data frame; None for anything else."""
    columns = getattr(values, "columns", None)
    return None if columns is None else tuple(str(name) for name in columns)


def as_floats(values: Any, name: str, ndim: int) -> Floats:
    """`values` in float64 with `ndim` axes. Not a copy if it already is: do not write to it."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ContractError(f"{name} must hold numbers in rows of equal length: {error}") from None
    if array.ndim != ndim:
        needed = {1: "[rows]", 2: "[rows, columns]"}.get(ndim, f"with {ndim} axes")
        raise ContractError(f"{name} must have a shape {needed}, but it has {array.shape}.")
    return array


def finite_floats(values: Any, name: str, ndim: int) -> Floats:
    """As `as_floats`, and refuses NaN and infinity, naming the first one's row and column."""
    array = as_floats(values, name, ndim)
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(np.argmin(finite), array.shape)
        place = f"row {index[0]}"
        if ndim > 1:
            names = column_names(values)
            place += f", column {quoted(names[index[1]]) if names else index[1]}"
        raise ContractError(
            f"{name} has {array[index]} at {place} (counting from 0). "
            "Every value must be finite: fix or remove that row."
        )
    return array


def array_from_npy(content: bytes) -> NDArray[Any]:
    """A read-only view of an `.npy` file's bytes; `np.load` would allocate what a header claims."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    flat = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if by_column else "C")


def runs(count: int, size: int) -> Iterator[slice]:
    """Slices of `size` that cover `count` items. The last may reach past them."""
    return (slice(start, start + size) for start in range(0, count, size))


def midranks(values: Floats) -> Floats:
    """For each value, how many are lower, plus half of those that equal it."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2)[places]
    return ranks


def all_differ(values: NDArray[Any]) -> bool:
    ordered = np.sort(values)
    return bool((ordered[1:] != ordered[:-1]).all())
