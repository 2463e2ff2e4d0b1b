"""Whole binomial distributions, from which the exact tests are put together."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats


def log_choose(n: ArrayLike, k: ArrayLike) -> Floats:
    """ln C(n, k) for whole numbers; minus infinity where k is outside 0…n."""
    n, k = np.asarray(n, np.intp), np.asarray(k, np.intp)
    table = _log_factorials(int(n.max(initial=0)).bit_length())
    possible = np.clip(k, 0, n)
    return np.where(k == possible, table[n] - table[possible] - table[n - possible], -np.inf)


def log_binomial(k: ArrayLike, n: ArrayLike, rate: float) -> Floats:
    """ln P(X = k) for X ~ Binomial(n, rate), with 0 < rate < 1."""
    log_odds = math.log(rate) - math.log1p(-rate)
    return log_choose(n, k) + np.multiply(k, log_odds) + np.multiply(n, math.log1p(-rate))


@lru_cache(maxsize=32)
def _log_factorials(bits: int) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1.0, 2**bits)))])
