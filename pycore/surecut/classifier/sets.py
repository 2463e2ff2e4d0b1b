"""Label sets: a score for how badly each class fits a row, and cut-offs on that score."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surecut.classifier.blocks import laid_out, row_blocks
from surecut.classifier.settings import Settings
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.splitmix import mixed, uniform
from surecut.stats.conformal import conformal_ranks

# A score this close to the cut-off ties with it, whatever order its sums were taken in.
TIE = 1e-12
# RAPS adds this much to the score for each place beyond the free ones (Angelopoulos et al., 2021).
_RAPS_PENALTY = 0.01
_RAPS_FREE_PLACES = 2


class SetScore(NamedTuple):
    """The score of a class with probability p:

    - `lac`: 1 - p.
    - `aps`: the probability of all likelier classes, plus u * p; u is 0 unless `randomised`.
    - `raps`: that, plus a penalty that grows with the number of likelier classes.
    """

    method: str
    randomised: bool = True
    seed: int = 0

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.sets, settings.randomised, settings.seed)

    def of_labels(self, probabilities: Floats, labels: Indices) -> Floats:
        """The score of one class per row, which needs no sorting. A label of -1 fits no set."""
        own = probabilities[np.arange(len(labels)), labels]
        if self.method == "lac":
            return np.where(labels < 0, np.inf, 1 - own)
        scores = np.empty(len(own))
        for rows in row_blocks(*probabilities.shape):
            block = laid_out(probabilities[rows])
            likelier = block > own[rows, None]
            scores[rows] = (block * likelier).sum(axis=1) + self._draws(block) * own[rows]
            if self.method == "raps":
                scores[rows] += _penalty(likelier.sum(axis=1))
        return np.where(labels < 0, np.inf, scores)

    def of_all(self, probabilities: Floats) -> Floats:
        """The score of every class in every row."""
        if self.method == "lac":
            return 1 - probabilities
        scores = np.empty_like(probabilities)
        for rows in row_blocks(*probabilities.shape):
            block = np.ascontiguousarray(probabilities[rows])
            order = np.argsort(block, axis=1)[:, ::-1]
            order += np.arange(0, block.size, block.shape[1])[:, None]
            falling = block.ravel()[order]
            in_order = self._of_falling(falling)
            # Tied classes all take the score of the first of them, which is the lowest.
            in_order[:, 1:] *= falling[:, 1:] != falling[:, :-1]
            unsorted = np.empty(block.size)
            unsorted[order] = np.maximum.accumulate(in_order, axis=1)
            scores[rows] = unsorted.reshape(block.shape)
        return scores

    def within(self, probabilities: Floats, cutoffs: Floats) -> Bools:
        """`of_all(probabilities) <= cutoffs` for one block, without the scores where possible."""
        if self.method == "lac":
            return probabilities >= least_in_lac(cutoffs)
        if cutoffs.shape[1] > 1:
            return self.of_all(probabilities) <= cutoffs + TIE
        # Under one cut-off, a set is all the classes down to some probability.
        falling = laid_out(np.sort(np.ascontiguousarray(probabilities), axis=1)[:, ::-1])
        sizes = np.count_nonzero(self._of_falling(falling) <= cutoffs + TIE, axis=1)
        least = np.where(sizes > 0, falling[np.arange(len(sizes)), sizes - 1], np.inf)
        return probabilities >= least[:, None]

    def _of_falling(self, falling: Floats) -> Floats:
        scores: Floats = np.cumsum(falling, axis=1)
        scores -= (1 - self._draws(falling[:, :1]))[:, None] * falling
        return scores + _penalty(np.arange(falling.shape[1])) if self.method == "raps" else scores

    def _draws(self, probabilities: Floats) -> Floats:
        """Each row's u: a keyed hash (SplitMix64) of its highest probability.

        The score is then a fixed function of the row, so coverage holds, and a row gets the same
        set alone or in a batch, today or tomorrow.
        """
        if not self.randomised:
            return np.zeros(len(probabilities))
        state = np.rint(probabilities.max(axis=1) * 1e9).astype(np.uint64)
        return uniform(mixed(state, self.seed))


def least_in_lac(cutoffs: Floats) -> Floats:
    """The lowest probability that LAC's sets hold."""
    return 1 - (cutoffs + TIE)


def _penalty(likelier: Indices) -> Floats:
    return _RAPS_PENALTY * np.maximum(likelier + 1 - _RAPS_FREE_PLACES, 0)


class Cutoffs(NamedTuple):
    """Each is [segments, classes], with a single row or column where the cut-off is shared."""

    values: Floats
    ranks: Indices
    counts: Indices


@dataclass(frozen=True, eq=False)
class SortedScores:
    """The true labels' scores, sorted within each cell, so that any cut-off is a look-up."""

    scores: Floats
    counts: Indices

    @classmethod
    def of(
        cls,
        scores: Floats,
        labels: Indices,
        width: int,
        segments: Indices | None = None,
        height: int = 1,
    ) -> Self:
        """A cell for each of `height` segments and `width` classes; with a width of 1, for all."""
        if width == height == 1:
            return cls(np.sort(scores), np.array([[len(scores)]]))
        cells = labels % width + (0 if segments is None else segments * width)
        counts = np.bincount(cells, minlength=height * width).reshape(height, width)
        order = np.argsort(scores)
        return cls(scores[order[np.argsort(cells[order], kind="stable")]], counts)

    def cutoffs(self, coverage: float, delta: float | None = None) -> Cutoffs:
        counts = self.counts.ravel()
        ranks = conformal_ranks(counts, coverage, delta)
        finite = ranks <= counts
        values = np.full(len(counts), np.inf)
        values[finite] = self.scores[(np.cumsum(counts) - counts + ranks - 1)[finite]]
        shape = self.counts.shape
        return Cutoffs(values.reshape(shape), ranks.reshape(shape), self.counts)


def row_cutoffs(cutoffs: Floats, segments: Indices | None) -> Floats:
    """The cut-offs that apply to each row. A segment of -1, never seen before, gets every label."""
    if segments is None:
        return cutoffs
    return np.where(segments[:, None] < 0, np.inf, cutoffs[segments])
