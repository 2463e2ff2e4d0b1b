"""One power of many probabilities.

Without AVX-512, NumPy takes powers of doubles one at a time, and a table is nearly three times as
fast. With it, NumPy is the faster.
"""

from functools import cache, lru_cache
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


def raise_in_place(shares: Floats, exponent: float, floor: float) -> None:
    """Make a contiguous array into `shares.clip(floor, 1) ** exponent`."""
    shares.clip(floor, 1, out=shares)
    if has_vector_power():
        shares **= exponent
    else:
        _raise_by_table(shares.ravel("K"), _table(exponent, floor))


@cache
def has_vector_power() -> bool:
    loops = np.lib.introspect.opt_func_info("^power$", "float64").get("power", {})
    return any(not loop["current"].startswith("baseline") for loop in loops.values())


def _raise_by_table(ratios: Floats, table: _Table) -> None:
    """A share is a tabled number times a ratio just above 1, whose power a cubic gives."""
    first_key, tabled, (cubed, squared, linear, constant) = table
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
