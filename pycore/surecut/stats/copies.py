"""Telling copies of one observation from different observations that are equal by chance.

A join, an oversampling or an export that ran twice repeats rows, and counting them all would make
a certificate overconfident. But rounded scores and tables of a few categories repeat themselves
too, and those rows must all count. What tells them apart is how crowded a row's surroundings are:
chance fills the neighbouring values before it fills one value twice.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Bools, Floats, Indices, all_differ
from surecut.numerics.splitmix import Hashes, scrambled
from surecut.numerics.tails import binomial_at_least, chi_square_sf
from surecut.steps import Progress, Steps, finish

# A row is isolated if chance would put fewer than this many others on its very values.
_ISOLATED = 0.3
# Below this many, a repeat is a copy whatever the other rows do.
_UNIQUE = 1e-6
_EVIDENCE = 1e-4
_FEWEST_ORIGINALS = 15
# A row this many times commoner than is typical, such as a saturated score of 1, is no original.
_FLOOD = 10
_NEIGHBOURS = 64
_NOISE = 1e-4
# A model's own roughness makes neighbouring scores differ in their error, up to about this factor.
_LEAST_OVERDISPERSION = 2
# One odd score, such as a saturated 1, must not decide the matter.
_LARGEST_SQUARE = 16
_LOOKING = Progress("Looking for copies")


def copy_groups(columns: Sequence[NDArray[Any]], failed: Bools | None = None) -> Indices | None:
    """A code for each row, which copies of one observation share; None if there are no copies.

    Parameters
    ----------
    columns : sequence of arrays, each [rows]
        The inputs, as numbers or as codes of categories. Of columns that nearly determine each
        other, such as a classifier's probabilities, give only one.
    failed : array of bool, [rows], optional
        Whether each prediction was wrong. Give it where different items often have equal inputs, as
        a decision tree's scores do. Copies agree in their outcome, and such ties do not.

    Examples
    --------
    >>> scores = np.random.default_rng(0).random(300)
    >>> len(set(copy_groups([np.tile(scores, 3)])))
    300
    >>> copy_groups([scores.round(2)]) is None
    True
    """
    return finish(copy_steps(columns, failed))


def copy_steps(
    columns: Sequence[NDArray[Any]], failed: Bools | None = None
) -> Steps[Indices | None]:
    """`copy_groups`, with a step for each sort."""
    yield _LOOKING
    if len(columns) == 1:
        scores = _comparable(columns[0])
        values, inputs = yield from _ranked(scores)
        columns = [_without_noise(scores, values)]
        if columns[0] is not scores:
            values, inputs = yield from _ranked(columns[0])
    else:
        for column in columns[:2]:
            if np.isfinite(column).all() and all_differ(column):
                return None
            yield _LOOKING
        values, inputs = yield from _ranked(_row_hashes(columns))
    if len(values) == len(inputs):
        return None
    yield _LOOKING
    counts = np.bincount(inputs)
    keys = inputs if failed is None else 2 * inputs + failed
    if (factor := _common_factor(np.bincount(keys), judged=failed is not None)) > 1:
        return _runs(keys, np.full(len(keys), factor))
    examples = np.empty(len(counts), np.intp)
    examples[inputs] = np.arange(len(inputs))
    distinct = [column[examples] for column in columns]
    twins = yield from _chance_twins(distinct)
    isolated, copies = twins < _ISOLATED, np.ones(len(counts))
    if failed is not None:
        failures = np.bincount(inputs[failed], minlength=len(counts))
        if _outcomes_differ(failures, counts, isolated & (counts > 1)):
            return None
        # A lone column's distinct values came sorted.
        rising = np.lexsort(distinct) if distinct[1:] else slice(None)
        copies[:] = _overdispersion(failures[rising], counts[rising])
    yield _LOOKING
    once = isolated & (twins < _UNIQUE)
    # The second test costs more, and is seldom reached.
    if _beyond_chance(counts, twins, isolated) and _beyond_chance(
        counts, (yield from _near_twins(distinct)), isolated
    ):
        once = isolated & (counts <= _FLOOD * np.median(counts[isolated]))
        # Kish's design effect: the number of copies that a random row has.
        copies[:] = np.average(counts[once], weights=counts[once])
    copies[once] = counts[once]
    # With no outcomes to judge by, a few rows that each repeat very often are a discrete input.
    if copies.max() == 1 or (failed is None and copies.mean() > len(counts)):
        return None
    yield _LOOKING
    return _runs(keys, copies[inputs])


def misranked(scores: Floats, positive: Bools) -> Bools:
    """The rows on the wrong side of the cut that flags as many rows as are positive."""
    cutoff = np.quantile(scores, 1 - positive.mean()) if len(positive) else 0
    return np.asarray((scores > cutoff) != positive)


def row_keys(columns: Sequence[NDArray[Any]]) -> Indices:
    """One code for each distinct row, counting from 0. Missing values equal each other."""
    return np.unique(_row_hashes(columns), return_inverse=True)[1]


def _without_noise(scores: Floats, values: Floats) -> Floats:
    """Scores that differ only as two runs of a model in single precision do, made equal.

    `values` are the distinct ones, rising. Without such noise, `scores` itself is returned.
    """
    values = values[np.isfinite(values)]
    if len(values) < _NEIGHBOURS or np.abs(values).max() > 1e100:
        return scores
    gaps = np.diff(values)
    size = np.minimum(np.abs(values[1:]), np.abs(1 - values[1:]))
    starts = np.arange(0, len(gaps), _NEIGHBOURS)
    usual = np.repeat(np.add.reduceat(gaps, starts) / _NEIGHBOURS, _NEIGHBOURS)[: len(gaps)]
    # Chance makes one gap in a hundred this much narrower than those around it.
    noise = (gaps < _NOISE * size) & (gaps < usual / 100)
    if noise.mean() < 0.2:
        return scores
    leaders = values[np.append(True, ~noise)]
    return np.where(
        np.isfinite(scores), leaders[np.searchsorted(leaders, scores, "right") - 1], scores
    )


def _row_hashes(columns: Sequence[NDArray[Any]]) -> Hashes:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = scrambled(hashes ^ _comparable(column).view(np.uint64), 0)
    return hashes


def _comparable(column: NDArray[Any]) -> Floats:
    """Floats whose bits are equal where the values are: no NaN, and no negative zero."""
    return np.asarray(np.where(np.isnan(column), np.inf, column) + 0.0, np.float64)


def _chance_twins(columns: Sequence[NDArray[Any]]) -> Steps[Floats]:
    """For each distinct row, how many others chance would put on its values.

    The columns are taken to be independent. A value's chance is the share of other rows that have
    it, plus the share of the possible values around it that are taken.
    """
    size = len(columns[0])
    twins = np.full(size, float(size))
    for column in columns:
        values, codes = yield from _ranked(_comparable(column))
        twins *= ((np.bincount(codes) - 1 + _occupancy(values)) / size)[codes]
        if twins.max() < _UNIQUE:
            break
    return twins


def _ranked(values: NDArray[Any]) -> Steps[tuple[NDArray[Any], Indices]]:
    """The distinct values, rising, and each row's position among them."""
    if (values[1:] > values[:-1]).all():
        return values, np.arange(len(values))
    yield _LOOKING
    order = np.argsort(values)
    yield _LOOKING
    rising, codes = values[order], np.empty_like(order)
    is_new = np.append(True, rising[1:] != rising[:-1])
    codes[order] = np.cumsum(is_new) - 1
    return rising[is_new], codes


def _occupancy(values: Floats) -> Floats:
    """Around each of these rising values, the grid's step over the mean gap: 1 on a full grid."""
    gaps = np.diff(values[np.isfinite(values)] / 4)
    if not gaps.size:
        return np.ones(len(values))
    count = max(len(gaps) // _NEIGHBOURS, 1)
    blocks = np.sort(gaps[: count * _NEIGHBOURS].reshape(count, -1))
    # Not the very smallest gap: a few values may have been written with more digits than the rest.
    steps = blocks[:, blocks.shape[1] // 8]
    shares = np.clip(
        steps / np.maximum(blocks.mean(axis=1), np.finfo(float).tiny), 1 / _NEIGHBOURS, 1
    )
    return np.asarray(shares[np.minimum(np.arange(len(values)) // _NEIGHBOURS, count - 1)])


def _common_factor(counts: Indices, *, judged: bool) -> int:
    """How often the whole table was repeated. Without outcomes, equal counts may be a design."""
    counts = counts[counts > 0]
    if len(counts) < _FEWEST_ORIGINALS or (not judged and counts.min() == counts.max()):
        return 1
    return int(np.gcd.reduce(counts))


def _outcomes_differ(failures: Indices, counts: Indices, repeated: Bools) -> bool:
    """Whether rows with the same input disagree about as often as unrelated rows do."""
    # Beside copies there are chance ties too, but those are nearly all pairs.
    if np.count_nonzero(often := repeated & (counts > 2)) >= _FEWEST_ORIGINALS:
        repeated = often
    mixed = np.count_nonzero(repeated & (failures > 0) & (failures < counts))
    rate = failures.sum() / counts.sum()
    return bool(mixed >= max(2, rate * (1 - rate) * np.count_nonzero(repeated)))


def _overdispersion(failures: Indices, counts: Indices) -> float:
    """How many rows count as one, judging by the failure rates of neighbouring inputs.

    Copying each row c times multiplies the variance of a difference between two rates by c.
    """
    pairs = slice(len(counts) // 2 * 2)
    wrong, rows = failures[pairs].reshape(-1, 2), counts[pairs].reshape(-1, 2).astype(np.float64)
    pooled = wrong.sum(axis=1) / rows.sum(axis=1)
    variance = pooled * (1 - pooled) * (1 / rows).sum(axis=1) / (1 - 1 / rows.sum(axis=1))
    squares = np.diff(wrong / rows)[variance > 0, 0] ** 2 / variance[variance > 0]
    squares = np.minimum(squares, _LARGEST_SQUARE)
    if len(squares) < _FEWEST_ORIGINALS or squares.mean() < _LEAST_OVERDISPERSION:
        return 1.0
    return float(squares.mean()) if chi_square_sf(squares.sum(), len(squares)) < _EVIDENCE else 1.0


def _near_twins(columns: Sequence[NDArray[Any]]) -> Steps[Floats]:
    """For each distinct row, whether another is one step away in the finest column alone.

    Columns that depend on each other make ties likelier, and near misses likelier just as much.
    """
    ranked = []
    for column in columns:
        ranked.append((yield from _ranked(_comparable(column))))
    values, finest = ranked.pop(int(np.argmax([len(values) for values, _ in ranked])))
    if not ranked:
        return np.asarray((finest + 1 < len(values)) * _occupancy(values)[finest])
    cells = row_keys([codes for _, codes in ranked]) * (len(values) + 1.0) + finest
    yield _LOOKING
    return np.asarray(np.isin(cells + 1, cells) * _occupancy(values)[finest])


def _beyond_chance(counts: Indices, twins: Floats, rows: Bools) -> bool:
    """Whether more of these rows repeat than their expected `twins` explain."""
    if (size := np.count_nonzero(rows)) < _FEWEST_ORIGINALS:
        return False
    chance = max(float(twins[rows].mean()), 1 / _NEIGHBOURS)
    return bool(binomial_at_least(np.count_nonzero(counts[rows] > 1), size, chance) < _EVIDENCE)


def _runs(keys: Indices, copies: NDArray[Any]) -> Indices:
    """Divide the rows of each key evenly into groups of about `copies`, given for each row."""
    counts = np.bincount(keys)
    originals = np.maximum(np.rint(np.bincount(keys, 1 / copies)), 1).astype(np.intp)
    order = np.argsort(keys, kind="stable")
    occurrence = np.empty_like(order)
    occurrence[order] = np.arange(len(keys)) - (np.cumsum(counts) - counts)[keys[order]]
    return np.asarray((np.cumsum(originals) - originals)[keys] + occurrence % originals[keys])
