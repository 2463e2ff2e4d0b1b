"""Random forests and gradient boosting: fitted by scikit-learn, and kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surecut.desktop.trees_export import export_boosting, export_forest
from surecut.errors import import_extra
from surecut.models.examples import Examples
from surecut.models.selection import Fold, Trial, held_out_score
from surecut.models.sparse import SparseMatrix, column_squares
from surecut.models.trees import BoostedTrees, Forest, tree_inputs
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

MAX_SPARSE_FEATURES = 200
FOREST_TREES = 100
FOREST_ROWS_PER_TREE = 20_000
# The numbers in all the leaves of a forest, which set the size of its file.
FOREST_VALUES = 1_500_000
MAX_ROUNDS = 400
GENTLE_TREES, FEWEST_GENTLE_ROUNDS = 150, 25
# Rounds times the learning rate.
GENTLE_TOTAL_RATE = 8.0
# Rows times features times trees per round. Past this, boosting takes minutes.
BOOSTING_WORK = 3e7
# With more numbers per row than this, as in embeddings, trees are slow and seldom win.
WIDE = 300
QUICK_ANYWAY = 50_000
MANY_CLASSES = 30


@dataclass(frozen=True)
class ForestFamily:
    kind: ClassVar[str] = Forest.kind

    def obstacle(self, examples: Examples) -> str | None:
        return _too_wide(examples)

    def tune(self, folds: Sequence[Fold], seed: int) -> Steps[Trial]:
        forests = []
        for fold in folds:
            forests.append((yield from fit_forest(fold.fitted_on, seed)))
        refit = partial(fit_forest, seed=seed)
        return Trial(held_out_score(forests, folds), f"{FOREST_TREES} trees", refit)


@dataclass(frozen=True)
class BoostingFamily:
    kind: ClassVar[str] = BoostedTrees.kind

    def obstacle(self, examples: Examples) -> str | None:
        features = min(examples.features.shape[1], MAX_SPARSE_FEATURES)
        if (
            examples.n_classes > 10
            and len(examples) * features * examples.n_classes > BOOSTING_WORK
        ):
            return f"too slow for {examples.n_classes:,} classes"
        return _too_wide(examples)

    def tune(self, folds: Sequence[Fold], seed: int) -> Steps[Trial]:
        """Add rounds until the held-out rows stop gaining."""
        models = []
        for fitted_on, held_out in folds:
            models.append((yield from fit_boosting(fitted_on, MAX_ROUNDS, seed, held_out)))
        rounds = round(np.mean([len(model.trees.roots) / len(model.baseline) for model in models]))
        refit = partial(fit_boosting, rounds=rounds, seed=seed)
        return Trial(held_out_score(models, folds), f"{rounds} rounds", refit)


def fit_forest(examples: Examples, seed: int) -> Steps[Forest]:
    yield Progress("Growing a random forest")
    columns = telling_columns(examples)
    forest = _ensemble().RandomForestClassifier(
        FOREST_TREES,
        min_samples_leaf=2,
        max_leaf_nodes=max(16, FOREST_VALUES // (FOREST_TREES * examples.n_classes)),
        max_samples=min(len(examples), FOREST_ROWS_PER_TREE),
        n_jobs=-1 if len(examples) > 5_000 else None,
        random_state=seed,
    )
    return export_forest(forest.fit(*_training_set(examples, columns)), columns)


def fit_boosting(
    examples: Examples, rounds: int, seed: int, watched: Examples | None = None
) -> Steps[BoostedTrees]:
    """At most `rounds` rounds: it stops once the `watched` rows' loss no longer falls."""
    yield Progress("Boosting trees")
    columns = telling_columns(examples)
    booster = _ensemble().HistGradientBoostingClassifier(
        max_iter=rounds,
        max_leaf_nodes=min(31, 6 + len(examples) // 250),
        min_samples_leaf=min(20, 1 + len(examples) // 20),
        l2_regularization=1.0,
        early_stopping=watched is not None,
        tol=1e-4,
        random_state=seed,
    )
    validation = {}
    if watched is not None:
        keys = ("X_val", "y_val", "sample_weight_val")
        validation = dict(zip(keys, _training_set(watched, columns), strict=True))
    return export_boosting(booster.fit(*_training_set(examples, columns), **validation), columns)


def fit_gentle_boosting(examples: Examples, seed: int) -> Steps[BoostedTrees]:
    """Boosting for an ensemble: small steps, each split among a few features, and no rows held out.

    A round grows a tree for each class, so that many classes get fewer and larger steps.
    """
    yield Progress("Boosting trees")
    columns, n_rows = telling_columns(examples), len(examples)
    rounds = max(GENTLE_TREES // (examples.n_classes - 1), FEWEST_GENTLE_ROUNDS)
    booster = _ensemble().HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=min(GENTLE_TOTAL_RATE / rounds, 0.2),
        max_leaf_nodes=min(31, 4 + n_rows // 500),
        min_samples_leaf=min(20, 1 + n_rows // 20),
        max_features=0.3,
        l2_regularization=5.0,
        early_stopping=False,
        random_state=seed,
    )
    inputs, labels, weights = _training_set(examples, columns)
    levels = int(np.clip(n_rows // 64, 63, 255))
    return export_boosting(booster.fit(coarsened(inputs, levels), labels, weights), columns)


def coarsened(inputs: NDArray[np.float32], levels: int) -> NDArray[np.float32]:
    """Each value moved to the nearest of at most `levels` quantiles of its feature.

    scikit-learn then splits midway between them, and skips its own weighted quantiles, which take
    longer than the boosting. A feature with few values keeps them all.
    """
    coarse = inputs.copy()
    for values in coarse.T:
        if len(np.unique(values)) > levels:
            kept = np.unique(
                np.quantile(values, (np.arange(levels) + 0.5) / levels, method="lower")
            )
            values[:] = kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, values)]
    return coarse


def telling_columns(examples: Examples) -> Indices:
    """The features that trees are given.

    Of sparse ones, those filled in most rows come first, then those that the class explains best.
    """
    features = examples.features
    if not isinstance(features, SparseMatrix):
        return np.arange(features.shape[1])
    totals, sizes = examples.class_totals()
    explained = (totals**2 / np.maximum(sizes, 1e-12)).sum(axis=1)
    explained -= totals.sum(axis=1) ** 2 / len(examples)
    merit = explained / np.maximum(column_squares(features, examples.weights), 1e-12)
    merit += np.bincount(features.columns, minlength=len(merit)) > len(examples) / 2
    return np.sort(np.argsort(-merit, kind="stable")[:MAX_SPARSE_FEATURES])


class _TrainingSet(NamedTuple):
    inputs: NDArray[np.float32]
    labels: Indices
    weights: Floats | None


def _training_set(examples: Examples, columns: Indices) -> _TrainingSet:
    """A class with no row gets one of almost no weight, so that every class keeps its place."""
    absent = np.setdiff1d(np.arange(examples.n_classes), examples.labels)
    inputs = tree_inputs(examples.features, columns)
    weights = np.append(examples.weights, np.full(len(absent), 1e-6))
    return _TrainingSet(
        np.pad(inputs, ((0, len(absent)), (0, 0)), "edge"),
        np.append(examples.labels, absent),
        None if (weights == 1).all() else weights,
    )


def _too_wide(examples: Examples) -> str | None:
    features = examples.features
    if isinstance(features, SparseMatrix):
        filled = len(features.values)
        # Many classes each need terms of their own, and the trees would see too few of them.
        starved = examples.n_classes > MANY_CLASSES and features.shape[1] > 10 * MAX_SPARSE_FEATURES
    else:
        filled, starved = int(np.count_nonzero(features)), False
    slow = filled > max(WIDE * len(examples), QUICK_ANYWAY)
    return f"ill suited to {features.shape[1]:,} features" if starved or slow else None


def _ensemble() -> Any:
    return import_extra("sklearn.ensemble", extra="desktop", purpose="Fitting trees")
