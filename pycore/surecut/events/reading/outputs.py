"""A classifier that has already been run: its outputs are columns of the table."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.classifier.reading import read_scores
from surecut.classifier.scores import ScoreFormat
from surecut.events.crossfit import Classified
from surecut.events.spline import ScoreSpline
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive
from surecut.tables import Table

LARGEST_SCORE = 1e100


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
class ScoreColumn:
    """The column whose intervals are the bins.

    While the edges are sought, `model` says what a score means. A rule needs only the edges.
    """

    kind: ClassVar[str] = "column"
    title: ClassVar[str] = "Given score"
    width: ClassVar[int] = 0

    column: str
    model: ScoreSpline | GivenProbabilities | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def values(self, table: Table) -> Floats:
        column = table.column(self.column)
        column.refuse(np.abs(column.numbers()) > LARGEST_SCORE, "which is too large for a score")
        return column.numbers()

    def classify(self, table: Table) -> Classified:
        score, nothing = self.values(table), np.empty((table.n_rows, 0))
        if isinstance(self.model, GivenProbabilities):
            return self.model.classify(table)._replace(score=score)
        return self.model.classify(score) if self.model else Classified(nothing, nothing, score)

    def pack(self) -> Archive:
        return Archive(self.kind, {"column": self.column}, version=2)

    @classmethod
    def unpack(cls, archive: Archive, classes: tuple[str, ...]) -> Self:
        return cls(str(archive.manifest["column"]))


@dataclass(frozen=True)
class RescaledScore:
    """The score of a rule of format 1, as a probability that runs evenly between its `ends`."""

    kind: ClassVar[str] = "score"
    title: ClassVar[str] = "Given score"
    width: ClassVar[int] = 2

    column: str
    ends: tuple[float, float]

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
