"""Working through a [rows, classes] matrix in pieces that stay in the processor's cache."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.cores import on_cores

T = TypeVar("T")

_CELLS = 1 << 16
FEW_CLASSES = 64
# Fewer blocks than this do not repay starting threads.
_FEWEST_TO_SHARE = 12


def row_blocks(n_rows: int, n_classes: int) -> Iterator[slice]:
    size = max(_CELLS // n_classes, 1)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def for_each(work: Callable[[T], None], blocks: Sequence[T]) -> None:
    """Work on every block, in any order."""
    list(on_cores(work, blocks) if len(blocks) >= _FEWEST_TO_SHARE else map(work, blocks))


def laid_out(block: Floats) -> Floats:
    """The block with its long axis contiguous: NumPy reduces short rows many times slower."""
    return np.asarray(block, order="F" if block.shape[1] < FEW_CLASSES else "C")
