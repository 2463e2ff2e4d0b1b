"""Charts of a similarity cut-off: the null distribution, and precision against two choices."""

import math

import numpy as np

from surecut.charts.chart import BLUE, GREEN, GREY, ORANGE, Chart, Spec, axis, records
from surecut.numerics.arrays import Floats

_BINS = 60


def distributions(others: Floats, matches: Floats, dimension: int | None, cutoff: float) -> Chart:
    """Both classes' similarities, each in rising order, beside those of random directions."""
    low, high = min(others[0], matches[0]), max(others[-1], matches[-1])
    if dimension:
        low, high = min(low, -4 / math.sqrt(dimension)), max(high, 4 / math.sqrt(dimension))
    fractions = np.linspace(0, 1, _BINS + 1)
    edges = low * (1 - fractions) + high * fractions
    below = {
        "Non-matches": np.searchsorted(others, edges[1:-1]) / len(others),
        "Matches": np.searchsorted(matches, edges[1:-1]) / len(matches),
    }
    caption = "Non-matches are the measured null: what unrelated pairs really score."
    if dimension:
        scores = edges[1:-1] * math.sqrt(dimension / 2)
        below["Random (1/√d)"] = np.array([math.erfc(-score) / 2 for score in scores])
        caption += " Grey is what random directions would."
    shares = np.diff([*below.values()], prepend=0, append=1)
    areas = {
        "data": records(
            similarity=np.tile(edges, len(below)),
            share=np.column_stack([shares, shares[:, -1]]).ravel(),
            pairs=np.repeat([*below], len(edges)),
        ),
        "mark": {"type": "area", "interpolate": "step-after", "fillOpacity": 0.5},
        "encoding": {
            "x": axis("similarity", "Similarity", zero=False, nice=False),
            "y": {**axis("share", "Share of pairs", percent=True), "stack": None},
            "color": _colour("pairs", [*below], [BLUE, ORANGE, GREY]),
        },
    }
    layers = [areas, _marker("x", "similarity", cutoff)]
    return Chart("What pairs score", caption, {"layer": layers})


def trade_off(
    cutoffs: Floats, precision: Floats, recall: Floats, cutoff: float, target: float
) -> Chart:
    measures = ["Precision", "Recall"]
    lines = {
        "data": records(
            similarity=np.tile(cutoffs, 2),
            share=np.concatenate([precision, recall]),
            measure=np.repeat(measures, len(cutoffs)),
        ),
        "mark": "line",
        "encoding": {
            "x": axis("similarity", "Cut-off", zero=False, nice=False),
            "y": axis("share", "Share", percent=True, domain=[0, 1]),
            "color": _colour("measure", measures, [GREEN, ORANGE]),
        },
    }
    layers = [lines, _marker("x", "similarity", cutoff), _marker("y", "share", target)]
    caption = "Measured on all labelled pairs. The dashed lines mark the target and the cut-off."
    return Chart("Precision and recall", caption, {"layer": layers})


def rarity(prevalences: Floats, precision: Floats, prevalence: float) -> Chart:
    line = {
        "data": records(prevalence=prevalences, precision=precision),
        "mark": {"type": "line", "color": GREEN},
        "encoding": {
            "x": {
                **axis("prevalence", "Share of true matches in use", type="log"),
                "axis": {"format": "~%", "values": [0.001, 0.01, 0.1, 0.5]},
            },
            "y": axis("precision", "Precision", percent=True, domain=[0, 1]),
        },
    }
    caption = "The same cut-off is less precise where true matches are rarer."
    layers = [line, _marker("x", "prevalence", prevalence)]
    return Chart("When matches are rare", caption, {"layer": layers})


def _colour(field: str, names: list[str], colours: list[str]) -> Spec:
    return {"field": field, "scale": {"domain": names, "range": colours[: len(names)]}}


def _marker(channel: str, field: str, value: float) -> Spec:
    return {
        "data": records(**{field: [value] if math.isfinite(value) else []}),
        "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4]},
        "encoding": {channel: {"field": field, "type": "quantitative"}},
    }
