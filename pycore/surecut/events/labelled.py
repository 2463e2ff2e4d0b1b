"""Labelled, weighted events as arrays, and the templates that they fill."""

from dataclasses import dataclass

import numpy as np

from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Events:
    """Each row's class, its weight, and its weights under each variation [rows, up and down]."""

    classes: tuple[str, ...]
    variations: tuple[str, ...]
    labels: Indices
    weights: Floats
    varied: Floats

    def fill(self, bins: Indices, n_bins: int) -> Templates:
        """The templates of these events, when event i falls in bin `bins[i]`."""
        slots = bins * len(self.classes) + self.labels
        quantities = (self.weights != 0, self.weights, self.weights**2, *self.varied.T)
        sums = [np.bincount(slots, each, n_bins * len(self.classes)) for each in quantities]
        stacked = np.stack(sums, axis=-1, dtype=np.float64).reshape(n_bins, len(self.classes), -1)
        return Templates(self.classes, self.variations, stacked)

    def class_sums(self, values: Floats) -> Floats:
        return np.bincount(self.labels, values, len(self.classes)).astype(np.float64)

    def balanced_weights(self) -> Floats:
        """The sizes of the weights, scaled to a total of 1 in every class."""
        sizes = np.abs(self.weights)
        return sizes / self.class_sums(sizes)[self.labels]
