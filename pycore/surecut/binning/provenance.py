"""Where the scores came from. A saved rule carries this record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from surecut.binning.checks import instance
from surecut.binning.records import Record
from surecut.numerics.arrays import finite_floats
from surecut.parameters import Choice

KINDS = ("unknown", "exact", "autodiff", "estimated_ratio", "custom_estimated")


@dataclass(frozen=True)
class RatioProvenance(Record):
    """A record of how density ratios were estimated and turned into scores. It changes no result.

    Attributes
    ----------
    estimator, calibration, training_priors
        The classifier, and the classes' shares in its training.
    parameterization, coefficients, reference_fractions, reference_component
        The model, and the point at which the scores were taken.
    deltas
        The steps of central differences.
    gauges
        What each ratio is a ratio to.
    """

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
    """A record of where scores came from, which is saved with the rule.

    Parameters
    ----------
    kind
        "exact", "autodiff", "estimated_ratio", "custom_estimated" or "unknown". Only the first two
        give the model's own Fisher information.
    description
        Free text.
    reference_point
        The parameters' values at which the scores were taken.
    metadata
        Plain values of your own.
    ratio
        For scores from density ratios, how those were made.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ScoreProvenance("autodiff").exact_fisher
    True
    """

    kind: str = "unknown"
    description: str | None = None
    reference_point: tuple[float, ...] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    ratio: RatioProvenance | None = None

    _derived = ("exact_fisher",)

    def __post_init__(self) -> None:
        Choice(
            "kind", "Kind", default="unknown", options=dict(zip(KINDS, KINDS, strict=True))
        ).coerce(self.kind)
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
        """The record that `to_dict` gave as `saved`. Unknown keys are ignored."""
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
