"""A trained model: raw rows in, class probabilities out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from surecut.embedding import SentenceEncoder
from surecut.errors import ContractError, RefusalError, listed, quoted
from surecut.models.ensemble import Ensemble
from surecut.models.examples import Examples
from surecut.models.featuriser import Featuriser
from surecut.models.logistic import LinearModel
from surecut.models.meaning import Embedded, Meaning, MeaningFit, fit_meaning
from surecut.models.penalty import LogisticFamily
from surecut.models.selection import Family, Predictor, Selection, select_predictor
from surecut.models.sparse import Matrix
from surecut.models.trees import BoostedTrees, Forest
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive
from surecut.schema.column_profile import written_texts
from surecut.schema.kinds import ColumnKind
from surecut.steps import Progress, Steps, finish
from surecut.tables import Categories, Table

_SAMPLED_TEXTS = 500
# A fit holds a score for every row and class, and several copies of every class's weights.
MAX_NUMBERS = 300_000_000
WEIGHT_COPIES = 5
VECTOR_COPIES = 3

PREDICTORS: dict[str, type[Predictor]] = {
    predictor.kind: predictor for predictor in (LinearModel, Forest, BoostedTrees, Ensemble)
}
TITLES = {
    LinearModel.kind: "Logistic regression",
    Forest.kind: "Random forest",
    BoostedTrees.kind: "Gradient boosting",
    Ensemble.kind: "Ensemble",
}


class Inputs(NamedTuple):
    """Rows as a model reads them. Only one with an encoder has `vectors`: see `Embedded`."""

    features: Matrix
    vectors: Floats | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier for raw tables: a `featuriser`, and a `predictor` of `classes`.

    With a pretrained encoder, it also has the `meaning` of its texts. Its probabilities are not
    calibrated. A `ModelRule` adds calibration and a promise.
    """

    featuriser: Featuriser
    predictor: Predictor
    classes: tuple[str, ...]
    meaning: Meaning | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.featuriser.columns

    @property
    def title(self) -> str:
        return TITLES[self.predictor.kind]

    def probabilities(self, data: object) -> Floats:
        """Uncalibrated, [rows, classes], for anything that `Table.of` takes."""
        return self.probabilities_of(self.inputs(Table.of(data)))

    def inputs(self, table: Table) -> Inputs:
        """The table's rows as numbers."""
        features, meaning = self.featuriser.transform(table), self.meaning
        if meaning is None:
            return Inputs(features)
        embedded = finish(embed_columns(meaning.encoder, table, meaning.text_columns))
        return Inputs(features, embedded.vectors)

    def probabilities_of(self, inputs: Inputs) -> Floats:
        """`probabilities`, for rows that have been read."""
        found = self.predictor.probabilities(inputs.features)
        if self.meaning is None or inputs.vectors is None:
            return found
        return self.meaning.pooled(found, inputs.vectors)

    def pack(self) -> Archive:
        meaning = {"meaning": self.meaning.pack()} if self.meaning else {}
        return Archive("predictor", {"classes": list(self.classes)}).with_parts(
            featuriser=self.featuriser.pack(), predictor=self.predictor.pack(), **meaning
        )

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        classes, arrays = archive.texts("classes"), archive.part("predictor")
        featuriser = Featuriser.unpack(archive.part("featuriser"))
        predictor = PREDICTORS[arrays.kind].unpack(arrays, featuriser.width, len(classes))
        if "meaning" not in archive.manifest:
            return cls(featuriser, predictor, classes)
        meaning = Meaning.unpack(archive.part("meaning"), len(classes))
        if not meaning.text_columns or not set(meaning.text_columns) <= set(featuriser.columns):
            raise archive.damaged("its encoder reads a column that its model lacks")
        return cls(featuriser, predictor, classes, meaning)


@dataclass(frozen=True, eq=False)
class ModelFit:
    """`features` covers every row of the table, not only those that the model was fitted on."""

    model: Model
    selection: Selection
    features: Matrix
    vectors: Floats | None = None
    meaning: MeaningFit | None = None

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.features, self.vectors)

    def probabilities(self, rows: Indices) -> Floats:
        vectors = None if self.vectors is None else self.vectors[rows]
        return self.model.probabilities_of(Inputs(self.features[rows], vectors))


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
    encoder: SentenceEncoder | None = None,
    backend: str = "auto",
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
    encoder, backend
        A pretrained encoder for the columns of text, and where it runs.
    """
    if len(np.unique(target.codes[rows])) < 2:
        raise RefusalError(
            f"The {len(rows):,} training rows of {table.name} do not hold two different classes. "
            "Add more labelled rows of each class."
        )
    yield Progress("Making features")
    featuriser = Featuriser.fit(table, kinds, rows)
    _check_size(table, featuriser.width, len(target.names))
    texts = _columns_to_embed(table, featuriser, encoder) if encoder else ()
    if encoder:
        _refuse_illegible(encoder, table, texts)
    yield Progress("Making features")
    features = featuriser.transform(table)
    examples = Examples.of(features, target.codes, len(target.names), weights)[rows]
    related = None if groups is None else groups[rows]
    selection = yield from select_predictor(examples, families, related, seed)
    model = Model(featuriser, selection.predictor, target.names)
    if encoder is None:
        return ModelFit(model, selection, features)
    embedded = yield from embed_columns(encoder, table, texts, backend)
    training = embedded._replace(vectors=embedded.vectors[rows])
    by_words = selection.trials[selection.predictor.kind].score
    fit = yield from fit_meaning(training, examples, by_words, related, seed)
    return ModelFit(replace(model, meaning=fit.meaning), selection, features, embedded.vectors, fit)


def embed_columns(
    encoder: SentenceEncoder, table: Table, names: tuple[str, ...], backend: str = "auto"
) -> Steps[Embedded]:
    """The vectors of these columns' texts. A cell such as NA is blank."""
    texts = [*map(written_texts, table.select(names))]
    vectors = yield from encoder.embedding(
        [*chain.from_iterable(zip(*texts, strict=True))], backend
    )
    return Embedded(encoder, names, vectors.reshape(table.n_rows, len(names), encoder.width))


def _refuse_illegible(encoder: SentenceEncoder, table: Table, names: tuple[str, ...]) -> None:
    """Such texts would all get much the same vector, and none would ever seem off topic."""
    for column in table.select(names):
        texts = [*filter(None, written_texts(column))]
        sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
        if 2 * encoder.legible(sample).count("") > len(sample):
            raise RefusalError(
                f"Most texts in column {quoted(column.name)} are in characters that {encoder.name} "
                "lacks. Take an encoder for their language, or none.",
                setting="encoder",
            )


def _columns_to_embed(
    table: Table, featuriser: Featuriser, encoder: SentenceEncoder
) -> tuple[str, ...]:
    names = tuple(each.column for each in featuriser.encoders if each.kind == "text")
    if not names:
        raise ContractError(
            f"An encoder reads free text, but the model finds none to learn from in {table.name}, "
            f"among {listed(featuriser.columns)}. Name a column in the text_col setting.",
            setting="text_col",
        )
    if table.n_rows > (most := MAX_NUMBERS // (VECTOR_COPIES * len(names) * encoder.width)):
        raise RefusalError(
            f"{table.name} has {table.n_rows:,} rows, and with this encoder {most:,} fit in "
            "memory. Train on a random sample of its rows."
        )
    return names


def _check_size(table: Table, width: int, n_classes: int) -> None:
    if (table.n_rows + WEIGHT_COPIES * width) * n_classes > MAX_NUMBERS:
        raise RefusalError(
            f"{table.name} has {table.n_rows:,} rows, {width:,} features and {n_classes:,} "
            "classes, which together would not fit in memory. Train on a random sample of its "
            "rows, or merge rare classes."
        )
