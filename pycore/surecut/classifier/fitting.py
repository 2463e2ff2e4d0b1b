"""Calibrate, certify and test, in stages that a slider can skip when it does not change them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar, TypeVarTuple

import numpy as np

from surecut.classifier.certification import Certification
from surecut.classifier.held_out import LabelledScores, Part, Segmented, Split, risk_curve
from surecut.classifier.metrics import Quality, quality
from surecut.classifier.outcomes import AnswerOutcome, Outlook, SetOutcome, Tally
from surecut.classifier.rule import ClassifierRule
from surecut.classifier.scorer import Scorer
from surecut.classifier.sets import TIE, SetScore, SortedScores, row_cutoffs
from surecut.classifier.settings import Settings
from surecut.errors import RefusalError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.tails import clopper_pearson_lower
from surecut.stats.abstention import RiskCurve
from surecut.stats.conformal import coverage_range
from surecut.stats.planner import cheapest_plan, nearest_certificate, plan
from surecut.steps import Progress, Steps

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class StageRunner(Protocol):
    def __call__(
        self, stage: Callable[[*Arguments], Steps[T]], /, *arguments: *Arguments
    ) -> Steps[T]: ...


def _afresh(stage: Callable[[*Arguments], Steps[T]], /, *arguments: *Arguments) -> Steps[T]:
    return stage(*arguments)


def certify_steps(
    data: LabelledScores,
    split: Split,
    settings: Settings,
    segmented: Segmented | None = None,
    stage: StageRunner = _afresh,
) -> Steps[Certification]:
    """Fit and test a rule. `stage` may remember each stage's result by its arguments."""
    delta, search = settings.delta, settings.abstention
    fit = yield from stage(_calibrate, data, split, settings.calibration)
    ranked = yield from stage(_rank_sets, fit, SetScore.of(settings), settings.per_class, segmented)
    sets = yield from stage(_cut_sets, ranked, settings.coverage, delta, settings.strict)
    curves = yield from stage(_rank_answers, fit, settings.per_class_risk)
    answers = yield from stage(_cut_answers, fit, curves, settings.risk, delta, search)
    stuck = bool(np.isinf(answers.thresholds).all())
    outlook = None
    if not settings.per_class_risk:
        asked = settings.answer, settings.risk, delta, search
        outlook = yield from stage(_look_ahead, fit, curves[0], stuck, *asked)
    segments = segmented.segments if segmented else None
    rule = ClassifierRule(
        fit.scorer,
        settings,
        sets.cutoffs.values,
        answers.thresholds,
        segments,
        coverage_floor=sets.true_range[0] * (_known_share(fit, delta) if settings.per_class else 1),
    )
    parts = fit.certify, fit.test
    return Certification(rule, split, *parts, fit.quality, fit.test_curve, sets, answers, outlook)


def compare_calibrators(
    data: LabelledScores, split: Split, methods: tuple[str, ...]
) -> Steps[dict[str, Quality]]:
    """Each method's quality on the test rows, when fitted on the rows that calibrate."""
    yield Progress("Comparing the calibrators")
    qualities = {}
    test_values = data.values[split.test]
    for method in methods:
        scorer = yield from _fit_scorer(data, split, method)
        scored = yield from scorer.score_steps(test_values)
        qualities[method] = quality(scored, data.labels[split.test])
    return qualities


@dataclass(frozen=True, eq=False)
class _Calibrated:
    """`pooled_curve` joins the rows that certify and test: a plan is no guarantee."""

    scorer: Scorer
    certify: Part
    test: Part
    quality: Quality
    test_curve: RiskCurve
    pooled_curve: RiskCurve


@dataclass(frozen=True, eq=False)
class _RankedSets:
    certifying: SortedScores
    test_scores: Floats
    test_labels: Indices
    test_segments: Indices | None


def _known_share(fit: _Calibrated, delta: float) -> float:
    """A lower bound on the share of rows whose class is the model's, if any is not."""
    known = fit.certify.labels >= 0
    return 1.0 if known.all() else float(clopper_pearson_lower(known.sum(), len(known), delta))


def _fit_scorer(data: LabelledScores, split: Split, method: str) -> Steps[Scorer]:
    rows = split.calibrate
    if data.format.layout != "top_label":
        # No calibrator can give a probability to a class that has no score.
        rows = rows[data.labels[rows] >= 0]
    return Scorer.fit(data.format, data.values[rows], data.labels[rows], method)


def _calibrate(data: LabelledScores, split: Split, method: str) -> Steps[_Calibrated]:
    scorer = yield from _fit_scorer(data, split, method)
    parts = []
    for rows in (split.certify, split.test):
        values = data.values[rows]
        gated = np.zeros(len(rows), bool) if data.gated is None else data.gated[rows]
        parts.append(
            Part(rows, values, data.labels[rows], (yield from scorer.score_steps(values)), gated)
        )
    certify, test = parts
    yield Progress("Ranking the confidences")
    pooled = risk_curve(certify, test)
    yield Progress("Ranking the confidences")
    return _Calibrated(
        scorer, certify, test, quality(test.scored, test.labels), risk_curve(test), pooled
    )


def _rank_sets(
    fit: _Calibrated, score: SetScore, per_class: bool, segmented: Segmented | None
) -> Steps[_RankedSets]:
    yield Progress("Scoring the label sets")
    certify, test = fit.certify, fit.test
    width = len(fit.scorer.format.classes) if per_class else 1
    height, segments, test_segments = 1, None, None
    if segmented:
        height = len(segmented.segments.names)
        segments, test_segments = segmented.codes[certify.rows], segmented.codes[test.rows]
    scores = score.of_labels(certify.scored.probabilities, certify.labels)
    # No set holds an unknown class, and no class's own cut-off is about such a row.
    unknown = certify.labels < 0
    scores[unknown] = np.inf
    rows = ~unknown if per_class else slice(None)
    cells = None if segments is None else segments[rows]
    ranked = SortedScores.of(scores[rows], certify.labels[rows], width, cells, height)
    yield Progress("Scoring the label sets")
    test_scores = score.of_all(test.scored.probabilities)
    test_scores[test.gated] = -np.inf
    return _RankedSets(ranked, test_scores, test.labels, test_segments)


def _cut_sets(
    ranked: _RankedSets, coverage: float, delta: float, strict: bool
) -> Steps[SetOutcome]:
    yield from ()
    cutoffs = ranked.certifying.cutoffs(coverage, delta if strict else None)
    labels, segments = ranked.test_labels, ranked.test_segments
    sets = ranked.test_scores <= row_cutoffs(cutoffs.values, segments) + TIE
    covered = sets[np.arange(len(labels)), labels] & (labels >= 0)
    # A row of an unknown class is a miss of the class that it was taken for.
    labels = np.where(labels < 0, ranked.test_scores.argmin(axis=1), labels)
    if (np.isinf(cutoffs.values) & (cutoffs.ranks <= cutoffs.counts)).any():
        raise RefusalError(
            "Too many rows have a class that the model lacks for any label sets to reach a "
            f"coverage of {coverage:g}. Lower the coverage, or train again.",
            setting="coverage",
        )
    fewest = np.argmin(np.where(np.isfinite(cutoffs.values), cutoffs.counts, np.inf))
    return SetOutcome(
        cutoffs,
        coverage_range(int(cutoffs.ranks.flat[fewest]), int(cutoffs.counts.flat[fewest]), delta),
        sizes=np.bincount(sets.sum(axis=1)),
        by_class=Tally.of(labels, covered, sets.shape[1]),
        by_segment=None if segments is None else Tally.of(segments, covered, len(cutoffs.values)),
    )


def _rank_answers(fit: _Calibrated, per_class: bool) -> Steps[list[RiskCurve]]:
    yield Progress("Ranking the confidences")
    classes = range(len(fit.scorer.format.classes)) if per_class else [None]
    curves = [risk_curve(fit.certify, predicted=index) for index in classes]
    yield Progress("Certifying a threshold")
    return curves


def _cut_answers(
    fit: _Calibrated, curves: list[RiskCurve], risk: float, delta: float, search: str
) -> Steps[AnswerOutcome]:
    yield from ()
    test, n_classes = fit.test, len(fit.scorer.format.classes)
    found = [curve.certify(risk, delta / len(curves), search).threshold for curve in curves]
    thresholds = np.resize(found, n_classes)
    answered = test.answered(thresholds)
    tally = Tally.of(test.scored.predicted[answered], test.correct[answered], n_classes)
    bounds = clopper_pearson_lower(tally.hits, tally.rows, delta / n_classes)
    return AnswerOutcome(thresholds, tally, bounds, float(answered.mean()))


def _look_ahead(
    fit: _Calibrated,
    certifying: RiskCurve,
    stuck: bool,
    share: float,
    risk: float,
    delta: float,
    search: str,
) -> Steps[Outlook]:
    yield from ()
    asked = plan(fit.pooled_curve, share, risk, delta, search)
    if not stuck:
        return Outlook(asked)
    cheapest = cheapest_plan(fit.pooled_curve, risk, delta, search)
    return Outlook(asked, cheapest, nearest_certificate(certifying, risk, delta, search))
