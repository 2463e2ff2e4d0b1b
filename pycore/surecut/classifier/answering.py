"""Certifying the threshold for answers, and judging each test row by one found without it."""

from typing import NamedTuple

import numpy as np

from surecut.classifier.calibrated import Calibrated
from surecut.classifier.outcomes import AnswerOutcome, Outlook, Tally
from surecut.numerics.tails import clopper_pearson_lower
from surecut.stats.abstention import RiskCurve, certify_each
from surecut.stats.planner import cheapest_plan, nearest_certificate, plan
from surecut.steps import Progress, Steps


class Curves(NamedTuple):
    """Of all the rows that certify, and of those that each fold may use."""

    whole: RiskCurve
    folds: list[RiskCurve]


def rank_answers(fit: Calibrated, per_class: bool) -> Steps[list[Curves]]:
    """The curves of the rows that pass the gate: all together, or for each predicted class."""
    part, found = fit.certify, []
    confidence, passed = part.scored.confidence, ~part.gated
    for index in range(len(fit.scorer.format.classes) if per_class else 1):
        yield Progress("Ranking the confidences")
        rows = np.flatnonzero(passed & (part.scored.predicted == index) if per_class else passed)
        whole = fit.curve
        if per_class or fit.held_out != (part,):
            whole = yield from RiskCurve.ranking(confidence[rows], part.correct[rows])
        folds = []
        for some in (rows[fold.used[rows]] for fold in fit.folds):
            folds.append((yield from RiskCurve.ranking(confidence[some], part.correct[some])))
        found.append(Curves(whole, folds))
    yield Progress("Certifying a threshold")
    return found


def cut_answers(
    fit: Calibrated, curves: list[Curves], risk: float, delta: float, search: str
) -> Steps[AnswerOutcome]:
    test, n_classes = fit.test, len(fit.scorer.format.classes)
    asked = risk, delta / len(curves), search
    certified = []
    for each in curves:
        certificates = yield from certify_each([each.whole, *each.folds], *asked)
        certified.append([one.threshold for one in certificates])
    own, *by_fold = np.transpose(certified)
    thresholds = np.resize(own, n_classes)
    needed = np.empty(len(test.rows))
    for fold, found in zip(fit.folds, by_fold, strict=True):
        # Where it takes every row to certify anything, the rule's own threshold stands in.
        cuts = np.where(np.isinf(found), thresholds, found)
        needed[fold.judged] = cuts[test.scored.predicted[fold.judged]]
    answered = (test.scored.confidence >= needed) & ~test.gated
    counted = answered & np.isfinite(thresholds)[test.scored.predicted]
    tally = Tally.of(test.scored.predicted[counted], test.correct[counted], n_classes)
    bounds = clopper_pearson_lower(tally.hits, tally.rows, delta / n_classes)
    share = float(fit.held_out[-1].answered(thresholds).mean())
    return AnswerOutcome(thresholds, tally, bounds, share, answered)


def look_ahead(
    fit: Calibrated,
    certifying: RiskCurve,
    stuck: bool,
    share: float,
    risk: float,
    delta: float,
    search: str,
) -> Steps[Outlook]:
    yield from ()
    asked = plan(fit.curve, share, risk, delta, search)
    if not stuck:
        return Outlook(asked)
    cheapest = cheapest_plan(fit.curve, risk, delta, search)
    return Outlook(asked, cheapest, nearest_certificate(certifying, risk, delta, search))
