"""The inputs of the binning benchmark. NumPy only, so that a browser can generate them too."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np


def normal(rows, columns, seed=0):
    """A flat landscape: every rotation of a good partition is as good."""
    return np.random.default_rng(seed).normal(size=(rows, columns)), None


def mixture(rows, columns, seed=0):
    """Scores of the fractions in a mixture of overlapping normal components."""
    rng = np.random.default_rng(seed)
    means = 1.2 * rng.normal(size=(columns + 1, 3))
    fractions = rng.dirichlet(np.full(columns + 1, 4.0))
    events = means[rng.choice(columns + 1, rows, p=fractions)] + rng.normal(size=(rows, 3))
    densities = np.exp(events @ means.T - (means**2).sum(axis=1) / 2)
    return (densities[:, :-1] - densities[:, -1:]) / (densities @ fractions)[:, None], None


def weighted(rows, columns, seed=0):
    return mixture(rows, columns, seed)[0], np.random.default_rng(seed + 1).lognormal(size=rows)


def heavy_tailed(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_t(3, size=(rows, columns)), None


def duplicated(rows, columns, seed=0):
    return np.round(2 * normal(rows, columns, seed)[0]) / 2, None


def resampled(rows, columns, seed=0):
    """Copies of a few hundred or thousand rows, as from a model of discrete features."""
    rng = np.random.default_rng(seed)
    distinct = mixture(int(rng.integers(300, 3000)), columns, seed)[0]
    return distinct[rng.integers(len(distinct), size=rows)], None


def counts(rows, columns, seed=0):
    """Scores of Poisson means: a skewed lattice."""
    rng = np.random.default_rng(seed)
    means = rng.uniform(1, 6, columns)
    return rng.poisson(means, (rows, columns)) / means - 1, None


def cell_fractions(rows, columns, seed=0):
    file = Path(os.environ["SURECUT_DATA"], "cell_fraction_scores.csv.gz")
    return np.loadtxt(file, delimiter=",", skiprows=1)[:rows, :columns], None


class Case(NamedTuple):
    solver: str
    source: Callable
    rows: int
    columns: int
    bins: int
    seed: int = 0

    @property
    def title(self):
        source = self.source.__name__.replace("_", " ")
        return f"{self.solver}, {source}, {self.rows:,} x {self.columns}, {self.bins} bins"

    def inputs(self):
        """Scores [rows, columns], and weights or None."""
        return self.source(self.rows, self.columns, self.seed)


CASES = (
    Case("exchange", cell_fractions, 31_342, 9, 16),
    Case("exchange", mixture, 20_000, 3, 8),
    Case("exchange", mixture, 100_000, 5, 16),
    Case("exchange", normal, 100_000, 3, 16),
    Case("exchange", normal, 20_000, 8, 64),
    Case("exchange", weighted, 50_000, 4, 12),
    Case("exchange", heavy_tailed, 50_000, 3, 12),
    Case("exchange", duplicated, 100_000, 3, 12),
    Case("profiled exchange", mixture, 20_000, 3, 8),
    Case("profiled exchange", normal, 15_000, 4, 6),
    Case("k-means", normal, 100_000, 3, 8),
    Case("soft Voronoi", normal, 100_000, 3, 8),
    Case("scalar programme", normal, 20_000, 1, 8),
    Case("branch and bound", normal, 32, 2, 4),
    Case("predict", normal, 1_000_000, 3, 8),
)
