"""The best way to join ordered cells into intervals, for every bin count at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.events.occupancy import Occupancy
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps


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
        gains = _gains(modelled, content, occupancy)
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


def _gains(modelled: Floats, content: Floats, occupancy: Occupancy) -> Floats:
    """What the cells from i up to j are worth as one bin, at [j, i]; −∞ if they may not be one."""
    totals = modelled.sum(axis=0)
    rarer = _spans(modelled[:, np.argmin(totals)])
    mass = _spans(modelled.sum(axis=1))
    allowed = occupancy.is_met(np.stack([_spans(column) for column in content.T], axis=-1))
    return np.where(allowed, rarer**2 / np.where(mass > 0, mass, np.inf), -np.inf)


def _spans(values: Floats) -> Floats:
    """The sum of `values[i:j]` at [j, i]. Differences of prefix sums would lose the small ones."""
    return np.cumsum(np.tri(len(values) + 1, k=-1) * np.append(0.0, values)[:, None], axis=0)
