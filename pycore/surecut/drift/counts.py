"""Fisher's exact test on counts, which keeps its level however sparse the categories are."""

import numpy as np
from numpy.typing import ArrayLike

from surecut.drift.binomial import log_binomial, log_choose
from surecut.drift.ranks import Outcome
from surecut.errors import ContractError
from surecut.numerics.arrays import Indices, finite_floats

MOST_CATEGORIES = 100
MOST_PERMUTATIONS = 50_000
_ENOUGH_EXTREMES = 30
# Permutations could add nothing to a bound this small.
_DECISIVE_BOUND = 1e-7
_TIE = 1e-7


def rate_test(reference: int, reference_rows: int, batch: int, batch_rows: int) -> Outcome:
    """The difference between two rates, given as counts, and Fisher's two-sided p-value.

    Parameters
    ----------
    reference, reference_rows, batch, batch_rows : int
        For each sample, the rows that had the event, and all rows.

    Examples
    --------
    >>> effect, p = rate_test(10, 1_000, 9, 200)
    >>> round(effect, 3), round(p, 4)
    (0.035, 0.0017)
    """
    return category_test([reference, reference_rows - reference], [batch, batch_rows - batch])


def category_test(reference: ArrayLike, batch: ArrayLike, *, seed: int = 0) -> Outcome:
    """The total-variation distance between two sets of counts, and a p-value.

    The p-value is the chance of a table no likelier than this one when the pooled rows are dealt
    out again: summed for two categories, and from permutations for more. Both samples count as
    samples, so a small reference raises no false alarm. Past 100, the rarest categories are joined.
    This is Fisher's exact test as Freeman and Halton (1951) extend it. The distance is half the sum
    of the differences between the shares.

    Parameters
    ----------
    reference, batch : array of int
        The rows in each category, in the same order.
    seed : int
        For the permutations.

    Examples
    --------
    >>> effect, p = category_test([500, 300, 200], [50, 20, 60])
    >>> round(effect, 2), p < 1e-6
    (0.26, True)
    """
    old, new = _whole(reference, "reference"), _whole(batch, "batch")
    if len(old) != len(new):
        raise ContractError(f"reference has {len(old)} counts and batch {len(new)}. Match them.")
    old, new = _commonest_first(old, new)
    effect = float(np.abs(old / old.sum() - new / new.sum()).sum() / 2)
    if len(old) == 1:
        return Outcome(0.0, 1.0)
    if len(old) == 2:
        return Outcome(effect, _summed_p(old + new, new))
    return Outcome(effect, _permutation_p(old + new, new, np.random.default_rng(seed)))


def _whole(counts: ArrayLike, name: str) -> Indices:
    values = finite_floats(counts, name, 1)
    if (values < 0).any() or (values % 1).any() or not values.any():
        raise ContractError(f"{name} must hold counts: whole, not negative and not all zero.")
    return values.astype(np.intp)


def _commonest_first(old: Indices, new: Indices) -> tuple[Indices, Indices]:
    pooled = old + new
    order = np.argsort(-pooled, kind="stable")[: np.count_nonzero(pooled)]
    if len(order) <= MOST_CATEGORIES:
        return old[order], new[order]
    # The cut goes by pooled count alone: splitting a tie by position would favour one sample.
    common = order[pooled[order] > pooled[order[MOST_CATEGORIES - 1]]]
    old, new = (np.append(side[common], side.sum() - side[common].sum()) for side in (old, new))
    return _commonest_first(old, new)


def _summed_p(pooled: Indices, new: Indices) -> float:
    counts, size = np.arange(pooled[1] + 1), new.sum()
    log_ways = log_choose(pooled[1], counts) + log_choose(pooled[0], size - counts)
    ways = np.exp(log_ways - log_ways.max())
    return min(float(ways[log_ways <= log_ways[new[1]] + _TIE].sum() / ways.sum()), 1.0)


def _permutation_p(pooled: Indices, new: Indices, rng: np.random.Generator) -> float:
    """Besag and Clifford's sequential p-value: permute until enough tables are as extreme.

    If none ever is, a bound takes over, so that the smallest levels stay within reach.
    """
    bound = _chernoff_bound(pooled, new)
    if bound < _DECISIVE_BOUND:
        return bound
    observed = log_choose(pooled, new).sum()
    drawn = extremes = 0
    while drawn < MOST_PERMUTATIONS:
        count = min(max(drawn, 100), 5_000, MOST_PERMUTATIONS - drawn)
        tables = rng.multivariate_hypergeometric(pooled, int(new.sum()), count)
        found = np.flatnonzero(log_choose(pooled, tables).sum(axis=1) <= observed + _TIE)
        if extremes + len(found) >= _ENOUGH_EXTREMES:
            return _ENOUGH_EXTREMES / (drawn + int(found[_ENOUGH_EXTREMES - extremes - 1]) + 1)
        drawn, extremes = drawn + count, extremes + len(found)
    return (extremes + 1) / (drawn + 1) if extremes else min(1 / (drawn + 1), bound)


def _chernoff_bound(pooled: Indices, new: Indices) -> float:
    """p <= P(observed)^(1 - s) Σ P(table)^s for any s in (0, 1).

    A table's chance is a product of binomial terms over a constant. The sum lets every category
    but the first vary freely; the first is fixed by the rest, and is given its largest term.
    """
    size, total = int(new.sum()), int(pooled.sum())
    rate = size / total
    constant = log_binomial(size, total, rate)
    observed = log_binomial(new, pooled, rate).sum() - constant
    lengths = np.minimum(pooled, size) + 1
    starts = np.cumsum(lengths) - lengths
    counts = np.arange(lengths.sum()) - np.repeat(starts, lengths)
    terms = log_binomial(counts, np.repeat(pooled, lengths), rate)
    # The best s is about the observed table's mean log-likelihood deficit over its actual one.
    peaks = np.maximum.reduceat(terms, starts)
    deficit = peaks.sum() - constant - observed
    power = (len(pooled) - 1) / max(2 * deficit, len(pooled))
    sums = np.add.reduceat(np.exp(power * terms), starts)
    log_sum = np.log(sums[1:]).sum() + power * (peaks[0] - constant)
    return float(np.exp(min((1 - power) * observed + log_sum, 0)))
