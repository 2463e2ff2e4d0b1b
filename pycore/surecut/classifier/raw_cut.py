"""The rule's threshold, which is on calibrated confidence, as a cut on the model's own score."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from surecut.classifier.held_out import Part
from surecut.classifier.scorer import Scorer
from surecut.numerics.arrays import Bools, Floats

# These calibrators treat every class alike, and keep the order of two classes' confidences.
_SYMMETRIC = ("none", "temperature")


class RawCut(NamedTuple):
    """Answer where the model's own confidence is at least `threshold`.

    One score for two classes has two cuts as well: answer at or below `low`, and at or above
    `high`. It has no `threshold` if the calibrator has made them lopsided.
    """

    threshold: float | None
    low: float | None = None
    high: float | None = None


def raw_cut(scorer: Scorer, thresholds: Floats, parts: Sequence[Part]) -> RawCut | None:
    """None where no such cut exists, as when calibration reorders the rows of many classes."""
    format, method = scorer.format, scorer.calibrator.name
    symmetric = method in _SYMMETRIC and thresholds.min() == thresholds.max()
    if format.layout == "per_class":
        ordered = method == "none" or len(format.classes) == 2
        if not (symmetric and ordered and format.unit in ("probability", "percent")):
            return None
    elif format.is_confidence and thresholds.min() < thresholds.max():
        return None
    answered = np.concatenate([part.answered(thresholds) for part in parts])
    if format.layout == "per_class":
        tops = np.concatenate([part.values.max(axis=1) for part in parts])
        cut = _lowest_answered(tops, answered)
        return None if cut is None else RawCut(cut)

    def answers(scores: Floats, predicted: int) -> Bools:
        values = np.column_stack([np.zeros(len(scores)), scores])[:, -len(format.columns) :]
        scored = scorer.score_block(values)
        sure = scored.confidence >= thresholds[predicted]
        return np.asarray(sure & (scored.predicted == predicted))

    scores = np.concatenate([part.values[:, -1] for part in parts])
    if format.is_confidence:
        own = int(format.layout == "outcome")
        cut = _lowest_answered(scores, answered, lambda line: answers(line, own))
        return None if cut is None else RawCut(cut)
    second = np.concatenate([part.scored.predicted for part in parts]) == 1
    high = _lowest_answered(scores, answered & second, lambda line: answers(line, 1))
    low = _lowest_answered(-scores, answered & ~second, lambda line: answers(-line, 0))
    if high is None or low is None:
        return None
    mirrored = low if format.unit == "logit" else format.whole + low
    symmetric = symmetric and format.unit != "logprob"
    return RawCut(min(high, mirrored) if symmetric else None, -low + 0.0, high)


def _lowest_answered(
    scores: Floats, answered: Bools, answers: Callable[[Floats], Bools] | None = None
) -> float | None:
    """The cut above which these rows are answered, and below which none is; None if they mix.

    With `answers`, it is sought between the nearest rows on either side, to hold for new ones too.
    """
    lowest = float(scores.min(where=answered, initial=np.inf))
    below = float(scores.max(where=~answered, initial=-np.inf))
    if not below < lowest < np.inf:
        return None
    if answers is None or below == -np.inf:
        return lowest
    above = lowest
    for _ in range(9):
        line = np.linspace(below, above, 64)
        first = max(int(np.argmax(np.append(answers(line[:-1]), True))), 1)
        below, above = line[first - 1 : first + 1].tolist()
    # Confidences are rounded, which puts the edge a hair below the short number that it stands for.
    shorter = [float(f"{above:.8g}"), float(f"{lowest:.13g}")]
    return next((cut for cut in shorter if above <= cut <= min(above + 1e-10, lowest)), above)
