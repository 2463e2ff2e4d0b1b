"""Random forests and boosted trees as plain arrays, evaluated for many rows and trees at once."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from surecut.models.sparse import Matrix, dense
from surecut.models.tree_walk import Walk
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive

# Few enough for the rows, and the trees that they are walking, to stay in the processor's cache.
ROWS_AT_ONCE = 1024
PATHS_AT_ONCE = 1 << 15


def tree_inputs(features: Matrix, columns: Indices) -> NDArray[np.float32]:
    """Trees see single precision, which hides the last-digit differences between machines."""
    return dense(features, columns).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes are numbered splits first, then leaves, and a child always follows its parent.

    Split i leads to `children[i, 1]` if feature `features[i]` exceeds `thresholds[i]`, and
    otherwise to `children[i, 0]`. `values` has one row per leaf.
    """

    roots: Indices
    features: Indices
    thresholds: Floats
    children: Indices
    values: Floats

    def leaf_totals(self, features: Matrix, period: int = 1) -> Floats:
        """Leaf values summed over every `period`-th tree: [rows, period * values per leaf]."""
        walk = self._walk
        inputs = tree_inputs(features, walk.columns)
        totals = np.zeros((period, len(inputs), self.values.shape[1]))
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            block, sums = walk.keys(inputs[rows]), totals[:, rows]
            stride = period * max(1, PATHS_AT_ONCE // (period * len(block)))
            for first in range(0, len(self.roots), stride):
                leaves = walk.reached(slice(first, first + stride), block)
                sums += self.values.take(leaves, axis=0).reshape(-1, *sums.shape).sum(axis=0)
        return np.hstack(list(totals))

    def pack(self, kind: str) -> Archive:
        return Archive(kind, {}, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def unpack(cls, archive: Archive, width: int, values_per_leaf: int) -> Self:
        thresholds = archive.floats("thresholds", None)
        values = archive.floats("values", None, values_per_leaf)
        splits, nodes = len(thresholds), len(thresholds) + len(values)
        roots = archive.indices("roots", None, below=nodes)
        children = archive.indices("children", splits, 2, below=nodes)
        if not 0 < len(roots) <= len(values) or (children <= np.arange(splits)[:, None]).any():
            raise archive.damaged("its trees have no root, or a branch that leads backwards")
        features = archive.indices("features", splits, below=width)
        return cls(roots, features, thresholds, children, values)

    @cached_property
    def _walk(self) -> Walk:
        return Walk.of(self.roots, self.features, self.thresholds, self.children)


@dataclass(frozen=True, eq=False)
class Forest:
    """Each leaf holds class shares, and the forest gives their mean."""

    kind: ClassVar[str] = "forest"

    trees: Trees

    def probabilities(self, features: Matrix) -> Floats:
        return self.trees.leaf_totals(features) / len(self.trees.roots)

    def pack(self) -> Archive:
        return self.trees.pack(self.kind)

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        trees = Trees.unpack(archive, width, n_classes)
        if (trees.values < 0).any() or not np.allclose(trees.values.sum(axis=1), 1):
            raise archive.damaged("a leaf's class shares do not sum to 1")
        return cls(trees)


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """The trees add, in turn, to one class's score each. Two classes share one score."""

    kind: ClassVar[str] = "boosting"

    trees: Trees
    baseline: Floats

    def probabilities(self, features: Matrix) -> Floats:
        scores = self.baseline + self.trees.leaf_totals(features, len(self.baseline))
        return softmax(np.pad(scores, ((0, 0), (1, 0))) if len(self.baseline) == 1 else scores)

    def pack(self) -> Archive:
        trees = self.trees.pack(self.kind)
        return replace(trees, arrays={**trees.arrays, "baseline": self.baseline})

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        trees = Trees.unpack(archive, width, 1)
        baseline = archive.floats("baseline", 1 if n_classes == 2 else n_classes)
        if len(trees.roots) % len(baseline):
            raise archive.damaged("its classes do not all have the same number of trees")
        return cls(trees, baseline)
