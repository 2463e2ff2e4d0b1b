"""What the score columns mean, and where the scores came from."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from surecut.binning.checks import instance
from surecut.binning.records import Record
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import finite_floats
from surecut.parameters import Choice

KINDS = ("unknown", "exact", "autodiff", "estimated_ratio", "custom_estimated")


@dataclass(frozen=True)
class ScoreSchema(Record):
    """The name of the parameter behind each score column, in order."""

    parameters: tuple[str, ...]

    def __post_init__(self) -> None:
        given: Any = self.parameters
        names = (given,) if isinstance(given, str) or not isinstance(given, Iterable) else (*given,)
        if not names or not all(isinstance(name, str) and name.strip() for name in names):
            raise ContractError(f"A schema needs one or more names, but was given {quoted(given)}.")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ContractError(f"Parameter names must be unique, but {listed(repeated)} repeats.")
        self._settle(parameters=tuple(map(str, names)))

    @property
    def dimension(self) -> int:
        return len(self.parameters)

    def index(self, name: str) -> int:
        if name not in self.parameters:
            raise ContractError(
                f"There is no parameter {quoted(name)}. Choose from {listed(self.parameters, 20)}."
            )
        return self.parameters.index(name)

    def select(self, *names: str) -> tuple[int, ...]:
        return tuple(self.index(name) for name in names)


def as_schema(schema: Any) -> ScoreSchema | None:
    """A schema may also be given as a plain list of names."""
    return schema if isinstance(schema, ScoreSchema | None) else ScoreSchema(schema)


def frame_schema(values: object) -> ScoreSchema | None:
    """The column names of a data frame, unless they are only positions."""
    names = tuple(getattr(values, "columns", ()))
    return ScoreSchema(names) if names and all(isinstance(name, str) for name in names) else None


def parameter_names(schema: ScoreSchema | None, dimension: int) -> tuple[str, ...]:
    return schema.parameters if schema else tuple(f"column {at}" for at in range(dimension))


@dataclass(frozen=True)
class RatioProvenance(Record):
    """How density ratios were estimated and turned into scores."""

    estimator: str | None = None
    parameterization: str | None = None
    coefficients: tuple[float, ...] | None = None
    reference_fractions: tuple[float, ...] | None = None
    reference_component: int | None = None
    training_priors: tuple[float, ...] | tuple[tuple[float, ...], ...] | None = None
    calibration: str | None = None
    deltas: tuple[float, ...] | None = None
    gauges: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        self._settle(**{name: _frozen(value) for name, value in vars(self).items()})


@dataclass(frozen=True)
class ScoreProvenance(Record):
    """Only "exact" and "autodiff" scores give the model's own Fisher information."""

    kind: str = "unknown"
    description: str | None = None
    reference_point: tuple[float, ...] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    ratio: RatioProvenance | None = None

    _derived = ("exact_fisher",)

    def __post_init__(self) -> None:
        Choice("kind", "Kind", "unknown", dict(zip(KINDS, KINDS, strict=True))).coerce(self.kind)
        if self.reference_point is not None:
            point = finite_floats(self.reference_point, "reference_point", 1)
            self._settle(reference_point=_frozen(point))
        if self.ratio is not None:
            instance(self.ratio, RatioProvenance, "ratio")
        self._settle(metadata=dict(self.metadata or {}))

    @property
    def exact_fisher(self) -> bool:
        return self.kind in ("exact", "autodiff")

    @property
    def information_kind(self) -> str:
        return "exact_fisher" if self.exact_fisher else "supplied_score_surrogate"

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Unknown keys are ignored."""
        ratio = saved.get("ratio")
        if ratio is not None:
            ratio = RatioProvenance(**_known(RatioProvenance, ratio))
        return cls(**{**_known(cls, saved), "ratio": ratio})


def _known(kind: type[Record], saved: Mapping[str, Any]) -> dict[str, Any]:
    return {item.name: saved[item.name] for item in fields(kind) if item.name in saved}


def _frozen(value: Any) -> Any:
    """Arrays and lists as nested tuples of plain numbers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
