"""How well probabilities agree with what happened."""

from dataclasses import dataclass

import numpy as np

from surecut.classifier.scorer import Scored
from surecut.numerics.arrays import Bools, Floats, Indices

_BINS = 10
# One confident mistake should not make the log loss infinite.
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False)
class Reliability:
    """Rows, mean confidence and accuracy in each occupied tenth of the range of confidence."""

    rows: Indices
    confidence: Floats
    accuracy: Floats

    @property
    def ece(self) -> float:
        """Expected calibration error: the mean gap between confidence and accuracy."""
        return float(np.average(np.abs(self.confidence - self.accuracy), weights=self.rows))


@dataclass(frozen=True, eq=False)
class Quality:
    """`nll` is the mean of -ln p(true class); `brier` the squared error summed over classes."""

    accuracy: float
    nll: float
    brier: float
    reliability: Reliability

    @property
    def ece(self) -> float:
        return self.reliability.ece


def reliability(confidence: Floats, correct: Bools) -> Reliability:
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.intp)
    rows = np.bincount(bins)
    used = rows > 0
    means = [np.bincount(bins, weights)[used] / rows[used] for weights in (confidence, correct)]
    return Reliability(rows[used], *means)


def quality(scored: Scored, labels: Indices) -> Quality:
    probabilities, correct = scored.probabilities, scored.predicted == labels
    of_truth = probabilities[np.arange(len(labels)), labels] * (labels >= 0)
    squares = np.einsum("ij,ij->i", probabilities, probabilities)
    return Quality(
        accuracy=float(correct.mean()),
        nll=float(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY))[labels >= 0].mean()),
        brier=float((squares - 2 * of_truth + 1).mean()),
        reliability=reliability(scored.confidence, correct),
    )
