"""Rows that are copies of one observation. Counted separately, they would raise false alarms.

Rows come as keys: whole numbers that are equal exactly where the rows are. Equal rows need not be
copies, since a table of a few categories repeats itself by chance. What tells them apart is that
chance repeats rows as often between two samples as within one, and copying only within.
"""

from collections.abc import Sequence

import numpy as np

from surecut.drift.counts import rate_test
from surecut.numerics.arrays import Bools, Floats, Indices

FEWEST_ORIGINALS = 10
_EVIDENCE = 1e-3
# A row this many times commoner than is typical, such as a failed feed's blank one, is drift.
_FLOOD = 10
_NEARLY_DISTINCT = 0.9


def row_keys(columns: Sequence[Floats | Indices]) -> Indices:
    """One key per row, counting from 0. Missing values equal each other."""
    keys, span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        if span * len(values) >= 2**63:
            distinct, inverse = np.unique(keys, return_inverse=True)
            keys, span = inverse.astype(np.int64), len(distinct)
        keys, span = keys * len(values) + codes, span * len(values)
    return np.unique(keys, return_inverse=True)[1]


def contained_rows(reference: Indices, batch: Indices) -> Bools:
    """The reference's rows that make up the batch, if the batch was cut from the reference."""
    # Where rows repeat, any batch is found in the reference by chance.
    distinct = np.count_nonzero(np.bincount(reference)) >= _NEARLY_DISTINCT * len(reference)
    return np.isin(reference, batch) & bool(distinct and np.isin(batch, reference).all())


def originals(own: Indices, other: Indices) -> Bools:
    """The rows of `own` to keep, so that each observation counts once."""
    span = int(max(own.max(), other.max())) + 1
    counts = np.bincount(own, minlength=span)
    if counts.max() == 1:
        return np.ones(len(own), bool)
    wanted = _without_copies(counts, np.bincount(other, minlength=span))
    order = np.argsort(own, kind="stable")
    occurrence = np.empty_like(order)
    occurrence[order] = np.arange(len(own)) - (np.cumsum(counts) - counts)[own[order]]
    return np.asarray(occurrence < wanted[own])


def _without_copies(counts: Indices, others: Indices) -> Indices:
    """How many observations stand behind each distinct row."""
    present = counts[counts > 0]
    factor = int(np.gcd.reduce(present))
    # Equal counts are more likely a designed grid, and few of them may share a factor by chance.
    if present.min() < present.max() and len(present) >= max(FEWEST_ORIGINALS, factor):
        counts = counts // factor
    alone = (counts > 0) & (others == 0)
    if np.count_nonzero(alone) < FEWEST_ORIGINALS or not _repeats_beyond_chance(counts, others):
        return counts
    ordinary = alone & (counts <= _FLOOD * np.median(counts[alone]))
    copies = counts[ordinary].mean()
    if copies > np.count_nonzero(alone):
        return counts
    return np.where(ordinary, 1, np.maximum(np.rint(counts / copies), 1)).astype(np.intp)


def _repeats_beyond_chance(counts: Indices, others: Indices) -> bool:
    """Whether a sample's own rows find a match in it far more often than the other sample's do."""
    within, between = int(counts[counts > 1].sum()), int(others[counts > 0].sum())
    size, other_size = int(counts.sum()), int(others.sum())
    if within * other_size <= 2 * between * size:
        return False
    return rate_test(within, size, between, other_size).p < _EVIDENCE
