"""Two-sample tests on numbers, which use only their order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from surecut.drift.binomial import log_binomial
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices, finite_floats
from surecut.numerics.tails import normal_sf

MOST_EXACT_VALUES = 20_000
QUANTILES_BEYOND = 1_000
# Below this, an upper bound serves as the p-value: no level in use comes near it.
_SMALLEST_EXACT_P = 1e-20
_NEGLIGIBLE_LOG_MASS = -100.0


class Outcome(NamedTuple):
    """A test's effect size, between 0 and 1, and its p-value."""

    effect: float
    p: float


def ks_test(reference: ArrayLike, batch: ArrayLike) -> Outcome:
    """The Kolmogorov–Smirnov distance and its exact two-sided p-value, ties included.

    The p-value is the share of all ways to deal the pooled values into the two samples that give
    at least this distance. Beyond 20,000 distinct values, the distance is read at 1,000 pooled
    quantiles, and the p-value is exact for that reading. The distance is D = max |F(x) − G(x)| over
    the two empirical distribution functions (Smirnov, 1939).

    Parameters
    ----------
    reference, batch : array of float
        Independent rows.

    Examples
    --------
    Two of the 20 ways to deal six values set them wholly apart.

    >>> effect, p = ks_test([1, 2, 3], [4, 5, 6])
    >>> effect, round(p, 6)
    (1.0, 0.1)
    """
    samples = finite_floats(reference, "reference", 1), finite_floats(batch, "batch", 1)
    smaller, larger = sorted(samples, key=len)
    if len(smaller) == 0:
        raise ContractError("A KS test needs at least one value in each sample.")
    pooled = np.sort(np.concatenate(samples))
    size, total = len(smaller), len(pooled)
    # The distribution functions can be compared only where a run of equal values ends.
    stops = np.append(np.flatnonzero(pooled[1:] != pooled[:-1]) + 1, total)
    if len(stops) > MOST_EXACT_VALUES:
        quantiles = np.linspace(0, total, QUANTILES_BEYOND + 1)[1:]
        stops = np.unique(stops[np.searchsorted(stops, quantiles)])
    taken = np.searchsorted(np.sort(smaller), pooled[stops - 1], "right").astype(np.int64)
    expected = stops.astype(np.int64) * size
    gap = int(np.abs(taken * total - expected).max())
    if gap == 0:
        return Outcome(0.0, 1.0)
    # Serfling's inequality at each stop.
    p = 2 * len(stops) * math.exp(-2 * gap**2 / (total * size * (len(larger) + 1)))
    if p >= _SMALLEST_EXACT_P:
        lowest, highest = (expected - gap) // total + 1, (expected + gap - 1) // total
        p = _chance_of_leaving(stops, lowest, highest, size)
    return Outcome(gap / (size * len(larger)), min(p, 1.0))


def rank_sum_test(reference: Floats, batch: Floats, rng: np.random.Generator) -> Outcome:
    """Mann and Whitney's (1947) test: P(batch > reference), the AUC, and a one-sided p-value.

    Ties are broken at random, so the null distribution is the untied one, whose far tail is
    lighter than the normal tail used here.
    """
    pooled = np.concatenate([reference, batch])
    shuffled = rng.permutation(len(pooled))
    from_batch = shuffled[np.argsort(pooled[shuffled], kind="stable")] >= len(reference)
    wins = float(np.cumsum(~from_batch, dtype=np.float64)[from_batch].sum())
    pairs = len(reference) * len(batch)
    z = (wins - pairs / 2 - 0.5) / math.sqrt(pairs * (len(pooled) + 1) / 12)
    return Outcome(wins / pairs, float(normal_sf(z)))


def _chance_of_leaving(
    stops: Indices, lowest: NDArray[np.int64], highest: NDArray[np.int64], size: int
) -> float:
    """P(at some stop, the count dealt so far to a sample of this size is outside its limits).

    The walk deals each value by a coin toss, so that any stretch of it is one convolution, and is
    conditioned on its end afterwards. Only positive terms are added: small p keep their digits.
    """
    total = int(stops[-1])
    # A count never falls, so a lower limit binds where it first holds and an upper where it last.
    binding = (np.diff(lowest, prepend=0) > 0) | (np.diff(highest, append=total + size) > 0)
    stops, lowest, highest = stops[binding], lowest[binding], highest[binding]
    strides = np.diff(stops, prepend=0).tolist()
    kernels = {stride: _kernel(stride, size / total) for stride in set(strides)}
    mass, first = np.ones(1), 0
    exits: list[Floats] = []
    places: list[tuple[int, int]] = []
    walk = zip(stops.tolist(), strides, lowest.tolist(), highest.tolist(), strict=True)
    for stop, stride, low, high in walk:
        least, kernel = kernels[stride]
        mass, first = np.correlate(mass, kernel, "full"), first + least
        kept = max(high + 1 - first, 0)
        if kept < len(mass):
            exits.append(mass[kept:])
            places.append((stop, first + kept))
            mass = mass[:kept]
        if low > first:
            exits.append(mass[: low - first])
            places.append((stop, first))
            mass, first = mass[low - first :], low
        if len(mass) == 0:
            break
    return _conditioned(exits, places, size, total)


def _kernel(stride: int, rate: float) -> tuple[int, Floats]:
    """The least count worth following in `stride` tosses, and the chances from there, reversed."""
    log_mass = log_binomial(np.arange(stride + 1), stride, rate)
    counts = np.flatnonzero(log_mass > _NEGLIGIBLE_LOG_MASS)
    return int(counts[0]), np.exp(log_mass[counts[::-1]])


def _conditioned(
    exits: list[Floats], places: list[tuple[int, int]], size: int, total: int
) -> float:
    """The mass that left at each (stop, first count), given that the walk ends on `size`."""
    if not exits:
        return 0.0
    lengths = np.array([len(mass) for mass in exits])
    stops, firsts = np.array(places).T
    counts = np.arange(lengths.sum()) + np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths)
    rate = size / total
    onward = log_binomial(size - counts, total - np.repeat(stops, lengths), rate)
    weights = np.exp(onward - log_binomial(size, total, rate))
    return float(np.sum(np.concatenate(exits) * weights))
