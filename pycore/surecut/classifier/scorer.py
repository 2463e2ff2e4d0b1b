"""From a model's raw scores to calibrated probabilities, a predicted class and a confidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surecut.classifier.blocks import laid_out, row_blocks
from surecut.classifier.calibration import Calibrator, Temperature, Uncalibrated
from surecut.classifier.curves import Isotonic, Platt
from surecut.classifier.scores import LEAST_FLOOR, Label, ScoreFormat
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps, finish

CALIBRATORS: dict[str, type[Calibrator]] = {
    kind.name: kind for kind in (Uncalibrated, Temperature, Platt, Isotonic)
}
# Rounding lets equal confidences tie whatever the machine and the order of the columns.
CONFIDENCE_DIGITS = 12


class Scored(NamedTuple):
    probabilities: Floats
    predicted: Indices
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """Of classes with equal probability, the one latest in `precedence` is predicted."""

    format: ScoreFormat
    floor: float
    calibrator: Calibrator
    precedence: Indices

    @classmethod
    def fit(cls, format: ScoreFormat, values: Floats, labels: Indices, method: str) -> Steps[Self]:
        floor = LEAST_FLOOR if method == Uncalibrated.name else format.floor(values)
        logits = format.logits(laid_out(values), floor)
        outcomes = format.outcomes(values, labels)
        # No calibrator can give any probability to a label that has no column.
        known = outcomes >= 0 if outcomes.min() < 0 else slice(None)
        kind = CALIBRATORS[method] if outcomes.max() >= 0 else Uncalibrated
        calibrator = yield from kind.fit(logits[known], outcomes[known])
        if format.is_confidence and isinstance(calibrator, Platt):
            calibrator = calibrator.rising((outcomes.sum() + 1) / (len(outcomes) + 2))
        return cls(format, floor, calibrator, _precedence(format, logits, labels[labels >= 0]))

    @classmethod
    def uncalibrated(cls, format: ScoreFormat) -> Self:
        """The model's own probabilities, which no row has had a say in."""
        return cls(format, LEAST_FLOOR, Uncalibrated(), np.arange(len(format.classes)))

    def score_block(self, values: Floats) -> Scored:
        probabilities = self.calibrator.apply(self.format.logits(laid_out(values), self.floor))
        if self.format.layout == "top_label":
            return self._spread(values[:, 0].astype(np.intp), probabilities)
        if self.format.layout == "outcome":
            predicted, top = np.ones(len(values), np.intp), probabilities[:, 1]
        else:
            predicted, top = self._likeliest(probabilities)
        return Scored(probabilities, predicted, top.round(CONFIDENCE_DIGITS))

    def score_steps(self, values: Floats) -> Steps[Scored]:
        n, n_classes = len(values), len(self.format.classes)
        scored = Scored(laid_out(np.empty((n, n_classes))), np.empty(n, np.intp), np.empty(n))
        for rows in row_blocks(n, n_classes):
            yield Progress("Calibrating the scores", rows.start / n)
            for whole, part in zip(scored, self.score_block(values[rows]), strict=True):
                whole[rows] = part
        return scored

    def score(self, values: Floats) -> Scored:
        return finish(self.score_steps(values))

    def pack(self) -> Archive:
        manifest = {key: getattr(self.format, key) for key in ("layout", "unit")}
        manifest |= {"classes": list(self.format.classes), "columns": list(self.format.columns)}
        arrays = {"floor": np.array([self.floor]), "precedence": self.precedence}
        return Archive("scorer", manifest, arrays).with_parts(calibrator=self.calibrator.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        classes, layout, unit = (archive.manifest[key] for key in ("classes", "layout", "unit"))
        if not isinstance(classes, list) or not all(isinstance(name, Label) for name in classes):
            raise archive.damaged("its entry 'classes' is not a list of labels")
        format = ScoreFormat(tuple(classes), archive.texts("columns"), layout, unit)
        (floor,) = archive.floats("floor", 1).tolist()
        precedence = archive.indices("precedence", len(classes), below=len(classes))
        if not 0 < floor < 1 or len(np.unique(precedence)) < len(classes):
            raise archive.damaged("its floor or its order of classes is impossible")
        part = archive.part("calibrator")
        n_outcomes = len(classes) if layout == "per_class" else 2
        return cls(format, floor, CALIBRATORS[part.kind].unpack(part, n_outcomes), precedence)

    def _likeliest(self, probabilities: Floats) -> tuple[Indices, Floats]:
        top = probabilities.max(axis=1)
        rank = ((probabilities == top[:, None]) * self._ranks).max(axis=1)
        return self.precedence[rank], top

    @cached_property
    def _ranks(self) -> NDArray[np.int16]:
        return np.argsort(self.precedence).astype(np.int16)

    def _spread(self, predicted: Indices, wrong_and_right: Floats) -> Scored:
        """A top label says nothing about the other classes, so they share the rest evenly."""
        (wrong, right), n_classes = wrong_and_right.T, len(self.format.classes)
        probabilities = laid_out(np.repeat(wrong[:, None] / (n_classes - 1), n_classes, axis=1))
        probabilities[np.arange(len(predicted)), predicted] = right
        return Scored(probabilities, predicted, right.round(CONFIDENCE_DIGITS))


def _precedence(format: ScoreFormat, logits: Floats, labels: Indices) -> Indices:
    """The classes from rarest to commonest. Neither their names nor their order has a say."""
    counts = np.bincount(labels, minlength=len(format.classes))
    if format.is_confidence:
        return np.arange(len(counts))
    return np.lexsort([*logits[:20], logits.sum(axis=0).round(6), counts])
