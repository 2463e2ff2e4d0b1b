"""Certifying cuts on all the rows, and judging each test row by cuts found without it."""

from dataclasses import dataclass

import numpy as np

from surecut.classifier.split import Fold, Split
from surecut.decisions.cuts import REVIEW, Cuts, certified_cuts, trial
from surecut.decisions.planning import Rates, Shortfall, shortfalls, with_more_rows
from surecut.decisions.settings import Measure, Targets
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.stats.abstention import RiskCurve
from surecut.steps import Progress, Steps


@dataclass(frozen=True, eq=False)
class Ranked:
    """Every row's score and class, and the curves of the rows that are not `gated`.

    `curves` are of those that certify, then of those that each fold may use. `measured` is of all
    that certify or, if the test rows are apart, of those.
    """

    scores: Floats
    positive: Bools
    gated: Bools
    split: Split
    folds: list[Fold]
    curves: list[RiskCurve]
    measured: RiskCurve

    def decide(self, cuts: Cuts, rows: Indices) -> Indices:
        return np.where(self.gated[rows], REVIEW, cuts.decide(self.scores[rows]))


@dataclass(frozen=True, eq=False)
class DecisionFit:
    """`decisions` are for the test rows, each by cuts that it had no say in."""

    ranked: Ranked
    targets: Targets
    cuts: Cuts
    decisions: Indices
    rates: Rates
    shortfalls: list[Shortfall]
    outlook: dict[int, Rates]

    def trial(self, measure: Measure) -> tuple[Indices, Bools]:
        """The test rows that a promise is about, and whether each breaks it."""
        rows = self.ranked.split.test
        counted, failed = trial(measure, self.decisions, self.ranked.positive[rows])
        return rows[counted], failed[counted]


def rank_scores(scores: Floats, positive: Bools, gated: Bools, split: Split) -> Steps[Ranked]:
    def curve(rows: Indices) -> Steps[RiskCurve]:
        rows = rows[~gated[rows]]
        return RiskCurve.ranking(scores[rows], positive[rows])

    yield Progress("Ranking the scores")
    folds = split.folds()
    curves = []
    for rows in (split.certify, *(split.certify[fold.used] for fold in folds)):
        curves.append((yield from curve(rows)))
    measured = curves[0] if split.is_cross_fitted else (yield from curve(split.test))
    return Ranked(scores, positive, gated, split, folds, curves, measured)


def fit_cuts(ranked: Ranked, targets: Targets) -> Steps[DecisionFit]:
    whole, test = ranked.curves[0], ranked.split.test
    cuts, *by_fold = yield from certified_cuts(ranked.curves, targets)
    decisions = np.empty(len(test), np.intp)
    for fold, found in zip(ranked.folds, by_fold, strict=True):
        # Where it takes every row to certify anything, the rule's own cuts stand in.
        decisions[fold.judged] = ranked.decide(
            found if found.certified else cuts, test[fold.judged]
        )
    rates = Rates.of(ranked.measured if ranked.measured.n_rows else whole, cuts)
    lacking = [] if cuts.certified else shortfalls(whole, targets)
    outlook = with_more_rows(whole, targets, cuts) if cuts.certified else {}
    return DecisionFit(ranked, targets, cuts, decisions, rates, lacking, outlook)
