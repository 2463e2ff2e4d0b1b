"""A batch's class mix and accuracy, estimated from a model's probabilities without its labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices, finite_floats

_MOST_ITERATIONS = 500
_TOLERANCE = 1e-6
_SMALLEST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class LabelShift:
    """Class shares in the reference, and two estimates of them in the batch.

    All estimates assume that each class still looks as it did and that only the mix has changed.
    `em` is the better one when the probabilities are calibrated. `bbse` needs no calibration, but
    is noisy when `condition`, the condition number of the confusion matrix, is large.
    """

    reference: Floats
    em: Floats
    bbse: Floats
    condition: float
    reference_accuracy: float
    accuracy: float


def label_shift(
    reference_probs: ArrayLike, reference_labels: ArrayLike, batch_probs: ArrayLike
) -> LabelShift:
    """Estimate a batch's class mix and accuracy without its labels.

    EM (Saerens, Latinne and Decaestecker, 2002) repeats π ← mean of the posteriors, each
    reweighted by π over the reference's mix. Black-box shift estimation, BBSE (Lipton, Wang and
    Smola, 2018), solves confusion matrix · weights = the batch's predicted shares.

    Parameters
    ----------
    reference_probs, batch_probs : array of shape (rows, classes)
    reference_labels : array of int
        The true classes, as column positions.

    Examples
    --------
    >>> sure = np.eye(2)
    >>> label_shift(sure, [0, 1], sure[[0, 1, 1, 1]]).em.tolist()
    [0.25, 0.75]
    """
    old = _probabilities(reference_probs, "reference_probs")
    new = _probabilities(batch_probs, "batch_probs")
    classes = old.shape[1]
    labels = finite_floats(reference_labels, "reference_labels", 1)
    if new.shape[1] != classes:
        raise ContractError(f"batch_probs has {new.shape[1]} classes, the reference {classes}.")
    if len(labels) != len(old) or not np.isin(labels, np.arange(classes)).all():
        raise ContractError(
            f"reference_labels must hold one number from 0 to {classes - 1} for each of the "
            f"{len(old):,} reference rows."
        )
    truth = labels.astype(np.intp)
    prior = np.maximum(old.mean(axis=0), _SMALLEST_SHARE)
    likelihood = new / prior
    mix = _expectation_maximisation(likelihood, prior)
    bbse, condition = _black_box(truth, old.argmax(axis=1), new.argmax(axis=1), classes)
    accuracy = float(np.mean(old.argmax(axis=1) == truth))
    posterior = likelihood * mix
    right = posterior[np.arange(len(new)), new.argmax(axis=1)] / posterior.sum(axis=1)
    # Whatever overconfidence the reference shows is taken to carry over to the batch.
    estimate = np.clip(right.mean() - (old.max(axis=1).mean() - accuracy), 0, 1)
    shares = np.bincount(truth, minlength=classes) / len(truth)
    return LabelShift(shares, mix, bbse, condition, accuracy, float(estimate))


def _probabilities(values: ArrayLike, name: str) -> Floats:
    probs = finite_floats(values, name, 2)
    if probs.size == 0 or probs.min() < 0 or not np.allclose(probs.sum(axis=1), 1, atol=0.01):
        raise ContractError(f"{name} must have one or more rows of probabilities that sum to 1.")
    return probs


def _expectation_maximisation(likelihood: Floats, mix: Floats) -> Floats:
    """The maximum-likelihood mix (Saerens, Latinne and Decaestecker, 2002)."""
    for _ in range(_MOST_ITERATIONS):
        evidence = np.einsum("nk,k->n", likelihood, mix)
        before, mix = mix, mix * np.einsum("nk,n->k", likelihood, 1 / evidence) / len(likelihood)
        if np.abs(mix - before).max() < _TOLERANCE:
            break
    return mix


def _black_box(truth: Indices, old: Indices, new: Indices, classes: int) -> tuple[Floats, float]:
    """Solve confusion · weights = predicted shares (Lipton, Wang and Smola, 2018)."""
    joint = np.bincount(old * classes + truth, minlength=classes**2) / len(truth)
    confusion = joint.reshape(classes, classes)
    predicted = np.bincount(new, minlength=classes) / len(new)
    weights, _, rank, spectrum = np.linalg.lstsq(confusion, predicted)
    mix = np.maximum(weights, 0) * confusion.sum(axis=0)
    condition = float(spectrum[0] / spectrum[-1]) if rank == classes else np.inf
    return (mix / mix.sum() if mix.any() else predicted), condition
