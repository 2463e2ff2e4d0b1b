"""From labelled pairs to the lowest cut-off with a certified precision."""

import math
from dataclasses import dataclass

import numpy as np

from surecut.numerics.tails import clopper_pearson_lower
from surecut.similarity.pairs import Pairs
from surecut.similarity.precision import Trial, precision_at
from surecut.similarity.rule import PRECISION, PREVALENCE, SimilarityRule
from surecut.stats.settings import DELTA
from surecut.steps import Progress, Steps

# A batch loses the promise once its matches are plainly rarer than this share of the prevalence.
_RARER = 0.8


@dataclass(frozen=True, eq=False)
class SimilarityFit:
    """A certified cut-off, and how it does on all the labelled pairs.

    Attributes
    ----------
    rule : SimilarityRule
    certified : bool
        If not, the rule accepts nothing.
    precision : float
        The measured share of accepted pairs that are true matches, at the rule's prevalence.
    recall, false_match_rate : float
        The shares of matches and of non-matches that are accepted.

    Examples
    --------
    >>> from surecut.similarity import certify
    >>> fit = certify([0.9, 0.1] * 100, [True, False] * 100)
    >>> fit.rule.cutoff, fit.precision, fit.recall
    (0.9, 1.0, 1.0)
    """

    rule: SimilarityRule
    pairs: Pairs
    trial: Trial
    precision: float
    recall: float
    false_match_rate: float

    @property
    def certified(self) -> bool:
        """Whether any cut-off has the precision."""
        return math.isfinite(self.rule.cutoff)


def certify_pairs(
    pairs: Pairs, precision: float, prevalence: float | None, delta: float
) -> Steps[SimilarityFit]:
    precision, delta = PRECISION.coerce(precision), DELTA.coerce(delta)
    share = pairs.match_share if prevalence is None else PREVALENCE.coerce(prevalence)
    as_in_use = prevalence is None and not pairs.share_items
    trial = pairs.whole_trial if as_in_use else pairs.remixed_trial
    yield Progress("Certifying a threshold")
    cutoff = yield from trial.cutoff(precision, share, delta)
    recall, false_matches = pairs.rates(cutoff)
    least = _least_accepted(pairs, cutoff, _RARER * share)
    rule = SimilarityRule(
        cutoff, precision, share, delta, pairs.column, pairs.dimension, pairs.mean, least
    )
    measured = precision_at(share, recall, false_matches)
    return SimilarityFit(rule, pairs, trial, float(measured), float(recall), float(false_matches))


def _least_accepted(pairs: Pairs, cutoff: float, prevalence: float) -> float:
    """A 99.9% lower bound on the share of pairs that the cut-off accepts at this prevalence."""
    sides = pairs.matches, pairs.others
    accepted = [len(side) - np.searchsorted(side, cutoff) for side in sides]
    rates = clopper_pearson_lower(accepted, list(map(len, sides)), 0.0005)
    return float(rates @ [prevalence, 1 - prevalence])
