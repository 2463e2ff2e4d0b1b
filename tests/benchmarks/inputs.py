"""Seeded tables of any size, for timing whole commands and the page."""

import numpy as np


def classifier_scores(n_rows, n_classes=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=n_rows)
    logits = 2 * rng.normal(size=(n_rows, n_classes))
    logits[np.arange(n_rows), labels] += 6
    odds = np.exp(logits)
    probabilities = (odds / odds.sum(axis=1, keepdims=True)).round(7)
    names = np.array([f"class{k}" for k in range(n_classes)])
    return {"label": names[labels], **{f"p_{n}": probabilities[:, k] for k, n in enumerate(names)}}
