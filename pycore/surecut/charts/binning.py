"""Charts of what bins keep, how full they are, and how they were found."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import BLUE, ORANGE, PALETTE, Chart, Spec, axis, records
from surecut.numerics.arrays import Floats, Indices

# Colours travel in the data, so that the page redraws quickly when the number of bins changes.
BIN_COLOUR: Spec = {"field": "colour", "type": "nominal", "scale": None}
OBJECTIVES = {
    "whitened_sse": "Squared error within bins",
    "logdet_retained": "Log determinant kept",
    "profiled_logdet": "Profiled log determinant",
}


def bin_colours(bins: Indices) -> list[str]:
    """Past the palette, steps of the golden angle keep any few hues far apart."""
    return [
        PALETTE[at] if at < len(PALETTE) else f"hsl({137 * at % 360},60%,{62 + 6 * (at % 3)}%)"
        for at in bins.tolist()
    ]


def directions(shares: Floats) -> Chart:
    spec = {
        "data": records(direction=np.arange(1, len(shares) + 1), kept=shares.clip(0, 1)),
        "mark": {"type": "bar"},
        "encoding": {
            "x": _numbered("direction", "Direction"),
            "y": axis("kept", "Information kept", percent=True, domain=[0, 1]),
        },
    }
    caption = "Directions are independent combinations of the parameters, worst first."
    return Chart("Information kept in each direction", caption, spec)


def parameters(names: Sequence[str], shares: Floats) -> Chart:
    spec = {
        "data": records(name=list(names), kept=shares.clip(0, 1)),
        "mark": {"type": "bar", "height": {"band": 0.6}},
        "encoding": {
            "y": {"field": "name", "type": "nominal", "title": None, "sort": None},
            "x": axis("kept", "Information kept", percent=True, domain=[0, 1]),
        },
    }
    caption = "Each parameter's variance without bins over that with them, all others fitted too."
    return Chart("Information kept on each parameter", caption, spec)


def occupancy(masses: Floats, of: str = "weight") -> Chart:
    bins = np.arange(len(masses))
    spec = {
        "data": records(bin=bins, share=masses / masses.sum(), colour=bin_colours(bins)),
        "mark": {"type": "bar"},
        "encoding": {
            "x": _numbered("bin", "Bin"),
            "y": axis("share", f"Share of the {of}", percent=True),
            "color": BIN_COLOUR,
            "tooltip": [{"field": "bin"}, {"field": "share", "format": ".2%"}],
        },
    }
    caption = "A small bin is worth having if its rows are telling."
    return Chart("How full each bin is", caption, spec)


def retention(fitted: float, held_out: float, interval: tuple[float, float]) -> Chart:
    low, high = np.clip(interval, 0, 1)
    kept = axis("low", "Information kept", percent=True, zero=False, padding=60)
    bar = {
        "x": {**kept, "axis": {**kept["axis"], "tickCount": 4}},
        "x2": {"field": "high"},
    }
    dot = {"x": {"field": "kept", "type": "quantitative"}}
    spec = {
        "data": records(
            rows=["Fitted", "Held out"],
            kept=[fitted, held_out],
            low=[fitted, low],
            high=[fitted, high],
        ),
        "encoding": {
            "y": {"field": "rows", "type": "nominal", "title": None},
            "color": {"field": "rows", "legend": None, "scale": {"range": [ORANGE, BLUE]}},
        },
        "layer": [
            {"mark": {"type": "rule", "strokeWidth": 3}, "encoding": bar},
            {"mark": {"type": "circle", "size": 140, "opacity": 1}, "encoding": dot},
        ],
    }
    caption = "The bar is a 95% interval. A fitted value well above it means too few rows a bin."
    return Chart("Information kept on held-out rows", caption, spec)


def progress(steps: Indices, objective: Floats, label: str) -> Chart:
    shown = np.linspace(0, len(steps) - 1, min(len(steps), 400)).round().astype(np.intp)
    spec = {
        "data": records(step=steps[shown], objective=objective[shown]),
        "mark": {"type": "line", "point": len(shown) < 40},
        "encoding": {
            "x": {**axis("step", "Step"), "axis": {"tickMinStep": 1}},
            "y": axis("objective", OBJECTIVES.get(label, label), zero=False),
        },
    }
    return Chart("Progress of the solver", "The objective at each recorded step.", spec)


def panel(title: str, charts: Sequence[Chart]) -> Chart:
    views = [{**chart.spec, "title": chart.title, "width": 340, "height": 220} for chart in charts]
    caption = " ".join(chart.caption for chart in charts)
    return Chart(title, caption, {"concat": views, "columns": 2}, wide=True)


def _numbered(field: str, title: str) -> Spec:
    ticks = {"labelAngle": 0, "labelOverlap": True}
    return {"field": field, "type": "ordinal", "title": title, "axis": ticks}
