"""The deployable result of training: raw rows in, certified predictions out."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from surecut.classifier import ClassifierRule, Prediction
from surecut.classifier.reading import NewScores
from surecut.classifier.scores import Label, ScoreFormat
from surecut.errors import listed
from surecut.models.gate import unknown_texts
from surecut.models.model import Model
from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive, Rule
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.profile import Profile, Screened
from surecut.schema.reasons import Reasons
from surecut.stats.promises import Promise
from surecut.tables import Column, Table
from surecut.tables.given_rows import table_of_rows


def score_format(model: Model) -> ScoreFormat:
    """The form in which a model hands its output to a classifier rule."""
    return ScoreFormat(model.classes, model.classes)


@dataclass(frozen=True, eq=False)
class ModelRule(Rule):
    """A model, and the calibration, label sets and threshold that were certified for it.

    Attributes
    ----------
    model : Model
    classifier : ClassifierRule
        Takes the model's probabilities.
    profile : Profile or None
        What the rule remembers of the training rows. A rule of format version 1 has none.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> table = {"x": x[:, 0], "y": x[:, 1], "up": x.sum(axis=1) > 0}
    >>> rule = surecut.train(table, target="up", model="logistic").rule
    >>> rule.predict({"x": [2.0, 900.0], "y": [1.0, 1.0]}).abstain.tolist()
    [False, True]
    """

    kind = "model"

    model: Model
    classifier: ClassifierRule
    profile: Profile | None = None

    @property
    def classes(self) -> tuple[Label, ...]:
        """The classes, in the type that the labels had."""
        return self.classifier.classes

    @property
    def truth_column(self) -> str | None:
        """The name of the column that the model predicts."""
        return self.classifier.truth_column

    @property
    def baseline(self) -> Baseline | None:
        """Its confidence, predictions and abstentions on the held-out rows, for drift checks."""
        return self.classifier.baseline

    @property
    def columns(self) -> tuple[str, ...]:
        """The raw columns that `predict` needs."""
        segments = self.classifier.segments
        return tuple(dict.fromkeys([*self.model.columns, *([segments.column] if segments else [])]))

    def predict(self, data: Any) -> Prediction:
        """Apply the rule to a data frame, a mapping of columns, a list of records or one record.

        A row with a cell unlike any that the model was trained on abstains, with a reason.

        Parameters
        ----------
        data : table, record or array
            Columns are found by name. An array's are in the order of `columns`, so a model of one
            text column also takes a sentence, or a list of them.
        """
        table = self._screened(data)
        if "prediction" not in table.memo:
            scores = model_scores(self.model, self.profile, table)
            table.memo["prediction"] = self.classifier.answer(scores, table)
        return cast(Prediction, table.memo["prediction"])

    def probabilities(self, data: Any) -> Floats:
        """Calibrated probabilities, [rows, classes].

        Parameters
        ----------
        data : table, record or array
            As for `predict`.
        """
        return self.classifier.probabilities(self.model.probabilities(self._screened(data)))

    def promises(self, table: Table, truth: Column) -> list[Promise]:
        """The error and the coverage on labelled rows, for `audit` and `predict`.

        Parameters
        ----------
        table : Table
        truth : Column
        """
        return self.classifier.promises_of(self.predict(table), truth)

    def signals(self, table: Table) -> Signals:
        """What the rule does with each row, which `check_drift` compares with its `baseline`.

        Parameters
        ----------
        table : Table
        """
        return self.predict(table).signals()

    def facts(self) -> dict[str, str]:
        model = f"{self.model.title} on {self.model.featuriser.width:,} features"
        if self.model.meaning:
            model += f", with the encoder {self.model.meaning.encoder.name}"
        return {"Model": model, **self.classifier.facts(), "Takes": listed(self.columns, most=40)}

    def pack(self) -> Archive:
        parts = {"model": self.model.pack(), "classifier": self.classifier.pack()}
        if self.profile:
            parts["profile"] = self.profile.pack()
        return Archive(self.kind, {}).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        model = Model.unpack(archive.part("model"))
        classifier = ClassifierRule.from_archive(archive.part("classifier"))
        if classifier.scorer.format != score_format(model):
            raise archive.damaged("its model and its calibration are for different classes")
        return cls(model, classifier, Profile.within(archive))

    def _screened(self, data: Any) -> Screened:
        return (self.profile or Profile()).screen(table_of_rows(data, self.columns))


def model_scores(model: Model, profile: Profile | None, table: Screened) -> NewScores:
    """The model's probabilities, with a reason for each text that it cannot place."""
    inputs, reasons = model.inputs(table), Reasons.none(table.n_rows)
    if profile:
        reasons = reasons.adding(unknown_texts(profile, model, table, inputs))
    return NewScores(model.probabilities_of(inputs), np.zeros(table.n_rows, bool), reasons)
