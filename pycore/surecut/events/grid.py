"""A fine grid over the classifier's output, and the usual histograms that can be made from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np

from surecut.events.crossfit import Classified
from surecut.events.occupancy import Occupancy
from surecut.events.templates import merge_sums
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive

# Equal-width edges fall exactly on the grid for every bin count that divides this.
EVEN_STEPS = 240
QUANTILES = 400
# Each lane's outputs span [0, 1], and the next lane starts clear of them.
LANE_WIDTH = 2


class Axis(NamedTuple):
    """Ordered cells, in one or more `lanes`. `places` say how far up its lane a cell is, 0 to 1."""

    places: Floats
    lanes: Sequence[slice]

    def equal_width(self, n_bins: int, content: Floats, occupancy: Occupancy) -> Indices:
        """Each cell's bin, when every lane is cut into equal ranges of the output."""
        return self._histogram(self.places, n_bins, content, occupancy)

    def equal_count(self, n_bins: int, content: Floats, occupancy: Occupancy) -> Indices:
        """Each cell's bin, when every lane is cut into equal numbers of labelled events."""
        by_lane = [content[cells, 0] for cells in self.lanes]
        ranks = [(np.cumsum(rows) - rows / 2) / max(rows.sum(), 1) for rows in by_lane]
        return self._histogram(np.concatenate(ranks), n_bins, content, occupancy)

    def _histogram(
        self, places: Floats, n_bins: int, content: Floats, occupancy: Occupancy
    ) -> Indices:
        """The lanes share the bins out."""
        bins, used = np.empty(len(places), np.intp), 0
        for lane, cells in enumerate(self.lanes):
            share = max((n_bins + lane) // len(self.lanes), 1)
            cut = np.minimum(places[cells] * share, share - 1).astype(np.intp)
            bins[cells] = used + _occupied(cut, content[cells], occupancy)
            used = bins[cells][-1] + 1
        return _occupied(bins, content, occupancy)


@dataclass(frozen=True, eq=False)
class OutputGrid:
    """Cells of the probability of one class or, with several `lanes`, of the likeliest of them.

    A row's position is that probability plus `LANE_WIDTH` per lane. Cell i starts at `starts[i]`.
    """

    kind: ClassVar[str] = "intervals"

    lanes: tuple[int, ...]
    starts: Floats

    @classmethod
    def fit(cls, probabilities: Floats, labels: Indices, lanes: tuple[int, ...]) -> Self:
        """Even steps, and the quantiles of each class so that no class is crowded together."""
        even = np.linspace(0, 1, max(EVEN_STEPS // len(lanes) // 12, 1) * 12, endpoint=False)
        starts = [LANE_WIDTH * lane + even for lane in range(len(lanes))]
        # Midway to the value below, so that no event sits on an edge that rounding could cross.
        positions = _positions(probabilities, lanes)
        values = np.unique(positions)
        above = np.searchsorted(values, class_quantiles(positions, labels))
        starts.append((values[above] + values[np.maximum(above - 1, 0)]) / 2)
        return cls(lanes, np.unique(_single(np.concatenate(starts))))

    @property
    def n_cells(self) -> int:
        return len(self.starts)

    def cells(self, classified: Classified) -> Indices:
        positions = _positions(classified.probabilities, self.lanes)
        return np.searchsorted(self.starts[1:], positions, side="right")

    @property
    def axis(self) -> Axis:
        firsts = np.searchsorted(self.starts, LANE_WIDTH * np.arange(len(self.lanes) + 1))
        return Axis(self.starts % LANE_WIDTH + 1e-6, [slice(*ends) for ends in pairwise(firsts)])

    def pack(self) -> Archive:
        return Archive(self.kind, {}, {"lanes": np.array(self.lanes), "starts": self.starts})

    @classmethod
    def unpack(cls, archive: Archive, n_classes: int) -> Self:
        lanes = archive.indices("lanes", None, below=n_classes)
        starts = archive.floats("starts", None)
        if not (len(lanes) and len(starts) and (np.diff(starts) > 0).all()):
            raise archive.damaged("its bin edges do not rise")
        return cls(tuple(lanes.tolist()), starts)


def class_quantiles(values: Floats, labels: Indices) -> Floats:
    """`QUANTILES` of the values in all, shared equally among the classes."""
    classes = range(int(labels.max()) + 1)
    levels = np.linspace(0, 1, QUANTILES // len(classes) + 1)[1:-1]
    return np.ravel(
        [np.quantile(values[labels == each], levels, method="lower") for each in classes]
    )


def _occupied(bins: Indices, content: Floats, occupancy: Occupancy) -> Indices:
    """Ascending `bins` after each that holds too little has joined the next one down."""
    bins = np.unique(bins, return_inverse=True)[1]
    merged = merge_sums(content, bins)
    opens, stop = np.zeros(len(merged), np.intp), len(merged)
    for start in reversed(range(1, len(merged))):
        halves = np.array([merged[:start].sum(axis=0), merged[start:stop].sum(axis=0)])
        if occupancy.is_met(halves).all():
            opens[start], stop = 1, start
    return np.cumsum(opens)[bins]


def _positions(probabilities: Floats, lanes: tuple[int, ...]) -> Floats:
    chosen = probabilities[:, list(lanes)]
    return _single(LANE_WIDTH * chosen.argmax(axis=1) + chosen.max(axis=1))


def _single(values: Floats) -> Floats:
    """Rounded to single precision, so that a last-digit difference does not cross an edge."""
    return values.astype(np.float32).astype(np.float64)
