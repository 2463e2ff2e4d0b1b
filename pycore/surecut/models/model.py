"""A trained model: raw rows in, class probabilities out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.errors import RefusalError
from surecut.models.examples import Examples
from surecut.models.featuriser import Featuriser
from surecut.models.logistic import LinearModel
from surecut.models.penalty import LogisticFamily
from surecut.models.selection import Family, Predictor, Selection, select_predictor
from surecut.models.sparse import Matrix
from surecut.models.trees import BoostedTrees, Forest
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive
from surecut.schema.kinds import ColumnKind
from surecut.steps import Progress, Steps
from surecut.tables import Categories, Table

# A fit holds a score for every row and class, and several copies of every class's weights.
MAX_NUMBERS = 300_000_000
WEIGHT_COPIES = 5

PREDICTORS: dict[str, type[Predictor]] = {
    predictor.kind: predictor for predictor in (LinearModel, Forest, BoostedTrees)
}
TITLES = {
    LinearModel.kind: "Logistic regression",
    Forest.kind: "Random forest",
    BoostedTrees.kind: "Gradient boosting",
}


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier for raw tables: a `featuriser`, and a `predictor` of `classes`.

    Its probabilities are not calibrated. A `ModelRule` adds calibration and a promise.
    """

    featuriser: Featuriser
    predictor: Predictor
    classes: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.featuriser.columns

    @property
    def title(self) -> str:
        return TITLES[self.predictor.kind]

    def probabilities(self, data: object) -> Floats:
        """Uncalibrated, [rows, classes], for anything that `Table.of` takes."""
        return self.predictor.probabilities(self.featuriser.transform(Table.of(data)))

    def pack(self) -> Archive:
        return Archive("predictor", {"classes": list(self.classes)}).with_parts(
            featuriser=self.featuriser.pack(), predictor=self.predictor.pack()
        )

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        classes, arrays = archive.texts("classes"), archive.part("predictor")
        featuriser = Featuriser.unpack(archive.part("featuriser"))
        predictor = PREDICTORS[arrays.kind].unpack(arrays, featuriser.width, len(classes))
        return cls(featuriser, predictor, classes)


@dataclass(frozen=True, eq=False)
class ModelFit:
    """`features` covers every row of the table, not only those that the model was fitted on."""

    model: Model
    selection: Selection
    features: Matrix

    def probabilities(self, rows: Indices) -> Floats:
        return self.model.predictor.probabilities(self.features[rows])


def fit_model(
    table: Table,
    kinds: Mapping[str, ColumnKind],
    target: Categories,
    rows: Indices,
    *,
    families: Sequence[Family] = (LogisticFamily(),),
    weights: Floats | None = None,
    groups: Indices | None = None,
    seed: int = 0,
) -> Steps[ModelFit]:
    """Fit the best of `families` to these `rows` of the columns in `kinds`, and to no other row.

    `target`, `weights` (none negative) and `groups` each have a value for every row of the table.

    Parameters
    ----------
    table
        The labelled rows.
    kinds
        What each column to learn from holds.
    target
        Each row's class.
    rows
        The rows to learn from, counting from 0.
    families
        The kinds of model to try.
    weights
        How much each row counts.
    groups
        Rows with the same code stay in one fold.
    seed
        Seeds the folds.
    """
    if len(np.unique(target.codes[rows])) < 2:
        raise RefusalError(
            f"The {len(rows):,} training rows of {table.name} do not hold two different classes. "
            "Add more labelled rows of each class."
        )
    yield Progress("Making features")
    featuriser = Featuriser.fit(table, kinds, rows)
    _check_size(table, featuriser.width, len(target.names))
    yield Progress("Making features")
    features = featuriser.transform(table)
    examples = Examples.of(features, target.codes, len(target.names), weights)[rows]
    selection = yield from select_predictor(
        examples, families, None if groups is None else groups[rows], seed
    )
    return ModelFit(Model(featuriser, selection.predictor, target.names), selection, features)


def _check_size(table: Table, width: int, n_classes: int) -> None:
    if (table.n_rows + WEIGHT_COPIES * width) * n_classes > MAX_NUMBERS:
        raise RefusalError(
            f"{table.name} has {table.n_rows:,} rows, {width:,} features and {n_classes:,} "
            "classes, which together would not fit in memory. Train on a random sample of its "
            "rows, or merge rare classes."
        )
