"""The deployable result: scores, or raw rows for a model, in; flag, clear or review out."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from surecut.classifier.reading import screened_scores
from surecut.decisions.cuts import DECISIONS, FLAG, REVIEW, Cuts, trial
from surecut.decisions.score import ClassScore
from surecut.decisions.settings import Targets
from surecut.errors import quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive, Rule
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.labels import known_labels
from surecut.schema.profile import Profile, Screened
from surecut.schema.reasons import Reasons
from surecut.stats.promises import Promise
from surecut.tables import Column, Table
from surecut.tables.answers import Answers
from surecut.tables.column import TEXT
from surecut.tables.given_rows import table_of_rows

# A rule on given scores should not pay for importing the models.
if TYPE_CHECKING:
    from surecut.models.model import Model

_COUNTED = {"recall": "positive", "fpr": "negative", "precision": "flag"}


@dataclass(frozen=True, eq=False)
class Decisions(Answers):
    """What `predict` gives for a decision rule: one entry for each row.

    Attributes
    ----------
    decision : array of str
        "flag", "clear", or "review" for a row that goes to a person.
    flagged, abstain : array of bool
        Whether the decision is "flag", and whether it is "review".
    score : array of float
        The score that was cut. NaN where there was none.
    reason : array of str
        Empty, unless the rule could not read the row.

    Examples
    --------
    >>> import surecut
    >>> table = {"label": [0] * 100 + [1] * 100, "score": range(200)}
    >>> out = surecut.certify(table, recall=0.9).rule.predict([20, 150, float("nan")])
    >>> out.decision.tolist(), out.flagged.tolist()
    (['clear', 'flag', 'review'], [False, True, False])
    """

    index: Indices
    score: Floats
    reasons: Reasons
    derived: bool

    @property
    def decision(self) -> NDArray[Any]:
        """What to do with each row."""
        return np.array(DECISIONS, TEXT)[self.index]

    @property
    def flagged(self) -> Bools:
        """The rows to treat as the class that is sought."""
        return np.equal(self.index, FLAG)

    @property
    def abstain(self) -> Bools:
        """The rows that go to a person."""
        return np.equal(self.index, REVIEW)

    @property
    def reason(self) -> NDArray[Any]:
        """Why the rule could not read each row, or an empty text."""
        return self.reasons.texts()

    def columns(self) -> dict[str, Any]:
        """The columns that `surecut predict` adds. A score that the input holds is not repeated."""
        score = {"probability": self.score} if self.derived else {}
        return {"decision": self.decision, **score, "abstain": self.abstain, "reason": self.reason}


@dataclass(frozen=True, eq=False)
class DecisionRule(Rule):
    """Cuts on one score, with a certified recall, false-positive rate or precision for one class.

    `certify` and `train` make one when they are given such a rate, and `surecut.load` opens one.

    Attributes
    ----------
    score : ClassScore
        The class that is sought, and where its score comes from.
    targets : Targets
    cuts : Cuts
        On the score, or on its negative if low scores mean the class.
    profile : Profile
        What the rule remembers of its inputs.
    model : Model or None
        What gives the scores, if the rule takes raw rows.
    baseline : Baseline or None
        Its scores and decisions on the rows that certified it, for drift checks.

    Examples
    --------
    >>> import surecut
    >>> table = {"label": ["ok"] * 200 + ["fraud"] * 100, "score": range(300)}
    >>> surecut.certify(table, recall=0.9).rule.cuts
    Cuts(low=204.0, high=204.0)
    """

    kind = "decision"

    score: ClassScore
    targets: Targets
    cuts: Cuts
    profile: Profile
    model: "Model | None" = None
    baseline: Baseline | None = None

    @property
    def truth_column(self) -> str | None:
        """The name of the column of labels that the rule was certified on."""
        return self.profile.truth

    def predict(self, data: Any) -> Decisions:
        """Flag or clear each row, or send it to a person, as one that cannot be read always is.

        Parameters
        ----------
        data : data frame, mapping of columns or array
            Scores of the form that the rule was certified on or, if it holds a model, raw rows.
        """
        if isinstance(data, Screened) and "decisions" in data.memo:
            return cast(Decisions, data.memo["decisions"])
        if self.model is None:
            scores, table = screened_scores(self.score.format, self.profile, data)
        else:
            from surecut.models.rule import model_scores

            table = self.profile.screen(table_of_rows(data, self.model.columns))
            scores = model_scores(self.model, self.profile, table)
        reasons = table.reasons.joined(scores.reasons) if table else scores.reasons
        found = np.where(scores.unread, np.nan, self.score.of(scores.values))
        index = np.where(reasons.given, REVIEW, self.cuts.decide(found))
        # The table's memo will hold these decisions, which must not hold the memo in turn.
        rows = replace(table, memo={}) if table else None
        decisions = Decisions(
            index, found * self.score.sign, reasons, self.score.derived, rows=rows
        )
        if table:
            table.memo["decisions"] = decisions
        return decisions

    def promises(self, table: Table, truth: Column) -> list[Promise]:
        """The promised rates on labelled rows, for `audit` and `predict`.

        Parameters
        ----------
        table : Table
        truth : Column
            A blank label never counts, and an unknown one is not the class that is sought.
        """
        labels, labelled = known_labels(truth, self.score.classes)
        index, positive = self.predict(table).index, labels == self.score.position
        found = []
        for measure, limit in self.targets.limits.items() if self.cuts.certified else ():
            counted, failed = trial(measure, index, positive)
            found.append(Promise(measure, limit, counted & labelled, failed, _COUNTED[measure]))
        return found

    def signals(self, table: Table) -> Signals:
        """What the rule does with each row, which `check_drift` compares with its `baseline`.

        Parameters
        ----------
        table : Table
        """
        found = self.predict(table)
        return decision_signals(found.score, found.index)

    def facts(self) -> dict[str, str]:
        asked = ", ".join(f"{name} {value * 100:g}%" for name, value in self.targets.asked.items())
        facts = {
            "Finds": quoted(self.score.name),
            "Decides": self.score.condition(self.cuts),
            "Targets": f"{asked}, with {100 - self.targets.delta * 100:g}% confidence",
        }
        return {"Model": self.model.title, **facts} if self.model else facts

    def pack(self) -> Archive:
        parts = {"score": self.score.pack(), "profile": self.profile.pack()}
        if self.model:
            parts["model"] = self.model.pack()
        if self.baseline:
            parts["baseline"] = self.baseline.pack()
        manifest, arrays = {"targets": asdict(self.targets)}, {"cuts": np.array(self.cuts)}
        return Archive(self.kind, manifest, arrays, version=2).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        score = ClassScore.unpack(archive.part("score"))
        cuts = Cuts(*archive.floats("cuts", 2, infinite=True).tolist())
        if cuts != Cuts() and not -np.inf < cuts.low <= cuts.high < np.inf:
            raise archive.damaged("its cuts are out of order")
        model = None
        if "model" in archive.manifest:
            from surecut.models import Model
            from surecut.models.rule import score_format

            model = Model.unpack(archive.part("model"))
            if score.format != score_format(model):
                raise archive.damaged("its model and its score are for different classes")
        targets, profile = Targets(**archive.manifest["targets"]), archive.part("profile")
        baseline = Baseline.within(archive, len(DECISIONS))
        return cls(score, targets, cuts, Profile.unpack(profile), model, baseline)


def decision_signals(scores: Floats, index: Indices) -> Signals:
    return Signals("score", scores, index, DECISIONS, np.equal(index, REVIEW))
