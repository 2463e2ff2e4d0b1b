"""Multinomial logistic regression with an L2 penalty, on dense or sparse features."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np

from surecut.models.examples import Examples
from surecut.models.sparse import Matrix, SparseMatrix, column_squares, product
from surecut.numerics.arrays import Floats, runs
from surecut.numerics.backend import (
    IN_BROWSER,
    NUMPY,
    Array,
    Backend,
    Namespace,
    matmul,
    select_backend,
)
from surecut.numerics.optimise import Preconditioner, minimise
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive
from surecut.steps import Steps

# A fit ends when a step would gain less than this share of the loss.
TOLERANCE = 3e-4
MEMORY = 5
# About p(1 - p) of the likeliest class, in a fitted model.
TYPICAL_CURVATURE = 0.1
# Up to this many dense features, inverting their scatter costs less than the steps it saves.
MAX_WHITENED = 400 if IN_BROWSER else 1600
SCATTER_ROWS = 2048
# Rows times features times classes from which a fit repays JAX. NumPy then takes about 6 s.
JAX_PRODUCTS = 1.2e9


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Class probabilities are the softmax of `features @ weights + intercepts`."""

    kind: ClassVar[str] = "logistic"

    weights: Floats
    intercepts: Floats

    def scores(self, features: Matrix) -> Floats:
        return product(features, self.weights) + self.intercepts

    def probabilities(self, features: Matrix) -> Floats:
        return softmax(self.scores(features))

    def pack(self) -> Archive:
        return Archive(self.kind, {}, vars(self))

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        weights = archive.floats("weights", width, n_classes)
        return cls(weights, archive.floats("intercepts", n_classes))


def fit_logistic(
    examples: Examples, penalty: float = 1.0, *, tolerance: float = TOLERANCE, backend: str = "auto"
) -> Steps[LinearModel]:
    """Minimise the summed, weighted log loss plus `penalty` / 2 times the squared weights.

    Parameters
    ----------
    examples
        The features, labels and weights.
    penalty
        The strength of the L2 penalty.
    tolerance
        The fit ends when a step would gain less than this share of the loss.
    backend
        "numpy", "jax" or "auto".
    """
    return LogisticSolver(examples, backend).fit(penalty, tolerance)


class LogisticSolver:
    """Prepares once what every fit to the same examples needs, whatever its penalty."""

    def __init__(self, examples: Examples, backend: str = "auto") -> None:
        features, weights = examples.features, examples.weights
        self._observed = np.vstack(examples.class_totals())
        self._mean = self._observed[:-1].sum(axis=1, keepdims=True) / len(examples)
        self._scatter = _scatter(examples, self._mean[:, 0])
        self._examples = examples
        runner = _backend_for(examples, backend)
        self._normaliser = partial(
            runner.compile(_log_normaliser), runner.put(features), runner.put(weights)
        )

    def fit(
        self, penalty: float, tolerance: float, start: LinearModel | None = None
    ) -> Steps[LinearModel]:
        minimum = yield from minimise(
            partial(self._loss, penalty),
            np.vstack([start.weights, start.intercepts]) if start else 0 * self._observed,
            precondition=self._preconditioner(penalty),
            tolerance=tolerance,
            memory=MEMORY,
            label="Fitting logistic regression",
        )
        return LinearModel(minimum.position[:-1], minimum.position[-1])

    def _loss(self, penalty: float, parameters: Floats) -> tuple[float, Floats]:
        """`parameters` holds the weights, with the intercepts as one more row."""
        weights = parameters[:-1]
        total, by_feature, by_class = self._normaliser(weights, parameters[-1])
        gradient = -self._observed
        loss = total + np.vdot(gradient, parameters) + penalty / 2 * np.vdot(weights, weights)
        gradient[:-1] += by_feature
        gradient[:-1] += penalty * weights
        gradient[-1] += by_class
        return float(loss), gradient

    def _preconditioner(self, penalty: float) -> Preconditioner:
        """The inverse Hessian, if every row and class had the same typical curvature."""
        curvature, mean = TYPICAL_CURVATURE / self._examples.n_classes, self._mean
        if self._scatter.ndim == 1:
            solve = partial(np.multiply, 1 / (curvature * self._scatter[:, None] + penalty))
        else:
            hessian = curvature * self._scatter + penalty * np.eye(len(mean))
            solve = partial(matmul, np.linalg.inv(hessian))

        def precondition(gradient: Floats) -> Floats:
            # Centring the features frees the weights from the intercepts.
            step = np.empty_like(gradient)
            step[:-1] = solve(gradient[:-1] - mean * gradient[-1])
            step[-1] = gradient[-1] / (curvature * len(self._examples)) - matmul(mean.T, step[:-1])
            return step

        return precondition


def _log_normaliser(
    xp: Namespace, features: Array, row_weights: Array, weights: Array, intercepts: Array
) -> tuple[Array, Array, Array]:
    """The weighted sum of log Σ exp(score) over rows, and its gradient in weights and intercepts.

    The log loss is this less the true classes' scores, which are linear in the parameters.
    """
    scores = product(features, weights)
    scores += intercepts
    top = scores.max(axis=1)
    scores -= top[:, None]
    expected = xp.exp(scores)
    totals = expected.sum(axis=1)
    expected *= (row_weights / totals)[:, None]
    return row_weights @ (top + xp.log(totals)), product(features.T, expected), expected.sum(axis=0)


def _scatter(examples: Examples, mean: Floats) -> Floats:
    """The centred features' weighted cross-products; only the diagonal, if they are many."""
    features, weights = examples.features, examples.weights
    if isinstance(features, SparseMatrix) or len(mean) > MAX_WHITENED:
        return np.maximum(column_squares(features, weights) - len(examples) * mean**2, 0)
    scatter = np.zeros((len(mean), len(mean)))
    for rows in runs(len(examples), SCATTER_ROWS):
        centred = (features[rows] - mean) * np.sqrt(weights[rows, None])
        scatter += matmul(centred.T, centred)
    return scatter


def _backend_for(examples: Examples, name: str) -> Backend:
    if isinstance(examples.features, SparseMatrix):
        return NUMPY
    cells = float(len(examples)) * examples.features.shape[1]
    return select_backend(name, cells * max(examples.n_classes, 10) >= JAX_PRODUCTS)
