"""Joining cells of score space into bins: cheapest merges first, then exchanges of cells.

Unlike the exchange of `surecut.binning`, whose prices it uses, it keeps every bin full enough.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import as_points, cell_means
from surecut.binning.solvers.moves import Pricing
from surecut.events.criterion import LEAST_GAIN, Criterion
from surecut.events.likelihood import Likelihood
from surecut.events.occupancy import Occupancy
from surecut.events.templates import merge_sums
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.steps import Progress, Steps

# Beyond so many bins, one pricing serves for a merge in every `BINS_PER_MERGE` further bins.
MERGED_SINGLY, BINS_PER_MERGE = 32, 6


@dataclass(frozen=True, eq=False)
class Clusters:
    """`merged` holds each cell's bin at every bin count, and `polished` that after exchanges."""

    criterion: Criterion
    content: Floats
    occupancy: Occupancy
    merged: dict[int, Indices] = field(default_factory=dict)
    polished: dict[int, Indices] = field(default_factory=dict)

    @classmethod
    def search(
        cls, modelled: Floats, content: Floats, occupancy: Occupancy, likelihood: Likelihood
    ) -> Steps[Self]:
        """`modelled` holds the cells' score sums and masses, and `content` is `occupancy`'s."""
        clusters = cls(Criterion.of(modelled, likelihood), content, occupancy)
        yield from clusters._agglomerate(likelihood.n_free)
        return clusters

    @property
    def most_bins(self) -> int:
        return max(self.merged, default=0)

    def bins(self, n_bins: int) -> Indices:
        """Each cell's bin."""
        if n_bins not in self.polished:
            self.polished[n_bins] = self._polish(self.merged[n_bins])
        return self.polished[n_bins]

    def _agglomerate(self, fewest: int) -> Steps[None]:
        """Bins that hold too little are merged first. A union of full bins is always full."""
        bins = np.arange(len(self.criterion.sums))
        pairs: list[tuple[int, int]] = []
        for count in range(len(bins), fewest - 1, -1):
            short = ~self.occupancy.is_met(merge_sums(self.content, bins))
            if not short.any():
                self.merged[count] = bins
            if count == fewest:
                break
            if not pairs:
                yield Progress("Joining cells into bins", 1 - count / len(bins))
                pairs = self._cheapest_pairs(bins, short)
            kept, gone = sorted(bins[cell] for cell in pairs.pop(0))
            bins = np.where(bins == gone, kept, bins - (bins > gone))

    def _cheapest_pairs(self, bins: Indices, short: Bools) -> list[tuple[int, int]]:
        """The next merges, as a cell of each bin. No bin is in two, so one pricing serves all."""
        count, pairs = len(short), list[tuple[int, int]]()
        costs, cells = self._merge_costs(bins, count), np.unique(bins, return_index=True)[1]
        if short.any():
            costs[~short] = np.inf
        for _ in range(max((count - MERGED_SINGLY) // BINS_PER_MERGE, 1)):
            one, other = divmod(int(costs.argmin()), count)
            if pairs and costs[one, other] == np.inf:
                break
            pairs.append((cells[one], cells[other]))
            costs[[one, other]] = costs[:, [one, other]] = np.inf
        return pairs

    def _merge_costs(self, bins: Indices, count: int) -> Floats:
        """The share of the profiled determinant that each merge would lose, [bins, bins]."""
        pricing = self._pricing(bins)
        reduced_masses = 1 / (1 / pricing.masses[:, None] + 1 / pricing.masses)
        costs = reduced_masses * pricing.separations(pricing.metric)
        if pricing.objective.nuisance is not None:
            metric = pricing.objective.nuisance_metric(pricing.kept)
            costs /= np.maximum(1 - reduced_masses * pricing.separations(metric), 1e-12)
        np.fill_diagonal(costs, np.inf)
        return costs[:count, :count]

    def _polish(self, bins: Indices) -> Indices:
        """Move cells, for as long as the move of some one cell helps and leaves both bins full."""
        atoms = Atoms(as_points(cell_means(self.criterion.sums)), self.criterion.sums[:, -1])
        for _ in range(4 * len(bins)):
            content, pricing = merge_sums(self.content, bins), self._pricing(bins)
            gains = pricing.gains(atoms, bins)[:, : len(content)]
            gains[~self.occupancy.is_met(content[bins] - self.content)] = -np.inf
            gains[~self.occupancy.is_met(content + self.content[:, None])] = -np.inf
            best = gains.max(axis=1)
            cells = np.argsort(-best, kind="stable")[: np.count_nonzero(best >= LEAST_GAIN)]
            if not cells.size:
                break
            least = pricing.objective.value(pricing.kept) + best[cells[0]]
            bins = self._moved(bins, cells, gains.argmax(axis=1), float(least))
        return bins

    def _moved(self, bins: Indices, cells: Indices, targets: Indices, least: float) -> Indices:
        """`bins` with the first of `cells` moved, and others too if the objective tops `least`."""
        while True:
            moved = bins.copy()
            moved[cells] = targets[cells]
            if len(cells) == 1 or (
                np.bincount(moved, minlength=bins.max() + 1).all()
                and self.occupancy.is_met(merge_sums(self.content, moved)).all()
                and self.criterion.objective.of_cells(self.criterion.bin_sums(moved)) > least
            ):
                return moved
            cells = cells[: len(cells) // 2]

    def _pricing(self, bins: Indices) -> Pricing:
        return Pricing(self.criterion.bin_sums(bins), self.criterion.objective)
