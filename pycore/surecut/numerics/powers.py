"""One power of many probabilities, by table.

Without AVX-512, NumPy takes logarithms and exponentials of doubles one at a time, and this is
nearly three times as fast.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Floats

# Up to this exponent the relative error is under 5e-15.
HIGHEST_EXPONENT = 3.5
# The table has an entry for every double whose mantissa ends after this many of its 52 bits.
_KEPT_BITS = 10
_DROPPED_BITS = 52 - _KEPT_BITS
_EXPONENT_BIAS = 1023


class _Table(NamedTuple):
    first_key: int
    powers: Floats
    cubic: tuple[float, ...]


def powers(shares: Floats, exponent: float, floor: float) -> Floats:
    """`shares.clip(floor, 1) ** exponent`, in a new array that is laid out as `shares` is.

    A share is a tabled number times a ratio just above 1, whose power a cubic gives.
    """
    first_key, tabled, (cubed, squared, linear, constant) = _table(exponent, floor)
    found: Floats = shares.clip(floor, 1)
    ratios = found.ravel("K")
    keys = ratios.view(np.int64) >> _DROPPED_BITS
    scratch = (keys << _DROPPED_BITS).view(np.float64)
    ratios /= scratch
    np.multiply(ratios, cubed, out=scratch)
    scratch += squared
    scratch *= ratios
    scratch += linear
    ratios *= scratch
    ratios += constant
    keys -= first_key
    # No key is out of range, and "wrap" is the mode that checks them fastest.
    ratios *= tabled.take(keys.astype(np.intp, copy=False), out=scratch, mode="wrap")
    return found


@lru_cache(maxsize=4)
def _table(exponent: float, floor: float) -> _Table:
    lowest = max(int(np.frexp(floor)[1]) - 1, 1 - _EXPONENT_BIAS)
    octaves = np.ldexp(1.0, np.arange(lowest, 1))
    mantissas = 1 + np.arange(1 << _KEPT_BITS) / (1 << _KEPT_BITS)
    tabled = np.outer(octaves**exponent, mantissas**exponent).ravel()
    return _Table((lowest + _EXPONENT_BIAS) << _KEPT_BITS, tabled, _cubic(exponent))


def _cubic(exponent: float) -> tuple[float, ...]:
    """For ratio ** exponent, highest coefficient first: Taylor's quartic about the middle of the
    ratios, with its last term replaced by the nearest quadratic (Chebyshev economisation)."""
    half = 0.5 ** (_KEPT_BITS + 1)
    middle = 1 + half
    terms = np.cumprod([middle**exponent, *((exponent - k) / (k + 1) / middle for k in range(4))])
    terms[0] -= terms[4] * half**4 / 8
    terms[2] += terms[4] * half**2
    cubic = terms[3:4]
    for term in terms[2::-1]:
        cubic = np.append(cubic, term) - middle * np.append(0, cubic)
    return tuple(cubic.tolist())
