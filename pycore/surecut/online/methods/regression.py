"""A linear quantile regression on the latest rows of a stream, refitted a little at a time."""

from collections.abc import Sequence
from math import log, sqrt

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.online.state import Stateful

MEMORY = 2048
STEP_LENGTHS = np.array([[1.0], [0.3], [0.1], [0.02], [0.0]])
LEAST_SPREAD = 0.01


class QuantileRegression(Stateful):
    """Coefficients that minimise pinball loss at level 1 − alpha, plus a ridge penalty.

    Features and targets come divided by a unit, and the first feature is the constant 1.
    `spread` is about how far the fitted quantile must move to double or halve its tail.
    """

    saved = ("rows", "count", "coefficients", "spread")

    def __init__(self, n_features: int, alpha: float) -> None:
        self.alpha = alpha
        self.rows = np.zeros((MEMORY, 2 + n_features))
        self.count = 0
        self.coefficients = [0.0] * n_features
        self.spread = 0.1

    def add(self, target: float, unit: float, features: Sequence[float]) -> None:
        self.rows[self.count % MEMORY] = (target, log(unit), *features)
        self.count += 1

    def refit(self, ridge: float) -> None:
        """One Newton step on the loss with its corner rounded, shortened if it overshoots."""
        rows = self.rows[: self.count]
        features, importance = rows[:, 2:], _importance(rows[:, 1])
        coefficients = np.array(self.coefficients)
        penalty = np.full(len(coefficients), ridge)
        penalty[0] /= 10
        residuals = rows[:, 0] - features @ coefficients
        width = self._corner_width(np.abs(residuals))

        slope = np.clip(0.5 + residuals / (2 * width), 0, 1) - self.alpha
        descent = (slope * importance) @ features - penalty * coefficients
        corner = np.flatnonzero(np.abs(residuals) < width)
        curvature = matmul(features[corner].T * importance[corner], features[corner]) / (2 * width)
        damping = 5e-4 * curvature[0, 0]
        step = np.linalg.solve(curvature + np.diag(penalty + damping), descent)

        trials = coefficients + STEP_LENGTHS * step
        errors = residuals - STEP_LENGTHS * (features @ step)
        losses = (np.maximum(errors, 0) - self.alpha * errors) @ importance
        self.coefficients = trials[np.argmin(losses + trials**2 @ penalty / 2)].tolist()

    def _corner_width(self, distances: Floats) -> float:
        """A width that takes in about as many rows as lie in the tail. Also renews `spread`."""
        tail_rows = len(distances) * min(self.alpha, 1 - self.alpha)
        inside = int(tail_rows + sqrt(len(distances)) / 2)
        width = float(np.partition(distances, inside)[inside]) + 1e-6
        self.spread = max(width * tail_rows / inside, LEAST_SPREAD)
        return width


def _importance(log_units: Floats) -> Floats:
    """Rows from wild spells count for more, as they do in the loss, but at most double."""
    middle = len(log_units) // 2
    typical = np.partition(log_units, middle)[middle]
    return np.asarray(np.exp(np.minimum((log_units - typical) / 2, log(2))))
