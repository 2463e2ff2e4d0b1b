"""Random forests and boosted trees as plain arrays, evaluated for many rows and trees at once."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from surecut.models.sparse import Matrix, SparseMatrix, dense
from surecut.models.tree_crown import Crown
from surecut.models.tree_walk import Walk
from surecut.numerics.arrays import Floats, Indices, runs
from surecut.numerics.cores import on_cores
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive

# Enough to repay each call to NumPy, and few enough to stay in the processor's cache.
ROWS_AT_ONCE = 4096
PATHS_AT_ONCE = 1 << 17
CROWNS_AT_ONCE = 128
# Fewer rows than this are sooner walked from the roots.
FEWEST_CROWN_ROWS = 2048
SAMPLED_ROWS = 128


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
        walk, n_rows = self._walk, features.shape[0]
        totals, crown = np.zeros((period, n_rows, self.values.shape[1])), None
        columns = walk.columns
        if isinstance(features, SparseMatrix):
            features, columns = dense(features, columns), np.arange(len(columns))
        if n_rows >= FEWEST_CROWN_ROWS:
            crown = Crown.of(walk, tree_inputs(features[:: n_rows // SAMPLED_ROWS], columns))

        def add(rows: slice) -> None:
            sums = totals[:, rows]
            for leaves in self._leaves(tree_inputs(features[rows], columns), crown, period):
                sums += self.values.take(leaves, axis=0).reshape(-1, *sums.shape).sum(axis=0)

        list(on_cores(add, runs(n_rows, ROWS_AT_ONCE)))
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

    def _leaves(
        self, inputs: NDArray[np.float32], crown: Crown | None, period: int
    ) -> Iterator[Indices]:
        """The leaf that each row reaches, [trees, rows], for a few periods of trees at a time."""
        walk, n_rows = self._walk, len(inputs)
        # A leaf with many values takes the room of several paths.
        paths = PATHS_AT_ONCE // (1 + self.values.shape[1] // 4)
        stride = period * max(1, paths // (period * n_rows))
        if crown is None:
            keys = walk.keys(inputs)
            for trees in runs(len(self.roots), stride):
                yield walk.reached(np.repeat(walk.roots[trees, None], n_rows, axis=1), keys)
            return
        passing = crown.passing(inputs)
        deeper = walk.keys(inputs) if walk.is_split[crown.exits].any() else None
        exits = walk.leaves[crown.exits] if deeper is None else crown.exits
        for many in runs(len(self.roots), stride * max(1, CROWNS_AT_ONCE // stride)):
            taken = crown.taken(many, passing, n_rows)
            for trees in runs(len(taken), stride):
                table = exits[many][trees]
                found = table.take(taken[trees] + np.arange(0, table.size, table.shape[1])[:, None])
                yield found if deeper is None else walk.reached(found, deeper)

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
