"""Cross-fitting: every event is scored by the one model, of several, that did not train on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.errors import RefusalError
from surecut.events.calibration import Calibration
from surecut.events.hashing import content_hashes
from surecut.models import TITLES, Examples, Family
from surecut.models.ensemble import Ensemble, best_tree_share
from surecut.models.logistic import fit_logistic
from surecut.models.model import PREDICTORS
from surecut.models.network import Network
from surecut.models.selection import Predictor, select_predictor
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

FOLDS = 5
# So many equal rows are a value that discrete features often take, and no model can do without it.
COMMON_ROWS = 50
# Of each fold, so many rows are plenty to choose the trees' share of an ensemble.
ROWS_TO_BLEND = 20_000

FoldModel: TypeAlias = Network | Predictor
Trainer: TypeAlias = Callable[[Examples, int], Steps[FoldModel]]

MODEL_TYPES: dict[str, type[FoldModel]] = {Network.kind: Network, **PREDICTORS}
MODEL_TITLES = {Network.kind: "Neural network", **TITLES}


class Classified(NamedTuple):
    """A classifier's inputs [rows, features] and its probabilities [rows, classes].

    `score` is the user's own score, where the bins are intervals of that.
    """

    features: Floats
    probabilities: Floats
    score: Floats | None = None


def cross_fit(
    features: Floats,
    labels: Indices,
    weights: Floats,
    folds: Indices,
    trainers: Sequence[Trainer],
    seed: int,
) -> Steps[tuple[FoldModel, ...]]:
    """A model for each fold, trained on the others, by the trainer with the least held-out loss.

    The loss is taken after calibration, since that is how the probabilities are used.
    """
    yield Progress("Choosing folds")
    examples = Examples.of(features, labels, int(labels.max()) + 1, weights)
    training_rows = _training_rows(features, weights, folds)
    candidates, losses = [], []
    for trainer in trainers:
        models: list[FoldModel] = []
        for fold, rows in enumerate(training_rows):
            steps = trainer(examples[rows], seed + fold)
            models.append((yield from _shown_as(steps, f"Training on fold {fold + 1} of {FOLDS}")))
        models = _blended(models, examples, folds)
        if len(trainers) == 1:
            return tuple(models)
        found = held_out_probabilities(models, features, folds)
        calibration = yield from Calibration.fit(found, labels, weights)
        right = calibration.posteriors(found)[np.arange(len(labels)), labels]
        candidates.append(tuple(models))
        losses.append(-weights @ np.log(right + 1e-3))
    return candidates[int(np.argmin(losses))]


def held_out_probabilities(models: Sequence[FoldModel], features: Floats, folds: Indices) -> Floats:
    members = {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds)}
    found = np.concatenate(
        [models[fold].probabilities(features[rows]) for fold, rows in members.items()]
    )
    probabilities = np.empty_like(found)
    probabilities[np.concatenate(list(members.values()))] = found
    return probabilities


def train_logistic(examples: Examples, seed: int) -> Steps[FoldModel]:
    return fit_logistic(examples, tolerance=1e-4)


def train_family(family: Family, examples: Examples, seed: int) -> Steps[FoldModel]:
    return (yield from select_predictor(examples, [family], seed=seed)).predictor


def _blended(models: list[FoldModel], examples: Examples, folds: Indices) -> list[FoldModel]:
    """Ensembles get one share for their trees, the best on the rows that each did not train on."""
    ensembles, logits, by_trees, held_out = [], [], [], []
    for fold, model in enumerate(models):
        if not isinstance(model, Ensemble) or model.trees is None:
            return models
        ensembles.append(model)
        if (rows := np.flatnonzero(folds == fold)).size:
            held_out.append(examples[rows[:: 1 + len(rows) // ROWS_TO_BLEND]])
            logits.append(model.network_logits(held_out[-1].features))
            by_trees.append(model.trees.probabilities(held_out[-1].features))
    share = best_tree_share(np.concatenate(logits), np.concatenate(by_trees), held_out)
    return [ensemble.with_tree_share(share) for ensemble in ensembles]


def _training_rows(features: Floats, weights: Floats, folds: Indices) -> list[Indices]:
    _, which, equals = np.unique(content_hashes(features, 0), False, True, True)
    common = equals[which] >= COMMON_ROWS
    rows = [np.flatnonzero(((folds != fold) | common) & (weights > 0)) for fold in range(FOLDS)]
    if min(map(len, rows)) < 2:
        raise RefusalError(
            f"The {len(folds):,} events differ too little in their features to hold any out. "
            "Add more events, or more features."
        )
    return rows


def _shown_as(steps: Steps[FoldModel], label: str) -> Steps[FoldModel]:
    while True:
        try:
            yield Progress(label, next(steps).fraction)
        except StopIteration as done:
            model: FoldModel = done.value
            return model
