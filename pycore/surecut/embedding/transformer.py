"""BERT's forward pass, as kernels that take their array namespace. All in single precision.

With NumPy, `normalised` and the helpers of `layer` write over their inputs, which spares the cache.
"""

import math
from collections.abc import Mapping

import numpy as np

from surecut.numerics.backend import Array, Namespace, matmul

# Added to the attention that a token would pay to another text.
_UNSEEN = np.float32(-1e9)


def layer_shapes(width: int, inner: int) -> dict[str, tuple[int, ...]]:
    """The arrays of one layer. A matrix is [inputs, outputs]; a norm is a gain and a shift."""
    sizes = {
        "attend": (width, 3 * width),
        "mix": (width, width),
        "widen": (width, inner),
        "narrow": (inner, width),
    }
    biases = {f"{name}_bias": shape[1:] for name, shape in sizes.items()}
    return {**sizes, **biases, "mix_norm": (2, width), "narrow_norm": (2, width)}


def layer(
    xp: Namespace, weights: Mapping[str, Array], epsilon: Array, states: Array, texts: Array
) -> Array:
    """One layer's output for `states`, [tokens, width].

    The tokens lie in lines of one length, each of which holds several texts end to end. `texts`,
    [lines, heads, length], numbers them, and a token attends only within its own text.
    """

    def dense(name: str, inputs: Array) -> Array:
        outputs = matmul(inputs, weights[name])
        outputs += weights[f"{name}_bias"]
        return outputs

    mixed = dense("mix", _attended(xp, dense("attend", states), texts))
    mixed += states
    states = normalised(xp, mixed, weights["mix_norm"], epsilon)
    narrowed = dense("narrow", _gelu(xp, dense("widen", states)))
    narrowed += states
    return normalised(xp, narrowed, weights["narrow_norm"], epsilon)


def normalised(xp: Namespace, states: Array, norm: Array, epsilon: Array) -> Array:
    """Layer normalisation: each token standardised, then scaled and shifted by `norm`."""
    width = states.shape[-1]
    states -= xp.einsum("ij->i", states)[:, None] / width
    states *= 1 / xp.sqrt(xp.einsum("ij,ij->i", states, states)[:, None] / width + epsilon)
    states *= norm[0]
    states += norm[1]
    return states


def _attended(xp: Namespace, projected: Array, texts: Array) -> Array:
    """What each token hears, from its queries, keys and values side by side."""
    lines, heads, length = texts.shape
    queries, keys, values = projected.reshape(lines, length, 3, heads, -1).transpose(2, 0, 3, 1, 4)
    scores = matmul(keys, queries.swapaxes(-1, -2))
    # With the keys first, the softmax runs along whole arrays and not along short rows.
    scores = scores.transpose(2, 1, 0, 3).copy()
    scores *= 1 / math.sqrt(keys.shape[-1])
    numbers = texts[:, 0]
    scores += (numbers.T[:, None, :, None] != numbers) * _UNSEEN
    scores -= scores.max(axis=0)
    attention = _exp(xp, scores)
    attention *= 1 / attention.sum(axis=0)
    heard = matmul(attention.transpose(2, 1, 3, 0), values)
    return heard.swapaxes(1, 2).reshape(lines * length, -1)


def _gelu(xp: Namespace, x: Array) -> Array:
    """x Φ(x), in the tanh form of Hendrycks and Gimpel (2016), as NumPy has no erf.

    (1 + tanh u) / 2 is 1 / (1 + exp(−2u)), which takes half the time.
    """
    odds = x * x
    odds *= -2 * 0.0356774081
    odds -= 2 * 0.7978845608
    odds *= x
    odds = _exp(xp, odds)
    odds += 1
    x /= odds
    return x


def _exp(xp: Namespace, x: Array) -> Array:
    if xp is not np:
        return xp.exp(x)
    with np.errstate(over="ignore"):
        return np.exp(x, out=x)
