"""Score streams for tests and benchmarks: real ones, everyday simulated ones, and hostile ones."""

import csv
import gzip

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surecut.online import ScoreCalibrator, evaluate
from surecut.online.series import EPISODE_GAP


def relative_loss(method, scores, alpha, delay):
    """A method's pinball loss over that of split, and its miss rate, after the first 500 steps."""
    own, split = (
        evaluate(
            scores, ScoreCalibrator(name, alpha=alpha).replay(scores, delay=delay), alpha, skip=500
        )
        for name in (method, "split")
    )
    return own.pinball / split.pinball, own.miss_rate


def real_streams(folder):
    def column(file, name):
        with (folder / file).open() as lines:
            return np.array([float(row[name]) for row in csv.DictReader(lines)])

    taxi = column("nyc_taxi.csv", "passengers")
    bike = column("bike_hourly.csv", "rentals")
    return {
        "taxi": np.abs(taxi[336:] - taxi[:-336]),
        "bike": np.abs(bike[168:] - bike[:-168]),
        "brent": 100 * np.abs(np.diff(np.log(column("brent_daily.csv", "usd_per_barrel")))),
        "machine": column("machine_temperature.csv", "rcf_score"),
    }


def nab_series(folder, half=None):
    """Name to (values, whether each row is in a labelled window).

    In the order of their names, the first, third, ... are the half for "tuning", and the others
    are "held out".
    """
    rows = {}
    with gzip.open(folder / "streams_nab.csv.gz", "rt") as lines:
        for name, _, value, window in list(csv.reader(lines))[1:]:
            rows.setdefault(name, []).append((float(value), float(window)))
    names = sorted(rows)
    chosen = {None: names, "tuning": names[::2], "held out": names[1::2]}[half]
    return {name: (np.array(rows[name])[:, 0], np.array(rows[name])[:, 1] > 0) for name in chosen}


def changes(values, delay):
    """The error of the forecast that nothing changes in `delay` steps, on the first 4,000 rows."""
    return np.abs(values[delay:4000] - values[:4000][:-delay])


def preceding(values, size):
    """For each row, the `size` values before it; NaN before the first."""
    return sliding_window_view(np.concatenate([np.full(size, np.nan), values[:-1]]), size)


def rolling_quantile(values, size, level):
    """Of the `size` values before each row, or all if fewer. The first row has its own value."""
    early = [np.quantile(values[: max(row, 1)], level) for row in range(size)]
    return np.concatenate([early, np.quantile(preceding(values, size)[size:], level, axis=1)])


def detections(series, thresholds_for, skip=500):
    """How many labelled windows there are, how many hold a miss, and the episodes outside them.

    The score is the distance from the median of the last 100 values.
    """
    totals = np.zeros(3, int)
    for values, labelled in series.values():
        scores = np.abs(values - rolling_quantile(values, 100, 0.5))
        misses = skip + np.flatnonzero((scores > thresholds_for(scores))[skip:])
        windows = np.cumsum(np.diff(labelled.astype(int), prepend=0) == 1) * labelled
        episodes = np.split(misses, np.flatnonzero(np.diff(misses) > EPISODE_GAP) + 1)
        false = sum(len(rows) and not labelled[rows].any() for rows in episodes)
        totals += (windows.max(), len(set(windows[misses]) - {0}), false)
    return totals


def simulated_streams(seed, size=6000):
    """The seed draws each stream's period, persistence and so on, as well as its noise."""
    rng = np.random.default_rng(seed)
    steps = np.arange(size)
    period = rng.integers(7, 100)
    cycle = np.sin(2 * np.pi * steps / period)
    weekend = (steps // period) % 7 >= 5
    regime = np.cumsum(rng.random(size) < 1 / rng.uniform(200, 800))

    def noise():
        return rng.normal(size=size)

    def persistent(memory):
        values = noise() * np.sqrt(1 - memory**2)
        for step in range(1, size):
            values[step] += memory * values[step - 1]
        return values

    return {
        "independent": np.abs(noise()),
        "heavy tails": np.abs(rng.standard_t(rng.uniform(2, 3), size)),
        "trend": steps / size * rng.uniform(-30, 30) + noise(),
        "autoregressive": persistent(rng.uniform(0.6, 0.95)),
        "random walk": np.cumsum(noise()),
        "seasonal level": 2 * cycle + 2 * weekend + noise(),
        "seasonal spread": np.abs(noise()) * (1.2 + cycle),
        "volatility clusters": np.abs(noise()) * np.exp(0.7 * persistent(0.98)),
        "level shifts": 3 * noise()[regime] + noise(),
        "scale shifts": np.exp(noise()[regime]) * np.abs(noise()),
        "counts": rng.poisson(np.exp(1 + 0.6 * cycle + 0.4 * persistent(0.99))).astype(float),
        "rare spikes": noise() + 30 * (rng.random(size) < 0.01),
    }


def hostile_streams(size=4000):
    """Streams that break methods which clip, wind up, or trust the recent scale."""
    rng = np.random.default_rng(0)
    steps = np.arange(size)
    uniform = rng.random(size)
    return {
        "ramp": steps / 2000,
        "falling ramp": -steps / 2000,
        "ramp, then level": np.where(steps < 1000, steps / 1000, uniform),
        "sawtooth": (steps % 500) / 500,
        "growing sawtooth": uniform * np.exp(8 * ((steps % 1000) / 1000 - 1)),
        "leading zeros": np.where(steps < 256, 0.0, 0.05 + 0.01 * uniform),
        "all zero": np.zeros(size),
        "constant": np.full(size, 1e6),
        "ties": np.floor(3 * uniform),
        "mostly zero": np.where(uniform < 0.97, 0.0, 1.0),
        "outlier": np.where(steps == 1000, 1e6, uniform),
        "vast outlier": np.where(steps == 1000, 1e200, uniform),
        "collapse": uniform * np.where(steps < 1000, 1e6, 1.0),
        "shifted": 1000 + rng.normal(size=size),
        "tiny": 1e-9 * uniform,
        "vast": 1e200 * uniform,
    }
