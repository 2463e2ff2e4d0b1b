"""Charts of a certified classifier: risk against answers, reliability, coverage and set sizes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from surecut.charts.chart import BLUE, GREY, ORANGE, Chart, Spec, axis, guide, records
from surecut.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    from surecut.classifier.metrics import Reliability
    from surecut.stats.abstention import RiskCurve

_CURVE_POINTS = 100
_MOST_BARS = 15
_FEWEST_IN_BIN = 5


def risk_coverage(curve: "RiskCurve", risk: float, answered: float, error: float) -> Chart:
    # The first few answers are left out: one error among them would dwarf the rest of the curve.
    rows = np.linspace(0.03, 1, _CURVE_POINTS) * curve.n_rows
    points = np.unique(np.searchsorted(curve.answered, rows))
    encoding = {
        "x": axis("answered", "Inputs answered", percent=True, domain=[0, 1]),
        "y": axis("error", "Wrong among the answers", percent=True),
    }
    line = records(
        answered=curve.answered[points] / curve.n_rows,
        error=curve.errors[points] / curve.answered[points],
    )
    dot = {"type": "point", "filled": True, "size": 130, "opacity": 1, "color": ORANGE}
    layers = [
        guide("y", risk),
        {"data": line, "mark": "line", "encoding": encoding},
        {"data": records(answered=[answered], error=[error]), "mark": dot, "encoding": encoding},
    ]
    caption = "Answering more means more mistakes. The dot is this rule; the dashes are the limit."
    return Chart("Answers against mistakes", caption, {"layer": layers})


def reliability(before: "Reliability", after: "Reliability") -> Chart:
    stages = ("As given", "Calibrated")
    rows = np.append(before.rows, after.rows)
    # The accuracy of a handful of rows is noise.
    shown = rows >= min(_FEWEST_IN_BIN, before.rows.max(), after.rows.max())
    data = records(
        confidence=np.append(before.confidence, after.confidence)[shown],
        accuracy=np.append(before.accuracy, after.accuracy)[shown],
        rows=rows[shown],
        scores=np.repeat(stages, [len(before.rows), len(after.rows)])[shown],
    )
    position = {
        "x": axis("confidence", "Confidence", percent=True, domain=[0, 1]),
        "y": axis("accuracy", "Actually right", percent=True, domain=[0, 1]),
    }
    encoding = {
        **position,
        "color": {"field": "scores", "scale": {"domain": stages, "range": [ORANGE, BLUE]}},
    }
    size = {**axis("rows", "Rows", type="sqrt", range=[10, 260]), "legend": None}
    diagonal = {
        "data": records(confidence=[0, 1], accuracy=[0, 1]),
        "mark": {"type": "line", "color": GREY, "strokeDash": [4, 4], "strokeWidth": 1},
        "encoding": position,
    }
    layers: list[Spec] = [
        diagonal,
        {"data": data, "mark": {"type": "line", "strokeWidth": 1.5}, "encoding": encoding},
        {"data": data, "mark": "circle", "encoding": {**encoding, "size": size}},
    ]
    caption = "Honest confidence lies on the diagonal. Larger dots stand for more rows."
    return Chart("Reliability", caption, {"layer": layers})


def class_coverage(
    names: Sequence[str], coverage: Floats, margins: tuple[Floats, Floats], target: float
) -> Chart:
    seen = np.flatnonzero(~np.isnan(coverage))
    shown = np.sort(seen[np.argsort(coverage[seen], kind="stable")[:_MOST_BARS]])
    low, high = (margin[shown] for margin in margins)
    title = "Sets that hold the true label"
    classes = {
        "data": records(
            label=[names[k] for k in shown], coverage=coverage[shown], low=low, high=high
        ),
        "encoding": {
            "y": {
                "field": "label",
                "type": "nominal",
                "sort": None,
                "title": None,
                "axis": {"labelLimit": 110},
            },
        },
        "layer": [
            {
                "mark": "rule",
                "encoding": {
                    "x": axis("low", title, percent=True, zero=False),
                    "x2": {"field": "high"},
                },
            },
            {
                "mark": {"type": "circle", "size": 90, "opacity": 1},
                "encoding": {"x": axis("coverage", title, percent=True, zero=False)},
            },
        ],
    }
    which = "each class" if len(shown) == len(seen) else f"the {_MOST_BARS} least covered classes"
    caption = f"On the test rows of {which}, with 95% intervals. The dashes are the target."
    return Chart("Coverage by class", caption, {"layer": [classes, guide("x", target)]})


def set_sizes(counts: Indices) -> Chart:
    """`counts[s]` rows have a set of s labels. The largest sizes share one bar."""
    starts = np.arange(min(len(counts), _MOST_BARS - 3))
    sizes = [str(size) for size in starts]
    sizes[-1] += "+" if len(counts) > len(starts) else ""
    spec = {
        "data": records(labels=sizes, share=np.add.reduceat(counts, starts) / counts.sum()),
        "mark": "bar",
        "encoding": {
            "x": {
                "field": "labels",
                "type": "ordinal",
                "sort": None,
                "title": "Labels in the set",
                "axis": {"labelAngle": 0},
            },
            "y": axis("share", "Share of inputs", percent=True),
        },
    }
    return Chart("Set sizes", "A larger set marks an input that the model finds harder.", spec)
