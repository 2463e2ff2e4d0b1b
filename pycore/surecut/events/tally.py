"""Sums over the events in small cells, from which any binning can be found and judged."""

from dataclasses import dataclass, fields, replace
from typing import Self

from surecut.events.grid import Axis
from surecut.events.likelihood import Likelihood
from surecut.events.templates import SQUARE, Templates
from surecut.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Tally:
    """The templates count labels, and the rest is what the scores predict.

    `grouped` is [bootstrap groups, cells, …], `by_donor` is [donors, cells, …], and `on_grid` is
    over the classifier's output. `modelled` [cells, parameters + 1] holds score sums and masses.
    `unbinned` is the information in the calibrated scores, and `promised` that in the classifier's.
    """

    grouped: Templates
    on_grid: Templates
    by_donor: Templates
    modelled: Floats
    unbinned: Floats
    promised: Floats

    def __add__(self, other: Self) -> Self:
        names = [each.name for each in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))

    def with_variances_times(self, factors: Floats) -> Self:
        """`factors` [classes] allow for events that are copies of each other."""
        scaled = {}
        for name in ("grouped", "on_grid", "by_donor"):
            scaled[name] = replace(getattr(self, name), sums=getattr(self, name).sums.copy())
            scaled[name].sums[..., SQUARE] *= factors
        return replace(self, **scaled)

    @property
    def templates(self) -> Templates:
        """Those of the cells."""
        return replace(self.grouped, sums=self.grouped.sums.sum(axis=0))


@dataclass(frozen=True, eq=False)
class Survey:
    """`axis` lays out the cells of `tally.on_grid`. Cells are joined `in_intervals`, or freely."""

    tally: Tally
    templates: Templates
    likelihood: Likelihood
    axis: Axis
    in_intervals: bool
    seed: int
