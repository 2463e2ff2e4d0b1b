"""Draws that depend only on a row's position or content, and so agree however rows are split."""

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.splitmix import Hashes, scrambled


def position_hashes(first: int, count: int, salt: int) -> Hashes:
    return scrambled(np.arange(first, first + count, dtype=np.uint64), salt)


def content_hashes(rows: Floats, salt: int) -> Hashes:
    """Equal rows hash alike. Single precision hides the last-digit differences between machines."""
    # Adding zero turns −0 into 0.
    bits = (rows.astype(np.float32) + np.float32(0)).view(np.uint32)
    multipliers = position_hashes(0, rows.shape[1], 0) | np.uint64(1)
    return scrambled(np.einsum("nf,f->n", bits.astype(np.uint64), multipliers), salt)
