"""BERT's forward pass, as kernels that take their array namespace. All in single precision."""

import math
from collections.abc import Mapping

from surecut.numerics.backend import Array, Namespace, matmul

# Added to the attention that a token would pay to another text.
_UNSEEN = -1e9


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
        return matmul(inputs, weights[name]) + weights[f"{name}_bias"]

    lines, heads, length = texts.shape
    split = dense("attend", states).reshape(lines, length, 3, heads, -1)
    queries, keys, values = split.transpose(2, 0, 3, 1, 4)
    scores = matmul(queries / math.sqrt(keys.shape[-1]), keys.swapaxes(-1, -2))
    scores = xp.where(texts[:, :1, :, None] == texts[:, :1, None], scores, _UNSEEN)
    attention = xp.exp(scores - scores.max(axis=-1, keepdims=True))
    heard = matmul(attention, values) / attention.sum(axis=-1, keepdims=True)
    mixed = dense("mix", heard.swapaxes(1, 2).reshape(states.shape))
    states = normalised(xp, states + mixed, weights["mix_norm"], epsilon)
    narrowed = dense("narrow", _gelu(xp, dense("widen", states)))
    return normalised(xp, states + narrowed, weights["narrow_norm"], epsilon)


def normalised(xp: Namespace, states: Array, norm: Array, epsilon: Array) -> Array:
    """Layer normalisation: each token standardised, then scaled and shifted by `norm`."""
    centred = states - states.mean(axis=-1, keepdims=True)
    spread = xp.sqrt((centred * centred).mean(axis=-1, keepdims=True) + epsilon)
    return centred / spread * norm[0] + norm[1]


def _gelu(xp: Namespace, x: Array) -> Array:
    """x Φ(x), in the tanh form of Hendrycks and Gimpel (2016), as NumPy has no erf."""
    return 0.5 * x * (1 + xp.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))
