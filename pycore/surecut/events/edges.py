"""Cells of the user's own score, cut at short decimals that lie between its values."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.events.crossfit import Classified
from surecut.events.grid import EVEN_STEPS, Axis, class_quantiles
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive

# An edge stays this far from every value, relative to its size: four steps of single precision.
CLEARANCE = 2.0**-21
# An edge may move this share of the way to its neighbours, to lose digits.
LEEWAY = 0.45


@dataclass(frozen=True, eq=False)
class ScoreGrid:
    """A score's cell is `numpy.digitize(score, edges)`."""

    kind: ClassVar[str] = "edges"

    edges: Floats

    @classmethod
    def fit(cls, score: Floats, labels: Indices) -> Self:
        """Even steps, and the quantiles of each class so that no class is crowded together."""
        values = np.unique(score)
        even = np.linspace(*score_range(score), EVEN_STEPS + 1)
        wanted = np.unique(np.concatenate([even, class_quantiles(score, labels)]))
        # Marks in one gap between values would all make the same cut.
        gaps, firsts = np.unique(np.searchsorted(values, wanted), return_index=True)
        inner = (gaps > 0) & (gaps < len(values))
        marks = np.concatenate([values[:1], wanted[firsts[inner]], values[-1:]])
        leeway = LEEWAY * np.diff(marks)
        lows = np.minimum(marks[1:-1] - leeway[:-1], values[gaps[inner] - 1])
        highs = np.maximum(marks[1:-1] + leeway[1:], values[gaps[inner]])
        middles = (values[gaps[inner] - 1] + values[gaps[inner]]) / 2
        found = [_shortest(*each, values) for each in zip(lows, middles, highs, strict=True)]
        edges = np.unique([edge for edge in found if edge is not None])
        return cls(edges[np.unique(np.searchsorted(values, edges), return_index=True)[1]])

    @property
    def n_cells(self) -> int:
        return len(self.edges) + 1

    def cells(self, classified: Classified) -> Indices:
        assert classified.score is not None
        return np.searchsorted(self.edges, classified.score, side="right")

    def axis(self, score: Floats) -> Axis:
        low, high = score_range(score)
        bounds = np.concatenate([[score.min()], self.edges, [score.max()]])
        middles = (bounds[:-1] + bounds[1:]) / 2
        return Axis((middles - low) / (high - low or 1), [slice(0, self.n_cells)])

    def merged(self, bins: Indices) -> Self:
        """The grid whose cells are these ascending `bins`."""
        return type(self)(self.edges[np.diff(bins) > 0])

    def pack(self) -> Archive:
        return Archive(self.kind, {}, {"edges": self.edges}, version=2)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        edges = archive.floats("edges", None)
        if (np.diff(edges) <= 0).any():
            raise archive.damaged("its bin edges do not rise")
        return cls(edges)


def score_range(score: Floats) -> tuple[float, float]:
    """From 0 to 1 for what may be a probability, and else from the least value to the greatest."""
    low, high = float(score.min()), float(score.max())
    return (0.0, 1.0) if low >= 0 and high <= 1 else (low, high)


def _shortest(low: float, middle: float, high: float, values: Floats) -> float | None:
    """`middle` to the fewest digits that leave it between `low` and `high`, and clear of `values`.

    None if its neighbours are too close for single precision to tell them apart.
    """
    first = -math.ceil(math.log10(high - low)) - 1
    for digits in range(first, first + 12):
        edge = round(float(middle), digits) + 0.0
        if low < edge < high:
            above = int(np.searchsorted(values, edge))
            if min(edge - values[above - 1], values[above] - edge) > CLEARANCE * abs(edge):
                return edge
    return None
