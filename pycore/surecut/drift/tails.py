"""A rank test for a few unusual rows, which the Kolmogorov–Smirnov test is slow to see."""

import math

import numpy as np
from numpy.typing import ArrayLike

from surecut.drift.ranks import Outcome
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, finite_floats
from surecut.numerics.tails import normal_sf

_GRADES = 10
_MOST_ITERATIONS = 100
_LONGEST_STEP = 3


def tail_test(reference: ArrayLike, batch: ArrayLike, share: float = 0.2) -> Outcome:
    """Whether the batch has more of the lowest values than the reference. Negate for the highest.

    This is Gastwirth's (1965) percentile-modified rank test. A value whose mid-rank is the
    fraction u of the pooled rows scores ⌈10 (1 − u / `share`)⌉, or 0 outside the tail. The
    one-sided p-value is the chance of the batch's total or more when the rows are dealt out again,
    by Skovgaard's (1987) saddlepoint approximation, which stays accurate for small p and few rows.

    Parameters
    ----------
    reference, batch : array of float
    share : float
        The part of the pooled rows that is the tail.

    Returns
    -------
    Outcome
        The effect is the batch's largest excess share of rows below any cut within the tail.

    Examples
    --------
    >>> usual = np.arange(1_000.0)
    >>> effect, p = tail_test(usual, np.append(usual[::4], [-1] * 25), share=0.05)
    >>> round(effect, 2), p < 1e-9
    (0.09, True)
    """
    old, new = finite_floats(reference, "reference", 1), finite_floats(batch, "batch", 1)
    if not (len(old) and len(new) and 0 < share <= 1):
        raise ContractError("A tail test needs a value in each sample, and a share from 0 to 1.")
    pooled = np.concatenate([old, new])
    edge = np.partition(pooled, place := int(share * (len(pooled) - 1)))[place]
    values, counts = np.unique(pooled[pooled <= edge], return_counts=True)
    midranks = (np.cumsum(counts) - counts / 2) / len(pooled)
    grades = np.maximum(np.ceil(_GRADES * (1 - midranks / share)), 0).astype(np.intp)
    tables = []
    for side in (old, new):
        table = np.bincount(grades[np.searchsorted(values, side[side <= edge])], None, _GRADES + 1)
        table[0] += len(side) - table.sum()
        tables.append(table.astype(np.float64))
    excess = np.cumsum((tables[1] / len(new) - tables[0] / len(old))[::-1]).max()
    return Outcome(max(float(excess), 0.0), _upper_tail(tables[0] + tables[1], tables[1]))


def _upper_tail(pooled: Floats, batch: Floats) -> float:
    """P(the grades of a random batch add up to at least this one's), from counts by grade."""
    grades = np.flatnonzero(pooled)
    if len(grades) == 1:
        return 1.0
    size, total, counts = batch.sum(), pooled.sum(), pooled[grades]
    rate, centre = size / total, counts @ grades / total
    # Half a step back, since the sum takes only separate values.
    step = float(np.diff(grades).min())
    excess = batch[grades] @ grades - step / 2 - size * centre
    if excess <= 0.1 * math.sqrt(rate * (1 - rate) * (counts @ (grades - centre) ** 2)):
        return 1.0
    design, target = np.stack([np.ones(len(grades)), grades - centre]), np.array([size, excess])

    def gain(tilt: Floats) -> float:
        return float(tilt @ target - counts @ np.logaddexp(0, tilt @ design))

    tilt = np.array([math.log(rate / (1 - rate)), 0.0])
    start = best = gain(tilt)
    for _ in range(_MOST_ITERATIONS):
        chances = (1 + np.tanh(tilt @ design / 2)) / 2
        curvature = (design * counts * chances * (1 - chances)) @ design.T
        move = np.linalg.solve(curvature, target - design @ (counts * chances))
        # A long step could land where every chance is 0 or 1, and no curvature is left.
        move /= max(np.abs(move @ design).max() / _LONGEST_STEP, 1)
        while (reached := gain(tilt + move)) < best - 1e-9:
            move /= 2
        tilt, gained, best = tilt + move, reached - best, reached
        if gained < 1e-8:
            break
    root = math.sqrt(2 * (best - start))
    scale = math.sqrt(np.linalg.det(curvature) / (total * rate * (1 - rate)))
    wald = 2 * math.sinh(min(tilt[1] * step / 2, 300)) / step * scale
    return float(normal_sf(root + math.log(wald / root) / root))
