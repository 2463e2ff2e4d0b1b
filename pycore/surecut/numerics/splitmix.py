"""Keyed hashes that stand in for random draws: SplitMix64 (Steele, Lea and Flood, 2014).

Saved rules depend on these values, so they must never change.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Floats

Hashes: TypeAlias = NDArray[np.uint64]

_GOLDEN = 0x9E3779B97F4A7C15


def mixed(values: Hashes, salt: int) -> Hashes:
    """The generator's two rounds, after which the high bits are random."""
    values = values + np.uint64((salt + 1) * _GOLDEN % 2**64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(multiplier)
    return values


def scrambled(values: Hashes, salt: int) -> Hashes:
    """Its whole output function, after which the low bits are random too."""
    hashes = mixed(values, salt)
    return hashes ^ (hashes >> np.uint64(31))


def uniform(hashes: Hashes) -> Floats:
    """Numbers in [0, 1), from the high bits."""
    return (hashes >> np.uint64(11)).astype(np.float64) / 2.0**53
