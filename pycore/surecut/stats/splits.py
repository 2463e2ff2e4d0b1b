"""The one division of rows into parts that fit, certify and test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices


@dataclass(frozen=True, eq=False)
class Design:
    """What is known of the rows before any outcome is seen. None stands for nothing.

    Attributes
    ----------
    groups : array of int, [rows]
        Rows with the same code are related, or copies of each other.
    time : array of float, [rows]
        When each row arose. NaN counts as earliest.
    allowed : array of bool, [rows, parts]
        The user's own split: the parts that each row may join.
    """

    groups: Indices | None = None
    time: Floats | None = None
    allowed: Bools | None = None


def split_rows(
    n_rows: int, shares: Sequence[float], seed: int, design: Design, *, fitting: int = 1
) -> list[Indices]:
    """Disjoint, sorted row numbers for each of `shares`. No group has rows in two parts.

    Parameters
    ----------
    n_rows : int
    shares : sequence of float
        The parts' sizes, in groups, in the order in which they are used. The last part tests.
    seed : int
    design : Design
        With a time, the last part holds the latest rows, as new rows will be later still.
    fitting : int
        So many parts at the start fit something, and keep all their rows. In the others one random
        row stands for each group, so that they are independent.

    Examples
    --------
    >>> design = Design(groups=np.arange(10) // 2, time=np.arange(10.0))
    >>> fit, certify, test = split_rows(10, [0.4, 0.4, 0.2], 0, design)
    >>> len(fit), len(certify), design.groups[test].tolist()
    (4, 2, [4])
    """
    rng, groups = np.random.default_rng(seed), design.groups
    if design.allowed is not None:
        parts = _allowed_parts(design.allowed, shares, rng, groups)
    elif design.time is not None:
        latest, earlier = latest_rows(design.time, shares[-1] / sum(shares), rng, groups)
        parts = [*_divided(earlier, shares[:-1], rng, groups), latest]
    elif groups is None and len(shares) == 1:
        parts = [np.arange(n_rows)]
    else:
        parts = random_split(n_rows, shares, rng, groups)
    return [*parts[:fitting], *(one_per_group(rows, groups, rng) for rows in parts[fitting:])]


def random_split(
    n_rows: int, shares: Sequence[float], rng: np.random.Generator, groups: Indices | None = None
) -> list[Indices]:
    """Disjoint, sorted row numbers for each of `shares`, drawn at random: folds, for instance.

    With `groups`, one code per row, the shares are of groups: were a group's size to decide its
    part, the parts would no longer be samples of one population. How the groups are numbered makes
    no difference, and no part is empty while there are enough groups to go round.
    """
    units = np.arange(n_rows) if groups is None else _numbered_by_appearance(groups)
    n_units = int(units.max(initial=-1)) + 1
    ends = np.rint(np.cumsum(shares) / np.sum(shares) * n_units).astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    for empty in np.flatnonzero(sizes == 0):
        if sizes.max() > 1:
            sizes[np.argmax(sizes)] -= 1
            sizes[empty] = 1
    parts = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))[units]
    return [np.flatnonzero(parts == part) for part in range(len(sizes))]


def one_per_group(rows: Indices, groups: Indices | None, rng: np.random.Generator) -> Indices:
    """One of `rows`, drawn at random, from each group among them: these are independent."""
    if groups is None:
        return rows
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[np.unique(groups[shuffled], return_index=True)[1]])


def joined_groups(one: Indices | None, other: Indices | None) -> Indices | None:
    """The smallest groups that split no group of either kind: the connected components."""
    if one is None or other is None:
        return other if one is None else one
    leaders = np.arange(len(one))
    while True:
        before = leaders.copy()
        for codes in (one, other):
            lowest = np.full(codes.max() + 1, len(codes), np.intp)
            np.minimum.at(lowest, codes, leaders)
            # Moving the leader, not just the row, lets a long chain of groups join in few rounds.
            np.minimum.at(leaders, leaders.copy(), lowest[codes])
            while ((further := leaders[leaders]) != leaders).any():
                leaders = further
        if (leaders == before).all():
            return leaders


def count_groups(groups: Indices | None, n_rows: int) -> int:
    return n_rows if groups is None else int(np.count_nonzero(np.bincount(groups)))


def latest_rows(
    time: Floats, share: float, rng: np.random.Generator, groups: Indices | None
) -> tuple[Indices, Indices]:
    """The latest `share` of rows that each stand for a group, and all rows of the other groups."""
    rows = np.arange(len(time))
    standing = rng.permutation(one_per_group(rows, groups, rng))
    in_order = standing[np.argsort(np.nan_to_num(time[standing], nan=-np.inf), kind="stable")]
    latest = np.sort(in_order[-max(round(share * len(standing)), 1) :])
    units = rows if groups is None else groups
    return latest, rows[~np.isin(units, units[latest])]


def _allowed_parts(
    allowed: Bools, shares: Sequence[float], rng: np.random.Generator, groups: Indices | None
) -> list[Indices]:
    """A group that the user's split divides keeps only its rows in the earliest part."""
    part_of = np.full(len(allowed), len(shares))
    for pattern in np.unique(allowed[allowed.any(axis=1)], axis=0):
        rows, choices = np.flatnonzero((allowed == pattern).all(axis=1)), np.flatnonzero(pattern)
        pieces = _divided(rows, [shares[part] for part in choices.tolist()], rng, groups)
        for part, piece in zip(choices, pieces, strict=True):
            part_of[piece] = part
    if groups is not None:
        earliest = np.full(groups.max() + 1, len(shares))
        np.minimum.at(earliest, groups, part_of)
        part_of[part_of > earliest[groups]] = len(shares)
    return [np.flatnonzero(part_of == part) for part in range(len(shares))]


def _divided(
    rows: Indices, shares: Sequence[float], rng: np.random.Generator, groups: Indices | None
) -> list[Indices]:
    pieces = random_split(len(rows), shares, rng, None if groups is None else groups[rows])
    return [rows[piece] for piece in pieces]


def _numbered_by_appearance(groups: Indices) -> Indices:
    _, first_rows, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]
