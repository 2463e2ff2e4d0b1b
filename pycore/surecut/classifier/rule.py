"""The deployable result: scores in; a label, a confidence, a label set and a verdict out."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surecut.classifier.blocks import row_blocks
from surecut.classifier.scorer import Scorer
from surecut.classifier.scores import as_column, is_table
from surecut.classifier.sets import SetScore, row_cutoffs
from surecut.classifier.settings import Settings
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive, Rule
from surecut.schema.labels import Label
from surecut.tables import Table


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry per row. `sets[i, k]` says whether `classes[k]` is in row i's label set.

    `abstain` follows the certified threshold alone: a row with an empty set may be answered.
    """

    classes: tuple[Label, ...]
    index: Indices
    confidence: Floats
    sets: Bools
    abstain: Bools

    @property
    def label(self) -> NDArray[Any]:
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, object if mixed else None)[self.index]


@dataclass(frozen=True)
class Segments:
    """The values of one column, each of which has its own label-set cut-offs."""

    column: str
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ClassifierRule(Rule):
    """`cutoffs` is [segments or 1, classes or 1]; `thresholds` has one per predicted class."""

    kind = "classifier"

    scorer: Scorer
    settings: Settings
    cutoffs: Floats
    thresholds: Floats
    segments: Segments | None = None

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.scorer.format.classes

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
        """Calibrated probabilities, [rows, classes]."""
        return self.scorer.score(self.scorer.format.read(probs)).probabilities

    def predict(self, probs: Any, segments: Any = None) -> Prediction:
        """Apply the rule to scores of the form that it was fitted on.

        A data frame's columns are found by name, and an array's are in the order of `classes`.
        A rule with cut-offs per segment finds its column in `probs`, or takes `segments`: each
        row's value, or a table that has the column.
        """
        values = self.scorer.format.read(probs)
        n, n_classes = len(values), len(self.classes)
        codes = self._segment_codes(probs, segments, n)
        score = SetScore.of(self.settings)
        index, confidence, sets = np.empty(n, np.intp), np.empty(n), np.empty((n, n_classes), bool)
        for rows in row_blocks(n, n_classes):
            probabilities, index[rows], confidence[rows] = self.scorer.score_block(values[rows])
            cutoffs = row_cutoffs(self.cutoffs, None if codes is None else codes[rows])
            sets[rows] = score.within(probabilities, cutoffs)
        return Prediction(
            self.classes, index, confidence, sets, confidence < self.thresholds[index]
        )

    def facts(self) -> dict[str, str]:
        return {
            "Takes": self.scorer.format.describe(),
            "Classes": listed(self.class_names, most=20),
            "Calibration": self.scorer.calibrator.describe(),
            "Label sets": self._sets_fact(),
            "Answers": self._answers_fact(),
        }

    def pack(self) -> Archive:
        manifest: dict[str, object] = {"settings": asdict(self.settings)}
        if self.segments:
            manifest |= {"segment_column": self.segments.column, "segments": [*self.segments.names]}
        arrays = {"cutoffs": self.cutoffs, "thresholds": self.thresholds}
        return Archive(self.kind, manifest, arrays).with_parts(scorer=self.scorer.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        scorer = Scorer.unpack(archive.part("scorer"))
        settings = Settings.of(archive.manifest["settings"])
        segments = None
        if "segments" in archive.manifest:
            segments = Segments(str(archive.manifest["segment_column"]), archive.texts("segments"))
        n_classes = len(scorer.format.classes)
        shape = (
            max(len(segments.names), 1) if segments else 1,
            n_classes if settings.per_class else 1,
        )
        cutoffs = archive.floats("cutoffs", *shape, infinite=True)
        thresholds = archive.floats("thresholds", n_classes, infinite=True)
        return cls(scorer, settings, cutoffs, thresholds, segments)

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
            f"at a confidence of {self.threshold:.12g} or more{scope}; "
            f"at most {risk:g}% wrong, with {confidence:g}% confidence"
        )

    def _segment_codes(self, probs: Any, segments: Any, n_rows: int) -> Indices | None:
        if self.segments is None:
            return None
        name, source = self.segments.column, probs if segments is None else segments
        if is_table(source):
            column = Table.of(source, "probs").column(name)
        elif segments is None:
            raise ContractError(
                f"This rule has cut-offs for each value of {name!r}. Give each row's as segments."
            )
        else:
            column = segments
        return as_column(column, "segments", n_rows).codes_for(self.segments.names)
