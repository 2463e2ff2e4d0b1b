"""Charts of labelled events: templates, expected uncertainties and estimated fractions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from surecut.charts.chart import BLUE, GREY, PALETTE, RED, Chart, Spec, axis, records
from surecut.numerics.arrays import Floats

if TYPE_CHECKING:
    from surecut.events import Templates

# A method that is this many times worse than the best leaves the chart, rather than flatten it.
WORST_SHOWN = 5
MOST_LINES = 5
BIN: Spec = {
    "field": "bin",
    "type": "ordinal",
    "title": "Bin",
    "axis": {"labelAngle": 0, "labelOverlap": True},
}


def bin_counts(
    counts: Sequence[int], methods: Sequence[str], typical: Floats, chosen: int, title: str
) -> Chart:
    """`typical` is [counts, methods], with ours first."""
    typical = np.where(typical <= WORST_SHOWN * typical.min(), typical, np.nan)
    lines = {
        "data": records(
            bins=np.repeat(counts, len(methods)),
            method=[*methods] * len(counts),
            sigma=typical.ravel(),
        ),
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": axis("bins", "Number of bins", zero=False, nice=False),
            "y": axis("sigma", title, zero=False),
            "color": _colour("method", methods),
        },
    }
    return Chart(
        "How many bins?",
        "Expected uncertainty from the labelled templates; lower is better. The dashed line is "
        "the current choice.",
        {"layer": [lines, _dashed("x", "bins", chosen, GREY)]},
    )


def templates(filled: "Templates") -> Chart:
    n_bins, classes = filled.n_bins, filled.classes
    place = {"bin": np.repeat(np.arange(n_bins), len(classes)), "name": [*classes] * n_bins}
    if len(classes) > MOST_LINES:
        shares = filled.yields / np.maximum(filled.yields.sum(axis=0), 1e-300)
        return _template_grid(records(**place, share=shares.ravel()), classes)
    yields = np.where(filled.yields > 0, filled.yields, np.nan).ravel()
    error = np.sqrt(filled.variances).ravel()
    low = np.maximum(yields - error, yields / 10)
    spec = {
        "data": records(**place, expected=yields, low=low, high=yields + error),
        "encoding": {"x": BIN, "color": _colour("name", classes)},
        "layer": [
            {
                "mark": {"type": "line", "interpolate": "step", "point": True},
                "encoding": {"y": log_axis("expected", "Expected events")},
            },
            {
                "mark": {"type": "rule"},
                "encoding": {"y": log_axis("low", "Expected events"), "y2": {"field": "high"}},
            },
        ],
    }
    caption = "What each class is expected to put in each bin, with the template's own error."
    return Chart("Templates", caption, spec)


def uncertainties(
    names: Sequence[str], methods: Sequence[str], values: Floats, intervals: Floats, title: str
) -> Chart:
    """`values` is [methods, names], and `intervals` [names, 2] belong to the first method."""
    values = np.where(values <= WORST_SHOWN * values[0].max(), values, np.nan)
    ends = np.full((*values.shape, 2), np.nan)
    ends[0] = np.minimum(intervals, WORST_SHOWN * values[0].max())
    spec = {
        "data": records(
            name=[*names] * len(methods),
            method=np.repeat(methods, len(names)),
            sigma=values.ravel(),
            low=ends[..., 0].ravel(),
            high=ends[..., 1].ravel(),
        ),
        "encoding": {
            "y": _classes(names),
            "yOffset": {"field": "method", "sort": list(methods)},
            "color": _colour("method", methods),
        },
        "layer": points_and_ranges(axis("sigma", title, zero=len(names) > 1)),
    }
    caption = "The same number of bins, placed three ways. The line is a 95% bootstrap interval."
    return Chart("Against the usual binnings", caption, spec)


def effective_events(counts: Floats, minimum: float) -> Chart:
    points = {
        "data": records(bin=np.arange(len(counts)), events=np.maximum(counts, 0.1)),
        "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
        "encoding": {"x": BIN, "y": log_axis("events", "Effective events")},
    }
    return Chart(
        "Labelled events behind each bin",
        "A bin that rests on few events looks better than it is. The dashed line is the minimum.",
        {"layer": [points, _dashed("y", "events", minimum or np.nan, RED)]},
    )


def fractions(names: Sequence[str], shares: Floats, errors: Floats) -> Chart:
    low, high = np.clip(shares - errors, 0, 1), np.clip(shares + errors, 0, 1)
    spec = {
        "data": records(name=list(names), share=shares, low=low, high=high),
        "encoding": {"y": _classes(names)},
        "layer": points_and_ranges(axis("share", "Share of the rows", percent=True)),
    }
    return Chart("Estimated mixture", "Each class's fraction, with one standard error.", spec)


def _template_grid(data: Spec, classes: Sequence[str]) -> Chart:
    shade = {"field": "share", "type": "quantitative", "legend": None}
    spec = {
        "data": data,
        "mark": {"type": "rect", "color": BLUE},
        "encoding": {
            "x": BIN,
            "y": _classes(classes),
            "opacity": {**shade, "scale": {"type": "sqrt", "domain": [0, 1], "range": [0.03, 1]}},
        },
    }
    return Chart(
        "Templates", "Where each class's events fall: a stronger blue for a larger share.", spec
    )


def points_and_ranges(channel: Spec) -> list[Spec]:
    return [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {"x": {**channel, "field": "low"}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 50, "opacity": 1},
            "encoding": {"x": channel},
        },
    ]


def _classes(names: Sequence[str]) -> Spec:
    labels = {"labelLimit": 90, "labelOverlap": True}
    return {"field": "name", "type": "nominal", "title": "Class", "sort": [*names], "axis": labels}


def _colour(field: str, names: Sequence[str]) -> Spec:
    scale = {"domain": list(names), "range": list(PALETTE)}
    return {"field": field, "type": "nominal", "scale": scale}


def log_axis(field: str, title: str) -> Spec:
    return {**axis(field, title, type="log"), "axis": {"grid": False, "format": ",~g"}}


def _dashed(channel: str, field: str, value: float, colour: str) -> Spec:
    """The value sits in the data, so that a slider changes nothing else in the chart."""
    return {
        "data": records(**{field: [value]}),
        "mark": {"type": "rule", "color": colour, "strokeDash": [4, 4], "tooltip": None},
        "encoding": {channel: {"field": field, "type": "quantitative"}},
    }
