"""How easily a trained model changes its mind."""

from collections.abc import Sequence

import numpy as np

from surecut.charts.chart import Chart, axis, records
from surecut.numerics.arrays import Floats

CURVE_POINTS = 100


def radius_chart(radii: Floats) -> Chart:
    """`radii` must be finite."""
    sizes = np.linspace(0, np.quantile(radii, 0.99), CURVE_POINTS)
    safe = 1 - np.searchsorted(np.sort(radii), sizes) / len(radii)
    return Chart(
        "Certified robustness",
        "No change to a row's features that is smaller than its radius can alter the model's "
        "label. This covers small shifts in numbers, not a swapped word or category.",
        {
            "data": records(size=sizes, share=safe),
            "mark": {"type": "line"},
            "encoding": {
                "x": axis("size", "Size of the change (L2, in features)"),
                "y": axis("share", "Test rows that it cannot flip", percent=True, domain=[0, 1]),
            },
        },
        wide=True,
    )


def noise_chart(levels: Sequence[float], kept: Floats) -> Chart:
    return Chart(
        "Stability under noise",
        "Test rows that keep their label when random noise is added to their features. "
        "This is a measurement, not a certificate.",
        {
            "data": records(level=[0, *levels], share=[1, *kept]),
            "mark": {"type": "line", "point": True},
            "encoding": {
                "x": axis("level", "Noise, as a share of each feature's usual size", percent=True),
                "y": axis("share", "Rows that keep their label", percent=True, domain=[0, 1]),
            },
        },
        wide=True,
    )
