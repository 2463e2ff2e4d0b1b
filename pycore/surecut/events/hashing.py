"""Draws that depend only on a row's position or content, and so agree however rows are split."""

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Floats

Hashes = NDArray[np.uint64]

_GOLDEN = 0x9E3779B97F4A7C15


def position_hashes(first: int, count: int, salt: int) -> Hashes:
    return _scrambled(np.arange(first, first + count, dtype=np.uint64), salt)


def content_hashes(rows: Floats, salt: int) -> Hashes:
    """Equal rows hash alike. Single precision hides the last-digit differences between machines."""
    # Adding zero turns −0 into 0.
    bits = (rows.astype(np.float32) + np.float32(0)).view(np.uint32)
    multipliers = position_hashes(0, rows.shape[1], 0) | np.uint64(1)
    return _scrambled(np.einsum("nf,f->n", bits.astype(np.uint64), multipliers), salt)


def uniform(hashes: Hashes) -> Floats:
    """Numbers in [0, 1)."""
    return (hashes >> np.uint64(11)).astype(np.float64) / 2.0**53


def _scrambled(values: Hashes, salt: int) -> Hashes:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    values = values + np.uint64((salt + 1) * _GOLDEN % 2**64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(multiplier)
    return values ^ (values >> np.uint64(31))
