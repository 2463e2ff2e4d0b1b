"""A stream against its threshold, thinned so that any length draws quickly and keeps its peaks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from surecut.charts.chart import BLUE, GREY, RED, Chart, Spec, axis, guide, records
from surecut.numerics.arrays import Floats, Indices

BUCKETS = 500

Times = NDArray[np.datetime64] | None


def stream_chart(scores: Floats, thresholds: Floats, times: Times, noun: str) -> Chart:
    """Each bucket of steps shows its extreme scores, its mean threshold and its largest miss."""
    buckets = _in_buckets(scores, BUCKETS)
    width = buckets.shape[1]
    middles = np.minimum(np.arange(len(buckets)) * width + width // 2, len(scores) - 1)
    places = _places(middles, times)
    misses = _highest(np.where(scores > thresholds, scores, np.nan), BUCKETS)
    # The outline keeps the band visible where a bucket holds a single score.
    band = {"type": "area", "opacity": 0.45, "stroke": GREY, "strokeWidth": 0.8}
    extremes = records(x=places, y=np.fmax.reduce(buckets, 1), low=np.fmin.reduce(buckets, 1))
    means = records(x=places, y=_finite_means(_in_buckets(thresholds, BUCKETS)))
    dots = records(x=_places(misses, times), y=scores[misses])
    scale = {"domain": [noun, "Threshold", "Miss"], "range": [GREY, BLUE, RED]}
    spec = {
        "encoding": {
            "x": _x_axis(times),
            "y": axis("y", noun, zero=False),
            "color": {"field": "series", "scale": scale, "legend": {"symbolOpacity": 1}},
        },
        "layer": [
            {**_series(noun, extremes, band), "encoding": {"y2": {"field": "low"}}},
            _series("Threshold", means, {"type": "line", "strokeWidth": 1.5}),
            _series("Miss", dots, {"type": "circle", "size": 14, "opacity": 0.9}),
        ],
    }
    caption = "A gap in the threshold is where it was infinite."
    if width > 1:
        caption += (
            f" Every {width:,} steps are drawn as the range of their scores, their mean threshold "
            "and their largest miss."
        )
    return Chart("The stream and its threshold", caption, spec, wide=True, shows_rows=True)


def miss_rate_chart(steps: Indices, rates: Floats, span: int, alpha: float, times: Times) -> Chart:
    """`rates` are those of the `span` scores that end at each of `steps`."""
    shown = np.union1d(_highest(rates, BUCKETS // 2), _highest(-rates, BUCKETS // 2))
    line = {
        "data": records(x=_places(steps[shown], times), rate=rates[shown]),
        "mark": {"type": "line", "strokeWidth": 1.5, "color": RED},
        "encoding": {"x": _x_axis(times), "y": axis("rate", "Miss rate", percent=True)},
    }
    caption = f"The share of misses among the last {span:,} scores. The dashed line is the target."
    return Chart("Rolling miss rate", caption, {"layer": [line, guide("y", alpha)]})


def series_chart(rates: Floats, alpha: float, span: int) -> Chart:
    """`rates` has a row for each series, most trouble first: its miss rate and its worst window."""
    shown = np.unique(np.linspace(0, len(rates) - 1, BUCKETS).astype(np.intp))
    kinds = ("Whole series", f"Worst {span:,} steps")
    dots = {"type": "circle", "size": 40 if len(rates) < 60 else 12, "opacity": 0.9}
    encoding = {
        "x": {**axis("x", "Series, most trouble first", zero=False), "axis": {"tickMinStep": 1}},
        "y": axis("y", "Miss rate", percent=True),
        "color": {"field": "series", "scale": {"domain": kinds, "range": [BLUE, RED]}},
    }
    layers = [
        {**_series(kind, records(x=shown + 1, y=column), dots), "encoding": encoding}
        for kind, column in zip(kinds, rates[shown].T, strict=True)
    ]
    caption = "Each series' miss rate, overall and at its worst. The dashed line is the target."
    return Chart("All the series", caption, {"layer": [*layers, guide("y", alpha)]})


def ranking_chart(
    names: Sequence[str], losses: Sequence[float], dependable: Sequence[bool]
) -> Chart:
    kinds = ("Dependable", "Too many misses or ∞")
    verdicts = [kinds[not flag] for flag in dependable]
    spec = {
        "height": 16 * len(names),
        "data": records(method=names, loss=losses, verdict=verdicts),
        "mark": "bar",
        "encoding": {
            "y": {"field": "method", "type": "nominal", "sort": None, "title": None},
            "x": axis("loss", "Pinball loss"),
            "color": {"field": "verdict", "scale": {"domain": kinds, "range": [BLUE, GREY]}},
        },
    }
    caption = "Shorter is better: the threshold stayed nearer the quantile that it aims at."
    return Chart("The methods on this stream", caption, spec)


def _series(name: str, data: Spec, mark: Spec) -> Spec:
    return {"data": data, "transform": [{"calculate": repr(name), "as": "series"}], "mark": mark}


def _in_buckets(values: Floats, buckets: int) -> Floats:
    """[buckets or fewer, steps in each], padded with NaN."""
    width = max(1, -(-len(values) // buckets))
    return np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)


def _highest(values: Floats, buckets: int) -> Indices:
    """The position of the highest value in each bucket that has one."""
    rows = _in_buckets(values, buckets)
    absent = np.isnan(rows)
    positions = (
        np.where(absent, -np.inf, rows).argmax(axis=1) + np.arange(len(rows)) * rows.shape[1]
    )
    return np.asarray(positions[~absent.all(axis=1)], np.intp)


def _finite_means(rows: Floats) -> Floats:
    """NaN for a row with no finite value."""
    finite = np.isfinite(rows)
    counts = finite.sum(axis=1, keepdims=True)
    means = (np.where(finite, rows, 0) / np.maximum(counts, 1)).sum(axis=1)
    return np.where(counts[:, 0], means, np.nan)


def _places(steps: Indices, times: Times) -> NDArray[np.int64]:
    if times is None:
        return steps.astype(np.int64) + 1
    return times[steps].astype("datetime64[ms]").astype(np.int64)


def _x_axis(times: Times) -> Spec:
    if times is None:
        return axis("x", "Step", nice=False, zero=False)
    return {"field": "x", "type": "temporal", "title": "Time", "scale": {"type": "utc"}}
