"""Cuts on one score that certify a recall, a false-positive rate or a precision.

Everything is read from one `RiskCurve`, in which a positive row counts as right: at each score,
`answered` rows are at or above it, and `errors` of those are negatives.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surecut.decisions.settings import Measure, Targets
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.stats.abstention import RiskCurve, certify_each
from surecut.stats.conformal import conformal_ranks
from surecut.steps import Steps

DECISIONS = ("clear", "review", "flag")
CLEAR, REVIEW, FLAG = range(3)


class Cuts(NamedTuple):
    """Clear a score below `low`, flag one at or above `high`, and send the rest to a person.

    They are equal unless the rule is one of triage. If nothing was certified they are infinite,
    and every row goes to a person.

    Examples
    --------
    >>> Cuts(0.2, 0.9).decide(np.array([0.1, 0.5, 0.9])).tolist()
    [0, 1, 2]
    """

    low: float = -math.inf
    high: float = math.inf

    @property
    def certified(self) -> bool:
        """Whether there is a promise."""
        return self.high < math.inf

    def decide(self, scores: Floats) -> Indices:
        """0 to clear, 1 to review and 2 to flag.

        Parameters
        ----------
        scores : array of float
        """
        return np.add(scores >= self.low, scores >= self.high, dtype=np.intp)


def certified_cuts(curves: Sequence[RiskCurve], targets: Targets) -> Steps[list[Cuts]]:
    """The cuts for each curve. With probability 1 - delta, those of one keep every promise."""
    found = []
    for measure, limit in targets.limits.items():
        found.append((yield from cuts_for(measure, curves, limit, targets.level)))
    pairs = zip(curves, found[0], found[-1], strict=True)
    return [_joined(curve, low, high, targets) for curve, low, high in pairs]


def cuts_for(
    measure: Measure, curves: Sequence[RiskCurve], limit: float, level: float
) -> Steps[Floats]:
    """Each curve's best cut that keeps one promise; infinite where none is certified."""
    if measure == "precision":
        certificates = yield from certify_each(curves, limit, level)
        return np.array([found.threshold for found in certificates])
    # A cut that k of n rows of a class are on the right side of has a true rate of
    # Beta(k, n + 1 - k), or better with ties. The rank is the least k for which that will do.
    counts = np.array([class_counts(curve)[measure == "recall"] for curve in curves], np.intp)
    ranks = conformal_ranks(counts, min(1 - limit, math.nextafter(1, 0)), level)
    cut = _keeping_positives if measure == "recall" else _sparing_negatives
    each = zip(curves, ranks.tolist(), counts.tolist(), strict=True)
    return np.array([cut(curve, rank) if rank <= n else math.inf for curve, rank, n in each])


def class_counts(curve: RiskCurve) -> tuple[int, int]:
    """The negatives, and the positives."""
    negatives = int(curve.errors[-1]) if curve.n_rows else 0
    return negatives, curve.n_rows - negatives


def trial(measure: Measure, decisions: Indices, positive: Bools) -> tuple[Bools, Bools]:
    """The rows that a promise is about, and those that break it."""
    if measure == "recall":
        return positive, decisions == CLEAR
    return (~positive, decisions == FLAG) if measure == "fpr" else (decisions == FLAG, ~positive)


def _keeping_positives(curve: RiskCurve, rank: int) -> float:
    """The score of the `rank`-th highest positive."""
    return float(curve.thresholds[np.searchsorted(curve.answered - curve.errors, rank)])


def _sparing_negatives(curve: RiskCurve, rank: int) -> float:
    """Just above the score of the `rank`-th lowest negative, since its ties must be spared too."""
    point = int(np.searchsorted(curve.errors, curve.errors[-1] - rank + 1))
    spared = float(curve.thresholds[point])
    gap = float(curve.thresholds[point - 1]) - spared if point else abs(spared) or 1.0
    # A short number, which survives being typed into another system.
    near = spared + gap / 1000
    short = (float(f"{spared / 2 + near / 2:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in short if spared < cut <= near), math.nextafter(spared, math.inf))


def _joined(curve: RiskCurve, low: float, high: float, targets: Targets) -> Cuts:
    if math.inf in (low, high):
        return Cuts()
    if low <= high:
        return Cuts(float(low), float(high))
    # One cut meets both. Precision is certified at `high` only, but the two rates hold between.
    if targets.fpr is not None:
        between = np.flatnonzero((curve.thresholds >= high) & (curve.thresholds <= low))
        gain = (curve.answered - 2 * curve.errors)[between]
        high = curve.thresholds[between[np.argmax(gain)]]
    return Cuts(float(high), float(high))
