"""Charts of an audit: the measured rate and the evidence over time, and the parts at fault."""

from collections.abc import Mapping, Sequence

import numpy as np

from surecut.charts.chart import BLUE, GREY, ORANGE, RED, Chart, Spec, axis, guide, records
from surecut.numerics.arrays import Floats

_MOST_POINTS = 300
_LARGEST_EVIDENCE = 1e6


def time_axis(dated: bool, noun: str) -> Spec:
    """Milliseconds since 1970 if `dated`, and otherwise a count."""
    if dated:
        return {"field": "time", "type": "temporal", "title": None, "scale": {"type": "utc"}}
    return axis("time", f"{noun.capitalize()}s counted", nice=False)


def rate_over_time(
    title: str, time: Spec, times: Floats, bands: Floats, limit: float, marks: Mapping[str, float]
) -> Chart:
    """`bands` is [points, 3]: each point's rate, and the two ends of its interval."""
    data = records(time=times, rate=bands[:, 0], low=bands[:, 1], high=bands[:, 2])
    rate = axis("rate", title, percent=True, zero=limit < 0.5)
    band = {"x": time, "y": {**rate, "field": "low"}, "y2": {"field": "high"}}
    colours = {"domain": ["Change", "Alarm"], "range": [ORANGE, RED]}
    layers = [
        {"data": data, "mark": {"type": "area", "opacity": 0.2}, "encoding": band},
        guide("y", limit),
        {"data": data, "mark": {"type": "line", "point": True}, "encoding": {"x": time, "y": rate}},
        {
            "data": records(time=[*marks.values()], event=[*marks]),
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {"x": time, "color": {"field": "event", "scale": colours}},
        },
    ]
    caption = "Each point is a run of rows, with its 95% interval. The dashed line is the promise."
    return Chart(f"{title} over time", caption, {"layer": layers[: 3 + bool(marks)]}, wide=True)


def evidence_over_time(time: Spec, times: Floats, log_evidence: Floats, level: float) -> Chart:
    starts = np.unique(np.linspace(0, len(times) - 1, _MOST_POINTS).astype(np.intp))
    # The peak of each stretch, so that no crossing is drawn away.
    peaks = np.minimum(np.maximum.reduceat(log_evidence, starts), np.log(_LARGEST_EVIDENCE))
    height = {**axis("evidence", "Evidence", type="log"), "axis": {"format": ",~r", "tickCount": 5}}
    layers = [
        {
            "data": records(evidence=[1 / level]),
            "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4]},
            "encoding": {"y": height},
        },
        {
            "data": records(time=times[starts], evidence=np.exp(peaks)),
            "mark": {"type": "line", "color": BLUE},
            "encoding": {"x": time, "y": height},
        },
    ]
    caption = "The odds against the promise, up to a million. The dashed line raises the alarm."
    return Chart("Evidence", caption, {"layer": layers})


def at_fault(names: Sequence[str], shares: Sequence[float], limit: float) -> Chart:
    bars = {
        "data": records(name=names, share=shares),
        "mark": {"type": "bar", "color": RED},
        "encoding": {
            "y": {"field": "name", "sort": None, "title": None, "axis": {"labelLimit": 170}},
            "x": axis("share", "Share that failed", percent=True),
        },
    }
    caption = "Since the change. The dashed line is the limit."
    return Chart("At fault", caption, {"layer": [bars, guide("x", limit)]})


def old_beside_new(names: Sequence[str], shares: Floats, caption: str) -> Chart:
    """`shares` is [2, names]: the old rule's row, then the new one's."""
    rules = ("Old rule", "New rule")
    spec = {
        "data": records(name=[*names] * 2, share=shares.ravel(), rule=np.repeat(rules, len(names))),
        "mark": "bar",
        "encoding": {
            "y": {"field": "name", "type": "nominal", "sort": None, "title": None},
            "yOffset": {"field": "rule", "sort": rules},
            "x": axis("share", "Share", percent=True),
            "color": {"field": "rule", "scale": {"domain": rules, "range": [GREY, BLUE]}},
        },
    }
    return Chart("Old beside new", caption, spec)
