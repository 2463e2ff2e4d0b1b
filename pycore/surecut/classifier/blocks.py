"""Working through a [rows, classes] matrix in pieces that stay in the processor's cache."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from surecut.numerics.arrays import Floats, runs
from surecut.numerics.cores import on_cores

T = TypeVar("T")

_CELLS = 1 << 16
FEW_CLASSES = 64
# Each call to NumPy on a block must outlast the handing of Python's lock to another thread.
_SHARED_CELLS = 1 << 18
# Fewer such blocks than this do not repay starting threads.
_FEWEST_TO_SHARE = 3


def row_blocks(n_rows: int, n_classes: int, cells: int = _CELLS) -> Iterator[slice]:
    return runs(n_rows, max(cells // n_classes, 1))


def each_block(work: Callable[[slice], T], n_rows: int, n_classes: int) -> list[T]:
    """`work` on every block of rows, on several cores if there are many."""
    blocks = [*row_blocks(n_rows, n_classes, _SHARED_CELLS)]
    return list(on_cores(work, blocks) if len(blocks) >= _FEWEST_TO_SHARE else map(work, blocks))


def laid_out(block: Floats, *, copy: bool | None = None) -> Floats:
    """The block with its long axis contiguous: NumPy reduces short rows many times slower."""
    return np.asarray(block, order="F" if block.shape[1] < FEW_CLASSES else "C", copy=copy)
