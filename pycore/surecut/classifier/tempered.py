"""The commonest rule, a temperature on probabilities with LAC sets, applied without logarithms."""

from typing import NamedTuple, Self

import numpy as np

from surecut.classifier.blocks import FEW_CLASSES, laid_out
from surecut.classifier.calibration import Temperature
from surecut.classifier.scorer import CONFIDENCE_DIGITS, Scorer
from surecut.classifier.sets import least_in_lac
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.powers import HIGHEST_EXPONENT, raise_in_place

# With fewer scores than this, logarithms take less time than the shortcut's extra steps.
FEWEST_SCORES = 10_000
# How far apart, in proportion, a probability from here and one from logits may be.
_ERROR = 1e-14


class Tempered(NamedTuple):
    """softmax(ln p / T) is p ** `power` over the row's total, where `power` is 1 / T."""

    power: float
    floor: float

    @classmethod
    def of(cls, scorer: Scorer) -> Self | None:
        """None if the scorer is of another kind."""
        calibrator = scorer.calibrator
        if not (isinstance(calibrator, Temperature) and scorer.format.is_probability_per_class):
            return None
        power = 1 / calibrator.temperature
        return cls(power, scorer.floor) if power <= HIGHEST_EXPONENT else None

    def judge(self, shares: Floats, cutoffs: Floats) -> tuple[Indices, Floats, Bools, Bools]:
        """Each row's class, confidence and label set, and whether the `Scorer` must confirm them:
        its last bits decide between classes that all but tie, and which way a half is rounded."""
        weights = laid_out(shares, copy=True)
        raise_in_place(weights, self.power, self.floor)
        totals = np.einsum("ij->i", weights)
        sets = weights >= totals[:, None] * least_in_lac(cutoffs)
        predicted, top, tied = _leaders(weights)
        units = top / totals * 10.0**CONFIDENCE_DIGITS
        rounded = np.rint(units)
        on_edge = np.abs(units - rounded) > 0.5 - _ERROR * units
        return predicted, rounded / 10.0**CONFIDENCE_DIGITS, sets, tied | on_edge


def _leaders(weights: Floats) -> tuple[Indices, Floats, Bools]:
    """Each row's heaviest class, its weight, and whether another all but ties. Spoils `weights`."""
    n_rows, n_classes = weights.shape
    if n_classes < FEW_CLASSES:
        top = weights.max(axis=1)
        close = (weights >= (top * (1 - _ERROR))[:, None]).view(np.uint8)
        leaders = (close * np.arange(n_classes, dtype=np.uint8)).max(axis=1).astype(np.intp)
        return leaders, top, close.sum(axis=1, dtype=np.uint8) > 1
    leaders = weights.argmax(axis=1)
    cells = np.arange(n_rows), leaders
    top, weights[cells] = weights[cells], 0
    return leaders, top, weights.max(axis=1) >= top * (1 - _ERROR)
