"""Sources carry the measure: weighted observations, or a density to integrate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from surecut.binning.checks import instance, matrix, row_weights, same_length
from surecut.binning.configs import Config
from surecut.binning.provenance import ScoreProvenance
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats

Function: TypeAlias = Callable[[Floats], Any]


@runtime_checkable
class ScoreProvider(Protocol):
    """Anything with a `provenance` and a method `score` from observations [N, D] to scores [N, P].

    It may also have a `schema`. `ScoreFunction` makes one from a function.
    """

    @property
    def provenance(self) -> ScoreProvenance: ...

    def score(self, observations: Any) -> Any:
        """The scores [N, P] of the observations.

        Parameters
        ----------
        observations
            Finite observations [N, D].
        """


@dataclass(frozen=True, eq=False, init=False)
class ObservationSample(Record):
    """Weighted observations, which a provider turns into scores.

    Parameters
    ----------
    observations
        Finite observations [N, D].
    weights
        Each row's weight [N], zero or more, with any importance ratio multiplied in.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ObservationSample([[0.5], [1.5]]).weights
    array([1., 1.])
    """

    observations: Floats
    weights: Floats

    def __init__(self, observations: Any, weights: Any = None) -> None:
        array = matrix(observations, "observations")
        self._settle(observations=array, weights=row_weights(weights, len(array)))


@dataclass(frozen=True)
class GaussLegendreConfig(Config):
    """The grid of an `IntegrationSource`.

    Parameters
    ----------
    order
        The nodes on each axis.
    max_points
        A grid with more points in all is refused.
    """

    order: int = 16
    max_points: int = 1_000_000


@dataclass(frozen=True, eq=False, init=False)
class IntegrationSource(Record):
    """A density over a box, integrated by Gauss–Legendre quadrature in place of a sample.

    Parameters
    ----------
    bounds
        Each axis's lower and upper end, [D, 2].
    density
        Maps points [N, D] to values [N]. It need not be normalised.
    quadrature
        The grid.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> source = sq.IntegrationSource([[0, 1]], density=lambda x: x[:, 0])
    >>> round(float(source.materialize().weights.sum()), 6)
    0.5
    """

    bounds: Floats
    density: Function
    quadrature: GaussLegendreConfig

    def __init__(
        self, bounds: Any, *, density: Function, quadrature: GaussLegendreConfig | None = None
    ) -> None:
        box = matrix(bounds, "bounds")
        if box.shape[1] != 2 or (box[:, 0] >= box[:, 1]).any():
            raise ContractError(
                f"bounds must give each axis a lower and a greater upper end, not {box.tolist()}."
            )
        self._settle(
            bounds=box,
            density=function(density, "density"),
            quadrature=instance(
                quadrature or GaussLegendreConfig(), GaussLegendreConfig, "quadrature"
            ),
        )

    def materialize(self) -> ObservationSample:
        """The grid, last axis fastest, weighted by quadrature and density. Not normalised."""
        order, axes = self.quadrature.order, len(self.bounds)
        if order**axes > self.quadrature.max_points:
            raise ContractError(
                f"Order {order} on {axes} axes makes {order**axes:,} points, and max_points is "
                f"{self.quadrature.max_points:,}. Lower the order, or use a sample."
            )
        nodes, masses = np.polynomial.legendre.leggauss(order)
        middles, halves = self.bounds.mean(axis=1, keepdims=True), np.diff(self.bounds) / 2
        grid = np.meshgrid(*(middles + halves * nodes), indexing="ij")
        points = np.stack(grid, axis=-1).reshape(-1, axes)
        density = row_weights(np.asarray(self.density(points)), len(points), "density values")
        volumes = reduce(np.multiply.outer, halves * masses).ravel()
        return ObservationSample(points, volumes * density)


def function(value: Function, name: str) -> Function:
    if not callable(value):
        raise ContractError(f"{name} must be a function, but it is a {type(value).__name__}.")
    return value


def as_sample(scores: Any, weights: Any = None, provenance: Any = None) -> ScoreSample:
    """A `ScoreSample` as it is, or one made of an array, list or data frame."""
    if isinstance(scores, ObservationSample | IntegrationSource):
        raise ContractError(
            f"This takes scores, not an {type(scores).__name__}. Call provider.score first."
        )
    if not isinstance(scores, ScoreSample):
        return ScoreSample(scores, weights, provenance=provenance)
    if weights is not None or provenance is not None:
        raise ContractError(
            "A ScoreSample carries its own weights and provenance. Leave those arguments out."
        )
    return scores


def source_scores(source: Any, provider: object) -> tuple[ScoreSample, str]:
    """The scores of any source, and the name of its kind."""
    if not isinstance(source, ObservationSample | IntegrationSource):
        if provider is None:
            return as_sample(source), "score_sample"
        raise ContractError(
            "A provider was given with a source that holds scores. Leave the provider out, or "
            "wrap the observations in an ObservationSample."
        )
    if not isinstance(provider, ScoreProvider):
        raise ContractError(
            f"An {type(source).__name__} needs a provider: an object with a provenance and a "
            "score(observations) method, such as ScoreFunction(function)."
        )
    observed = source.materialize() if isinstance(source, IntegrationSource) else source
    scores = provider.score(observed.observations)
    same_length(
        matrix(scores, "The provider's scores"), len(observed.weights), "The provider's result"
    )
    schema = getattr(provider, "schema", None)
    sample = ScoreSample(scores, observed.weights, schema=schema, provenance=provider.provenance)
    return sample, "observation_sample" if observed is source else "integration_source"
