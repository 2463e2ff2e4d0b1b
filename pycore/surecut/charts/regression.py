"""Charts of prediction intervals: their shape, and their coverage part by part."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import BLUE, GREY, ORANGE, RED, Chart, Spec, axis, records
from surecut.numerics.arrays import Bools, Floats


def band(prediction: Floats, lower: Floats, upper: Floats) -> Chart:
    """Typical bounds, as distances from the prediction."""
    spec = {
        "data": records(prediction=prediction, lower=lower, upper=upper),
        "mark": {"type": "area", "fillOpacity": 0.45, "line": False},
        "encoding": {
            "x": axis("prediction", "Prediction", zero=False, nice=False),
            "y": axis("lower", "Bound minus prediction"),
            "y2": {"field": "upper"},
        },
    }
    caption = "The median bounds in each twentieth of the predictions."
    return Chart("How wide the intervals are", caption, spec)


def rows(prediction: Floats, actual: Floats, lower: Floats, upper: Floats, inside: Bools) -> Chart:
    lower, upper = (np.where(np.isfinite(end), end, prediction) for end in (lower, upper))
    x = axis("prediction", "Prediction", zero=False)
    whiskers = {
        "mark": {"type": "rule", "color": BLUE, "opacity": 0.3},
        "encoding": {"x": x, "y": axis("lower", "Actual", zero=False), "y2": {"field": "upper"}},
    }
    points = {
        "mark": {"type": "circle", "size": 16, "opacity": 0.9},
        "encoding": {
            "x": x,
            "y": axis("actual", "Actual", zero=False),
            "color": _colour("outcome", ["Inside", "Missed"], [BLUE, RED]),
        },
    }
    outcome = np.where(inside, "Inside", "Missed")
    data = records(prediction=prediction, actual=actual, lower=lower, upper=upper, outcome=outcome)
    caption = "Some held-out rows. Each line is an interval, and each dot an actual value."
    spec = {"data": data, "layer": [whiskers, points]}
    return Chart("Intervals and actual values", caption, spec, shows_rows=True)


def tenths(own: Sequence[float], constant: Sequence[float], target: float) -> Chart:
    names = ["These intervals", "One width for all"]
    lines = {
        "data": records(
            tenth=np.tile(np.arange(1, len(own) + 1), 2),
            coverage=[*own, *constant],
            widths=np.repeat(names, len(own)),
        ),
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": {
                "field": "tenth",
                "type": "ordinal",
                "title": "Tenth of the predictions, from low to high",
                "axis": {"labelAngle": 0},
            },
            "y": axis("coverage", "Coverage", percent=True, zero=False, domainMax=1),
            "color": _colour("widths", names, [BLUE, ORANGE]),
        },
    }
    caption = "Measured on held-out rows. The promise is for all tenths together."
    return Chart("Coverage from low to high", caption, {"layer": [lines, _target("y", target)]})


def segments(names: Sequence[str], coverage: Sequence[float], target: float) -> Chart:
    dots = {
        "data": records(segment=names, coverage=coverage),
        "mark": {"type": "circle", "size": 70, "opacity": 1},
        "encoding": {
            "y": {"field": "segment", "type": "nominal", "title": None, "sort": None},
            "x": axis("coverage", "Coverage", percent=True, zero=False, domainMax=1),
        },
    }
    caption = "The largest segments, measured on their test rows."
    return Chart(
        "Coverage by segment", caption, {"layer": [dots, _target("x", target)]}, shows_rows=True
    )


def trade_off(coverages: Floats, widths: Floats, target: float, label: str) -> Chart:
    line = {
        "data": records(coverage=coverages, width=widths),
        "mark": "line",
        "encoding": {
            "x": axis("coverage", "Coverage", percent=True, zero=False, nice=False),
            "y": axis("width", label),
        },
    }
    caption = "What another coverage would cost, if these intervals were stretched to it."
    return Chart("The price of coverage", caption, {"layer": [line, _target("x", target)]})


def _colour(field: str, names: list[str], colours: list[str]) -> Spec:
    return {"field": field, "scale": {"domain": names, "range": colours}}


def _target(channel: str, coverage: float) -> Spec:
    return {
        "data": records(coverage=[coverage]),
        "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4]},
        "encoding": {channel: {"field": "coverage", "type": "quantitative"}},
    }
