"""Joining cells of score space into bins: cheapest merges first, then single-cell exchanges.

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
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps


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
            self.polished[n_bins] = self._polish(self.merged[n_bins].copy())
        return self.polished[n_bins]

    def _agglomerate(self, fewest: int) -> Steps[None]:
        """Bins that hold too little are merged first. A union of full bins is always full."""
        bins = np.arange(len(self.criterion.sums))
        for count in range(len(bins), fewest - 1, -1):
            short = ~self.occupancy.is_met(merge_sums(self.content, bins))
            if not short.any():
                self.merged[count] = bins
            if count == fewest:
                break
            costs = self._merge_costs(bins, count)
            if short.any():
                costs[~short] = np.inf
            kept, gone = sorted(divmod(int(costs.argmin()), count))
            bins = np.where(bins == gone, kept, bins - (bins > gone))
            if count % 16 == 0:
                yield Progress("Joining cells into bins", 1 - count / len(bins))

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
        """Move one cell at a time, for as long as some move helps and leaves both bins full."""
        atoms = Atoms(as_points(cell_means(self.criterion.sums)), self.criterion.sums[:, -1])
        for _ in range(4 * len(bins)):
            content = merge_sums(self.content, bins)
            gains = self._pricing(bins).gains(atoms, bins)[:, : len(content)]
            gains[~self.occupancy.is_met(content[bins] - self.content)] = -np.inf
            gains[~self.occupancy.is_met(content + self.content[:, None])] = -np.inf
            cell, target = divmod(int(gains.argmax()), len(content))
            if gains[cell, target] < LEAST_GAIN:
                break
            bins[cell] = target
        return bins

    def _pricing(self, bins: Indices) -> Pricing:
        return Pricing(self.criterion.bin_sums(bins), self.criterion.objective)
