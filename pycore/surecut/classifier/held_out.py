"""Labelled scores, and their division into rows that calibrate, certify and test."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from surecut.classifier.scorer import Scored
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import HashedTexts
from surecut.stats.abstention import RiskCurve
from surecut.stats.copies import copy_groups
from surecut.stats.splits import Design, count_groups, split_rows
from surecut.tables import Column, fold


class LabelledScores(NamedTuple):
    """Checked `values` in the given format, and each row's true class as a position in it.

    The `gated` rows are those that the rule's profile would make abstain. A label of -1 is a class
    that the format lacks, and always counts as wrong.
    """

    format: ScoreFormat
    values: Floats
    labels: Indices
    gated: Bools | None = None

    def copies(self) -> Indices | None:
        """A code for each row, shared by copies of one; None if there are no copies."""
        predicted, confidence = self.format.own_prediction(self.values)
        return copy_groups([confidence], predicted != self.labels)


@dataclass(frozen=True)
class Segments:
    """The values of one column, each of which has its own label-set cut-offs.

    Only their hashes are saved, so a rule that was loaded has no `names`.
    """

    column: str
    known: HashedTexts
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: str, names: tuple[str, ...]) -> "Segments":
        return cls(column, HashedTexts.of(map(fold, names)), names)

    def codes(self, column: Column) -> Indices:
        """Each row's segment, or -1."""
        spellings, rows = column.distinct
        return self.known.positions(map(fold, spellings))[rows]


class Segmented(NamedTuple):
    """Each row's position among the segments' names."""

    segments: Segments
    codes: Indices


class Split(NamedTuple):
    """Disjoint, non-empty sets of rows. Those that certify must be independent of each other."""

    calibrate: Indices
    certify: Indices
    test: Indices

    @classmethod
    def of(cls, n_rows: int, calibrate: float, test: float, seed: int, design: Design) -> Self:
        """`calibrate` and `test` are shares of the rows or, where there are any, of the groups."""
        if calibrate + test >= 1:
            raise ContractError(
                f"calibrate_share and test_share add up to {calibrate + test:g}, which leaves no "
                "rows to certify with. Lower one of them.",
                setting="test_share",
            )
        split = cls(*split_rows(n_rows, [calibrate, 1 - calibrate - test, test], seed, design))
        if not all(map(len, split)):
            noun = "rows" if design.groups is None else "groups"
            raise RefusalError(
                f"It takes at least 3 {noun} to calibrate, certify and test, and a few hundred to "
                f"certify a low risk, but these data have {count_groups(design.groups, n_rows)}. "
                f"Add labelled {noun}."
            )
        return split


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

    def answered(self, thresholds: Floats) -> Bools:
        """Which rows a rule with this threshold for each predicted class answers."""
        return (self.scored.confidence >= thresholds[self.scored.predicted]) & ~self.gated


def risk_curve(*parts: Part, predicted: int | None = None) -> RiskCurve:
    """Of the rows that pass the gate and, if `predicted` is given, predict that class."""
    confidence, correct = [], []
    for part in parts:
        rows = (
            ~part.gated if predicted is None else ~part.gated & (part.scored.predicted == predicted)
        )
        confidence.append(part.scored.confidence[rows])
        correct.append(part.correct[rows])
    return RiskCurve.of(np.concatenate(confidence), np.concatenate(correct))
