"""The deployable result: scores in; a label, a confidence, a label set and a verdict out."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np

from surecut.classifier.blocks import each_block
from surecut.classifier.prediction import Prediction
from surecut.classifier.reading import (
    NewScores,
    Segments,
    as_column,
    read_scores,
    screened,
    screened_scores,
)
from surecut.classifier.scorer import Scorer
from surecut.classifier.scores import Label
from surecut.classifier.sets import SetScore, row_cutoffs
from surecut.classifier.settings import Settings
from surecut.classifier.tempered import FEWEST_SCORES, Tempered
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive, HashedTexts, Rule
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.labels import known_labels, typed_labels
from surecut.schema.profile import Profile, Screened
from surecut.stats.promises import Promise
from surecut.tables import Column, Table
from surecut.tables.table import is_table

_SET_OPTIONS = ("sets_hold_answers", "uncalibrated_sets")


@dataclass(frozen=True, eq=False)
class ClassifierRule(Rule):
    """A calibrator, cut-offs for label sets, and a threshold below which to abstain.

    `certify` makes one, and `surecut.load` opens one.

    Attributes
    ----------
    cutoffs : array, [segments or 1, classes or 1]
        A class is in a row's label set if its nonconformity score is at most this.
    thresholds : array, [classes]
        The least calibrated confidence at which each predicted class is answered.
    profile : Profile or None
        What the rule remembers of its inputs. A rule of format version 1 has none.
    coverage_floor : float or None
        With confidence 1 − delta, the label sets' true coverage is at least this.
    sets_hold_answers : bool
        An answered row's label set holds its prediction. Not so in a rule of format version 1.
    uncalibrated_sets : bool
        The label sets come from the model's own probabilities.
    baseline : Baseline or None
        Its confidence, predictions and abstentions on the held-out rows, for drift checks.

    Examples
    --------
    >>> import surecut
    >>> rule = surecut.classifier.certify([0.1, 0.9] * 100, ["no", "yes"] * 100, ["no", "yes"]).rule
    >>> rule.predict([0.02, 0.5]).abstain.tolist()
    [False, True]
    """

    kind = "classifier"

    scorer: Scorer
    settings: Settings
    cutoffs: Floats
    thresholds: Floats
    segments: Segments | None = None
    profile: Profile | None = None
    coverage_floor: float | None = None
    baseline: Baseline | None = None
    sets_hold_answers: bool = False
    uncalibrated_sets: bool = False

    @property
    def classes(self) -> tuple[Label, ...]:
        """The classes, in the type that the labels had."""
        if self.profile is None or self.profile.label_type == "text":
            return self.scorer.format.classes
        return typed_labels(self.class_names, self.profile.label_type)

    @property
    def truth_column(self) -> str | None:
        """The name of the column of labels that the rule was certified on."""
        return self.profile.truth if self.profile else None

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.scorer.format.class_names

    @property
    def threshold(self) -> float:
        """The confidence at which answers start; infinite if none was certified.

        With a threshold per class, this is the lowest of them.
        """
        return float(self.thresholds.min())

    def probabilities(self, probs: Any) -> Floats:
        """Calibrated probabilities, [rows, classes].

        Parameters
        ----------
        probs : data frame, mapping of columns or array
            As for `predict`, but a row that cannot be read is refused.
        """
        format = self.scorer.format
        values = read_scores(format, screened(format, self.profile, probs))
        return self.scorer.score(values).probabilities

    def predict(self, probs: Any, segments: Any = None) -> Prediction:
        """Apply the rule to scores of the form that it was fitted on.

        A row that cannot be read abstains, with a reason. Scores in another unit are refused.

        Parameters
        ----------
        probs : data frame, mapping of columns or array
            A frame's columns are found by name, and an array's are in the order of `classes`.
        segments : array or table, optional
            For a rule with cut-offs per segment, if `probs` lacks that column: each row's value.
        """
        if isinstance(probs, Screened) and segments is None and "prediction" in probs.memo:
            return cast(Prediction, probs.memo["prediction"])
        scores, table = screened_scores(self.scorer.format, self.profile, probs)
        prediction = self.answer(scores, table, segments)
        if table and segments is None:
            table.memo["prediction"] = prediction
        return prediction

    def answer(self, scores: NewScores, table: Screened | None, segments: Any = None) -> Prediction:
        """`predict`, for scores that have been read.

        Parameters
        ----------
        scores : NewScores
        table : Screened or None
            The rows that they came from.
        segments : array or table, optional
        """
        codes = self._segment_codes(table if segments is None else segments, len(scores.values))
        index, confidence, sets = self._judge(scores.values, codes)
        abstain = confidence < self.thresholds[index]
        if self.sets_hold_answers:
            answered = np.flatnonzero(~abstain)
            sets[answered, index[answered]] = True
        reasons = table.reasons.joined(scores.reasons) if table else scores.reasons
        if (gated := reasons.given).any():
            abstain[gated] = sets[gated] = True
            index[scores.unread], confidence[scores.unread] = -1, np.nan
        # The table's memo will hold this prediction, which must not hold the memo in turn.
        rows_given = replace(table, memo={}) if table else None
        found = index, confidence, sets, abstain, reasons
        labelled = self.scorer.format.layout != "outcome"
        return Prediction(self.classes, self.class_names, *found, labelled, rows=rows_given)

    def promises(self, table: Table, truth: Column) -> list[Promise]:
        """The error and the coverage on labelled rows, for `audit` and `predict`.

        Parameters
        ----------
        table : Table
        truth : Column
            A blank label never counts, and an unknown one counts as a failure.
        """
        return self.promises_of(self.predict(table), truth)

    def promises_of(self, prediction: Prediction, truth: Column) -> list[Promise]:
        """`promises`, for rows that have been predicted.

        Parameters
        ----------
        prediction : Prediction
        truth : Column
        """
        labels, labelled = known_labels(truth, self.class_names)
        index, risk = prediction.index, self.settings.risk
        answered, wrong = labelled & ~prediction.abstain, index != labels
        found = []
        if self.settings.per_class_risk:
            for k in np.flatnonzero(np.isfinite(self.thresholds)).tolist():
                scope = f"class {quoted(self.class_names[k])}"
                found.append(
                    Promise("error", risk, answered & (index == k), wrong, "answer", scope)
                )
        if self.threshold < np.inf:
            names = np.array([*self.class_names, ""], object)
            parts = {"predicted class": names[index]} if prediction.has_labels else {}
            found.insert(0, Promise("error", risk, answered, wrong, "answer", parts=parts))
        if self.coverage_floor is not None:
            missed = (labels < 0) | ~prediction.sets[np.arange(len(labels)), labels]
            found.append(
                Promise("coverage", 1 - self.coverage_floor, labelled, missed, "label set")
            )
        return found

    def signals(self, table: Table) -> Signals:
        """What the rule does with each row, which `check_drift` compares with its `baseline`.

        Parameters
        ----------
        table : Table
        """
        return self.predict(table).signals()

    def facts(self) -> dict[str, str]:
        facts = {
            "Takes": self.scorer.format.describe(),
            "Classes": listed(self.class_names, most=20),
            "Calibration": self.scorer.calibrator.describe(),
            "Label sets": self._sets_fact(),
            "Answers": self._answers_fact(),
        }
        if self.scorer.format.layout == "outcome":
            del facts["Classes"], facts["Label sets"]
        return facts

    def pack(self) -> Archive:
        manifest: dict[str, object] = {"settings": asdict(self.settings)}
        arrays = {"cutoffs": self.cutoffs, "thresholds": self.thresholds}
        parts = {"scorer": self.scorer.pack()}
        if self.segments:
            manifest["segment_column"] = self.segments.column
            parts["segment_hashes"] = self.segments.known.pack()
        if self.profile:
            parts["profile"] = self.profile.pack()
        if self.baseline:
            parts["baseline"] = self.baseline.pack()
        if self.coverage_floor is not None:
            manifest["coverage_floor"] = self.coverage_floor
        options = {key: True for key in _SET_OPTIONS if getattr(self, key)}
        return Archive(
            self.kind, manifest | options, arrays, version=2 if options else 1
        ).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        scorer = Scorer.unpack(archive.part("scorer"))
        settings = Settings.of(archive.manifest["settings"])
        segments = None
        if "segments" in archive.manifest:
            segments = Segments.of(
                str(archive.manifest["segment_column"]), archive.texts("segments")
            )
        elif "segment_column" in archive.manifest:
            known = HashedTexts.unpack(archive.part("segment_hashes"))
            segments = Segments(str(archive.manifest["segment_column"]), known)
        n_classes = len(scorer.format.classes)
        shape = (
            max(len(segments.known), 1) if segments else 1,
            n_classes if settings.per_class else 1,
        )
        cutoffs = archive.floats("cutoffs", *shape, infinite=True)
        thresholds = archive.floats("thresholds", n_classes, infinite=True)
        floor = archive.manifest.get("coverage_floor")
        if floor is not None and not 0 <= floor <= 1:
            raise archive.damaged("its coverage is no share")
        rule = cls(scorer, settings, cutoffs, thresholds, segments, Profile.within(archive), floor)
        if len(set(rule.classes)) < n_classes:
            raise archive.damaged("its classes are not of the type that it names")
        hold, raw = (bool(archive.manifest.get(key)) for key in _SET_OPTIONS)
        baseline = Baseline.within(archive, n_classes)
        return replace(rule, baseline=baseline, sets_hold_answers=hold, uncalibrated_sets=raw)

    def _judge(self, values: Floats, segments: Indices | None) -> tuple[Indices, Floats, Bools]:
        """Each row's class, confidence and label set."""
        n, n_classes, score = len(values), len(self.class_names), SetScore.of(self.settings)
        index, confidence, sets = np.empty(n, np.intp), np.empty(n), np.empty((n, n_classes), bool)
        doubtful = np.empty(n, bool)

        def cutoffs(rows: slice | Indices) -> Floats:
            return row_cutoffs(self.cutoffs, None if segments is None else segments[rows])

        def by_logits(rows: slice | Indices) -> None:
            probabilities, index[rows], confidence[rows] = self.scorer.score_block(values[rows])
            if self.uncalibrated_sets:
                own = Scorer.uncalibrated(self.scorer.format)
                probabilities = own.score_block(values[rows]).probabilities
            sets[rows] = score.within(probabilities, cutoffs(rows))

        def by_powers(tempered: Tempered, rows: slice) -> None:
            found = tempered.judge(values[rows], cutoffs(rows))
            index[rows], confidence[rows], sets[rows], doubtful[rows] = found

        plain = score.method == "lac" and not self.uncalibrated_sets
        if plain and values.size >= FEWEST_SCORES and (tempered := Tempered.of(self.scorer)):
            each_block(partial(by_powers, tempered), n, n_classes)
            again = np.flatnonzero(doubtful)
            each_block(lambda some: by_logits(again[some]), len(again), n_classes)
        else:
            each_block(by_logits, n, n_classes)
        return index, confidence, sets

    def _sets_fact(self) -> str:
        fact = f"{self.settings.sets.upper()} at {self.settings.coverage * 100:g}% coverage"
        fact += ", in every class" if self.settings.per_class else ""
        return fact + (f", for every value of {self.segments.column!r}" if self.segments else "")

    def _answers_fact(self) -> str:
        if self.threshold == np.inf:
            return "never: no threshold was certified"
        risk, confidence = self.settings.risk * 100, 100 - self.settings.delta * 100
        scope = ", depending on the class" if self.settings.per_class_risk else ""
        return (
            f"at a calibrated confidence of {self.threshold:.12g} or more{scope}; "
            f"at most {risk:g}% wrong in the long run, with {confidence:g}% confidence"
        )

    def _segment_codes(self, source: Any, n_rows: int) -> Indices | None:
        if self.segments is None:
            return None
        name = self.segments.column
        column = Table.of(source, "probs").find(name) if is_table(source) else source
        if column is None:
            raise ContractError(
                f"This rule has cut-offs for each value of {name!r}. Give that column too, or "
                "each row's value as segments."
            )
        return self.segments.codes(as_column(column, "segments", n_rows))
