"""Labelled scores, and the rows among them that certify or test, once they are calibrated."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from surecut.classifier.scorer import Scored
from surecut.classifier.scores import ScoreFormat
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.stats.abstention import RiskCurve
from surecut.stats.copies import copy_steps
from surecut.steps import Steps

if TYPE_CHECKING:
    from surecut.classifier.reading import Segments


class LabelledScores(NamedTuple):
    """Checked `values` in the given format, and each row's true class as a position in it.

    A label that has no column is -1. The `gated` rows are those that the rule's profile would make
    abstain.
    """

    format: ScoreFormat
    values: Floats
    labels: Indices
    gated: Bools | None = None

    def copies(self) -> Steps[Indices | None]:
        """A code for each row, shared by copies of one; None if there are no copies."""
        predicted, confidence = self.format.own_prediction(self.values)
        return copy_steps([confidence], predicted != self.labels)


class Segmented(NamedTuple):
    """Each row's position among the segments' names."""

    segments: "Segments"
    codes: Indices


@dataclass(frozen=True, eq=False)
class Part:
    """The rows that certify, or those that test, once they have been calibrated."""

    rows: Indices
    values: Floats
    labels: Indices
    scored: Scored
    gated: Bools

    @cached_property
    def correct(self) -> Bools:
        return np.equal(self.scored.predicted, self.labels)

    def take(self, positions: Indices) -> "Part":
        scored = Scored._make(array[positions] for array in self.scored)
        arrays = self.rows[positions], self.values[positions], self.labels[positions]
        return Part(*arrays, scored, self.gated[positions])

    def answered(self, thresholds: Floats) -> Bools:
        """Which rows a rule with this threshold for each predicted class answers."""
        is_shared = thresholds.min() == thresholds.max()
        needed = thresholds[:1] if is_shared else thresholds[self.scored.predicted]
        return (self.scored.confidence >= needed) & ~self.gated


def risk_curve(*parts: Part) -> Steps[RiskCurve]:
    """Of the rows that pass the gate."""
    confidence = np.concatenate([part.scored.confidence[~part.gated] for part in parts])
    return RiskCurve.ranking(
        confidence, np.concatenate([part.correct[~part.gated] for part in parts])
    )
