"""Neural networks in plain array operations, so that a browser trains what the desktop does.

Event features are few, continuous and skewed. On their normal scores, two narrow layers separate
classes about as well as boosted trees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np

from surecut.models.backpropagation import (
    Layers,
    Learner,
    adamw_schedule,
    adamw_step,
    count_ramps,
    forward,
)
from surecut.models.examples import Examples
from surecut.models.sparse import Matrix, dense
from surecut.numerics.arrays import Floats, Indices, runs
from surecut.numerics.backend import NUMPY, Backend
from surecut.numerics.softmax import softmax
from surecut.numerics.tails import normal_cdf
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps

KNOTS = 49
BATCH_ROWS = 256
EPOCHS = 7
MIN_STEPS, MAX_STEPS = 200, 1_500
RAMPS = 4
# With more features, most are categories, and ramps would only multiply the work.
MOST_RAMPED = 64
# The steps in one call of the backend. JAX compiles again for a call of another length.
STEPS_AT_ONCE = 25
# The share of each weight that a step takes away is `DECAY_ROWS` / rows, and at most `MOST_DECAY`.
DECAY_ROWS, MOST_DECAY = 70, 0.09
# The ramps' weights learn more slowly and decay faster, so that only many batches bend a feature.
RAMP_PACE = 0.25
RAMP_DECAY_ROWS, MOST_RAMP_DECAY = 900, 0.045
# The variance of the noise on the inputs is this over the rows.
NOISE_ROWS = 20
# Few enough for a layer's values to stay in the processor's cache.
ROWS_AT_ONCE = 256

_NORMAL_SCORES = np.linspace(-3, 3, KNOTS)


class Training(NamedTuple):
    """So many `networks`, with these `hidden` layers, on each feature and `ramps` of it."""

    networks: int
    hidden: tuple[int, ...]
    ramps: int
    steps: int
    learning_rate: float
    precision: type[np.floating]

    def sizes(self, examples: Examples) -> list[int]:
        return [examples.features.shape[1] * (1 + self.ramps), *self.hidden, examples.n_classes]

    def start(self, examples: Examples, rng: np.random.Generator) -> Learner:
        """A network of random weights."""
        n_rows, width = examples.features.shape
        decay = min(DECAY_ROWS / n_rows, MOST_DECAY)
        ramp_decay = min(RAMP_DECAY_ROWS / n_rows, MOST_RAMP_DECAY)
        parts = []
        for depth, (inputs, outputs) in enumerate(pairwise(self.sizes(examples))):
            is_ramp = np.zeros((inputs + 1, 1), bool)
            is_ramp[width:-1] = depth == 0
            paces = np.where(is_ramp, RAMP_PACE, 1)
            layer = paces * rng.normal(0, 0.5 / (inputs + 1) ** 0.5, (inputs + 1, outputs))
            zeros = np.zeros_like(layer)
            arrays = (layer, zeros, zeros, self.learning_rate * paces, decay + is_ramp * ramp_decay)
            parts.append([array.astype(self.precision) for array in arrays])
        return Learner(*zip(*parts, strict=True))


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron with ReLU units, on its features' normal scores and their ramps.

    Attributes
    ----------
    knots
        [features, KNOTS]: the quantiles that map each feature to its normal score.
    layers
        Each layer's weights, [inputs + 1, outputs]. The last row holds the biases.
    """

    kind: ClassVar[str] = "network"

    knots: Floats
    layers: Layers

    def probabilities(self, features: Matrix) -> Floats:
        return softmax(mean_logits([self.layers], self.knots, features))

    def pack(self) -> Archive:
        layers = {f"layer{depth}": layer for depth, layer in enumerate(self.layers)}
        hidden = [layer.shape[1] for layer in self.layers[:-1]]
        manifest = {"hidden": hidden, "ramps": count_ramps(self.layers[0], len(self.knots))}
        return Archive(self.kind, manifest, {"knots": self.knots, **layers}, version=2)

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        sizes = saved_shapes(archive, width, n_classes)
        layers = tuple(archive.floats(f"layer{depth}", *shape) for depth, shape in enumerate(sizes))
        return cls(archive.floats("knots", width, KNOTS), layers)


def saved_shapes(archive: Archive, width: int, n_classes: int) -> list[tuple[int, int]]:
    """The shape that each layer of a saved network must have. Format 1 has no ramps."""
    if (ramps := int(archive.manifest.get("ramps", 0))) < 0:
        raise archive.damaged("its network has a negative number of ramps")
    sizes = pairwise([width * (1 + ramps), *archive.manifest["hidden"], n_classes])
    return [(inputs + 1, outputs) for inputs, outputs in sizes]


def ramps_for(examples: Examples) -> int:
    return RAMPS if examples.features.shape[1] <= MOST_RAMPED else 0


def fit_network(examples: Examples, seed: int) -> Steps[Network]:
    """One small `Network`, which is the same in the page and on the desktop.

    That needs double precision: in single, training amplifies rounding until machines disagree.
    """
    steps = int(np.clip(EPOCHS * len(examples) / BATCH_ROWS, MIN_STEPS, MAX_STEPS))
    training = Training(
        networks=1,
        hidden=(32, int(np.clip(2 * examples.n_classes, 16, 32))),
        ramps=ramps_for(examples),
        steps=steps,
        learning_rate=0.035,
        precision=np.float64,
    )
    knots, (layers,) = yield from fit_networks(examples, training, seed)
    return Network(knots, layers)


def fit_networks(
    examples: Examples, training: Training, seed: int, backend: Backend = NUMPY
) -> Steps[tuple[Floats, tuple[Layers, ...]]]:
    """The knots, and the layers of networks that learn the weighted log loss from the same batches.

    Each starts from its own random weights. Batches draw rows in proportion to their weights.
    """
    rng, features = np.random.default_rng(seed), dense(examples.features)
    (n_rows, width), steps, precision = features.shape, training.steps, training.precision
    knots = np.quantile(features, normal_cdf(_NORMAL_SCORES), axis=0).T
    inputs = _normal_scores(features, knots).T.astype(precision, order="C")
    batches = _draws(examples.weights, steps * BATCH_ROWS, rng).reshape(steps, BATCH_ROWS)
    noise = rng.normal(0, min(NOISE_ROWS / n_rows, 0.25) ** 0.5, (16 * BATCH_ROWS, width))
    learners = [training.start(examples, rng) for _ in range(training.networks)]
    offsets = rng.integers(len(noise) - BATCH_ROWS, size=steps)
    schedule = adamw_schedule(steps).astype(precision)
    for run in runs(steps, STEPS_AT_ONCE):
        yield Progress("Training a network", run.start / steps)
        values = inputs.take(batches[run], axis=0)
        for batch, offset in zip(values, offsets[run], strict=True):
            batch += noise[offset : offset + BATCH_ROWS]
        # The kernels take each batch transposed, and run fastest along rows that lie together.
        values = np.ascontiguousarray(values.swapaxes(1, 2)).swapaxes(1, 2)
        data = (values, examples.labels[batches[run]], schedule[run])
        learners = backend.scanned(adamw_step, learners, data)
    return knots, tuple(learner.layers for learner in learners)


def mean_logits(networks: Sequence[Layers], knots: Floats, features: Matrix) -> Floats:
    """[rows, classes], in double precision whatever the networks were trained in."""
    inputs = _normal_scores(dense(features), knots)
    logits = np.zeros((inputs.shape[1], networks[0][-1].shape[1]))
    for layers in networks:
        exact = tuple(layer.astype(np.float64) for layer in layers)
        for rows in runs(len(logits), ROWS_AT_ONCE):
            logits[rows] += forward(np, exact, inputs[:, rows]).logits.T
    return logits / len(networks)


def _draws(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Shuffled rows, each within one draw of its share of the weights (systematic sampling)."""
    # In the file's order, a fixed stride could meet only one of two classes that alternate.
    order = rng.permutation(len(weights))
    ends = np.cumsum(weights[order])
    places = np.searchsorted(ends, (np.arange(count) + 0.5) * (ends[-1] / count))
    return rng.permutation(order[places].astype(np.intp))


def _normal_scores(features: Floats, knots: Floats) -> Floats:
    """[features, rows], each mapped to be about normal. Tied knots share their mean score."""
    scores = np.empty(features.shape[::-1])
    for row, values, quantiles in zip(scores, features.T, knots, strict=True):
        distinct, which = np.unique(quantiles, return_inverse=True)
        row[:] = np.interp(
            values, distinct, np.bincount(which, _NORMAL_SCORES) / np.bincount(which)
        )
    return scores
