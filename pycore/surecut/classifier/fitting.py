"""Calibrate, certify and test, in stages that a slider can skip when it does not change them."""

from collections.abc import Callable
from typing import Protocol, TypeVar, TypeVarTuple

import numpy as np

from surecut.classifier.answering import cut_answers, look_ahead, rank_answers
from surecut.classifier.calibrated import calibrate
from surecut.classifier.certification import Certification
from surecut.classifier.covering import cut_sets, rank_sets, sets_skip_calibration
from surecut.classifier.held_out import LabelledScores, Segmented
from surecut.classifier.rule import ClassifierRule
from surecut.classifier.sets import SetScore
from surecut.classifier.settings import Settings
from surecut.classifier.split import Split, calibrating_share
from surecut.steps import Steps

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
    shared = split.shares_calibration
    needed = calibrating_share(data.format, settings.calibration, search)
    assert not (shared and needed), "the promise would be void"
    fit = yield from stage(calibrate, data, split, settings.calibration)
    curves = yield from stage(rank_answers, fit, settings.per_class_risk)
    answers = yield from stage(cut_answers, fit, curves, settings.risk, delta, search)
    raw = shared and sets_skip_calibration(data.format, settings)
    ranking = SetScore.of(settings), settings.per_class, segmented, raw
    ranked = yield from stage(rank_sets, fit, *ranking)
    cut = yield from stage(cut_sets, ranked, settings.coverage, delta, settings.strict)
    sets = cut.with_answers(answers.thresholds)
    outlook = None
    if not settings.per_class_risk:
        asked = bool(np.isinf(answers.thresholds).all()), settings.answer, settings.risk, delta
        outlook = yield from stage(look_ahead, fit, curves[0].whole, *asked, search)
    rule = ClassifierRule(
        fit.scorer,
        settings,
        sets.cutoffs.values,
        answers.thresholds,
        segmented.segments if segmented else None,
        coverage_floor=None if data.format.layout == "outcome" else sets.floor,
        sets_hold_answers=True,
        uncalibrated_sets=raw,
    )
    evidence = fit.quality, fit.curve, sets, answers, outlook
    return Certification(rule, split, fit.held_out, fit.test, *evidence)
