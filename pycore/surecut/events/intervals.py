"""The best way to join ordered cells into intervals, of which each must hold enough.

`surecut.binning` cuts a line faster, but only where the values rise along it and any interval is
allowed. Here a score may be any function of the class, and the occupancy forbids some intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from surecut.binning.solvers.cells import between_cells, cell_means
from surecut.binning.solvers.objective import inverse
from surecut.events.criterion import LEAST_GAIN, Criterion
from surecut.events.likelihood import Likelihood
from surecut.events.occupancy import Occupancy
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import matmul
from surecut.steps import Progress, Steps

MOST_SWEEPS = 12
# With an edge taken out, the rest may not measure every parameter. This keeps the inverse finite.
RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class BestIntervals:
    """`starts[k, j]` is where the last of the k + 1 best intervals over the first j cells starts.

    With two classes, every uncertainty falls as Σₖ Sₖ²/(Sₖ + Bₖ) rises, whatever is constrained.
    That sum is additive, so a dynamic programme finds its maximum under the occupancy rule.
    """

    starts: Indices

    @classmethod
    def search(
        cls, modelled: Floats, content: Floats, occupancy: Occupancy, most: int
    ) -> Steps[Self]:
        """`modelled` [cells, 2] holds the two classes' yields, `content` is `occupancy`'s."""
        rarer = modelled[:, np.argmin(modelled.sum(axis=0))]
        allowed = _allowed(content, occupancy)
        return cls.maximising(rarer[:, None], modelled.sum(axis=1), allowed, most)

    @classmethod
    def maximising(cls, sums: Floats, masses: Floats, allowed: Bools, most: int) -> Steps[Self]:
        """The intervals with the greatest Σₖ |sₖ|²/mₖ, for cells' `sums` [cells, directions]."""
        mass = _spans(masses)
        squares = sum(_spans(direction) ** 2 for direction in sums.T)
        gains = np.where(allowed, squares / np.where(mass > 0, mass, np.inf), -np.inf)
        best = np.where(np.arange(len(gains)) == 0, 0.0, -np.inf)
        starts = []
        for count in range(most):
            totals = gains + best
            best = totals.max(axis=1)
            if best[-1] == -np.inf:
                break
            starts.append(totals.argmax(axis=1))
            yield Progress("Placing the bin edges", count / most)
        return cls(np.array(starts, np.intp))

    @property
    def most_bins(self) -> int:
        return len(self.starts)

    def bins(self, n_bins: int) -> Indices:
        """Each cell's bin."""
        stop = self.starts.shape[1] - 1
        bins = np.empty(stop, np.intp)
        for label in reversed(range(n_bins)):
            start = self.starts[label, stop]
            bins[start:stop], stop = label, start
        return bins


@dataclass(frozen=True, eq=False)
class ProfiledIntervals:
    """Intervals for any number of backgrounds and variations, whose criterion is not additive.

    The dynamic programme gives `beginnings`: one for the efficient scores of the unbinned fit, and
    one for all the scores. Each edge in turn is then taken out, and put back where it gains most.
    """

    criterion: Criterion
    allowed: Bools
    beginnings: Sequence[BestIntervals]
    found: dict[int, Indices] = field(default_factory=dict)

    @classmethod
    def search(
        cls,
        modelled: Floats,
        content: Floats,
        occupancy: Occupancy,
        likelihood: Likelihood,
        most: int,
    ) -> Steps[Self]:
        """`modelled` holds the cells' score sums and masses, and `content` is `occupancy`'s."""
        criterion, allowed = Criterion.of(modelled, likelihood), _allowed(content, occupancy)
        kept = _kept(criterion, criterion.sums)
        beginnings = []
        for metric in (criterion.objective.metric(kept), inverse(kept)):
            values, vectors = np.linalg.eigh(metric)
            root = (vectors * np.sqrt(np.abs(values)))[:, values > 1e-9 * values.max()]
            sums, masses = criterion.sums[:, :-1] @ root, criterion.sums[:, -1]
            beginnings.append((yield from BestIntervals.maximising(sums, masses, allowed, most)))
        return cls(criterion, allowed, beginnings)

    @property
    def most_bins(self) -> int:
        return self.beginnings[0].most_bins

    def bins(self, n_bins: int) -> Indices:
        """Each cell's bin."""
        if n_bins not in self.found:
            candidates = [self._polish(each.bins(n_bins)) for each in self.beginnings]
            kept = np.array([between_cells(self.criterion.bin_sums(each)) for each in candidates])
            self.found[n_bins] = candidates[int(self.criterion.objective.value(kept).argmax())]
        return self.found[n_bins]

    def _polish(self, bins: Indices) -> Indices:
        sums, cuts = self.criterion.sums, np.flatnonzero(np.diff(bins)) + 1
        prefix = np.vstack([0 * sums[:1], np.cumsum(sums, axis=0)])
        for _ in range(MOST_SWEEPS):
            before = cuts
            for cut in before:
                others = cuts[cuts != cut]
                gains = self._split_gains(prefix, np.concatenate([[0], others, [len(bins)]]))
                if gains.max() > gains[cut] + LEAST_GAIN:
                    cuts = np.sort(np.append(others, gains.argmax()))
            if cuts is before:
                break
        return np.searchsorted(cuts, np.arange(len(bins)), side="right")

    def _split_gains(self, prefix: Floats, bounds: Indices) -> Floats:
        """The gain from one more edge before each cell. A split adds r·ddᵀ to the information."""
        objective, places = self.criterion.objective, np.arange(len(prefix) - 1)
        within = np.searchsorted(bounds, places, side="right")
        starts, stops = bounds[within - 1], bounds[within]
        left, right = prefix[places] - prefix[starts], prefix[stops] - prefix[places]
        reduced = left[:, -1] * right[:, -1] / np.maximum(left[:, -1] + right[:, -1], 1e-300)
        gaps = (cell_means(left) - cell_means(right)) * np.sqrt(np.abs(reduced))[:, None]
        kept = _kept(self.criterion, np.diff(prefix[bounds], axis=0))

        def growth(metric: Floats) -> Floats:
            squares: Floats = (matmul(gaps, metric) * gaps).sum(axis=1)
            return np.log1p(np.abs(squares))

        gains = growth(inverse(kept))
        if objective.nuisance is not None:
            gains -= growth(objective.nuisance_metric(kept))
        return np.where(self.allowed[places, starts] & self.allowed[stops, places], gains, -np.inf)


def _kept(criterion: Criterion, sums: Floats) -> Floats:
    information = between_cells(np.vstack([sums, criterion.constraint_bins]))
    kept: Floats = information + RIDGE * np.eye(len(information))
    return kept


def _allowed(content: Floats, occupancy: Occupancy) -> Bools:
    """Whether the cells from i up to j may be one bin, at [j, i]."""
    return occupancy.is_met(np.stack([_spans(column) for column in content.T], axis=-1))


def _spans(values: Floats) -> Floats:
    """The sum of `values[i:j]` at [j, i]. Differences of prefix sums would lose the small ones."""
    return np.cumsum(np.tri(len(values) + 1, k=-1) * np.append(0.0, values)[:, None], axis=0)
