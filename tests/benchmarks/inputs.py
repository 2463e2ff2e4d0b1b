"""Seeded tables of any size, for timing whole commands and the page."""

import numpy as np

from surecut.tables import Table, csv_bytes
from tests.benchmarks.binning_cases import mixture


def classifier_scores(n_rows, n_classes=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=n_rows)
    logits = 2 * rng.normal(size=(n_rows, n_classes))
    logits[np.arange(n_rows), labels] += 6
    odds = np.exp(logits)
    probabilities = (odds / odds.sum(axis=1, keepdims=True)).round(7)
    names = np.array([f"class{k}" for k in range(n_classes)])
    return {"label": names[labels], **{f"p_{n}": probabilities[:, k] for k, n in enumerate(names)}}


def fraud_scores(n_rows):
    rng = np.random.default_rng(0)
    fraud = rng.random(n_rows) < 0.05
    return {"label": fraud.astype(int), "score": rng.normal(3 * fraud).round(5)}


def score_vectors(n_rows):
    return dict(zip("abcde", mixture(n_rows, 5)[0].T.round(6), strict=True))


def stream(n_rows):
    rng = np.random.default_rng(0)
    season = 2 + np.sin(np.arange(n_rows) * 2 * np.pi / 48)
    return {"score": (season * rng.exponential(size=n_rows)).round(5)}


def similarities(n_rows):
    rng = np.random.default_rng(0)
    match = rng.random(n_rows) < 0.3
    return {"similarity": rng.normal(0.2 + 0.5 * match, 0.12).round(5), "match": match}


def written(path, columns):
    path.write_bytes(csv_bytes(Table.of(columns)))
    return path
