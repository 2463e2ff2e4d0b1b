"""Simulated labelled events: a resonance on a background, and a mixture of blood cells."""

import numpy as np

from samples import Sample

CELL_TYPES = {
    # Mean brightness of CD3, CD4, CD8, CD19, CD56 and CD45RA, then the usual share of the cells.
    "naive CD4": ((4.0, 4.0, 1.0, 1.0, 1.0, 3.4), 0.22),
    "memory CD4": ((4.0, 4.0, 1.0, 1.0, 1.0, 2.0), 0.26),
    "CD8": ((4.0, 1.0, 4.0, 1.0, 1.2, 2.8), 0.25),
    "B": ((1.0, 1.0, 1.0, 4.0, 1.0, 3.6), 0.13),
    "NK": ((1.0, 1.0, 1.8, 1.0, 3.2, 3.4), 0.11),
    "NKT": ((3.6, 1.0, 3.0, 1.0, 2.6, 2.8), 0.03),
}
MARKERS = ("CD3", "CD4", "CD8", "CD19", "CD56", "CD45RA")


def resonance(n: int = 6000, seed: int = 0) -> dict[str, np.ndarray]:
    """A peak at 125 GeV on a falling spectrum, whose slope is uncertain.

    The weights add up to about 200 signal and 5,000 background events.
    """
    rng = np.random.default_rng(seed)
    signal = rng.random(n) < 1 / 3
    resolution = rng.uniform(1.0, 5.0, n)
    falling = 100 - 30 * np.log1p(-rng.random(n) * (1 - np.exp(-2)))
    mass = np.where(signal, rng.normal(125, resolution), falling)
    weight = np.where(signal, 600, 7500) / n * rng.lognormal(-0.045, 0.3, n)
    tilt = np.where(signal, 0, 0.002 * (mass - 120))
    return {
        "event_id": np.arange(1, n + 1),
        "mass": mass.round(2),
        "resolution": resolution.round(2),
        "pt": rng.gamma(2, np.where(signal, 28, 18)).round(1),
        "cos_theta": (2 * rng.beta(*[np.where(signal, 1.5, 0.9)] * 2) - 1).round(3),
        "weight": weight.round(6),
        "weight_slope_up": (weight * (1 + tilt)).round(6),
        "weight_slope_down": (weight * (1 - tilt)).round(6),
        "label": np.where(signal, "signal", "background"),
    }


def blood_cells(
    n: int = 6000, seed: int = 0, shares: list[float] | None = None
) -> dict[str, np.ndarray]:
    """Six overlapping populations in six markers."""
    rng = np.random.default_rng(seed)
    means, usual = zip(*CELL_TYPES.values(), strict=True)
    kinds = rng.choice(len(means), n, p=shares or usual)
    brightness = np.array(means)[kinds] + rng.normal(0, 0.55, (n, 6)) + rng.normal(0, 0.2, (n, 1))
    columns = dict(zip(MARKERS, np.sinh(brightness).T.round(2), strict=True))
    return {**columns, "population": np.array(list(CELL_TYPES))[kinds]}


SAMPLES = [
    Sample(
        "resonance",
        "events",
        "A resonance on a background",
        "Weighted collider events. How well can the size of the peak be measured in a few bins?",
        "synthetic",
        "Surecut's own simulator",
        lambda: {"resonance.csv": resonance()},
        {"label": "label"},
    ),
    Sample(
        "blood-cells",
        "events",
        "A mixture of blood cells",
        "Six cell types in a flow cytometer. Which gates measure their fractions best?",
        "synthetic",
        "Surecut's own simulator",
        lambda: {"blood_cells.csv": blood_cells()},
        {"label": "population"},
    ),
]
