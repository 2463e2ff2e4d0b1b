"""The softmax: scores become probabilities proportional to their exponentials."""

import numpy as np

from surecut.numerics.arrays import Floats

# Up to this scale, the exponential of a row's largest logit, at least -13, cannot underflow.
_SAFE_SCALE = 20


def softmax(logits: Floats) -> Floats:
    """exp(logits) / Σ exp(logits) along each row of [rows, classes], in a new array."""
    return softmax_in_place(logits - logits.max(axis=1, keepdims=True))


def softmax_in_place(logits: Floats, scale: float = 1.0) -> Floats:
    """The softmax of `scale * logits`, written over `logits`.

    Each row's largest logit must lie between -13 and 0 already, which spares a pass to find it.
    """
    if scale > _SAFE_SCALE:
        logits -= logits.max(axis=1, keepdims=True)
    if scale != 1:
        logits *= scale
    return normalised(np.exp(logits, out=logits))


def normalised(weights: Floats) -> Floats:
    """Each row divided by its sum, in place."""
    weights *= 1 / np.einsum("ij->i", weights)[:, None]
    return weights
