"""A classifier that has already been run: its outputs are columns of the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.classifier.reading import read_scores
from surecut.classifier.scores import ScoreFormat
from surecut.events.crossfit import Classified
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive
from surecut.schema.class_names import families
from surecut.schema.names import words
from surecut.stats.probabilities import adds_up
from surecut.tables import Table

OUTPUT_WORDS = {
    "p", "prob", "proba", "probability", "posterior", "pred", "prediction", "score", "output",
    "logit", "classifier", "discriminant", "bdt", "nn", "dnn", "knn", "mva",
}  # fmt: skip


@dataclass(frozen=True)
class GivenProbabilities:
    """`columns` hold the probability of each of `classes`."""

    kind: ClassVar[str] = "probabilities"
    title: ClassVar[str] = "Given probabilities"

    classes: tuple[str, ...]
    columns: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.classes)

    def classify(self, table: Table) -> Classified:
        values = np.maximum(read_scores(ScoreFormat(self.classes, self.columns), table), 0)
        probabilities = values / values.sum(axis=1, keepdims=True)
        return Classified(probabilities, probabilities)

    def pack(self) -> Archive:
        return Archive(self.kind, {"columns": list(self.columns)})

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        return cls(classes, ScoreFormat(classes, archive.texts("columns")).columns)


@dataclass(frozen=True)
class GivenScore:
    """One column that separates two classes, and is surest of each at its entry in `ends`.

    It stands for a probability that runs evenly between the two, which calibration then bends.
    """

    kind: ClassVar[str] = "score"
    title: ClassVar[str] = "Given score"
    width: ClassVar[int] = 2

    column: str
    ends: tuple[float, float]

    @classmethod
    def of(cls, column: str, values: Floats, labels: Indices) -> Self:
        low, high = float(values.min()), float(values.max())
        ends = (0.0, 1.0) if low >= 0 and high <= 1 else (low, high)
        rises = values[labels == 1].mean() >= values[labels == 0].mean()
        return cls(column, ends if rises else ends[::-1])

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def classify(self, table: Table) -> Classified:
        first, second = self.ends
        values = np.clip(table.column(self.column).numbers(), min(self.ends), max(self.ends))
        probabilities = np.column_stack([second - values, values - first]) / (second - first)
        return Classified(probabilities, probabilities)

    def values_at(self, probabilities: Floats, label: int) -> Floats:
        """The scores at which class `label` has these probabilities."""
        return self.ends[1 - label] + probabilities * (self.ends[label] - self.ends[1 - label])

    def pack(self) -> Archive:
        return Archive(self.kind, {"column": self.column, "ends": list(self.ends)})

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        first, second = map(float, archive.manifest["ends"])
        if len(classes) != 2 or not 0 < abs(second - first) < math.inf:
            raise archive.damaged("its score does not run between two classes")
        return cls(str(archive.manifest["column"]), (first, second))


def find_outputs(
    table: Table, names: Sequence[str], classes: tuple[str, ...], labels: Indices
) -> GivenProbabilities | GivenScore | None:
    """A classifier's outputs among these numeric columns, going by their names and values."""
    for family in families(names, classes):
        columns = family.columns_for(classes)
        # A few faulty rows are for `classify` to name, and no reason to train a model instead.
        if columns and np.mean(adds_up(np.nan_to_num(table.matrix(columns, missing=True)))) > 0.9:
            return GivenProbabilities(classes, tuple(columns))
    # Beside other columns, one such as `b_tag_score` is just one more feature.
    if len(classes) == 2 and len(names) == 1 and words(names[0]) & OUTPUT_WORDS:
        values = table.column(names[0]).numbers()
        if np.abs(values).max() < 1e100 and values.min() < values.max():
            return GivenScore.of(names[0], values, labels)
    return None
