"""A simulated classifier whose true probabilities are known."""

import numpy as np


def classifier(n_rows, n_classes=4, temperature=1.0, seed=0, skill=3.0):
    """Probabilities, which are honest once divided by `temperature`, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(n_rows, n_classes)) * skill
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    weights = np.exp(temperature * (logits - logits.max(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True), labels
