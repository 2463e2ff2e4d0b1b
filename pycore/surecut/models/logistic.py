"""Multinomial logistic regression with an L2 penalty, on dense or sparse features."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.models.examples import Examples
from surecut.models.sparse import Matrix, column_squares
from surecut.numerics.arrays import Floats
from surecut.numerics.optimise import Objective, Preconditioner, minimise
from surecut.rulefile import Archive
from surecut.steps import Steps


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Class probabilities are the softmax of `features @ weights + intercepts`."""

    kind: ClassVar[str] = "logistic"

    weights: Floats
    intercepts: Floats

    def scores(self, features: Matrix) -> Floats:
        return features @ self.weights + self.intercepts

    def probabilities(self, features: Matrix) -> Floats:
        return softmax(self.scores(features))

    def pack(self) -> Archive:
        return Archive(self.kind, {}, vars(self))

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        weights = archive.floats("weights", width, n_classes)
        return cls(weights, archive.floats("intercepts", n_classes))


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def fit_logistic(
    examples: Examples,
    penalty: float = 1.0,
    *,
    start: LinearModel | None = None,
    tolerance: float = 1e-5,
) -> Steps[LinearModel]:
    """Minimise the summed, weighted log loss plus `penalty` / 2 times the squared weights."""
    shape = (examples.features.shape[1] + 1, examples.n_classes)
    minimum = yield from minimise(
        _objective(examples, penalty),
        np.vstack([start.weights, start.intercepts]) if start else np.zeros(shape),
        precondition=_preconditioner(examples, penalty),
        tolerance=tolerance,
        label="Fitting logistic regression",
    )
    return LinearModel(minimum.position[:-1], minimum.position[-1])


def _objective(examples: Examples, penalty: float) -> Objective:
    features, rows = examples.features, np.arange(len(examples))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[:-1]
        residuals = softmax(features @ weights + parameters[-1])
        loss = -examples.weights @ np.log(residuals[rows, examples.labels] + 1e-300)
        residuals[rows, examples.labels] -= 1
        residuals *= examples.weights[:, None]
        gradient = np.vstack([features.T @ residuals + penalty * weights, residuals.sum(axis=0)])
        return float(loss + penalty / 2 * np.vdot(weights, weights)), gradient

    return objective


def _preconditioner(examples: Examples, penalty: float) -> Preconditioner:
    squares = np.append(column_squares(examples.features, examples.weights), len(examples))
    inverse = 1 / (squares[:, None] * 0.2 / examples.n_classes + penalty)
    return lambda gradient: gradient * inverse
