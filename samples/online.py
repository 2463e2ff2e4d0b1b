"""Simulated streams: hourly demand with its forecasts, and the latency of eight services."""

import numpy as np

from samples import Sample

HOURS = 16 * 7 * 24
SERVICES = ("search", "checkout", "login", "images", "mail", "billing", "maps", "reviews")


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


def services() -> dict[str, dict[str, object]]:
    """Four weeks, by the hour. Checkout has an outage, mail slows down, and reviews starts late."""
    rng = np.random.default_rng(7)
    hours = np.arange(4 * 7 * 24)[:, None]
    busy = 1 + rng.uniform(0.1, 0.5, 8) * np.sin(2 * np.pi * (hours - rng.integers(6, 12, 8)) / 24)
    latency = np.geomspace(20, 900, 8) * busy * np.exp(0.12 * rng.normal(size=busy.shape))
    latency[430:445, 1] *= 4
    latency[520:, 4] *= np.linspace(1, 2.2, len(hours) - 520)
    running = (hours >= 250) | (np.arange(8) < 7)
    times = np.datetime64("2025-03-03T00:00") + hours.astype("timedelta64[h]")
    columns = {
        "timestamp": np.broadcast_to(times, running.shape)[running],
        "service": np.broadcast_to(SERVICES, running.shape)[running],
        "latency_ms": latency.round(1)[running],
    }
    return {"services.csv": dict(columns)}


SAMPLES = [
    Sample(
        key="demand",
        job="stream",
        title="Hourly demand forecasts",
        blurb="Put intervals round a forecast whose errors follow the day and jump at a launch.",
        origin="synthetic",
        credit="Simulated by Surecut.",
        files=demand,
    ),
    Sample(
        key="services",
        job="stream",
        title="Latency of eight services",
        blurb="Give each series a threshold of its own, and see which one is in trouble.",
        origin="synthetic",
        credit="Simulated by Surecut.",
        files=services,
    ),
]
