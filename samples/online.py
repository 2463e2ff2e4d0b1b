"""Sixteen weeks of simulated hourly demand, with the forecast that was made for each hour."""

import numpy as np

from samples import Sample

HOURS = 16 * 7 * 24


def demand() -> dict[str, dict[str, object]]:
    """Errors are larger at busy hours, come in spells, and grow after a launch in week ten."""
    rng = np.random.default_rng(6)
    hours = np.arange(HOURS)
    daily = 1 - 0.8 * np.cos(2 * np.pi * (hours - 3) / 24)
    weekly = np.where(hours // 24 % 7 < 5, 1.0, 0.65)
    launch = np.where(hours < 9.5 * 7 * 24, 1.0, 1.8)
    forecast = 400 * daily * weekly * launch
    fading = 0.97 ** np.arange(200)
    unrest = np.convolve(rng.normal(0, 0.1, HOURS + len(fading) - 1), fading, "valid")
    actual = forecast * np.exp(0.06 * np.exp(unrest) * rng.normal(size=HOURS))
    columns = {
        "timestamp": np.datetime64("2025-01-06T00:00") + hours.astype("timedelta64[h]"),
        "forecast": forecast.round().astype(int),
        "actual": actual.round().astype(int),
    }
    return {"demand.csv": dict(columns)}


SAMPLES = [
    Sample(
        key="demand",
        job="stream",
        title="Hourly demand forecasts",
        blurb="Put intervals round a forecast whose errors follow the day and jump at a launch.",
        origin="synthetic",
        credit="Simulated by Surecut.",
        files=demand,
    )
]
