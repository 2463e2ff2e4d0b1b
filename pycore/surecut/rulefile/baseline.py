"""How a rule behaved on its held-out rows, as counts. This lets any rule be a drift reference."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile.archive import Archive

if TYPE_CHECKING:
    from surecut.tables import Table

MOST_ROWS = 50_000
_STEPS = 256


class Signals(NamedTuple):
    """What a rule does with each row, which can be watched without labels.

    Attributes
    ----------
    name : str
        What `score` is: "confidence", "score", "similarity" or "prediction".
    score : array of float
        NaN for a row that the rule cannot read.
    answer : array of int
        Each row's position in `answers`.
    answers : tuple of str
        The classes or decisions. Empty where the rule gives none.
    abstain : array of bool
    """

    name: str
    score: Floats
    answer: Indices
    answers: tuple[str, ...]
    abstain: Bools


def counted_rows(scores: Floats) -> Indices:
    """The rows that a `Baseline` counts: evenly spaced among those that could be read.

    Given those rows alone, it keeps them all.
    """
    rows = np.flatnonzero(np.isfinite(scores))
    return rows[:: max(len(rows) - 1, 0) // MOST_ROWS + 1]


@dataclass(frozen=True, eq=False)
class Baseline:
    """Histograms of a rule's `Signals`, which hold no row.

    `scores` are multiples of `step`, and `counts` says how many rows were nearest to each.
    `name` is "confidence", of which only a fall is suspect, or else "score".

    Examples
    --------
    >>> sure = np.array([0.5, 0.75, 0.75])
    >>> signals = Signals("confidence", sure, np.array([0, 1, 1]), ("cat", "dog"), sure < 0.6)
    >>> baseline = Baseline.of(signals)
    >>> baseline.counts.tolist(), baseline.answer_counts.tolist(), baseline.abstained
    ([1, 2], [1, 2], 1)
    """

    name: str
    answers: tuple[str, ...]
    step: float
    scores: Floats
    counts: Indices
    answer_counts: Indices
    abstained: int

    @classmethod
    def of(cls, signals: Signals) -> Self | None:
        """Give rows that fitted nothing, one for each group. None if none could be read."""
        rows = counted_rows(signals.score)
        if not rows.size:
            return None
        low, high = np.quantile(signals.score[rows], [0.01, 0.99])
        # A power of two depends so little on these rows that it favours no side of a comparison.
        step = float(2 ** np.ceil(np.log2(((high - low) or abs(high) or 1.0) / _STEPS)))
        scores, counts = np.unique(np.rint(signals.score[rows] / step) * step, return_counts=True)
        name = "confidence" if signals.name == "confidence" else "score"
        empty = cls(name, signals.answers, step, scores, counts, rows[:0], 0)
        answers = signals.answer[rows] if signals.answers else rows[:0]
        return empty.recounted(answers, signals.abstain[rows])

    def recounted(self, answer: Indices, abstain: Bools) -> Self:
        """For a rule with the same scores, and these answers to the `counted_rows`."""
        answer_counts = np.bincount(answer, minlength=len(self.answers))
        return replace(self, answer_counts=answer_counts, abstained=int(np.count_nonzero(abstain)))

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    def rounded(self, scores: Floats) -> Floats:
        """New scores on the same grid."""
        return np.asarray(np.rint(scores / self.step) * self.step)

    def pack(self) -> Archive:
        arrays = {"scores": self.scores, "counts": self.counts, "answers": self.answer_counts}
        return Archive(
            "baseline",
            {key: getattr(self, key) for key in ("name", "answers", "step", "abstained")},
            arrays,
            version=2,
        )

    @classmethod
    def unpack(cls, archive: Archive, n_answers: int) -> Self:
        scores = archive.floats("scores", None)
        baseline = cls(
            "confidence" if archive.manifest["name"] == "confidence" else "score",
            tuple(map(str, archive.manifest["answers"])),
            float(archive.manifest["step"]),
            scores,
            archive.indices("counts", len(scores), least=1, below=MOST_ROWS + 1),
            archive.indices("answers", n_answers, below=MOST_ROWS + 1),
            int(archive.manifest["abstained"]),
        )
        size = baseline.size
        if not (
            0 < baseline.step < np.inf
            and len(baseline.answers) == n_answers
            and 0 < size <= MOST_ROWS
            and 0 <= baseline.abstained <= size
            and baseline.answer_counts.sum() == (size if n_answers else 0)
        ):
            raise archive.damaged("the counts of its held-out rows do not add up")
        return baseline

    @classmethod
    def within(cls, archive: Archive, n_answers: int) -> Self | None:
        """The part called "baseline", which a rule of format version 1 lacks."""
        present = "baseline" in archive.manifest
        return cls.unpack(archive.part("baseline"), n_answers) if present else None


@runtime_checkable
class Watchable(Protocol):
    """A rule that can be a drift reference. One from an earlier release has no `baseline`."""

    @property
    def baseline(self) -> Baseline | None: ...

    def signals(self, table: "Table") -> Signals: ...
