"""A simulated log of a language model that is surer of its answers than it should be."""

import numpy as np

from samples import Sample


def answers(n_rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(1.5, 1.8, n_rows)
    right = odds + rng.logistic(size=n_rows) > 0
    confidence = 1 / (1 + np.exp(-0.8 * odds - 1))
    return {"confidence": confidence.round(3), "correct": right}


SAMPLES = [
    Sample(
        key="llm-log",
        job="certify",
        title="A language model's log",
        blurb="Each answer's confidence, and whether it was right. Which answers need no check?",
        origin="synthetic",
        credit="Simulated confidences and grades.",
        files=lambda: {"llm_log.csv": answers()},
        settings={"risk": 0.1},
    )
]
