"""How far a row's features can move before its predicted class changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surecut.models.logistic import LinearModel
from surecut.models.selection import Predictor
from surecut.models.sparse import Matrix, SparseMatrix, column_squares
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul

NOISE_LEVELS = (0.05, 0.1, 0.25, 0.5, 1.0)


class Radii(NamedTuple):
    """For each row: its predicted class, the nearest other class, and the distance to it."""

    label: Indices
    rival: Indices
    radius: Floats


def exact_radii(model: LinearModel, features: Matrix) -> Radii:
    """The L2 distance from each row to the nearest point that is given another class.

    That is the least, over classes k, of (score of the label − score of k) / ‖w_label − w_k‖. No
    shorter move changes the label, and any longer one along w_rival − w_label does.

    Parameters
    ----------
    model
        A fitted logistic model.
    features
        The rows, as the model's `Featuriser` transforms them.

    Returns
    -------
    Radii
        Each row's class, the nearest other class, and the distance to it.
    """
    scores = model.scores(features)
    rows, label = np.arange(len(scores)), scores.argmax(axis=1)
    centred = model.weights - model.weights.mean(axis=1, keepdims=True)
    gram = matmul(centred.T, centred)
    lengths = np.sqrt(np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0))[label]
    leads = scores[rows, label, None] - scores
    distances = np.divide(leads, lengths, out=np.full(leads.shape, np.inf), where=lengths > 0)
    rival = distances.argmin(axis=1)
    return Radii(label, rival, distances[rows, rival])


def noise_stability(
    predictor: Predictor,
    features: Matrix,
    levels: Sequence[float] = NOISE_LEVELS,
    seed: int = 0,
) -> Floats:
    """The share of rows that keep their predicted class under each level of random noise.

    Every feature that is not zero gets Gaussian noise of that level times its usual size, which for
    a standardised number is one standard deviation. This is a measurement, not a certificate: a
    deliberate change of the same size can do much more.

    Parameters
    ----------
    predictor
        A fitted model's `predictor`.
    features
        The rows, as the model's `Featuriser` transforms them.
    levels
        The sizes of the noise.
    seed
        Seeds the noise.
    """
    entries = SparseMatrix.of(features)
    filled = np.bincount(entries.columns, minlength=entries.shape[1])
    usual = np.sqrt(column_squares(entries, np.ones(entries.shape[0])) / np.maximum(filled, 1))
    noise = usual[entries.columns] * np.random.default_rng(seed).normal(size=len(entries.values))

    def predicted(level: float) -> Indices:
        moved = replace(entries, values=entries.values + level * noise)
        return np.asarray(predictor.probabilities(moved).argmax(axis=1))

    undisturbed = predicted(0)
    return np.array([np.mean(predicted(level) == undisturbed) for level in levels])
