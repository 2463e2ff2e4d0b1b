"""A classifier that never scores an event it was trained on, in the fit or ever after.

An event's number picks its fold or, without numbers, its place in feature space does. The saved
rule keeps the model of every fold, so the held-out templates are those of the deployed rule.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from surecut.errors import RefusalError, quoted
from surecut.events.crossfit import (
    FOLDS,
    MODEL_TITLES,
    MODEL_TYPES,
    Classified,
    FoldModel,
    Trainer,
    cross_fit,
    held_out_probabilities,
)
from surecut.events.folds import Stripes
from surecut.events.hashing import content_hashes
from surecut.events.labelled import Events
from surecut.models import Featuriser, dense
from surecut.models.ensemble import Ensemble
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.splitmix import Hashes, scrambled
from surecut.rulefile import Archive
from surecut.schema.kinds import ColumnKind
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table

MAX_FEATURES = 1_000
FEWEST_NUMBERS = 20


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """`event_id` names the column of event numbers. Rows without one take the fold of their stripe.

    A rule of format 1 has no `stripes`, and takes the fold from a hash of the features.
    """

    kind: ClassVar[str] = "cross-fitted"

    featuriser: Featuriser
    models: tuple[FoldModel, ...]
    seed: int
    stripes: Stripes | None
    event_id: str | None = None

    @classmethod
    def fit(
        cls,
        table: Table,
        kinds: Mapping[str, ColumnKind],
        events: Events,
        event_id: str | None,
        trainers: Sequence[Trainer],
        seed: int,
    ) -> Steps[Self]:
        yield Progress("Making features")
        featuriser, weights = _featuriser(table, kinds), events.balanced_weights()
        yield Progress("Making features")
        features = dense(featuriser.transform(table))
        yield Progress("Choosing folds")
        if event_id:
            _check_numbers(table.column(event_id))
        stripes = Stripes.fit(features, weights, seed, fine=bool(event_id))
        untrained = cls(featuriser, (), seed, stripes, event_id)
        folds = untrained.folds(table, features)
        models = yield from cross_fit(features, events.labels, weights, folds, trainers, seed)
        return replace(untrained, models=models)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.featuriser.columns

    @property
    def width(self) -> int:
        return self.featuriser.width

    @property
    def title(self) -> str:
        model = self.models[0]
        members = f" of {model.members}" if isinstance(model, Ensemble) else ""
        return f"{MODEL_TITLES[model.kind]}{members}, cross-fitted on {len(self.models)} folds"

    def classify(self, table: Table, folds: Indices | None = None) -> Classified:
        features = self.features(table)
        folds = self.folds(table, features) if folds is None else folds
        return Classified(features, held_out_probabilities(self.models, features, folds))

    def features(self, table: Table) -> Floats:
        return dense(self.featuriser.transform(table))

    def folds(self, table: Table, features: Floats) -> Indices:
        n_folds = len(self.models) or FOLDS
        if self.stripes is None:
            return _dealt(content_hashes(features, self.seed), n_folds)
        folds = self.stripes.numbers(features) % n_folds
        if self.event_id and (numbers := table.find(self.event_id)):
            return np.where(numbers.nulls, folds, _dealt(event_keys(numbers, self.seed), n_folds))
        return folds

    def pack(self) -> Archive:
        parts = {f"fold{fold}": model.pack() for fold, model in enumerate(self.models)}
        manifest: dict[str, object] = {"folds": len(parts), "seed": self.seed}
        if self.stripes:
            manifest["event_id"], parts["stripes"] = self.event_id, self.stripes.pack()
        return Archive(self.kind, manifest).with_parts(featuriser=self.featuriser.pack(), **parts)

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        entries, featuriser = archive.manifest, Featuriser.unpack(archive.part("featuriser"))
        parts = [archive.part(f"fold{fold}") for fold in range(max(entries["folds"], 1))]
        shape = (featuriser.width, len(classes))
        models = tuple(MODEL_TYPES[part.kind].unpack(part, *shape) for part in parts)
        if "stripes" not in entries:
            return cls(featuriser, models, int(entries["seed"]), None)
        stripes = Stripes.unpack(archive.part("stripes"), featuriser.width)
        event_id = None if entries["event_id"] is None else str(entries["event_id"])
        return cls(featuriser, models, int(entries["seed"]), stripes, event_id)


def event_keys(numbers: Column, salt: int) -> Hashes:
    """A hash of each event's number, whether that is stored as an integer, a float or a text."""
    values = numbers.try_numbers().values
    keys = (values + 0.0).view(np.uint64)
    if (texts := np.flatnonzero(np.isnan(values))).size:
        keys[texts] = [zlib.crc32(text.strip().encode()) for text in numbers.at(texts)]
    return scrambled(keys, salt)


def _dealt(hashes: Hashes, n_folds: int) -> Indices:
    return (hashes % np.uint64(n_folds)).astype(np.intp)


def _check_numbers(numbers: Column) -> None:
    if (distinct := len(np.unique(event_keys(numbers, 0)))) < min(FEWEST_NUMBERS, numbers.size):
        raise RefusalError(
            f"Column {quoted(numbers.name)} has only {distinct} different values, so it does not "
            "number the events. Name another with the event_id setting, or none.",
            setting="event_id",
        )


def _featuriser(table: Table, kinds: Mapping[str, ColumnKind]) -> Featuriser:
    featuriser = Featuriser.fit(table, kinds)
    if featuriser.width > MAX_FEATURES:
        raise RefusalError(
            f"The columns of {table.name} make {featuriser.width:,} features, and the limit is "
            f"{MAX_FEATURES:,}. Name fewer with the features setting, or give a classifier's "
            "probabilities in their place.",
            setting="features",
        )
    return featuriser
