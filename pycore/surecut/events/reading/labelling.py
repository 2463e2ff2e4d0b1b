"""Which columns give an event's class and weights, and the templates that they fill."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from surecut.errors import RefusalError, listed, quoted
from surecut.events.labelled import Events
from surecut.numerics.arrays import Floats, Indices
from surecut.schema.events import observed_rows
from surecut.tables import Column, Table

# Squares of weights are summed, and those must neither overflow nor vanish.
LARGEST_WEIGHT = 1e100
OBSERVED = -1


class Variation(NamedTuple):
    """The columns that give an event's weight when a nuisance moves by one standard deviation.

    A blank cell, or a zero in both columns, leaves the event's weight as it is.

    Parameters
    ----------
    name
        The nuisance.
    up, down
        The columns at plus and at minus one standard deviation. Without `down`, the weight moves
        as far the other way.
    relative
        Whether the columns multiply the weight, in place of replacing it.

    Examples
    --------
    >>> from surecut.events import Variation
    >>> Variation("pileup", up="sf_up", down="sf_down", relative=True).columns
    ('sf_up', 'sf_down')
    """

    name: str
    up: str
    down: str | None = None
    relative: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.up, self.down) if self.down else (self.up,)

    def read(self, table: Table, nominal: Floats) -> Floats:
        """The weights up and down, [2, rows]."""
        values = np.array([_weights(table.column(name)) for name in self.columns])
        unfilled = np.isnan(values) | ((values == 0).all(axis=0) & bool(self.down))
        values = np.where(unfilled, nominal, values * nominal if self.relative else values)
        return values if self.down else np.vstack([values, 2 * nominal - values])


class Labelling(NamedTuple):
    """How to read labelled events from a table.

    Parameters
    ----------
    label
        The column of classes. Rows labelled `data` are observed events, and count for nothing.
    classes, scales
        The classes, and the factor on the weights of each.
    weight
        The column of weights, if there is one.
    variations
        The nuisances that change the weights.

    Examples
    --------
    >>> from surecut.events import Labelling
    >>> from surecut.tables import Table
    >>> table = Table.of({"process": ["s", "b", "data"], "w": [0.5, 3.0, 1.0]})
    >>> Labelling("process", ("s", "b"), scales=(2, 1), weight="w").read(table).weights
    array([1., 3., 0.])
    """

    label: str
    classes: tuple[str, ...]
    scales: tuple[float, ...]
    weight: str | None = None
    variations: tuple[Variation, ...] = ()

    @property
    def varied_columns(self) -> list[str]:
        return [name for variation in self.variations for name in variation.columns]

    @property
    def columns(self) -> set[str]:
        """Every column that `read` reads."""
        return {self.label, *([self.weight] if self.weight else []), *self.varied_columns}

    def read(self, table: Table) -> Events:
        labels = class_codes(table.column(self.label), self.classes)
        simulated, nominal = labels != OBSERVED, np.ones(table.n_rows)
        if self.weight:
            column = table.column(self.weight)
            nominal = _weights(column)
            column.refuse(np.isnan(nominal) & simulated, "where a weight is needed")
            nominal = np.nan_to_num(nominal)
        scales = np.array(self.scales)[labels] * simulated
        varied = np.reshape(
            [each.read(table, nominal) for each in self.variations], (-1, len(labels))
        )
        names = tuple(each.name for each in self.variations)
        return Events(
            self.classes, names, labels * simulated, scales * nominal, (scales * varied).T
        )

    def require_positive(self, yields: Floats) -> None:
        if empty := [name for name, size in zip(self.classes, yields, strict=True) if size <= 0]:
            raise RefusalError(
                f"The weights in column {quoted(self.weight)} add up to zero or less for "
                f"{listed(empty)}, and a template must be positive. Check the weight setting, or "
                "add more events.",
                setting="weight",
            )

    def to_manifest(self) -> dict[str, object]:
        variations = [each if each.relative else each[:3] for each in self.variations]
        return {**self._asdict(), "variations": variations}

    @classmethod
    def from_manifest(cls, entries: Mapping[str, Any]) -> Self:
        classes = tuple(map(str, entries["classes"]))
        scales = tuple(map(float, entries["scales"]))
        if len(scales) != len(classes) or not all(0 < each < LARGEST_WEIGHT for each in scales):
            raise ValueError("every class needs a positive scale")
        weight = None if entries["weight"] is None else str(entries["weight"])
        variations = tuple(
            Variation(str(name), str(up), None if down is None else str(down), any(relative))
            for name, up, down, *relative in entries["variations"]
        )
        return cls(str(entries["label"]), classes, scales, weight, variations)


def class_codes(column: Column, classes: Sequence[str]) -> Indices:
    """Each row's position among `classes`, or `OBSERVED`."""
    codes = column.codes_for(classes)
    if (codes < 0).any():
        strangers = (codes < 0) & ~observed_rows(column)
        column.refuse(strangers, f"which is none of the classes: {listed(classes)}")
    return codes


def _weights(column: Column) -> Floats:
    weights = column.numbers(missing=True)
    column.refuse(np.abs(weights) > LARGEST_WEIGHT, "which is too large for a weight")
    return weights
