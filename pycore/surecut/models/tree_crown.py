"""The top of every tree, passed by 64 rows at a time: a set of rows is a string of bits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.models.tree_walk import Walk
from surecut.numerics.arrays import Indices

Words = NDArray[np.uint64]

# Every row pays for every split of a crown, so what lies below these is better walked.
MOST_EXITS = 64


@dataclass(frozen=True, eq=False)
class Crown:
    """In each tree, the splits that most rows meet, and the `exits` where they leave a row.

    All rows start at exit 0. Step j moves those at exit `sources[j - 1]` that pass test
    `tests[j - 1]` to exit j. Both are [steps, trees], and `exits`, [trees, steps + 1], holds slots
    of a `Walk`. The tests are numbered through `limits`, which lists thresholds for each column.
    """

    exits: Indices
    sources: Indices
    tests: Indices
    limits: dict[int, NDArray[np.float32]]

    @classmethod
    def of(cls, walk: Walk, sample: NDArray[np.float32]) -> Self:
        """For rows like the `sample`, [rows, columns], which bears only on the speed."""
        traffic, trees = _traffic(walk, sample), np.arange(len(walk.roots))
        exits = np.repeat(walk.roots[:, None], MOST_EXITS, axis=1)
        sources, splits = np.empty((2, MOST_EXITS - 1, len(trees)), np.intp)
        for step in range(1, MOST_EXITS):
            # In a tree with no split left this is a leaf, whose test no row passes.
            source = sources[step - 1] = traffic[exits[:, :step]].argmax(axis=1)
            slots = splits[step - 1] = exits[trees, source]
            exits[trees, source] = walk.left[slots]
            exits[:, step] = walk.left[slots] + walk.is_split[slots]
        # `taken` halves the exits again and again, so their number is a power of 2.
        count = 1 << max(int(walk.is_split[splits].any(axis=1).sum()), 1).bit_length()
        exits, sources, splits = exits[:, :count].copy(), sources[: count - 1], splits[: count - 1]
        # Complex numbers sort as pairs do.
        pairs = walk.places[splits].astype(complex)
        pairs.imag = walk.limits[splits]
        distinct, tests = np.unique(pairs, return_inverse=True)
        limits = {
            int(place): distinct.imag[distinct.real == place].astype(np.float32)[:, None]
            for place in np.unique(distinct.real)
        }
        return cls(exits, sources, tests, limits)

    def passing(self, inputs: NDArray[np.float32]) -> Words:
        """For each test, the rows of `inputs` [rows, columns] that pass it."""
        columns = np.zeros((inputs.shape[1], len(inputs) + -len(inputs) % 64), np.float32)
        columns[:, : len(inputs)] = inputs.T
        bits = [np.packbits(columns[at] > limits, axis=1) for at, limits in self.limits.items()]
        return np.concatenate(bits).view(np.uint64)

    def taken(self, trees: slice, passing: Words, n_rows: int) -> NDArray[np.uint8]:
        """The exit that each row takes in each of these trees, [trees, rows]."""
        n_trees, n_exits = self.exits[trees].shape
        waiting = np.empty((n_exits, n_trees, passing.shape[1]), np.uint64)
        waiting[0] = ~np.uint64(0)
        flat = waiting.reshape(n_exits * n_trees, -1)
        sources = self.sources[:, trees] * n_trees + np.arange(n_trees)
        for moved, source, test in zip(waiting[1:], sources, self.tests[:, trees], strict=True):
            there = flat.take(source, axis=0)
            np.bitwise_and(there, passing.take(test, axis=0), out=moved)
            there ^= moved
            flat[source] = there
        # The upper half of the exits holds the rows whose next binary digit is 1.
        numbers = np.zeros((n_trees, n_rows), np.uint8)
        while len(waiting) > 1:
            waiting, upper = np.split(waiting, 2)
            waiting |= upper
            numbers += numbers
            digits = np.bitwise_or.reduce(upper).view(np.uint8)
            numbers += np.unpackbits(digits, axis=1, count=n_rows)
        return numbers


def _traffic(walk: Walk, sample: NDArray[np.float32]) -> NDArray[np.int64]:
    """For each slot of a split, 1 more than the rows that come by; for a leaf's, 0."""
    slots = np.repeat(walk.roots, len(sample))
    rows = np.arange(len(slots)) % len(sample)
    visits: list[Indices] = []
    while len(slots) and len(visits) < MOST_EXITS:
        going = np.flatnonzero(walk.is_split[slots])
        slots, rows = slots[going], rows[going]
        visits.append(slots)
        slots = walk.left[slots] + (sample[rows, walk.places[slots]] > walk.limits[slots])
    return np.bincount(np.concatenate(visits), minlength=len(walk.is_split)) + walk.is_split
