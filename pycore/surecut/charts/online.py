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
    size = len(scores)
    peaks = np.union1d(_highest(scores), _highest(-scores))
    misses = _highest(np.where(scores > thresholds, scores, np.nan))
    starts, means = _bucket_means(thresholds)
    colour = {
        "field": "series",
        "scale": {"domain": [noun, "Threshold", "Miss"], "range": [GREY, BLUE, RED]},
    }

    def layer(name: str, steps: Indices, values: Floats, mark: Spec) -> Spec:
        return {
            "data": records(x=_places(steps, times), y=values),
            "transform": [{"calculate": repr(name), "as": "series"}],
            "mark": mark,
        }

    thinned = (
        f" Each {-(-size // BUCKETS):,} steps are drawn as their highest and lowest score, their "
        "mean threshold and their largest miss."
    )
    spec = {
        "encoding": {"x": _x_axis(times), "y": axis("y", noun, zero=False), "color": colour},
        "layer": [
            layer(noun, peaks, scores[peaks], {"type": "line", "strokeWidth": 0.7, "opacity": 0.7}),
            layer("Threshold", starts, means, {"type": "line", "strokeWidth": 1.5}),
            layer("Miss", misses, scores[misses], {"type": "circle", "size": 14, "opacity": 0.9}),
        ],
    }
    caption = "A gap in the threshold is where it was infinite." + thinned * (size > BUCKETS)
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


def _in_buckets(values: Floats, buckets: int) -> Floats:
    """[buckets or fewer, steps in each], padded with NaN."""
    width = max(1, -(-len(values) // buckets))
    return np.pad(values, (0, -len(values) % width), constant_values=np.nan).reshape(-1, width)


def _highest(values: Floats, buckets: int = BUCKETS) -> Indices:
    """The position of the highest value in each bucket that has one."""
    rows = _in_buckets(values, buckets)
    absent = np.isnan(rows)
    positions = (
        np.where(absent, -np.inf, rows).argmax(axis=1) + np.arange(len(rows)) * rows.shape[1]
    )
    return np.asarray(positions[~absent.all(axis=1)], np.intp)


def _bucket_means(values: Floats) -> tuple[Indices, Floats]:
    """The middle of each bucket, and the mean of its finite values; NaN where it has none."""
    rows = _in_buckets(values, BUCKETS)
    finite = np.isfinite(rows)
    counts = finite.sum(axis=1, keepdims=True)
    means = (np.where(finite, rows, 0) / np.maximum(counts, 1)).sum(axis=1)
    middles = np.arange(len(rows)) * rows.shape[1] + rows.shape[1] // 2
    return np.minimum(middles, len(values) - 1), np.where(counts[:, 0], means, np.nan)


def _places(steps: Indices, times: Times) -> NDArray[np.int64]:
    if times is None:
        return steps.astype(np.int64) + 1
    return times[steps].astype("datetime64[ms]").astype(np.int64)


def _x_axis(times: Times) -> Spec:
    if times is None:
        return axis("x", "Step", nice=False, zero=False)
    return {"field": "x", "type": "temporal", "title": "Time", "scale": {"type": "utc"}}
