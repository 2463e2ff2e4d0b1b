"""Finding the cut-offs for label sets, and judging each test row by ones found without it."""

from dataclasses import dataclass

import numpy as np

from surecut.classifier.calibrated import Calibrated
from surecut.classifier.held_out import Part, Segmented
from surecut.classifier.outcomes import SetOutcome, Tally
from surecut.classifier.scorer import Scorer
from surecut.classifier.scores import ScoreFormat
from surecut.classifier.sets import TIE, Cutoffs, SetScore, SortedScores, row_cutoffs
from surecut.classifier.settings import Settings
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.tails import clopper_pearson_lower
from surecut.stats.conformal import coverage_range
from surecut.steps import Progress, Steps


@dataclass(frozen=True, eq=False)
class RankedSets:
    """The true labels' scores among all the rows that certify, and among each fold's."""

    fit: Calibrated
    whole: SortedScores
    folds: list[SortedScores]
    test_scores: Floats
    test_segments: Indices | None


@dataclass(frozen=True, eq=False)
class CutSets:
    """The test rows' label sets, before an answer joins each: that depends on the risk.

    `sizes`, `covered` and `lacks_answer` have an entry for each row. See also `SetOutcome`.
    """

    ranked: RankedSets
    cutoffs: Cutoffs
    floor: float
    sizes: Indices
    covered: Bools
    lacks_answer: Bools

    def with_answers(self, thresholds: Floats) -> SetOutcome:
        test, segments = self.ranked.fit.test, self.ranked.test_segments
        added = self.lacks_answer & test.answered(thresholds)
        covered = self.covered | (added & test.correct)
        n_segments = len(self.cutoffs.values)
        return SetOutcome(
            self.cutoffs,
            self.floor,
            sizes=np.bincount(self.sizes + added),
            by_class=Tally.of(test.labels, covered, len(thresholds)),
            by_segment=None if segments is None else Tally.of(segments, covered, n_segments),
            coverage=float(covered.mean()),
        )


def sets_skip_calibration(format: ScoreFormat, settings: Settings) -> bool:
    """Whether a calibrator that saw the certifying rows could reorder their labels' scores.

    That would make them unlike new rows, so the sets then use the model's own probabilities.
    """
    in_order = not format.is_confidence and settings.sets == "lac"
    return not (in_order or settings.calibration == "none" or format.layout == "outcome")


def rank_sets(
    fit: Calibrated, score: SetScore, per_class: bool, segmented: Segmented | None, raw: bool
) -> Steps[RankedSets]:
    yield Progress("Scoring the label sets")
    certify, test, format = fit.certify, fit.test, fit.scorer.format
    width = len(format.classes) if per_class else 1
    height = len(segmented.segments.names) if segmented else 1

    def probabilities(part: Part) -> Floats:
        return (Scorer.uncalibrated(format).score(part.values) if raw else part.scored)[0]

    def ranked(rows: Bools) -> SortedScores:
        # No class's own cut-off is about a label that has no column.
        rows = rows & (certify.labels >= 0) if per_class else rows
        segments = segmented.codes[certify.rows[rows]] if segmented else None
        return SortedScores.of(scores[rows], certify.labels[rows], width, segments, height)

    scores = score.of_labels(probabilities(certify), certify.labels)
    found = []
    for rows in (np.ones(len(scores), bool), *(fold.used for fold in fit.folds)):
        yield Progress("Scoring the label sets")
        found.append(ranked(rows))
    whole, *folds = found
    yield Progress("Scoring the label sets")
    test_scores = score.of_all(probabilities(test))
    test_scores[test.gated] = -np.inf
    test_segments = segmented.codes[test.rows] if segmented else None
    return RankedSets(fit, whole, folds, test_scores, test_segments)


def cut_sets(ranked: RankedSets, coverage: float, delta: float, strict: bool) -> Steps[CutSets]:
    yield from ()
    asked = coverage, delta if strict else None
    cutoffs, test, segments = ranked.whole.cutoffs(*asked), ranked.fit.test, ranked.test_segments
    limits = np.empty((len(test.rows), cutoffs.values.shape[1]))
    for fold, scores in zip(ranked.fit.folds, ranked.folds, strict=True):
        found = scores.cutoffs(*asked).values
        # Where it takes every row to find a cut-off, the rule's own stands in.
        found = np.where(np.isinf(found), cutoffs.values, found)
        limits[fold.judged] = row_cutoffs(
            found, None if segments is None else segments[fold.judged]
        )
    sets = ranked.test_scores <= limits + TIE
    rows, labels = np.arange(len(sets)), test.labels
    covered = sets[rows, labels] & (labels >= 0)
    fewest = np.argmin(np.where(np.isfinite(cutoffs.values), cutoffs.counts, np.inf))
    low, _ = coverage_range(
        int(cutoffs.ranks.flat[fewest]), int(cutoffs.counts.flat[fewest]), delta
    )
    known = ranked.fit.certify.labels >= 0
    if not known.all() and (limits.shape[1] > 1 or np.isinf(cutoffs.values).any()):
        # These cut-offs cover only the labels that have a column.
        low *= float(clopper_pearson_lower(known.sum(), len(known), delta))
    lacks_answer = ~sets[rows, test.scored.predicted]
    return CutSets(ranked, cutoffs, low, sets.sum(axis=1), covered, lacks_answer)
