"""Fitting the calibrator, and measuring it on rows that it has not seen."""

from dataclasses import dataclass

import numpy as np

from surecut.classifier.held_out import LabelledScores, Part, risk_curve
from surecut.classifier.metrics import Quality, quality
from surecut.classifier.scorer import Scored, Scorer
from surecut.classifier.split import Fold, Split
from surecut.numerics.arrays import Indices
from surecut.stats.abstention import RiskCurve
from surecut.steps import Progress, Steps

_CALIBRATOR_FOLDS = 2
# More rows than this change a calibrator too little to show in its figures.
_ENOUGH_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Calibrated:
    """`held_out` has each row that certifies or tests once, and `curve` is of all those."""

    scorer: Scorer
    certify: Part
    test: Part
    held_out: tuple[Part, ...]
    folds: list[Fold]
    quality: Quality
    curve: RiskCurve


def calibrate(data: LabelledScores, split: Split, method: str) -> Steps[Calibrated]:
    scorer = yield from _fitted(data, split.calibrate, method)
    certify = yield from _part(data, split.certify, scorer)
    held_out: tuple[Part, ...] = (certify,)
    if not split.is_cross_fitted:
        test = yield from _part(data, split.test, scorer)
        held_out += (test,)
    elif len(split.test) < len(split.certify):
        test = certify.take(np.searchsorted(split.certify, split.test))
    else:
        test = certify
    if split.shares_calibration and split.is_cross_fitted:
        measured = yield from _unseen_quality(data, split, method)
    else:
        measured = quality(test.scored, test.labels)
    yield Progress("Ranking the confidences")
    curve = yield from risk_curve(*held_out)
    return Calibrated(scorer, certify, test, held_out, split.folds(), measured, curve)


def compare_calibrators(
    data: LabelledScores, split: Split, methods: tuple[str, ...]
) -> Steps[dict[str, Quality]]:
    """Each method's quality on the test rows, when fitted without them."""
    yield Progress("Comparing the calibrators")
    qualities = {}
    for method in methods:
        qualities[method] = yield from _unseen_quality(data, split, method)
    return qualities


def _unseen_quality(data: LabelledScores, split: Split, method: str) -> Steps[Quality]:
    fits = [(split.calibrate, split.test)]
    if split.shares_calibration and len(split.certify) > 1:
        folds = split.folds(_CALIBRATOR_FOLDS)
        fits = [(split.certify[fold.used], split.test[fold.judged]) for fold in folds]
    pieces = []
    for used, judged in fits:
        if split.shares_calibration and len(used) > _ENOUGH_ROWS:
            used = np.random.default_rng(0).choice(used, _ENOUGH_ROWS, replace=False)
        scorer = yield from _fitted(data, used, method)
        pieces.append((yield from scorer.score_steps(data.values[judged])))
    scored = Scored(*map(np.concatenate, zip(*pieces, strict=True))) if pieces[1:] else pieces[0]
    return quality(scored, data.labels[np.concatenate([judged for _, judged in fits])])


def _fitted(data: LabelledScores, rows: Indices, method: str) -> Steps[Scorer]:
    return Scorer.fit(data.format, data.values[rows], data.labels[rows], method)


def _part(data: LabelledScores, rows: Indices, scorer: Scorer) -> Steps[Part]:
    values = data.values[rows]
    gated = np.zeros(len(rows), bool) if data.gated is None else data.gated[rows]
    return Part(rows, values, data.labels[rows], (yield from scorer.score_steps(values)), gated)
