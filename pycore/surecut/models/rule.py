"""The deployable result of training: raw rows in, certified predictions out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from surecut.classifier import ClassifierRule, Prediction
from surecut.classifier.scores import ScoreFormat, is_table
from surecut.errors import ContractError, listed
from surecut.models.model import Model
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive, Rule
from surecut.tables import Table


def score_format(model: Model) -> ScoreFormat:
    """The form in which a model hands its output to a classifier rule."""
    return ScoreFormat(model.classes, model.classes)


@dataclass(frozen=True, eq=False)
class ModelRule(Rule):
    """A model, and the calibration, label sets and threshold that were certified for it."""

    kind = "model"

    model: Model
    classifier: ClassifierRule

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.classes

    @property
    def columns(self) -> tuple[str, ...]:
        """The raw columns that `predict` needs."""
        segments = self.classifier.segments
        return tuple(dict.fromkeys([*self.model.columns, *([segments.column] if segments else [])]))

    def predict(self, data: Any) -> Prediction:
        """Apply the rule to a data frame, a mapping of columns, a list of records or one record.

        Columns are found by name. An array's are in the order of `columns`, so a model of one
        text column also takes a sentence, or a list of them.
        """
        table = self._table(data)
        return self.classifier.predict(self.model.probabilities(table), table)

    def probabilities(self, data: Any) -> Floats:
        """Calibrated probabilities, [rows, classes]."""
        return self.classifier.probabilities(self.model.probabilities(self._table(data)))

    def facts(self) -> dict[str, str]:
        model = f"{self.model.title} on {self.model.featuriser.width:,} features"
        return {"Model": model, **self.classifier.facts(), "Takes": listed(self.columns, most=40)}

    def pack(self) -> Archive:
        parts = {"model": self.model.pack(), "classifier": self.classifier.pack()}
        return Archive(self.kind, {}).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        model = Model.unpack(archive.part("model"))
        classifier = ClassifierRule.from_archive(archive.part("classifier"))
        if classifier.scorer.format != score_format(model):
            raise archive.damaged("its model and its calibration are for different classes")
        return cls(model, classifier)

    def _table(self, data: Any) -> Table:
        if isinstance(data, str) or (
            isinstance(data, Mapping) and all(map(_is_cell, data.values()))
        ):
            data = [data]
        if is_table(data) or (isinstance(data, list) and data and is_table(data[0])):
            return Table.of(data)
        unnamed = Table.of(data).without_index_columns().columns
        if len(unnamed) != len(self.columns):
            raise ContractError(
                f"data has {len(unnamed):,} unnamed columns, but this model takes "
                f"{len(self.columns):,}: {listed(self.columns)}. Give a data frame or a mapping."
            )
        pairs = zip(unnamed, self.columns, strict=True)
        return Table("data", tuple(column.renamed(name) for column, name in pairs))


def _is_cell(value: object) -> bool:
    return value is None or np.isscalar(value)
