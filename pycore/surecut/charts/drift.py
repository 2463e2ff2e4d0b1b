"""Charts of drift: what moved, both distributions overlaid, the class mix, and a timeline."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from surecut.charts.chart import BLUE, GREY, ORANGE, RED, Chart, Spec, axis, records
from surecut.numerics.arrays import Floats

if TYPE_CHECKING:
    from surecut.drift.comparisons import Spread

SIDES = ("Reference", "Batch")
_SIDE_COLOUR: Spec = {"field": "side", "scale": {"domain": SIDES, "range": [BLUE, ORANGE]}}
_SMALLEST_P_DRAWN = 1e-12


def effect_ranking(names: Sequence[str], effects: Sequence[float], fired: Sequence[bool]) -> Chart:
    verdicts = ("Within chance", "Moved")
    spec = {
        "data": records(test=names, effect=effects, verdict=[verdicts[flag] for flag in fired]),
        "mark": "bar",
        "encoding": {
            "y": _names("test"),
            "x": axis("effect", "Effect size", percent=True),
            "color": {"field": "verdict", "scale": {"domain": verdicts, "range": [GREY, RED]}},
        },
    }
    caption = "The share of rows that would have to change for the batch to match the reference."
    return Chart("Largest differences", caption, spec)


def overlaid_numbers(title: str, caption: str, quantity: str, spread: "Spread") -> Chart:
    # A step line needs its last height once more, at the right edge.
    heights = np.column_stack([spread.shares, spread.shares[:, -1]])
    sides = np.repeat(SIDES, len(spread.edges))
    spec = {
        "data": records(value=np.tile(spread.edges, 2), share=heights.ravel(), side=sides),
        "mark": {"type": "area", "interpolate": "step-after", "fillOpacity": 0.45},
        "encoding": {
            "x": axis("value", quantity, zero=False, nice=False),
            "y": {**axis("share", "Share of rows", percent=True), "stack": None},
            "color": _SIDE_COLOUR,
        },
    }
    return Chart(title, caption, spec)


def overlaid_shares(title: str, caption: str, names: Sequence[str], shares: Floats) -> Chart:
    sides = np.repeat(SIDES, len(names))
    spec = {
        "data": records(name=[*names, *names], share=shares.ravel(), side=sides),
        "mark": "bar",
        "encoding": {
            "y": _names("name"),
            "yOffset": {"field": "side", "sort": SIDES},
            "x": axis("share", "Share of rows", percent=True),
            "color": _SIDE_COLOUR,
        },
    }
    return Chart(title, caption, spec)


def timeline(
    batches: Sequence[str], p_values: Sequence[float], alarms: Sequence[bool], level: float
) -> Chart:
    verdicts = ("Quiet", "Alarm")
    height = {
        **axis("p", "Adjusted p-value", type="log", reverse=True),
        "axis": {"format": "~g", "tickCount": 5},
    }
    points = {
        "data": records(
            batch=batches,
            p=np.maximum(p_values, _SMALLEST_P_DRAWN),
            verdict=[verdicts[alarm] for alarm in alarms],
        ),
        "mark": {"type": "point", "filled": True, "size": 90, "opacity": 1},
        "encoding": {
            "x": _batch_axis(),
            "y": height,
            "color": {"field": "verdict", "scale": {"domain": verdicts, "range": [BLUE, RED]}},
        },
    }
    threshold = {
        "data": records(p=[level]),
        "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4]},
        "encoding": {"y": height},
    }
    caption = (
        "Higher is stronger evidence. Above the dashed line, or with a broken feed, is an alarm."
    )
    return Chart("Timeline", caption, {"layer": [threshold, points]}, wide=True)


def effects_over_time(batches: Sequence[str], effects: Mapping[str, Sequence[float]]) -> Chart:
    spec = {
        "data": records(
            batch=[*batches] * len(effects),
            test=np.repeat([*effects], len(batches)),
            effect=np.ravel([*effects.values()]),
        ),
        "mark": {"type": "line", "point": len(batches) <= 30},
        "encoding": {
            "x": _batch_axis(),
            "y": axis("effect", "Effect size", percent=True),
            "color": {"field": "test", "sort": None},
        },
    }
    return Chart("Effect over time", "The columns that moved furthest.", spec, wide=True)


def _names(field: str) -> Spec:
    labels = {"labelLimit": 130}
    return {"field": field, "type": "nominal", "sort": None, "title": None, "axis": labels}


def _batch_axis() -> Spec:
    labels = {"labelAngle": -40, "labelOverlap": True, "labelLimit": 100}
    return {"field": "batch", "type": "ordinal", "sort": None, "title": "Batch", "axis": labels}
