"""Simulated deliveries, whose times are harder to predict over long distances and in the rain."""

from typing import Any

import numpy as np

from samples import Sample


def deliveries(n_rows: int = 3000, seed: int = 0) -> dict[str, Any]:
    """A delay can be long and a gain cannot, so the errors are skewed."""
    rng = np.random.default_rng(seed)
    distance = rng.gamma(2.5, 2.0, n_rows) + 0.3
    weather = rng.choice(3, n_rows, p=[0.65, 0.27, 0.08])
    predicted = (6 + 3 * distance) * np.array([1, 1.1, 1.3])[weather]
    spread = np.array([0.25, 0.45, 0.8])[weather]
    actual = predicted * (0.6 + 0.4 * rng.lognormal(0, spread))
    return {
        "distance_km": distance.round(1),
        "weather": np.array(["dry", "rain", "snow"])[weather],
        "predicted_minutes": predicted.round(2),
        "minutes": actual.round(1),
    }


SAMPLES = [
    Sample(
        key="deliveries",
        job="intervals",
        title="When will it arrive?",
        blurb="A predicted delivery time becomes a range that is tight when dry and wide in snow.",
        origin="synthetic",
        credit="Surecut's own seeded simulator",
        files=lambda: {"deliveries.csv": deliveries()},
    )
]
