"""The kernels of a multilayer perceptron, for NumPy and JAX: its outputs, gradient and one step.

Values are [units, rows]. A layer is [inputs + 1, outputs], and its last row holds the biases.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from surecut.numerics.backend import Array, Namespace, matmul
from surecut.numerics.softmax import softmax

Layers: TypeAlias = tuple[Array, ...]

# The ramps of a normal score lie end to end, from this far below zero to this far above.
RAMPS_REACH = 1.4


class Learner(NamedTuple):
    """A network in training, with running means of its gradient and of that gradient's square."""

    layers: Layers
    means: Layers
    squares: Layers

    @classmethod
    def at_random(
        cls, sizes: Sequence[int], rng: np.random.Generator, precision: type[np.floating]
    ) -> Self:
        layers = tuple(
            rng.normal(0, 0.5 / (inputs + 1) ** 0.5, (inputs + 1, outputs)).astype(precision)
            for inputs, outputs in pairwise(sizes)
        )
        zeros = tuple(np.zeros_like(layer) for layer in layers)
        return cls(layers, zeros, zeros)


def with_ramps(xp: Namespace, scores: Array, count: int) -> Array:
    """Each score, and `count` functions of it that each rise over one stretch and are flat outside.

    This piecewise-linear encoding (Gorishniy, Rubachev and Babenko, 2022) lets a network learn a
    sharp peak from few rows, as trees do.
    """
    if not count:
        return scores
    half = RAMPS_REACH / count
    centres = (half * (2 * ramp + 1 - count) for ramp in range(count))
    return xp.concatenate([scores, *(2 * xp.clip(scores - at, -half, half) for at in centres)])


def forward(xp: Namespace, layers: Layers, inputs: Array) -> list[Array]:
    """The values that enter each layer, and then the logits.

    The first layer's size says how many ramps each input has.
    """
    values = [with_ramps(xp, inputs, (len(layers[0]) - 1) // len(inputs) - 1)]
    for depth, layer in enumerate(layers, 1):
        sums = matmul(layer[:-1].T, values[-1])
        sums += layer[-1][:, None]
        values.append(sums if depth == len(layers) else xp.maximum(sums, 0))
    return values


def gradient(xp: Namespace, layers: Layers, inputs: Array, labels: Array) -> Layers:
    """Of the mean log loss, layer by layer."""
    *entering, logits = forward(xp, layers, inputs)
    truth = xp.arange(len(logits))[:, None] == labels
    residuals = (softmax(logits, axis=0, xp=xp) - truth) / len(labels)
    slopes = []
    for depth in reversed(range(len(layers))):
        weights = matmul(entering[depth], residuals.T)
        slopes.append(xp.concatenate([weights, residuals.sum(axis=1)[None]]))
        if depth:
            residuals = matmul(layers[depth][:-1], residuals)
            residuals *= entering[depth] > 0
    return tuple(reversed(slopes))


def adamw_step(
    xp: Namespace, learner: Learner, batch: Array, labels: Array, schedule: Array
) -> Learner:
    """One step of AdamW (Loshchilov and Hutter, 2019) on a `batch` [rows, features].

    `schedule` holds the step's number, counting from 1, its learning rate and its weight decay.
    """
    count, rate, decay = schedule
    unbias = (1 - 0.99**count) ** 0.5
    stride, shrinkage = rate * unbias / (1 - 0.9**count), 1 - rate * decay
    slopes, stepped = gradient(xp, learner.layers, batch.T, labels), []
    for layer, mean, square, slope in zip(*learner, slopes, strict=True):
        mean = mean + 0.1 * (slope - mean)
        square = square + 0.01 * (slope * slope - square)
        layer = shrinkage * layer - stride * mean / (xp.sqrt(square) + 1e-8 * unbias)
        stepped.append((layer, mean, square))
    return Learner(*zip(*stepped, strict=True))
