"""A classifier that never scores a row it was trained on, in the fit or ever after.

A hash of a row's features picks its fold, and the fold picks the model that was trained without
it. The saved rule keeps all the models and the hash, so the held-out templates are those of the
very rule that is deployed, and copies of a row cannot leak between folds.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np

from surecut.errors import RefusalError
from surecut.events.hashing import content_hashes
from surecut.models import TITLES, Examples, Family, Featuriser, dense, fit_logistic
from surecut.models.model import PREDICTORS
from surecut.models.network import Network
from surecut.models.selection import Predictor, select_predictor
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.splitmix import Hashes
from surecut.rulefile import Archive
from surecut.schema.kinds import ColumnKind
from surecut.steps import Progress, Steps
from surecut.tables import Table

FOLDS = 5
MAX_FEATURES = 1_000
# So many equal rows are a value that discrete features often take, and no model can do without it.
COMMON_ROWS = 50

FoldModel: TypeAlias = Network | Predictor
Trainer: TypeAlias = Callable[[Examples, int], Steps[FoldModel]]

MODEL_TYPES: dict[str, type[FoldModel]] = {Network.kind: Network, **PREDICTORS}
MODEL_TITLES = {Network.kind: "Neural network", **TITLES}


class Classified(NamedTuple):
    """A classifier's inputs [rows, features] and its probabilities [rows, classes]."""

    features: Floats
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class CrossFitted:
    kind: ClassVar[str] = "cross-fitted"

    featuriser: Featuriser
    models: tuple[FoldModel, ...]
    seed: int

    @property
    def columns(self) -> tuple[str, ...]:
        return self.featuriser.columns

    @property
    def width(self) -> int:
        return self.featuriser.width

    @property
    def title(self) -> str:
        return f"{MODEL_TITLES[self.models[0].kind]}, cross-fitted on {len(self.models)} folds"

    def classify(self, table: Table) -> Classified:
        features = dense(self.featuriser.transform(table))
        return Classified(features, self.probabilities(features))

    def probabilities(self, features: Floats) -> Floats:
        folds = _folds(content_hashes(features, self.seed), len(self.models))
        members = {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds)}
        found = np.concatenate(
            [self.models[fold].probabilities(features[rows]) for fold, rows in members.items()]
        )
        probabilities = np.empty_like(found)
        probabilities[np.concatenate(list(members.values()))] = found
        return probabilities

    def pack(self) -> Archive:
        models = {f"fold{fold}": model.pack() for fold, model in enumerate(self.models)}
        archive = Archive(self.kind, {"folds": len(models), "seed": self.seed})
        return archive.with_parts(featuriser=self.featuriser.pack(), **models)

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        featuriser = Featuriser.unpack(archive.part("featuriser"))
        parts = [archive.part(f"fold{fold}") for fold in range(max(archive.manifest["folds"], 1))]
        shape = (featuriser.width, len(classes))
        models = (MODEL_TYPES[part.kind].unpack(part, *shape) for part in parts)
        return cls(featuriser, tuple(models), int(archive.manifest["seed"]))


def cross_fit(
    table: Table,
    kinds: Mapping[str, ColumnKind],
    labels: Indices,
    weights: Floats,
    trainers: Sequence[Trainer],
    seed: int,
) -> Steps[CrossFitted]:
    """Train each of `trainers` on every fold, and keep the one with the lowest held-out loss."""
    yield Progress("Making features")
    featuriser = _featuriser(table, kinds)
    features = dense(featuriser.transform(table))
    examples = Examples.of(features, labels, int(labels.max()) + 1, weights)
    training_rows = _training_rows(content_hashes(features, seed), weights)
    losses = {}
    for trainer in trainers:
        models = []
        for fold, rows in enumerate(training_rows):
            steps = trainer(examples[rows], seed + fold)
            models.append((yield from _shown_as(steps, f"Training on fold {fold + 1} of {FOLDS}")))
        candidate = CrossFitted(featuriser, tuple(models), seed)
        right = candidate.probabilities(features)[np.arange(len(labels)), labels]
        losses[candidate] = -weights @ np.log(right + 1e-3)
    return min(losses, key=losses.__getitem__)


def train_logistic(examples: Examples, seed: int) -> Steps[FoldModel]:
    return fit_logistic(examples, tolerance=1e-4)


def train_family(family: Family, examples: Examples, seed: int) -> Steps[FoldModel]:
    return (yield from select_predictor(examples, [family], seed=seed)).predictor


def _featuriser(table: Table, kinds: Mapping[str, ColumnKind]) -> Featuriser:
    featuriser = Featuriser.fit(table, kinds)
    if featuriser.width > MAX_FEATURES:
        raise RefusalError(
            f"The columns of {table.name} make {featuriser.width:,} features, and the limit is "
            f"{MAX_FEATURES:,}. Name fewer with the features setting, or give a classifier's "
            "probabilities in their place."
        )
    return featuriser


def _folds(hashes: Hashes, n_folds: int) -> Indices:
    return (hashes % np.uint64(n_folds)).astype(np.intp)


def _training_rows(hashes: Hashes, weights: Floats) -> list[Indices]:
    _, which, copies = np.unique(hashes, return_inverse=True, return_counts=True)
    common, folds = copies[which] >= COMMON_ROWS, _folds(hashes, FOLDS)
    rows = [np.flatnonzero(((folds != fold) | common) & (weights > 0)) for fold in range(FOLDS)]
    if min(map(len, rows)) < 2:
        raise RefusalError(
            f"The {len(hashes):,} events differ too little in their features to hold any out. "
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
