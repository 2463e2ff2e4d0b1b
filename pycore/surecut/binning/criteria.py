"""The three things that bins can be asked to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from surecut.binning.checks import whole
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSchema
from surecut.errors import ContractError, listed, quoted

Interest: TypeAlias = int | str | Sequence[int] | Sequence[str]


@dataclass(frozen=True)
class DOptimality(Record):
    """The criterion det B, the determinant of the binned information.

    Every direction counts, none may be lost, and the parameters' units do not matter.
    """

    name: str = field(default="d_optimality", init=False)


@dataclass(frozen=True)
class NormalizedTrace(Record):
    """The criterion tr(F⁻¹B)/P, the mean share kept over the directions.

    k-means on whitened scores maximises it. It may give a direction up.
    """

    name: str = field(default="normalized_trace", init=False)


@dataclass(frozen=True, init=False)
class ProfiledDOptimality(Record):
    """D-optimality for some parameters, ψ, when the others, ν, are fitted too.

    The criterion is det(B_ψψ − B_ψν·B_νν⁻¹·B_νψ), also called Dₛ-optimality.

    Parameters
    ----------
    interest
        The parameters of interest, all by name or all by column, counting from 0.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.ProfiledDOptimality("mu").resolve(sq.ScoreSchema(("b", "mu"))).interest
    (1,)
    """

    interest: tuple[int, ...] | tuple[str, ...]
    name: str = field(default="profiled_d_optimality", init=False)

    def __init__(self, interest: Interest) -> None:
        given = np.array(interest, object).ravel().tolist()
        names = tuple(str(item) for item in given if isinstance(item, str))
        if not given or 0 < len(names) < len(given):
            raise ContractError(
                "interest must list one or more parameters, all by name or all by column, "
                f"but it is {quoted(given)}."
            )
        columns = [] if names else [whole("interest", 0).coerce(item) for item in given]
        chosen = (*names, *columns)
        if len(set(chosen)) < len(chosen):
            raise ContractError(f"interest repeats a parameter: {listed(chosen)}. List each once.")
        self._settle(interest=chosen)

    @property
    def named(self) -> bool:
        return isinstance(self.interest[0], str)

    @property
    def interest_indices(self) -> tuple[int, ...]:
        return tuple(int(column) for column in self.resolve(None).interest)

    def resolve(self, schema: ScoreSchema | None) -> "ProfiledDOptimality":
        """The same criterion with the columns of `schema` in place of names."""
        if not self.named:
            return self
        if schema is None:
            raise ContractError(
                f"interest names {listed(self.interest)}, but the scores have no schema. "
                "Give them a ScoreSchema, or give interest as column numbers."
            )
        return ProfiledDOptimality(schema.select(*map(str, self.interest)))

    def split(self, schema: ScoreSchema | None, dimension: int) -> tuple[list[int], list[int]]:
        """The columns of interest as given, and the nuisance columns in ascending order.

        There are `dimension` columns in all, which `schema` may name.
        """
        interest = list(self.resolve(schema).interest_indices)
        if max(interest) >= dimension:
            raise ContractError(
                f"interest asks for column {max(interest)}, but the scores have columns 0 to "
                f"{dimension - 1}."
            )
        if len(interest) == dimension:
            raise ContractError(
                "Every parameter is of interest, so there is no nuisance parameter to profile. "
                "Leave interest unset, or use DOptimality."
            )
        return interest, [column for column in range(dimension) if column not in interest]


Criterion: TypeAlias = DOptimality | NormalizedTrace | ProfiledDOptimality


def resolved(criterion: object, schema: ScoreSchema | None, dimension: int) -> Criterion:
    """A caller's criterion, D-optimality by default, with its interest as valid columns."""
    if not isinstance(criterion, Criterion | None):
        raise ContractError(
            "criterion must be DOptimality(), ProfiledDOptimality(interest) or NormalizedTrace(), "
            f"but it is {quoted(criterion)}."
        )
    if isinstance(criterion, ProfiledDOptimality):
        return ProfiledDOptimality(criterion.split(schema, dimension)[0])
    return criterion or DOptimality()


def criterion_from_dict(saved: Mapping[str, Any]) -> Criterion:
    if saved["name"] == ProfiledDOptimality.name:
        return ProfiledDOptimality(saved["interest"])
    for plain in (DOptimality(), NormalizedTrace()):
        if saved["name"] == plain.name:
            return plain
    raise ContractError(f"its criterion {quoted(saved['name'])} is unknown")
