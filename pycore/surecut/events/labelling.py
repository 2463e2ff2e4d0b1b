"""Which columns give an event's class and weights, and the templates that they fill."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from surecut.errors import RefusalError, listed, quoted
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats, Indices
from surecut.tables import Column, Table

# Squares of weights are summed, and those must neither overflow nor vanish.
LARGEST_WEIGHT = 1e100


class Variation(NamedTuple):
    """Two columns that replace the weight when a nuisance moves by one standard deviation."""

    name: str
    up: str
    down: str


@dataclass(frozen=True, eq=False)
class Events:
    """Each row's class, its weight, and its weights under each variation [rows, up and down]."""

    labelling: "Labelling"
    labels: Indices
    weights: Floats
    varied: Floats

    def fill(self, bins: Indices, n_bins: int) -> Templates:
        """The templates of these events, when event i falls in bin `bins[i]`."""
        classes = self.labelling.classes
        slots = bins * len(classes) + self.labels
        quantities = (self.weights != 0, self.weights, self.weights**2, *self.varied.T)
        sums = [np.bincount(slots, each, n_bins * len(classes)) for each in quantities]
        return Templates(
            classes,
            tuple(variation.name for variation in self.labelling.variations),
            np.stack(sums, axis=-1, dtype=np.float64).reshape(n_bins, len(classes), -1),
        )

    def class_sums(self, values: Floats) -> Floats:
        return np.bincount(self.labels, values, len(self.labelling.classes)).astype(np.float64)

    def balanced_weights(self) -> Floats:
        """The sizes of the weights, scaled to a total of 1 in every class."""
        self.labelling.require_positive(self.class_sums(self.weights))
        sizes = np.abs(self.weights)
        return sizes / self.class_sums(sizes)[self.labels]


class Labelling(NamedTuple):
    """How to read labelled events. `scales` multiply the weights of each class."""

    label: str
    classes: tuple[str, ...]
    scales: tuple[float, ...]
    weight: str | None = None
    variations: tuple[Variation, ...] = ()

    @property
    def varied_columns(self) -> list[str]:
        return [name for variation in self.variations for name in (variation.up, variation.down)]

    @property
    def columns(self) -> set[str]:
        """Every column that `read` reads."""
        return {self.label, *([self.weight] if self.weight else []), *self.varied_columns}

    def read(self, table: Table) -> Events:
        labels = table.column(self.label).labels_among(self.classes, "classes")
        scales = np.array(self.scales)[labels]
        weights = scales * _weights(table.column(self.weight)) if self.weight else scales
        varied = [scales * _weights(table.column(name)) for name in self.varied_columns]
        return Events(self, labels, weights, np.reshape(varied, (len(varied), table.n_rows)).T)

    def require_positive(self, yields: Floats) -> None:
        if empty := [name for name, size in zip(self.classes, yields, strict=True) if size <= 0]:
            raise RefusalError(
                f"The weights in column {quoted(self.weight)} add up to zero or less for "
                f"{listed(empty)}, and a template must be positive. Check the weight setting, or "
                "add more events."
            )

    @classmethod
    def from_manifest(cls, entries: Mapping[str, Any]) -> Self:
        classes = tuple(map(str, entries["classes"]))
        scales = tuple(map(float, entries["scales"]))
        if len(scales) != len(classes) or not all(0 < each < LARGEST_WEIGHT for each in scales):
            raise ValueError("every class needs a positive scale")
        weight = None if entries["weight"] is None else str(entries["weight"])
        variations = tuple(Variation(*map(str, each)) for each in entries["variations"])
        return cls(str(entries["label"]), classes, scales, weight, variations)


def _weights(column: Column) -> Floats:
    weights = column.numbers()
    column.refuse(np.abs(weights) > LARGEST_WEIGHT, "which is too large for a weight")
    return weights
