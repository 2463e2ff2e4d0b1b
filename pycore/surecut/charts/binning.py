"""Charts of bins: where they lie, what they keep and how full they are."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import BLUE, GREY, ORANGE, PALETTE, Chart, Spec, axis, records
from surecut.numerics.arrays import Bools, Floats, Indices

COLUMNS, ROWS = 44, 28
# Enough rows to draw from, and the fewest in a tile that is drawn, so that none shows one row.
MOST_ROWS, FEWEST_IN_TILE = 50_000, 2
OBJECTIVES = {
    "whitened_sse": "Squared error within bins",
    "logdet_retained": "Log determinant kept",
    "profiled_logdet": "Profiled log determinant",
}


def cells(
    scores: Floats, weights: Floats, labels: Indices, n_bins: int, names: Sequence[str]
) -> Chart:
    """The bins over a grid of tiles. Only counts are drawn, so the chart can be shared."""
    rows = np.flatnonzero(weights)
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    scores, weights, labels = scores[rows], weights[rows], labels[rows]
    if len(names) == 1:
        return _intervals(scores[:, 0], weights, labels, n_bins, names[0])
    caption = "Each tile has the colour of its commonest bin, and is darker where rows are denser."
    if len(names) > 2:
        scores, names = _flattened(scores, weights, labels), ("First direction", "Second direction")
        caption += " Seen from the side that best separates the bins, some hide behind others."
    (across, x_edges), (up, y_edges) = _slots(scores[:, 0], COLUMNS), _slots(scores[:, 1], ROWS)
    tiles, masses, winners = _tiles(
        across * ROWS + up, (across >= 0) & (up >= 0), weights, labels, n_bins
    )
    column, row = np.divmod(tiles, ROWS)
    shade = np.log1p(masses / masses.min(initial=np.inf))
    place = {
        "x": axis("x", names[0], domain=x_edges[[0, -1]].tolist(), nice=False, zero=False),
        "y": axis("y", names[1], domain=y_edges[[0, -1]].tolist(), nice=False, zero=False),
    }
    ground = {
        "data": records(
            x=x_edges[column],
            x2=x_edges[column + 1],
            y=y_edges[row],
            y2=y_edges[row + 1],
            bin=winners,
            shade=(0.3 + 0.6 * shade / shade.max(initial=1)).round(2),
        ),
        "mark": {"type": "rect"},
        "encoding": {
            **place,
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "color": _colour(n_bins),
            "opacity": {"field": "shade", "type": "quantitative", "scale": None},
            "tooltip": {"field": "bin", "type": "nominal"},
        },
    }
    shown = np.unique(winners)
    x, y = (
        [np.average(middles[winners == cell], weights=masses[winners == cell]) for cell in shown]
        for middles in (_middles(x_edges)[column], _middles(y_edges)[row])
    )
    tags = {"data": records(x=x, y=y, bin=shown), "layer": _tags(place, n_bins)}
    return Chart("The bins", caption, {"layer": [ground, tags]})


def directions(shares: Floats) -> Chart:
    return Chart(
        "Information kept in each direction",
        "Directions are independent combinations of the parameters, worst first.",
        _bars(np.arange(1, len(shares) + 1), shares, "Direction", "Information kept"),
    )


def parameters(names: Sequence[str], shares: Floats) -> Chart:
    spec = {
        "data": records(name=list(names), kept=shares),
        "mark": {"type": "bar"},
        "encoding": {
            "y": {"field": "name", "type": "nominal", "title": None, "sort": None},
            "x": axis("kept", "Information kept", percent=True, domain=[0, 1]),
        },
    }
    caption = "For each parameter, its variance without binning over that with, all others fitted."
    return Chart("Information kept on each parameter", caption, spec)


def occupancy(masses: Floats, of: str = "weight") -> Chart:
    spec = _bars(np.arange(len(masses)), masses / masses.sum(), "Bin", f"Share of the {of}")
    spec["encoding"]["y"]["scale"] = {}
    spec["encoding"]["color"] = {**_colour(len(masses)), "field": "place"}
    return Chart(
        "How full each bin is", "A small bin is worth having if its rows are telling.", spec
    )


def retention(fitted: float, held_out: float, interval: tuple[float, float]) -> Chart:
    low, high = max(interval[0], 0.0), min(interval[1], 1.0)
    margin = max(high, fitted) - min(low, fitted)
    limits = [max(min(low, fitted) - margin, 0.0), min(max(high, fitted) + margin, 1.0)]
    rows = {"field": "rows", "type": "nominal", "title": None, "sort": None}
    colour = {"field": "rows", "legend": None, "sort": None, "scale": {"range": [BLUE, ORANGE]}}
    spec = {
        "data": records(
            rows=["Held out", "Fitted"],
            kept=[held_out, fitted],
            low=[low, fitted],
            high=[high, fitted],
        ),
        "encoding": {"y": rows, "color": colour},
        "layer": [
            {
                "mark": {"type": "rule", "strokeWidth": 3},
                "encoding": {
                    "x": axis("low", "Information kept", percent=True, domain=limits, zero=False),
                    "x2": {"field": "high"},
                },
            },
            {
                "mark": {"type": "circle", "size": 140, "opacity": 1},
                "encoding": {"x": {"field": "kept", "type": "quantitative"}},
            },
        ],
    }
    caption = (
        "The bar is a 95% interval. A fitted value well above it means too many bins for the rows."
    )
    return Chart("Information kept on rows not used for fitting", caption, spec)


def progress(steps: Indices, objective: Floats, label: str) -> Chart:
    every = np.unique(np.linspace(0, len(steps) - 1, 400).astype(np.intp))
    spec = {
        "data": records(step=steps[every], objective=objective[every]),
        "mark": {"type": "line", "point": len(every) < 40},
        "encoding": {
            "x": {**axis("step", "Step"), "axis": {"tickMinStep": 1}},
            "y": axis("objective", OBJECTIVES.get(label, label), zero=False),
        },
    }
    return Chart("Progress of the solver", "The objective at each recorded step.", spec)


def panel(title: str, charts: Sequence[Chart]) -> Chart:
    views = [{**chart.spec, "title": chart.title, "width": 340, "height": 220} for chart in charts]
    spec = {"concat": views, "columns": 2, "resolve": {"scale": {"color": "independent"}}}
    return Chart(title, " ".join(chart.caption for chart in charts), spec, wide=True)


def _intervals(values: Floats, weights: Floats, labels: Indices, n_bins: int, name: str) -> Chart:
    slots, edges = _slots(values, 3 * COLUMNS)
    tiles, masses, winners = _tiles(slots, slots >= 0, weights, labels, n_bins)
    spec = {
        "data": records(
            x=edges[tiles], x2=edges[tiles + 1], share=masses / weights.sum(), bin=winners
        ),
        "mark": {"type": "rect"},
        "encoding": {
            "x": axis("x", name, zero=False),
            "x2": {"field": "x2"},
            "y": axis("share", "Share of the weight", percent=True),
            "y2": {"datum": 0},
            "color": _colour(n_bins),
        },
    }
    return Chart("The bins", "The distribution of the score, coloured by bin.", spec)


def _flattened(scores: Floats, weights: Floats, labels: Indices) -> Floats:
    """[n, 2]: the plane in which the bins' directions differ most, with far rows drawn in."""
    scales = np.sqrt(np.average(scores**2, axis=0, weights=weights))
    standard = scores / np.where(scales > 0, scales, 1)
    compressed = np.arcsinh(standard)
    masses = np.bincount(labels, weights)
    means = np.column_stack([np.bincount(labels, weights * column) for column in compressed.T])
    means = means[masses > 0] / masses[masses > 0, None]
    axes = np.linalg.svd(means - means.mean(axis=0))[2][:2]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]
    flat: Floats = np.einsum("np,ap->na", compressed, axes)
    return flat


def _slots(values: Floats, count: int) -> tuple[Indices, Floats]:
    """Each value's slot among `count` that span all but the far tails (−1 there), and the edges."""
    low, high = np.quantile(values, [0.001, 0.999])
    margin = 0.05 * (high - low or abs(high) or 1)
    edges = np.linspace(low - margin, high + margin, count + 1)
    slots = np.floor((values - edges[0]) / (edges[-1] - edges[0]) * count)
    return np.where((slots >= 0) & (slots < count), slots, -1).astype(np.intp), edges


def _tiles(
    tiles: Indices, inside: Bools, weights: Floats, labels: Indices, n_bins: int
) -> tuple[Indices, Floats, Indices]:
    """The tiles to draw, their weights, and the bin that weighs most in each."""
    counts = np.bincount(tiles[inside])
    masses = np.bincount(
        tiles[inside] * n_bins + labels[inside], weights[inside], len(counts) * n_bins
    )
    drawn = np.flatnonzero(counts >= FEWEST_IN_TILE)
    by_bin = masses.reshape(-1, n_bins)[drawn]
    return drawn, by_bin.sum(axis=1), by_bin.argmax(axis=1)


def _middles(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


def _tags(place: Spec, n_bins: int) -> list[Spec]:
    """Each bin's number in a disc of its colour."""
    disc = {"type": "circle", "size": 260, "opacity": 1, "stroke": GREY, "strokeWidth": 1}
    text = {"type": "text", "fontSize": 10, "fontWeight": 700, "color": "#14202b"}
    return [
        {"mark": disc, "encoding": {**place, "color": _colour(n_bins)}},
        {"mark": text, "encoding": {**place, "text": {"field": "bin"}}},
    ]


def _colour(n_bins: int) -> Spec:
    # Past the palette, steps of the golden angle keep any few hues far apart.
    further = [f"hsl({round(137.5 * at) % 360}, 60%, {62 + 6 * (at % 3)}%)" for at in range(n_bins)]
    scale = {"domain": list(range(n_bins)), "range": [*PALETTE, *further][:n_bins]}
    return {"field": "bin", "type": "nominal", "scale": scale, "legend": None}


def _bars(places: Indices, shares: Floats, across: str, up: str) -> Spec:
    ticks = {"labelAngle": 0, "labelOverlap": True}
    return {
        "data": records(place=places, share=shares),
        "mark": {"type": "bar"},
        "encoding": {
            "x": {"field": "place", "type": "ordinal", "title": across, "axis": ticks},
            "y": axis("share", up, percent=True, domain=[0, 1]),
        },
    }
