"""Charts of a fit to observed events: the data over the templates, the excess, and the pulls."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import BLUE, PALETTE, RED, Chart, Spec, axis, guide, records
from surecut.charts.events import BIN, log_axis, points_and_ranges
from surecut.numerics.arrays import Floats

# Tells the points from the bars in both light and dark themes.
_POINT: Spec = {"type": "point", "filled": True, "size": 45, "opacity": 1, "color": "currentColor"}


def data_over_templates(
    counts: Floats, fitted: Floats, classes: Sequence[str], signal: int
) -> Chart:
    """Stacked from the smallest background up, so that each shows on a logarithmic axis."""
    order = [label for label in np.argsort(fitted.sum(axis=0)) if label != signal] + [signal]
    tops = np.cumsum(fitted[:, order], axis=1)
    floor = 10 ** np.floor(np.log10(max(min(tops[:, -2].min(), counts.min()) / 3, 0.1)))
    names = [classes[label] for label in order]
    backgrounds = [colour for colour in PALETTE if colour != RED] * len(names)
    colours = {"domain": names, "range": [*backgrounds[: len(names) - 1], RED]}
    bars = {
        "data": records(
            bin=np.repeat(np.arange(len(counts)), len(names)),
            name=names * len(counts),
            fitted=fitted[:, order].ravel(),
            low=np.maximum(tops - fitted[:, order], floor).ravel(),
            high=np.maximum(tops, floor).ravel(),
        ),
        "mark": {"type": "bar", "opacity": 0.75},
        "encoding": {
            "y": log_axis("high", "Events"),
            "y2": {"field": "low"},
            "color": {"field": "name", "type": "nominal", "scale": colours},
        },
    }
    spread = np.sqrt(counts)
    shown = np.where(counts >= floor, counts, np.nan)
    points = _points(
        shown, np.maximum(shown - spread, floor), shown + spread, log_axis("y", "Events")
    )
    return Chart(
        "Data over the fitted templates",
        "The points are the observed counts, with their square roots as errors.",
        {"encoding": {"x": BIN}, "layer": [bars, points]},
    )


def excess(counts: Floats, fitted: Floats, signal: int) -> Chart:
    background = fitted.sum(axis=1) - fitted[:, signal]
    left, spread, title = counts - background, np.sqrt(counts), "Events above the background"
    bars = {
        "data": records(bin=np.arange(len(counts)), signal=fitted[:, signal]),
        "mark": {"type": "bar", "color": RED, "opacity": 0.75},
        "encoding": {"y": axis("signal", title)},
    }
    points = _points(left, left - spread, left + spread, axis("y", title))
    return Chart(
        "The signal",
        "The points are the observed counts less the fitted background. The bars are the signal.",
        {"encoding": {"x": BIN}, "layer": [bars, points]},
    )


def pulls(names: Sequence[str], values: Floats, errors: Floats) -> Chart:
    reach = max(2.0, float(np.ceil((np.abs(values) + np.minimum(errors, 1)).max())))
    fitted = {
        "data": records(name=list(names), pull=values, low=values - errors, high=values + errors),
        "encoding": {
            "y": {"field": "name", "type": "nominal", "title": None, "sort": [*names]},
            "color": {"value": BLUE},
        },
        "layer": points_and_ranges(axis("pull", "Standard deviations", domain=[-reach, reach])),
    }
    return Chart(
        "Pulls",
        "Where the fit puts each nuisance. Before the fit, each lay between the dashed lines.",
        {"layer": [guide("x", -1), guide("x", 1), fitted]},
    )


def _points(values: Floats, low: Floats, high: Floats, channel: Spec) -> Spec:
    ranges = {"y": {**channel, "field": "low"}, "y2": {"field": "high"}}
    return {
        "data": records(bin=np.arange(len(values)), y=values, low=low, high=high),
        "layer": [
            {"mark": {"type": "rule", "color": _POINT["color"]}, "encoding": ranges},
            {"mark": _POINT, "encoding": {"y": channel}},
        ],
    }
