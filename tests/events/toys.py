"""Labelled events whose true templates are known."""

import math

import numpy as np

SIGNAL, BACKGROUND = 300.0, 20_000.0
CENTRES = np.array([[0.0, 0.0], [2.2, -0.6], [1.8, 1.0]])
YIELDS = np.array([20_000.0, 1_500.0, 300.0])


def two_normals(n, seed, gap=1.5, spread=0.0, negative=0.0):
    """Unit normals `gap` apart, with log-normal weights of which a share is negative."""
    rng = np.random.default_rng(seed)
    signal = rng.random(n) < 0.5
    x = rng.normal(size=n) + gap * signal
    weight = rng.lognormal(-(spread**2) / 2, spread, n) * np.where(signal, SIGNAL, BACKGROUND)
    signs = np.where(rng.random(n) < negative, -1, 1) / (1 - 2 * negative)
    return {
        "p_s": 1 / (1 + np.exp(gap**2 / 2 - gap * x)),
        "weight": weight * signs * 2 / n,
        "label": np.where(signal, "s", "b"),
    }


def true_uncertainty(edges, gap=1.5):
    """σ(μ) of `two_normals` with a free background, for bins with these edges in `p_s`."""
    cuts = np.array([-np.inf, *(np.log(edges / (1 - edges)) / gap + gap / 2), np.inf])
    signal, background = (
        total * np.diff([math.erf((cut - centre) / 2**0.5) / 2 for cut in cuts])
        for total, centre in ((SIGNAL, gap), (BACKGROUND, 0))
    )
    slopes = np.column_stack([signal, background])
    return np.linalg.inv(slopes.T / (signal + background) @ slopes)[0, 0] ** 0.5


def three_normals(n, seed):
    """A signal beside two backgrounds in a plane, with the exact posteriors."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=n)
    points = rng.normal(size=(n, 2)) + CENTRES[labels]
    odds = np.exp(points @ CENTRES.T - (CENTRES**2).sum(axis=1) / 2)
    posteriors = odds / odds.sum(axis=1, keepdims=True)
    return {
        **dict(zip(("p_b1", "p_b2", "p_s"), posteriors.T, strict=True)),
        "weight": YIELDS[labels] * 3 / n,
        "label": np.array(["b1", "b2", "s"])[labels],
    }


def rows_of(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def jets(n, seed, scale=1.0):
    """A peak on a falling background. An energy `scale` moves the mass and the momentum.

    The same seed gives the same events, whatever the scale.
    """
    rng = np.random.default_rng(seed)
    signal = rng.random(n) < 0.4
    mass = np.where(signal, rng.normal(125, 15, n), rng.normal(95, 22, n))
    return {
        "event": rng.permutation(10 * n)[:n],
        "mass": mass * scale,
        "pt": rng.gamma(6, np.where(signal, 13, 10)) * scale,
        "angle": rng.normal(0.8 * signal),
        "weight": np.where(signal, 1_500, 50_000) / n * rng.lognormal(0, 0.2, n),
        "label": np.where(signal, "s", "b"),
    }


def without(columns, *names):
    return {name: values for name, values in columns.items() if name not in names}
