"""What more labelled rows would buy. These are estimates, which take the rates seen to be true."""

import math
from typing import NamedTuple

import numpy as np

from surecut.decisions.cuts import Cuts, certified_cuts, class_counts, cuts_for
from surecut.decisions.settings import Measure, Targets
from surecut.numerics.arrays import Floats
from surecut.numerics.tails import clopper_pearson_lower
from surecut.stats.abstention import RiskCurve
from surecut.stats.planner import answers_needed, least_rows
from surecut.stats.settings import ABSTENTION
from surecut.steps import finish

_MULTIPLES = (2, 4, 10)
# With this many rows of each class, more would hardly move a cut.
_PLENTY = 20_000
# Nor would they with this many wrong flags, for each of which a precision's staircase takes a step.
_PLENTY_WRONG = 2_000
# The hopeful end of a plan takes the error at its lower bound, which fails this often.
_UNLUCKY = 0.1


class Rates(NamedTuple):
    """What some cuts do with labelled rows. A rate with no rows to count is NaN.

    `recall` counts the positives that are not cleared, and so includes those under review.
    """

    recall: float
    fpr: float
    precision: float
    flagged: float
    review: float

    @classmethod
    def of(cls, curve: RiskCurve, cuts: Cuts) -> "Rates":
        reach = np.searchsorted(-curve.thresholds, np.negative(cuts), "right")
        (kept, flagged), (kept_wrongly, false) = (
            np.where(reach > 0, counts[reach - 1], 0) for counts in (curve.answered, curve.errors)
        )
        negatives, positives = class_counts(curve)
        tops = kept - kept_wrongly, false, flagged - false, flagged, kept - flagged
        totals = positives, negatives, flagged, curve.n_rows, curve.n_rows
        return cls(*(float(a / b) if b else math.nan for a, b in zip(tops, totals, strict=True)))


class Shortfall(NamedTuple):
    """A promise that these rows cannot certify, and how many times as many rows would.

    That `multiple` is infinite if no number is known to do. For a precision it is an estimate, and
    `hopeful` would do if these rows were unlucky. `best` is the highest precision in sight.
    """

    measure: Measure
    multiple: float
    hopeful: float = math.inf
    best: float = math.nan


def shortfalls(curve: RiskCurve, targets: Targets) -> list[Shortfall]:
    found = []
    for measure, limit in targets.limits.items():
        if finish(cuts_for(measure, [curve], limit, targets.level))[0] < math.inf:
            continue
        if not (have := class_counts(curve)[measure != "fpr"]):
            found.append(Shortfall(measure, math.inf))
        elif measure != "precision":
            found.append(Shortfall(measure, least_rows(limit, targets.level) / have))
        else:
            found.append(_precision_shortfall(curve, limit, targets.level))
    return found


def _precision_shortfall(curve: RiskCurve, limit: float, level: float) -> Shortfall:
    """By the cut that needs the fewest rows, of those that find each tenth of the positives."""
    tenths = np.arange(1, 11) * class_counts(curve)[1] / 10
    points = np.searchsorted(curve.answered - curve.errors, tenths)
    flags, seen = curve.answered[points], curve.errors[points] / curve.answered[points]
    # The best-looking of several cuts was lucky, so each is charged a third of an error more.
    errors = seen + np.minimum(1 / flags, (limit - seen).clip(0)) / 3
    hoped = clopper_pearson_lower(curve.errors[points], flags, _UNLUCKY)

    def multiple(rates: Floats) -> float:
        needed = (
            answers_needed(rate, count / curve.n_rows, limit, level, ABSTENTION.default) / count
            for rate, count in zip(rates.tolist(), flags.tolist(), strict=True)
        )
        return float(min(needed))

    return Shortfall("precision", multiple(errors), multiple(hoped), float(1 - seen.min()))


def with_more_rows(curve: RiskCurve, targets: Targets, cuts: Cuts) -> dict[int, Rates]:
    """For a few multiples of the rows, which certify `cuts`, the rates that theirs would have."""
    found = {1: Rates.of(curve, cuts)}
    wrong = (
        int(curve.errors[curve.thresholds >= cuts.high].max(initial=0)) if targets.precision else 0
    )
    for multiple in _MULTIPLES:
        if multiple * min(class_counts(curve)) <= _PLENTY and multiple * wrong <= _PLENTY_WRONG:
            counts = (multiple * each for each in (curve.answered, curve.errors))
            (more,) = finish(certified_cuts([RiskCurve(curve.thresholds, *counts)], targets))
            if more.certified:
                found[multiple] = Rates.of(curve, more)
    return found
