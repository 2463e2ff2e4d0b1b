"""Atoms, the weighted points that solvers move: each stands for one row and all its copies."""

from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.binning.solvers.cells import cell_means, cell_sums, squared_errors
from surecut.numerics.arrays import Floats, Indices, all_differ
from surecut.numerics.backend import IN_BROWSER, NUMPY, Namespace, blocks

Keys: TypeAlias = np.typing.NDArray[np.uint64]
# The first rows are tested for copies on their own, which is quick where copies are common.
GLANCE = 2000
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Atoms(NamedTuple):
    """`points` [R + 1, n] in the layout of `cells`, and positive `weights` [n]."""

    points: Floats
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def rank(self) -> int:
        return len(self.points) - 1

    @property
    def information(self) -> float:
        """Σ w·|x|², the trace of the unbinned information."""
        return float((self.weights * self.squared_norms()).sum())

    def take(self, rows: Indices) -> "Atoms":
        return Atoms(self.points.take(rows, axis=1), self.weights[rows])

    def moments(self, rows: Indices) -> Floats:
        return self.points.take(rows, axis=1) * self.weights[rows]

    def seeds(self, rows: Indices, rng: np.random.Generator) -> Floats:
        """These atoms as centres, [..., R], nudged so that atoms on a lattice do not tie for them.

        A tie would be settled by rounding, and so differently on each machine.
        """
        seeds: Floats = self.points[:-1].T[rows] * rng.normal(1, 1e-4, (*rows.shape, 1))
        return seeds

    def jittered(self) -> "Atoms":
        """With slightly unequal weights, so that partitions of a symmetric grid do not tie."""
        return Atoms(self.points, (np.linspace(0, 3e-3, self.size) ** 2 + 1) * self.weights)

    def sums(self, labels: Indices, n_bins: int) -> Floats:
        return cell_sums(self.points, self.weights, labels, n_bins)

    def squared_norms(self) -> Floats:
        norms: Floats = np.einsum("rn,rn->n", self.points[:-1], self.points[:-1])
        return norms

    def without_empty_cells(self, labels: Indices, n_bins: int) -> Indices:
        """`labels`, with the worst-served atoms given to the cells that have none."""
        counts = np.bincount(labels, minlength=n_bins)
        if counts.all():
            return labels
        labels = labels.copy()
        centres = cell_means(self.sums(labels, n_bins))
        errors = self.weights * squared_errors(self.points, centres, labels)
        for cell in np.flatnonzero(counts == 0):
            atom = np.argmax(np.where(counts[labels] > 1, errors, -1.0))
            counts[labels[atom]] -= 1
            labels[atom] = cell
        return labels


def identical_rows(rows: Floats) -> tuple[Indices, Indices] | None:
    """The first of each group of equal rows, and each row's group; None if all rows differ."""
    if _plainly_differ(rows[:, 0]):
        return None
    keys = NUMPY.mapped(_hashed, [], [rows.T], rows.shape[1])
    if _plainly_differ(keys):
        return None
    leaders, places = _first_with_same_key(keys), np.arange(len(rows))
    if (leaders == places).all():
        return None
    # Rows that merely share a hash stay apart.
    for block in blocks(len(rows), rows.shape[1]):
        if (differ := rows[block] != rows.take(leaders[block], axis=0)).any():
            leaders[block] = np.where(differ.any(axis=1), places[block], leaders[block])
    firsts = np.flatnonzero(leaders == places)
    places[firsts] = np.arange(len(firsts))
    return firsts, places[leaders]


def _plainly_differ(values: Floats | Keys) -> bool:
    """Where sorting has SIMD, it is the quickest way to see that there are no copies."""
    return not IN_BROWSER and all_differ(values[:GLANCE]) and all_differ(values)


def _first_with_same_key(keys: Keys) -> Indices:
    """A hash table, since a browser sorts ten times slower. Keys that lose their slot try again."""
    bits = len(keys).bit_length()
    slots = np.right_shift(keys, 64 - bits, out=np.empty(len(keys), np.intp), casting="unsafe")
    table = np.full(1 << bits, len(keys), np.int32)
    np.minimum.at(table, slots, np.arange(len(keys), dtype=np.int32))
    firsts = table[slots].astype(np.intp)
    if len(losers := np.flatnonzero(keys[firsts] != keys)):
        firsts[losers] = losers[_first_with_same_key(keys[losers] * MIXER)]
    return firsts


def _hashed(_: Namespace, columns: Floats) -> Keys:
    keys = np.zeros(columns.shape[1], np.uint64)
    for column in columns:
        # Adding zero turns −0.0 into 0.0.
        keys ^= (column + 0.0).view(np.uint64)
        keys ^= keys >> np.uint64(32)
        keys *= MIXER
        keys ^= keys >> np.uint64(29)
    return keys
