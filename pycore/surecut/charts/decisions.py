"""Charts of a decision on one score: what each cut would trade, and where the classes lie."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import BLUE, ORANGE, Chart, Spec, axis, guide, records
from surecut.numerics.arrays import Floats

_CURVE_POINTS = 150
_BINS = 40
_TITLES = {"recall": "Found (recall)", "fpr": "False alarms", "precision": "Right among the flags"}


def trade_off(rates: dict[str, Floats], chosen: Sequence[int], limits: dict[str, float]) -> Chart:
    """`rates` has "recall" and one other at every cut, falling; `chosen` are the rule's cuts."""
    other = "precision" if "precision" in rates else "fpr"
    # Denser at the top, where a rare class lies.
    points = np.unique(
        (np.linspace(0, 1, _CURVE_POINTS) ** 3 * (len(rates[other]) - 1)).astype(int)
    )
    x, y = ("recall", other) if other == "precision" else (other, "recall")
    scale = {"type": "sqrt"} if x == "fpr" else {}
    encoding: Spec = {
        "x": axis(x, _TITLES[x], percent=True, domain=[0, 1], **scale),
        "y": axis(y, _TITLES[y], percent=True, domain=[0, 1]),
    }
    if scale:
        encoding["x"]["axis"]["values"] = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]
    points = np.union1d(points, chosen).astype(np.intp)
    line = records(cut=points, **{name: rate[points] for name, rate in rates.items()})
    dots = records(**{name: rate[list(chosen)] for name, rate in rates.items()})
    dot = {"type": "point", "filled": True, "size": 130, "opacity": 1, "color": ORANGE}
    layers = [
        {"data": line, "mark": "line", "encoding": {**encoding, "order": {"field": "cut"}}},
        *(guide("x" if name == x else "y", limit) for name, limit in limits.items()),
        {"data": dots, "mark": dot, "encoding": encoding},
    ]
    caption = (
        "A lower cut finds more, and flags more wrongly. A dot is a cut; dashes are a promise."
    )
    return Chart("Every possible cut", caption, {"layer": layers})


def class_scores(
    classes: Sequence[Floats], names: tuple[str, str], title: str, cuts: Sequence[float]
) -> Chart:
    """The rising scores, and the names, of the positives and of the rest."""
    ends = [each[[len(each) // 100, -1 - len(each) // 100]] for each in classes if len(each)]
    edges = np.histogram_bin_edges(np.concatenate([*ends, cuts]), _BINS)
    shares = [
        np.diff([0, *np.searchsorted(each, edges[1:-1]), len(each)]) / max(len(each), 1)
        for each in classes
    ]
    data = records(
        start=np.tile(edges[:-1], 2),
        end=np.tile(edges[1:], 2),
        share=np.concatenate(shares),
        rows=np.repeat(names, _BINS),
    )
    encoding = {
        "x": axis("start", title, zero=False, nice=False),
        "x2": {"field": "end"},
        "y": axis("share", "Share of the class", percent=True, type="sqrt"),
        "y2": {"datum": 0},
        "color": {"field": "rows", "scale": {"domain": names, "range": [ORANGE, BLUE]}},
    }
    bars = {"data": data, "mark": {"type": "rect", "opacity": 0.6}, "encoding": encoding}
    caption = "The less the two overlap, the less a promise costs. Dashes are a cut."
    return Chart("Scores by class", caption, {"layer": [bars, *(guide("x", c) for c in cuts)]})
