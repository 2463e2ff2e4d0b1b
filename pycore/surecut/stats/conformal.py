"""The finite-sample rank of split conformal prediction, and what follows from it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats, Indices, finite_floats
from surecut.numerics.tails import beta_quantile
from surecut.parameters import share

_ALPHA = share(
    "alpha",
    "Miss rate",
    default=0.1,
    low=0.005,
    high=0.5,
    step=0.005,
    help="One minus the coverage.",
)


def conformal_rank(n: int, alpha: float) -> int:
    """⌈(n + 1)(1 - alpha)⌉ for the decimal that was meant, where floats can come out one high."""
    # The allowance is far above the rounding of alpha. A stream takes this rank at every step.
    return math.ceil((n + 1) * (1 - alpha - 1e-14))


def conformal_quantile(scores: ArrayLike, alpha: float) -> float:
    """The cut-off that a new, exchangeable score is at or below with probability >= 1 - alpha.

    It is the ⌈(n + 1)(1 - alpha)⌉-th smallest of the n scores, and infinite if there are too few.

    Parameters
    ----------
    scores
        The nonconformity scores of n calibration rows. Higher is stranger.
    alpha
        The chance that a new score may lie above the cut-off.

    Examples
    --------
    >>> conformal_quantile(range(1, 20), alpha=0.1)
    18.0
    """
    values = finite_floats(scores, "scores", 1)
    rank = max(conformal_rank(len(values), _ALPHA.coerce(alpha)), 1)
    return float(np.partition(values, rank - 1)[rank - 1]) if rank <= len(values) else math.inf


def conformal_p_value(scores: ArrayLike, new_scores: ArrayLike) -> Floats:
    """For each new score, (1 + the scores at or above it) / (n + 1).

    It is above alpha just when the new score is within `conformal_quantile(scores, alpha)`.

    Parameters
    ----------
    scores
        The nonconformity scores of n calibration rows. Higher is stranger.
    new_scores
        The scores to judge.

    Examples
    --------
    >>> conformal_p_value([1, 2, 3], [2.5, 9]).tolist()
    [0.5, 0.25]
    """
    ordered = np.sort(finite_floats(scores, "scores", 1))
    below = np.searchsorted(ordered, finite_floats(new_scores, "new_scores", 1))
    return (len(ordered) + 1.0 - below) / (len(ordered) + 1)


def conformal_ranks(counts: Indices, coverage: float, delta: float | None = None) -> Indices:
    """The rank for each count of scores; one more than the count where no finite cut-off will do.

    With `delta`, it is the least rank whose true coverage falls short with probability <= delta.
    """
    sizes, positions = np.unique(counts, return_inverse=True)
    ranks = np.array([max(conformal_rank(n, 1 - coverage), 1) for n in sizes.tolist()], np.intp)
    if delta is not None:
        ranks = np.maximum(ranks, [_tolerance_rank(n, coverage, delta) for n in sizes.tolist()])
    return ranks[positions]


def _tolerance_rank(n: int, coverage: float, delta: float) -> int:
    """The least k with P(Binomial(n, coverage) >= k) <= delta (Wilks, 1941)."""
    # By Hoeffding's inequality, counts further from the mean hold a negligible part of delta.
    reach = math.sqrt(n * (40 - math.log(delta)) / 2) + 1
    first = max(int(n * coverage - reach), 0)
    counts = np.arange(first, min(int(n * coverage + reach), n))
    ratios = np.log((n - counts) / (counts + 1)) + math.log(coverage / (1 - coverage))
    logs = np.append(0, np.cumsum(ratios))
    tails = np.cumsum(np.exp(logs - logs.max())[::-1])
    return first + int(np.count_nonzero(tails > delta * tails[-1]))


def coverage_range(rank: int, n: int, delta: float) -> tuple[float, float]:
    """The true coverage of one cut-off is Beta(rank, n + 1 - rank): its delta and 1 - delta points.

    Tied scores can only raise the coverage.
    """
    if rank > n:
        return 1.0, 1.0
    bounds: Floats = beta_quantile([delta, 1 - delta], rank, n + 1 - rank)
    return float(bounds.min()), float(bounds.max())
