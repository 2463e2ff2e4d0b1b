"""Providers carry the map from observations to scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np

from surecut.binning.checks import instance, matrix, positive, same_length
from surecut.binning.configs import ExecutionConfig
from surecut.binning.ratios import (
    IntensityParameterization,
    MixtureParameterization,
    ratios_from_posteriors,
    rounded_probabilities,
    scores_from_components,
    shares,
)
from surecut.binning.records import Record
from surecut.binning.schema import RatioProvenance, ScoreProvenance, ScoreSchema, as_schema
from surecut.binning.sources import Function, function
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, finite_floats

Parameterization: TypeAlias = MixtureParameterization | IntensityParameterization


@dataclass(frozen=True, eq=False)
class ScoreFunction(Record):
    """Scores from a function [N, D] → [N, P]."""

    function: Function
    provenance: ScoreProvenance = field(default_factory=ScoreProvenance)
    schema: ScoreSchema | None = None

    def __post_init__(self) -> None:
        function(self.function, "function")
        self._settle(provenance=self.provenance or ScoreProvenance(), schema=as_schema(self.schema))

    def score(self, observations: Any, *, execution: ExecutionConfig | None = None) -> Floats:
        return _called(self.function, observations, "The score function's result")


@dataclass(frozen=True, eq=False, init=False)
class LinearComponents(Record):
    """An intensity Σ θₖ·fₖ(x). Give functions [N, D] → [N] and coefficients, listed or by name."""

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
        """Every component at every observation, [N, K]."""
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
    """The exact scores of a `LinearComponents` model, named after its components."""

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
        components = self.model.evaluate_components(observations)
        return scores_from_components(components, self.model.coefficients)


@dataclass(frozen=True, eq=False, init=False)
class DensityRatioScore(Record):
    """Scores from density ratios [N, D] → [N, K], known up to a factor common to a row."""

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
        """From calibrated posteriors, and the classes' shares or counts in training."""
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
        return self.parameterization.scores(_called(self.ratio, observations, "ratios"))


@dataclass(frozen=True, eq=False, init=False)
class CentralLogRatioScore(Record):
    """Central differences, from classifiers that tell θ − δ from θ + δ.

    `predict` gives (minus, plus) probabilities [N, P, 2], or [N, 2] for one parameter.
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
