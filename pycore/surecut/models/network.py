"""A small neural network in NumPy alone, so that a browser trains what the desktop does.

Event features are few, continuous and skewed. On their normal scores, two narrow layers separate
classes about as well as boosted trees. Training is in double precision: in single, it amplifies
rounding until two machines disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from surecut.models.examples import Examples
from surecut.models.sparse import Matrix, dense
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.numerics.softmax import softmax
from surecut.numerics.tails import normal_cdf
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps

KNOTS = 49
HIDDEN = (32, 32)
BATCH_ROWS = 256
EPOCHS = 24
MIN_STEPS, MAX_STEPS = 300, 2_500
LEARNING_RATE = 0.02
# Weight decay and the variance of the noise on the inputs fall in proportion to the rows.
DECAY_ROWS = 5_000
NOISE_ROWS = 50

_NORMAL_SCORES = np.linspace(-3, 3, KNOTS)


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron with ReLU units, on the normal scores of its features.

    Attributes
    ----------
    knots
        [features, KNOTS]: the quantiles that map each feature to its normal score.
    layers
        Each layer's weights, [inputs + 1, outputs]. The last row holds the biases.
    """

    kind: ClassVar[str] = "network"

    knots: Floats
    layers: tuple[Floats, ...]

    def probabilities(self, features: Matrix) -> Floats:
        return softmax(_logits(self.layers, _normal_scores(dense(features), self.knots)))

    def pack(self) -> Archive:
        layers = {f"layer{depth}": layer for depth, layer in enumerate(self.layers)}
        return Archive(self.kind, {"hidden": list(HIDDEN)}, {"knots": self.knots, **layers})

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        sizes = pairwise([width, *archive.manifest["hidden"], n_classes])
        layers = tuple(
            archive.floats(f"layer{depth}", inputs + 1, outputs)
            for depth, (inputs, outputs) in enumerate(sizes)
        )
        return cls(archive.floats("knots", width, KNOTS), layers)


def fit_network(examples: Examples, seed: int) -> Steps[Network]:
    """Train a `Network` on the weighted log loss, by AdamW (Loshchilov and Hutter, 2019).

    Batches draw rows in proportion to their weights, and the learning rate falls linearly to zero.
    """
    rng, features = np.random.default_rng(seed), dense(examples.features)
    knots = np.quantile(features, normal_cdf(_NORMAL_SCORES), axis=0).T
    inputs = _normal_scores(features, knots)
    shares = examples.weights / examples.weights.sum()
    steps = int(np.clip(EPOCHS * len(examples) / BATCH_ROWS, MIN_STEPS, MAX_STEPS))
    batches = rng.choice(len(examples), (steps, BATCH_ROWS), p=shares).astype(np.intp)
    jitter = rng.standard_normal((16 * BATCH_ROWS, inputs.shape[1]))
    jitter *= min(NOISE_ROWS / len(examples), 0.25) ** 0.5
    optimiser = _AdamW([inputs.shape[1], *HIDDEN, examples.n_classes], rng)
    decay = min(DECAY_ROWS / len(examples), 2.0)
    backpropagation = _Backpropagation(optimiser.layers)
    for step, rows in enumerate(batches):
        start = rng.integers(len(jitter) - BATCH_ROWS)
        batch = inputs.take(rows, axis=0)
        batch += jitter[start : start + BATCH_ROWS]
        gradient = backpropagation.gradient(batch, examples.labels[rows])
        optimiser.step(gradient, LEARNING_RATE * (1 - step / steps), decay)
        if step % 100 == 0:
            yield Progress("Training a network", step / steps)
    return Network(knots, tuple(optimiser.layers))


class _AdamW:
    """Keeps the layers as views of one vector, so that a step is a few array operations."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator) -> None:
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(sizes)]
        start = [rng.normal(0, 0.5 / shape[0] ** 0.5, shape).ravel() for shape in shapes]
        self.position = np.concatenate(start)
        pieces = np.split(self.position, np.cumsum([len(piece) for piece in start])[:-1])
        self.layers = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        self.mean, self.square = np.zeros_like(self.position), np.zeros_like(self.position)
        self.count = 0

    def step(self, gradient: Floats, rate: float, decay: float) -> None:
        self.count += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient**2 - self.square)
        spread = np.sqrt(self.square / (1 - 0.99**self.count)) + 1e-8
        self.position -= rate * (self.mean / (1 - 0.9**self.count) / spread + decay * self.position)


def _normal_scores(features: Floats, knots: Floats) -> Floats:
    """Each feature mapped so that it is about normal. Tied knots share their mean score."""
    scores = np.empty(features.shape[::-1])
    for row, values, quantiles in zip(scores, features.T, knots, strict=True):
        distinct, which = np.unique(quantiles, return_inverse=True)
        row[:] = np.interp(
            values, distinct, np.bincount(which, _NORMAL_SCORES) / np.bincount(which)
        )
    return np.ascontiguousarray(scores.T)


def _logits(layers: Sequence[Floats], values: Floats) -> Floats:
    for layer in layers:
        values = matmul(values, layer[:-1])
        values += layer[-1]
        if layer is not layers[-1]:
            np.maximum(values, 0, out=values)
    return values


class _Backpropagation:
    """Holds each layer's inputs as [units + 1, rows], whose last row of ones carries the biases."""

    def __init__(self, layers: Sequence[Floats]) -> None:
        self.layers, self.rows = layers, np.arange(BATCH_ROWS)
        self.inputs = [np.ones((len(layer), BATCH_ROWS)) for layer in layers]

    def gradient(self, batch: Floats, labels: Indices) -> Floats:
        """Of the mean log loss of one batch, in the order of the layers."""
        layers, inputs = self.layers, self.inputs
        inputs[0][:-1] = batch.T
        for layer, (below, above) in zip(layers, pairwise(inputs), strict=False):
            np.maximum(matmul(layer.T, below), 0, out=above[:-1])
        residuals = softmax(matmul(layers[-1].T, inputs[-1]), axis=0)
        residuals[labels, self.rows] -= 1
        residuals /= BATCH_ROWS
        pieces = []
        for layer, values in zip(reversed(layers), reversed(inputs), strict=True):
            pieces.append(matmul(values, residuals.T).ravel())
            if layer is not layers[0]:
                residuals = matmul(layer[:-1], residuals)
                residuals *= values[:-1] > 0
        return np.concatenate(pieces[::-1])
