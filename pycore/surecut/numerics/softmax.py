"""The softmax: scores become probabilities proportional to their exponentials."""

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import Namespace

# Up to this scale, the exponential of a row's largest logit, at least -13, cannot underflow.
_SAFE_SCALE = 20


def softmax(
    logits: Floats, *, axis: int = 1, floor: float | None = None, xp: Namespace = np
) -> Floats:
    """exp(logits) / Σ exp(logits) along an `axis` of a matrix, in a new array of namespace `xp`.

    With a `floor`, logits further than that below the largest are raised to it, since the
    exponential is slow where it underflows.
    """
    shifted = logits - logits.max(axis=axis, keepdims=True)
    if floor is not None:
        shifted = xp.maximum(shifted, xp.full(logits.shape[1], floor))
    return normalised(np.exp(shifted, out=shifted) if xp is np else xp.exp(shifted), axis)


def softmax_in_place(logits: Floats, scale: float = 1.0) -> Floats:
    """The softmax of `scale * logits`, written over `logits`.

    Each row's largest logit must lie between -13 and 0 already, which spares a pass to find it.
    """
    if scale > _SAFE_SCALE:
        logits -= logits.max(axis=1, keepdims=True)
    if scale != 1:
        logits *= scale
    return normalised(np.exp(logits, out=logits))


def normalised(weights: Floats, axis: int = 1) -> Floats:
    """Each row divided by its sum, in place; each column, with `axis` 0."""
    weights *= 1 / (np.einsum("ij->i", weights)[:, None] if axis else weights.sum(axis=0))
    return weights
