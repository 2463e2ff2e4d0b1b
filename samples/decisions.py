"""Simulated card payments, of which one in twenty is a fraud, with a detector's score."""

import numpy as np

from samples import Sample


def payments(n_rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    fraud = rng.random(n_rows) < 0.05
    # One fraud in four is well disguised.
    shift = np.where(rng.random(n_rows) < 0.25, 2.0, 3.8) * fraud
    score = 400 + 70 * (rng.normal(size=n_rows) + shift)
    return {"label": np.where(fraud, "fraud", "genuine"), "risk_score": score.round(2)}


SAMPLES = [
    Sample(
        key="fraud",
        job="certify",
        title="Card fraud",
        blurb="One payment in twenty is a fraud. Where must the cut go to find 90% of them?",
        origin="synthetic",
        credit="Simulated payments and scores.",
        files=lambda: {"payments.csv": payments()},
        settings={"recall": 0.9},
    )
]
