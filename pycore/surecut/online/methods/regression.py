"""A linear quantile regression on the latest rows of a stream, refitted a little at a time."""

from math import log, sqrt
from typing import ClassVar

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.online.state import Stateful

# How many of the latest rows a regression is fitted to.
ROWS = 2048
STEP_LENGTHS = np.array([[1.0], [0.3], [0.1], [0.02], [0.0]])
LEAST_SPREAD = 0.01


class QuantileRegression(Stateful):
    """Coefficients that minimise pinball loss at level 1 − alpha, plus a ridge penalty.

    It minimises Σᵢ wᵢ ρ(yᵢ − θ·xᵢ) + ridge · |θ|² / 2, where ρ(e) = e · (1[e > 0] − alpha)
    (Koenker and Bassett, 1978). Features and targets come divided by a unit, and the first feature
    is the constant 1. `spread` is about how far the fitted quantile must move to double or halve
    its tail.
    """

    saved: ClassVar[tuple[str, ...]] = ("coefficients", "spread")

    def __init__(self, n_features: int, alpha: float) -> None:
        self.alpha = alpha
        self.coefficients = [0.0] * n_features
        self.spread = 0.1

    def refit(self, features: Floats, targets: Floats, weights: Floats, ridge: float) -> None:
        """One Newton step on the loss with its corner rounded, shortened if it overshoots."""
        coefficients = np.array(self.coefficients)
        penalty = np.full(len(coefficients), ridge)
        penalty[0] /= 10
        residuals = targets - features @ coefficients
        width = self._corner_width(np.abs(residuals))

        slope = np.clip(0.5 + residuals / (2 * width), 0, 1) - self.alpha
        descent = (slope * weights) @ features - penalty * coefficients
        corner = np.flatnonzero(np.abs(residuals) < width)
        curvature = matmul(features[corner].T * weights[corner], features[corner]) / (2 * width)
        damping = 5e-4 * curvature[0, 0]
        step = np.linalg.solve(curvature + np.diag(penalty + damping), descent)

        trials = coefficients + STEP_LENGTHS * step
        errors = residuals - STEP_LENGTHS * (features @ step)
        losses = (np.maximum(errors, 0) - self.alpha * errors) @ weights
        self.coefficients = trials[np.argmin(losses + trials**2 @ penalty / 2)].tolist()

    def _corner_width(self, distances: Floats) -> float:
        """A width that takes in about as many rows as lie in the tail. Also renews `spread`."""
        tail_rows = len(distances) * min(self.alpha, 1 - self.alpha)
        inside = int(tail_rows + sqrt(len(distances)) / 2)
        width = float(np.partition(distances, inside)[inside]) + 1e-6
        self.spread = max(width * tail_rows / inside, LEAST_SPREAD)
        return width


def importance(log_units: Floats) -> Floats:
    """Rows from wild spells count for more, as they do in the loss, but at most double."""
    middle = len(log_units) // 2
    typical = np.partition(log_units, middle)[middle]
    return np.asarray(np.exp(np.minimum((log_units - typical) / 2, log(2))))
