"""Working through a [rows, classes] matrix in pieces that stay in the processor's cache."""

from collections.abc import Iterator

import numpy as np

from surecut.numerics.arrays import Floats

_CELLS = 1 << 16
FEW_CLASSES = 64


def row_blocks(n_rows: int, n_classes: int) -> Iterator[slice]:
    size = max(_CELLS // n_classes, 1)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def laid_out(block: Floats) -> Floats:
    """The block with its long axis contiguous: NumPy reduces short rows many times slower."""
    return np.asarray(block, order="F" if block.shape[1] < FEW_CLASSES else "C")
