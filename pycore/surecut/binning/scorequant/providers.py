"""Providers carry the map from observations to scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np

from surecut.binning.checks import instance, matrix, positive, same_length
from surecut.binning.configs import ExecutionConfig
from surecut.binning.provenance import RatioProvenance, ScoreProvenance
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSchema, as_schema
from surecut.binning.scorequant.ratios import (
    IntensityParameterization,
    MixtureParameterization,
    ratios_from_posteriors,
    rounded_probabilities,
    scores_from_components,
    shares,
)
from surecut.binning.scorequant.sources import Function, function
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, finite_floats

Parameterization: TypeAlias = MixtureParameterization | IntensityParameterization


@dataclass(frozen=True, eq=False)
class ScoreFunction(Record):
    """A provider that gets its scores from your function.

    Parameters
    ----------
    function
        Maps observations [N, D] to scores [N, P].
    provenance
        Where the scores came from.
    schema
        The parameters' names, as a `ScoreSchema` or a list.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ScoreFunction(lambda x: x - 1).score([[3]])
    array([[2.]])
    """

    function: Function
    provenance: ScoreProvenance = field(default_factory=ScoreProvenance)
    schema: ScoreSchema | None = None

    def __post_init__(self) -> None:
        function(self.function, "function")
        self._settle(provenance=self.provenance or ScoreProvenance(), schema=as_schema(self.schema))

    def score(self, observations: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """The scores [N, P] of the observations.

        Parameters
        ----------
        observations
            Finite observations [N, D].
        execution
            Has no effect: this runs on NumPy.
        """
        return _called(self.function, observations, "The score function's result")


@dataclass(frozen=True, eq=False, init=False)
class LinearComponents(Record):
    """A model whose intensity is Σ θₖ·fₖ(x).

    Parameters
    ----------
    components
        The functions fₖ, each from [N, D] to [N], in a list or by name.
    coefficients
        The θₖ, in a list or by name.
    component_names
        Names for listed components.
    variables
        Names of the D columns of an observation.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> parts = {"flat": lambda x: x[:, 0] ** 0, "slope": lambda x: x[:, 0]}
    >>> model = sq.LinearComponents(parts, {"flat": 1, "slope": 1})
    >>> model.evaluate_components([[3]])
    array([[1., 3.]])
    """

    components: tuple[Function, ...]
    coefficients: tuple[float, ...]
    component_names: tuple[str, ...]
    variables: tuple[str, ...] | None

    _omitted = ("components",)

    def __init__(
        self,
        components: Mapping[str, Function] | Sequence[Function],
        coefficients: Any,
        component_names: Sequence[str] | None = None,
        variables: Sequence[str] | None = None,
    ) -> None:
        if isinstance(components, Mapping):
            component_names, components = list(components), list(components.values())
        numbered = [f"component_{at}" for at in range(len(components))]
        names = ScoreSchema(
            tuple(numbered if component_names is None else component_names)
        ).parameters
        if isinstance(coefficients, Mapping):
            if set(coefficients) != set(names):
                raise ContractError(
                    f"The coefficients name {listed(coefficients)}, not {listed(names)}."
                )
            coefficients = [coefficients[name] for name in names]
        theta = finite_floats(coefficients, "coefficients", 1)
        if not len(components) == len(theta) == len(names):
            raise ContractError(
                f"There are {len(components)} components, {len(theta)} coefficients and "
                f"{len(names)} names. Give each component one of each."
            )
        self._settle(
            components=tuple(function(item, "Each component") for item in components),
            coefficients=tuple(theta.tolist()),
            component_names=names,
            variables=None if variables is None else tuple(variables),
        )

    def evaluate_components(self, X: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """Every component at every observation, [N, K].

        Parameters
        ----------
        X
            Finite observations [N, D].
        execution
            Has no effect: this runs on NumPy.
        """
        observations = matrix(X, "observations")
        if self.variables is not None and observations.shape[1] != len(self.variables):
            raise ContractError(
                f"The model's variables are {listed(self.variables)}, but the observations have "
                f"{observations.shape[1]} columns."
            )
        columns = []
        for name, component in zip(self.component_names, self.components, strict=True):
            columns.append(finite_floats(component(observations), f"Component {name!r}", 1))
            same_length(columns[-1], len(observations), f"Component {name!r}")
        return np.stack(columns, axis=1)


@dataclass(frozen=True, eq=False, init=False)
class LinearComponentScore(Record):
    """A provider of the exact scores of a `LinearComponents` model, named after its components.

    Parameters
    ----------
    model
        The model.
    provenance
        Where the scores came from.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> parts = {"flat": lambda x: x[:, 0] ** 0, "slope": lambda x: x[:, 0]}
    >>> model = sq.LinearComponents(parts, {"flat": 1, "slope": 1})
    >>> sq.LinearComponentScore(model).score([[3]])
    array([[0.25, 0.75]])
    """

    model: LinearComponents
    provenance: ScoreProvenance

    def __init__(self, model: LinearComponents, provenance: ScoreProvenance | None = None) -> None:
        self._settle(
            model=instance(model, LinearComponents, "model"),
            provenance=provenance or ScoreProvenance("exact", "scores of a linear intensity"),
        )

    @property
    def schema(self) -> ScoreSchema:
        return ScoreSchema(self.model.component_names)

    def score(self, observations: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """The scores [N, P] of the observations.

        Parameters
        ----------
        observations
            Finite observations [N, D].
        execution
            Has no effect: this runs on NumPy.
        """
        components = self.model.evaluate_components(observations)
        return scores_from_components(components, self.model.coefficients)


@dataclass(frozen=True, eq=False, init=False)
class DensityRatioScore(Record):
    """A provider that gets its scores from density ratios.

    Parameters
    ----------
    ratio
        Maps observations [N, D] to ratios [N, K], up to a factor common to each row.
    parameterization
        A `MixtureParameterization` or an `IntensityParameterization`.
    provenance
        Where the scores came from.
    schema
        The parameters' names, as a `ScoreSchema` or a list.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> mixture = sq.MixtureParameterization([0.5, 0.5])
    >>> sq.DensityRatioScore(lambda x: x, mixture).score([[3, 1]])
    array([[1.]])
    """

    ratio: Function
    parameterization: Parameterization
    provenance: ScoreProvenance
    schema: ScoreSchema | None

    def __init__(
        self,
        ratio: Function,
        parameterization: Parameterization,
        *,
        provenance: ScoreProvenance | None = None,
        schema: Any = None,
    ) -> None:
        provenance = provenance or ScoreProvenance("estimated_ratio")
        declared = vars(_described(parameterization))
        known = {name: value for name, value in declared.items() if value is not None}
        record = replace(provenance.ratio or RatioProvenance(), **known)
        self._settle(
            ratio=function(ratio, "ratio"),
            parameterization=parameterization,
            provenance=replace(provenance, ratio=record),
            schema=as_schema(schema),
        )

    @classmethod
    def from_classifier(
        cls,
        predict: Function,
        class_priors: Any,
        parameterization: Parameterization,
        *,
        calibration: str | None = None,
        description: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        schema: Any = None,
    ) -> Self:
        """A provider from a calibrated classifier, whose posteriors over priors are ratios.

        Parameters
        ----------
        predict
            Maps observations [N, D] to probabilities [N, K].
        class_priors
            The classes' shares, or counts, in training.
        parameterization
            A `MixtureParameterization` or an `IntensityParameterization`.
        calibration
            How it was calibrated, for the provenance.
        description
            Free text for the provenance.
        metadata
            Plain values for the provenance.
        schema
            The parameters' names, as a `ScoreSchema` or a list.
        """
        priors = shares(positive(class_priors, "class_priors"))
        record = replace(
            _described(parameterization),
            estimator="calibrated_classifier",
            training_priors=tuple(priors),
            calibration=calibration,
            gauges=("training_mixture",) * len(priors),
        )
        if len(priors) != parameterization.n_components:
            raise ContractError(
                f"There are {len(priors)} priors for {parameterization.n_components} components."
            )
        provenance = ScoreProvenance("estimated_ratio", description, None, metadata or {}, record)
        ratio = partial(_classifier_ratios, function(predict, "predict"), priors)
        return cls(ratio, parameterization, provenance=provenance, schema=schema)

    def score(self, observations: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """The scores [N, P] of the observations.

        Parameters
        ----------
        observations
            Finite observations [N, D].
        execution
            Has no effect: this runs on NumPy.
        """
        return self.parameterization.scores(_called(self.ratio, observations, "ratios"))


@dataclass(frozen=True, eq=False, init=False)
class CentralLogRatioScore(Record):
    """A provider of central differences, from classifiers that tell θ − δ from θ + δ.

    The score is log(r₊/r₋) / 2δ, where each r is a posterior over its prior.

    Parameters
    ----------
    predict
        Maps observations to (minus, plus) probabilities [N, P, 2], or [N, 2] for one parameter.
    deltas
        Each parameter's step δ.
    class_priors
        The (minus, plus) shares in training, [2] or [P, 2].
    description
        Free text for the provenance.
    metadata
        Plain values for the provenance.
    schema
        The parameters' names, as a `ScoreSchema` or a list.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> provider = sq.CentralLogRatioScore(lambda x: [[0.2, 0.8]], 0.5, [1, 1])
    >>> provider.score([[0]]).round(3)
    array([[1.386]])
    """

    predict: Function
    deltas: Floats
    class_priors: Floats
    description: str | None
    metadata: Mapping[str, Any]
    schema: ScoreSchema | None

    def __init__(
        self,
        predict: Function,
        deltas: Any,
        class_priors: Any,
        *,
        description: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        schema: Any = None,
    ) -> None:
        steps = positive(np.atleast_1d(deltas), "deltas")
        priors = positive(np.atleast_2d(class_priors), "class_priors", 2)
        if priors.shape not in ((1, 2), (len(steps), 2)):
            raise ContractError(
                f"class_priors must have shape [2] or [{len(steps)}, 2], not {priors.shape}."
            )
        self._settle(
            predict=function(predict, "predict"),
            deltas=steps,
            class_priors=shares(np.broadcast_to(priors, (len(steps), 2))),
            description=description,
            metadata=dict(metadata or {}),
            schema=as_schema(schema),
        )

    @property
    def provenance(self) -> ScoreProvenance:
        record = RatioProvenance(
            estimator="calibrated_classifier",
            parameterization="central_log_ratio",
            training_priors=tuple(map(tuple, self.class_priors)),
            deltas=tuple(self.deltas),
        )
        return ScoreProvenance("estimated_ratio", self.description, None, self.metadata, record)

    def score(self, observations: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        """The scores [N, P] of the observations.

        Parameters
        ----------
        observations
            Finite observations [N, D].
        execution
            Has no effect: this runs on NumPy.
        """
        rows = matrix(observations, "observations")
        given = np.asarray(self.predict(rows))
        pairs = finite_floats(given[:, None] if given.ndim == 2 else given, "probabilities", 3)
        if pairs.shape != (needed := (len(rows), len(self.deltas), 2)) or pairs.min() <= 0:
            raise ContractError(
                f"predict must give positive probabilities of shape {needed}, but gave shape "
                f"{given.shape} with a least value of {pairs.min(initial=1):g}."
            )
        logs = np.log(rounded_probabilities(pairs, "probabilities") / self.class_priors)
        scores: Floats = (logs[..., 1] - logs[..., 0]) / (2 * self.deltas)
        return scores


def _called(mapping: Function, observations: Any, name: str) -> Floats:
    rows = matrix(observations, "observations")
    result = matrix(mapping(rows), name)
    same_length(result, len(rows), name)
    return result


def _classifier_ratios(predict: Function, priors: Floats, observations: Floats) -> Floats:
    return ratios_from_posteriors(predict(observations), priors)


def _described(parameterization: object) -> RatioProvenance:
    if not isinstance(parameterization, Parameterization):
        raise ContractError(
            "parameterization must be a MixtureParameterization or an IntensityParameterization."
        )
    return parameterization.description
