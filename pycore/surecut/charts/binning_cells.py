"""The picture of the bins. It is drawn from tiles and means, never rows, so it can be shared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surecut.charts.binning import BIN_COLOUR, bin_colours
from surecut.charts.chart import GREY, Chart, Spec, axis, records
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul

COLUMNS, ROWS = 44, 28
# Enough rows to draw from, and the fewest behind any mark.
MOST_ROWS, FEWEST_ROWS = 50_000, 2
TRIAL_VIEWS = 500


class Rows(NamedTuple):
    scores: Floats
    weights: Floats
    labels: Indices

    def means(self) -> tuple[Indices, Floats]:
        """The bins that have enough rows to show, and their means."""
        shown = np.flatnonzero(np.bincount(self.labels) >= FEWEST_ROWS)
        sums = [np.bincount(self.labels, self.weights * axis)[shown] for axis in self.scores.T]
        return shown, np.column_stack(sums) / np.bincount(self.labels, self.weights)[shown, None]

    def tiles(self, tile_of: Indices) -> tuple[Indices, Floats, Indices]:
        """The tiles to draw, their weights, and the bin that weighs most in each. −1 is no tile."""
        inside, n_bins = tile_of >= 0, int(self.labels.max()) + 1
        counts = np.bincount(tile_of[inside])
        pairs = tile_of[inside] * n_bins + self.labels[inside]
        masses = np.bincount(pairs, self.weights[inside], len(counts) * n_bins).reshape(-1, n_bins)
        drawn = np.flatnonzero(counts >= FEWEST_ROWS)
        return drawn, masses[drawn].sum(axis=1), masses[drawn].argmax(axis=1)


def cells(scores: Floats, weights: Floats, labels: Indices, names: Sequence[str]) -> Chart:
    used = np.flatnonzero(weights)
    used = used[:: len(used) // MOST_ROWS + 1]
    rows = Rows(scores[used], weights[used], labels[used])
    if len(names) == 1:
        caption = "The distribution of the score, coloured by bin."
        return Chart("The bins", caption, _histogram(rows, names[0]))
    caption = "A tile has the colour of its commonest bin, and is stronger where rows are denser."
    if len(names) > 2:
        rows, names = _flattened(rows), ("First mix of the scores", "Second mix")
        caption += (
            " This flat view keeps the bins' centres apart, but some rows hide behind others."
        )
    place = {"x": axis("x", names[0], zero=False), "y": axis("y", names[1], zero=False)}
    return Chart("The bins", caption, {"layer": [_ground(rows, place), _tags(rows, place)]})


def _histogram(rows: Rows, name: str) -> Spec:
    slots, edges = _slots(rows.scores[:, 0], 3 * COLUMNS)
    tiles, masses, bins = rows.tiles(slots)
    shares = masses / rows.weights.sum()
    return {
        "data": records(
            x=edges[tiles], x2=edges[tiles + 1], share=shares, bin=bins, colour=bin_colours(bins)
        ),
        "mark": {"type": "rect"},
        "encoding": {
            "x": axis("x", name, zero=False),
            "x2": {"field": "x2"},
            "y": axis("share", "Share of the weight", percent=True),
            "y2": {"datum": 0},
            "color": BIN_COLOUR,
            "tooltip": [{"field": "bin"}],
        },
    }


def _ground(rows: Rows, place: Spec) -> Spec:
    across, xs = _slots(rows.scores[:, 0], COLUMNS)
    up, ys = _slots(rows.scores[:, 1], ROWS)
    tiles, masses, bins = rows.tiles(np.where((across < 0) | (up < 0), -1, across * ROWS + up))
    column, row = np.divmod(tiles, ROWS)
    density = np.log1p(masses / masses.min(initial=np.inf))
    return {
        "data": records(
            x=xs[column],
            x2=xs[column + 1],
            y=ys[row],
            y2=ys[row + 1],
            bin=bins,
            colour=bin_colours(bins),
            shade=(0.3 + 0.6 * density / density.max(initial=1)).round(2),
        ),
        "mark": {"type": "rect"},
        "encoding": {
            **place,
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "color": BIN_COLOUR,
            "opacity": {"field": "shade", "type": "quantitative", "scale": None},
            "tooltip": [{"field": "bin"}],
        },
    }


def _tags(rows: Rows, place: Spec) -> Spec:
    """Each bin's number in a disc of its colour, at its mean."""
    bins, means = rows.means()
    disc = {"type": "circle", "size": 260, "opacity": 1, "stroke": GREY, "strokeWidth": 1}
    number = {"type": "text", "fontSize": 10, "fontWeight": 700, "color": "#14202b"}
    return {
        "data": records(x=means[:, 0], y=means[:, 1], bin=bins, colour=bin_colours(bins)),
        "encoding": {**place, "tooltip": [{"field": "bin"}]},
        "layer": [
            {"mark": disc, "encoding": {"color": BIN_COLOUR}},
            {"mark": number, "encoding": {"text": {"field": "bin"}}},
        ],
    }


def _flattened(rows: Rows) -> Rows:
    """The rows, with far ones drawn in, on the plane of many tried where the bins crowd least."""
    scales = np.sqrt(np.average(rows.scores**2, axis=0, weights=rows.weights))
    rows = rows._replace(scores=np.arcsinh(rows.scores / np.where(scales > 0, scales, 1)))
    means = rows.means()[1][:32]
    planes = np.random.default_rng(0).normal(size=(TRIAL_VIEWS, 2, len(scales)))
    seen = matmul(planes, means.T)
    gaps = (seen[..., None] - seen[..., None, :]) ** 2
    gaps /= gaps.max(axis=(2, 3), keepdims=True, initial=1e-12)
    plane = planes[(1 / (gaps.sum(axis=1) + 0.003)).sum(axis=(1, 2)).argmin()]
    return rows._replace(scores=matmul(plane, rows.scores.T).T)


def _slots(values: Floats, count: int) -> tuple[Indices, Floats]:
    """Each value's slot among `count` that span all but the far tails (−1 there), and the edges."""
    tail = len(values) // 1000
    low, high = np.sort(values)[[tail, -1 - tail]]
    margin = 0.05 * (high - low or abs(high) or 1)
    edges = np.linspace(low - margin, high + margin, count + 1)
    slots = np.searchsorted(edges, values) - 1
    return np.where(slots < count, slots, -1), edges
