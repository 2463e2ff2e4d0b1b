"""Weighted score vectors, and the names of their parameters."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from surecut.binning.checks import instance, matrix, row_weights
from surecut.binning.provenance import ScoreProvenance
from surecut.binning.records import Record
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Floats


@dataclass(frozen=True)
class ScoreSchema(Record):
    """The name of the parameter behind each score column.

    Parameters
    ----------
    parameters
        The names, in order. No two are equal.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ScoreSchema(("mu", "sigma")).index("sigma")
    1
    """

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
        """A parameter's column, counting from 0.

        Parameters
        ----------
        name
            The parameter's name.
        """
        if name not in self.parameters:
            raise ContractError(
                f"There is no parameter {quoted(name)}. Choose from {listed(self.parameters, 20)}."
            )
        return self.parameters.index(name)

    def select(self, *names: str) -> tuple[int, ...]:
        """The columns of these `names`, in the order given."""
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


@dataclass(frozen=True, eq=False, init=False)
class ScoreSample(Record):
    """Weighted score vectors. A row's score is the gradient of its log likelihood.

    Parameters
    ----------
    scores
        Finite numbers [N, P], a column for each parameter. A data frame's column names become the
        schema.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    schema
        The parameters' names, as a `ScoreSchema` or a list.
    provenance
        Where the scores came from.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ScoreSample([[1, 2], [3, 4]], schema=("mu", "sigma")).dimension
    2
    """

    scores: Floats
    weights: Floats
    provenance: ScoreProvenance
    schema: ScoreSchema | None

    def __init__(
        self,
        scores: Any,
        weights: Any = None,
        *,
        schema: Any = None,
        provenance: ScoreProvenance | None = None,
    ) -> None:
        array = matrix(scores, "scores")
        self._settle(
            scores=array,
            weights=row_weights(weights, len(array)),
            provenance=instance(provenance or ScoreProvenance(), ScoreProvenance, "provenance"),
            schema=as_schema(schema) or frame_schema(scores),
        )
        if self.schema and self.schema.dimension != self.dimension:
            raise ContractError(
                f"The schema names {self.schema.dimension} parameters, but the scores have "
                f"{self.dimension} columns."
            )
        point = self.provenance.reference_point
        if self.schema and point is not None and len(point) != self.dimension:
            raise ContractError(
                f"The schema names {self.dimension} parameters, but the provenance's reference "
                f"point has {len(point)} entries."
            )

    @property
    def dimension(self) -> int:
        return int(self.scores.shape[1])
