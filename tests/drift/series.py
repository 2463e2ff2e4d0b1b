"""Steady series whose neighbouring rows are related."""

import numpy as np


def autoregression(rng, n, correlation):
    """With unit variance."""
    kernel = correlation ** np.arange(300) * np.sqrt(1 - correlation**2)
    return np.convolve(rng.normal(size=n + 299), kernel, "valid")


def cycles(rng, n, daily=1.0, weekly=1.0):
    """Hourly rows with a daily wave, busier weekends and a little noise."""
    hours = np.arange(n) + rng.integers(168)
    noise = 0.3 * autoregression(rng, n, 0.5)
    return daily * np.sin(2 * np.pi * hours / 24) + weekly * (hours % 168 >= 120) + noise


STEADY = {
    "independent": lambda rng, n: rng.normal(size=n),
    "AR(1) 0.5": lambda rng, n: autoregression(rng, n, 0.5),
    "AR(1) 0.8": lambda rng, n: autoregression(rng, n, 0.8),
    "AR(1) 0.95": lambda rng, n: autoregression(rng, n, 0.95),
    "daily and weekly cycles": cycles,
    "categories of AR(1) 0.95": lambda rng, n: np.array([*"abcd"])[
        np.digitize(autoregression(rng, n, 0.95), [0, 1, 2])
    ],
}


def cut(values, reference_rows, batch_rows):
    """A reference, and the batches that follow it."""
    starts = range(reference_rows, len(values), batch_rows)
    return {"x": values[:reference_rows]}, [{"x": values[at : at + batch_rows]} for at in starts]
