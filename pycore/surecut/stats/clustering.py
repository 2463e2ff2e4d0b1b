"""Whether failures gather in some values of a column, or in the latest rows."""

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.tails import binomial_at_least
from surecut.stats.promises import Rate

_PERMUTATIONS = 199
_MOST_ROWS = 50_000
# The latest rows are tried whole, then their latest half, quarter and eighth.
_WINDOW_WEIGHTS = np.array([4, 2, 1, 1]) / 8


def failures_cluster(failed: Bools, codes: Indices, *, ordered: bool = False) -> bool:
    """A permutation test, at the 1% level, of whether the failure rate differs between values.

    The statistic is Pearson's chi-square. The test stops at the second permutation that reaches it
    (Besag and Clifford, 1991), so a column that makes no difference costs little.

    Parameters
    ----------
    failed : array of bool, [rows]
    codes : array of int, [rows]
        Each row's value, from 0.
    ordered : bool
        The values are numbers. Only neighbours are then compared, so that a smooth trend, as with
        age, does not count.

    Examples
    --------
    >>> customers = np.arange(400) // 20
    >>> failures_cluster(customers < 2, customers)
    True
    >>> failures_cluster(np.arange(400) % 10 == 0, customers)
    False
    """
    rng = np.random.default_rng(0)
    if len(codes) > _MOST_ROWS:
        rows = rng.choice(len(codes), _MOST_ROWS, replace=False)
        failed, codes = failed[rows], codes[rows]
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    n_failed = int(np.count_nonzero(failed))

    def statistic(failing: Indices) -> float:
        rates = np.bincount(failing, minlength=len(sizes)) / sizes
        if ordered:
            return float(np.sum(np.diff(rates) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])))
        return float(sizes @ rates**2)

    observed, reached = statistic(codes[failed]), 0
    for _ in range(_PERMUTATIONS):
        drawn = rng.choice(codes, n_failed, replace=False, shuffle=False)
        if (reached := reached + (statistic(drawn) >= observed * (1 - 1e-12))) == 2:
            return False
    return True


def refuting_window(failed: Bools, time: Floats, limit: float, level: float) -> Rate | None:
    """The latest rows whose failure rate is above `limit` beyond chance, if there are such.

    Exact binomial tests of four nested windows share `level`, by Bonferroni's inequality.

    Parameters
    ----------
    failed : array of bool, [rows]
        Independent rows that the promise is about.
    time : array of float, [rows]
    limit : float
        The promised failure rate.
    level : float
        The chance of refuting a promise that holds.

    Examples
    --------
    >>> time = np.arange(400.0)
    >>> refuting_window((time >= 350) & (time % 2 == 0), time, limit=0.05, level=0.05)
    Rate(failed=25, counted=50)
    """
    if not failed.size:
        return None
    failures = np.cumsum(failed[np.argsort(-time, kind="stable")])
    sizes = np.maximum(len(failed) >> np.arange(len(_WINDOW_WEIGHTS)), 1)
    adjusted = binomial_at_least(failures[sizes - 1], sizes, limit) / _WINDOW_WEIGHTS
    size = int(sizes[np.argmin(adjusted)])
    return Rate(int(failures[size - 1]), size) if adjusted.min() <= level else None
