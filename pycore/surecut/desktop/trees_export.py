"""scikit-learn's fitted ensembles as the plain arrays that `surecut.models` evaluates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from surecut.models.trees import BoostedTrees, Forest, Trees
from surecut.numerics.arrays import Bools, Floats, Indices


class _Nodes(NamedTuple):
    """One tree's nodes, root first. A row goes left when its feature is at most the threshold."""

    is_leaf: Bools
    features: Indices
    thresholds: Floats
    left: Indices
    right: Indices
    values: Floats


def export_forest(forest: Any, columns: Indices) -> Forest:
    """From a `RandomForestClassifier` that was fitted on these columns of the features."""
    trees = [
        _Nodes(
            tree.children_left < 0,
            tree.feature,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            tree.value[:, 0],
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return Forest(_joined(trees, columns))


def export_boosting(booster: Any, columns: Indices) -> BoostedTrees:
    """From a `HistGradientBoostingClassifier`, which offers no public view of its trees."""
    trees = [
        _Nodes(
            nodes["is_leaf"] > 0,
            nodes["feature_idx"],
            nodes["num_threshold"],
            nodes["left"],
            nodes["right"],
            nodes["value"][:, None],
        )
        for nodes in (tree.nodes for per_class in booster._predictors for tree in per_class)
    ]
    return BoostedTrees(_joined(trees, columns), booster._baseline_prediction.ravel())


def _joined(trees: Sequence[_Nodes], columns: Indices) -> Trees:
    sizes = [len(tree.is_leaf) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    nodes = _Nodes(*map(np.concatenate, zip(*trees, strict=True)))
    splits = ~nodes.is_leaf
    children = np.column_stack([nodes.left, nodes.right]) + np.repeat(roots, sizes)[:, None]
    renumbered = np.argsort(np.argsort(nodes.is_leaf, kind="stable"))
    return Trees(
        renumbered[roots],
        columns[nodes.features[splits]],
        nodes.thresholds[splits],
        renumbered[children[splits]],
        nodes.values[nodes.is_leaf],
    )
