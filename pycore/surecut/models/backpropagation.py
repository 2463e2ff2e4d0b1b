"""The kernels of a multilayer perceptron, for NumPy and JAX: its outputs, gradient and one step.

Values are [units, rows]. A layer is [inputs + 1, outputs], and its last row holds the biases.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import Array, Namespace, matmul
from surecut.numerics.softmax import softmax

Layers: TypeAlias = tuple[Array, ...]

# The ramps of a normal score lie end to end, from this far below zero to this far above.
RAMPS_REACH = 1.4
# The share of a fading sum that each step keeps. Short memories suit a few hundred steps.
SUM_KEPT, SQUARE_KEPT = 0.8, 0.95
WARM_UP_STEPS = 5


class Learner(NamedTuple):
    """A network in training, with fading sums of its gradients and of their squares.

    `rates` and `decays` [rows, 1] hold the learning rate of each layer's rows, and the share of
    their weights that a step takes away, both at the schedule's peak.
    """

    layers: Layers
    sums: Layers
    squares: Layers
    rates: Layers
    decays: Layers


class Pass(NamedTuple):
    """What enters each layer, over a row of ones for the biases; 1 where a hidden unit is on."""

    entering: list[Array]
    gates: list[Array]
    logits: Array


def ramps(xp: Namespace, scores: Array, count: int) -> Array:
    """`count` functions of each score, that each rise over one stretch and are flat outside.

    This piecewise-linear encoding (Gorishniy, Rubachev and Babenko, 2022) lets a network learn a
    sharp peak from few rows, as trees do.
    """
    ends = (RAMPS_REACH / max(count, 1) * np.arange(-count, count + 1, 2)).astype(scores.dtype)
    distances = xp.abs(scores - ends[:, None, None])
    return (distances[:-1] - distances[1:]).reshape(-1, scores.shape[1])


def count_ramps(first_layer: Array, n_features: int) -> int:
    """The first layer's size says how many ramps each feature has."""
    return (len(first_layer) - 1) // n_features - 1


def forward(xp: Namespace, layers: Layers, inputs: Array) -> Pass:
    ones = xp.ones((1, inputs.shape[1]), inputs.dtype)
    encoded = ramps(xp, inputs, count_ramps(layers[0], len(inputs)))
    entering, gates = [xp.concatenate([inputs, encoded, ones])], []
    for layer in layers[:-1]:
        sums = matmul(layer.T, entering[-1])
        # In WebAssembly `maximum` and masks branch on each sign, and take three times as long.
        gates.append(xp.copysign(0.5, sums) + 0.5)
        sums *= gates[-1]
        entering.append(xp.concatenate([sums, ones]))
    return Pass(entering, gates, matmul(layers[-1].T, entering[-1]))


def gradient(xp: Namespace, layers: Layers, inputs: Array, labels: Array) -> Layers:
    """Of the mean log loss, layer by layer."""
    entering, gates, logits = forward(xp, layers, inputs)
    truth = xp.arange(len(logits))[:, None] == labels
    residuals = (softmax(logits, axis=0, xp=xp) - truth) / len(labels)
    slopes = []
    for depth in reversed(range(len(layers))):
        slopes.append(matmul(entering[depth], residuals.T))
        if depth:
            residuals = matmul(layers[depth][:-1], residuals)
            residuals *= gates[depth - 1]
    return tuple(reversed(slopes))


def adamw_schedule(steps: int) -> Floats:
    """[steps, 2]: the share of the peak, then that share times Adam's correction of bias.

    The share rises over `WARM_UP_STEPS`, and falls linearly to zero.
    """
    counts = np.arange(1, steps + 1)
    shares = np.minimum(counts / WARM_UP_STEPS, 1) * counts[::-1] / steps
    sums, squares = ((1 - kept**counts) / (1 - kept) for kept in (SUM_KEPT, SQUARE_KEPT))
    return np.column_stack([shares, shares * np.sqrt(squares) / sums])


def adamw_step(
    xp: Namespace, learner: Learner, batch: Array, labels: Array, schedule: Array
) -> Learner:
    """One step of AdamW (Loshchilov and Hutter, 2019) on a `batch` [rows, features].

    `schedule` is a row of `adamw_schedule`.
    """
    share, stride = schedule
    slopes, stepped = gradient(xp, learner.layers, batch.T, labels), []
    for layer, total, square, rate, decay, slope in zip(*learner, slopes, strict=True):
        total = SUM_KEPT * total + slope
        square = SQUARE_KEPT * square + slope * slope
        layer = (1 - share * decay) * layer - stride * rate * total / xp.sqrt(square + 1e-15)
        stepped.append((layer, total, square, rate, decay))
    return Learner(*zip(*stepped, strict=True))
