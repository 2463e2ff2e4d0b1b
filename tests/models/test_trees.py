from dataclasses import replace

import numpy as np
import pytest

from surecut import ContractError
from surecut.desktop.trees import BoostingFamily, ForestFamily, fit_boosting, fit_forest
from surecut.desktop.trees_export import export_boosting, export_forest
from surecut.models import Examples, LogisticFamily, SparseMatrix
from surecut.models.selection import make_folds, select_predictor
from surecut.models.trees import FEWEST_CROWN_ROWS, ROWS_AT_ONCE, BoostedTrees, Forest, Trees
from surecut.steps import finish

FAMILIES = (LogisticFamily(), ForestFamily(), BoostingFamily())


@pytest.fixture
def ensemble():
    return pytest.importorskip("sklearn.ensemble")


@pytest.fixture
def two_trees():
    """One tree asks whether feature 1 exceeds 0.5 and then feature 0 exceeds 2; one is a leaf."""
    values = np.array([[1, 0], [0.5, 0.5], [0, 1], [0.2, 0.8]])
    children = np.array([[2, 1], [3, 4]])
    return Trees(np.array([0, 5]), np.array([1, 0]), np.array([0.5, 2]), children, values)


def test_a_forest_worked_by_hand(two_trees):
    rows = np.array([[9, 0.5], [2, 0.6], [2.1, 0.6]])
    expected = [[0.6, 0.4], [0.35, 0.65], [0.1, 0.9]]
    assert np.allclose(Forest(two_trees).probabilities(rows), expected)
    assert np.allclose(Forest(two_trees).probabilities(SparseMatrix.of(rows)), expected)


def test_a_split_compares_as_floating_point_numbers_do():
    edges = np.array([0, 1e-50, 1e-40, 0.1, float(np.float32(0.1)), 1, 3e38, 1e300])
    thresholds, count = np.append(edges, -edges), 2 * len(edges)
    with np.errstate(over="ignore"):
        near = thresholds.astype(np.float32)
    values = np.concatenate([near, np.nextafter(near, 9), np.nextafter(near, -9), [np.nan]])
    children = count + np.arange(2 * count).reshape(count, 2)
    sides = np.tile([[0.0], [1.0]], (count, 1))
    stumps = Trees(np.arange(count), np.zeros(count, int), thresholds, children, sides)
    for rows in (values[:, None], np.resize(values, (FEWEST_CROWN_ROWS + 1, 1))):
        assert (stumps.leaf_totals(rows, count) == (rows > thresholds)).all()


@pytest.mark.parametrize("most_splits", [0, 5, 300])
def test_many_rows_reach_the_leaves_that_each_would_alone(most_splits):
    """Nodes lead to any later ones, as a file may have it, so that paths merge and run deep."""
    rng = np.random.default_rng(most_splits)
    nodes = most_splits + 140
    later = np.arange(most_splits)[:, None] + rng.integers(1, 9, (most_splits, 2))
    features, thresholds = rng.integers(6, size=most_splits), rng.normal(size=most_splits).round(1)
    trees = Trees(rng.integers(nodes, size=135), features, thresholds, later, rng.random((140, 2)))
    distinct = rng.normal(size=(60, 6)).round(1).astype(np.float32).astype(float)

    def leaf(node, row):
        while node < most_splits:
            node = later[node, int(row[features[node]] > thresholds[node])]
        return trees.values[node - most_splits]

    leaves = np.array([[leaf(root, row) for root in trees.roots] for row in distinct])
    expected = leaves.reshape(60, -1, 3 * 2).sum(axis=1)
    rows = rng.integers(60, size=ROWS_AT_ONCE + 3)
    for matrix in (distinct[rows], SparseMatrix.of(distinct[rows])):
        np.testing.assert_allclose(trees.leaf_totals(matrix, 3), expected[rows], rtol=1e-13)


@pytest.mark.parametrize(
    "damage",
    [
        {"children": np.array([[2, 1], [0, 4]])},
        {"children": np.array([[0, 1], [3, 4]])},
        {"children": np.array([[2, 1], [3, 6]])},
        {"features": np.array([2, 0])},
        {"features": np.array([-1, 0])},
        {"roots": np.array([6])},
        {"roots": np.arange(0)},
        {"thresholds": np.array([np.nan, 2])},
        {"values": np.ones((4, 2))},
    ],
)
def test_damaged_trees_are_refused(two_trees, damage):
    with pytest.raises(ContractError, match="damaged"):
        Forest.unpack(Forest(replace(two_trees, **damage)).pack(), 2, 2)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_exported_trees_give_scikit_learns_probabilities(ensemble, blobs, n_classes):
    examples, new = blobs(n_classes, weighted=True), blobs(n_classes, rows=3000, seed=1).features
    columns = np.array([0, 2, 3, 5])
    rows = np.vstack([examples.features, new])
    inputs = rows[:, columns].astype(np.float32)
    for theirs, export, kind in [
        (ensemble.RandomForestClassifier(20), export_forest, Forest),
        (ensemble.HistGradientBoostingClassifier(max_iter=20), export_boosting, BoostedTrees),
    ]:
        theirs.set_params(random_state=0)
        theirs.fit(inputs[: len(examples)], examples.labels, examples.weights)
        ours = kind.unpack(export(theirs, columns).pack(), 6, n_classes)
        assert np.abs(ours.probabilities(rows) - theirs.predict_proba(inputs)).max() < 1e-12


def test_a_class_without_training_rows_keeps_its_column(ensemble):
    features = np.linspace(-1, 1, 100)[:, None]
    examples = Examples.of(features, np.where(features[:, 0] > 0, 2, 0), 3)
    for steps in (fit_forest(examples, 0), fit_boosting(examples, 30, 0)):
        probabilities = finish(steps).probabilities(np.array([[-0.8], [0.8]]))
        assert probabilities.argmax(axis=1).tolist() == [0, 2]
        assert probabilities[:, 1].max() < 1e-3


@pytest.mark.parametrize(
    ("boundary", "winners"), [(np.add, {"logistic"}), (np.multiply, {"forest", "boosting"})]
)
def test_the_family_that_suits_the_data_wins(ensemble, boundary, winners):
    features = np.random.default_rng(0).normal(size=(1600, 2))
    examples = Examples.of(features, (boundary(*features.T) > 0).astype(np.intp), 2)
    selection = finish(select_predictor(examples, FAMILIES))
    assert len(selection.trials) == 3
    assert selection.predictor.kind in winners


def test_trees_are_skipped_on_wide_embeddings(blobs):
    selection = finish(select_predictor(blobs(2, rows=400, width=700), FAMILIES))
    assert set(selection.skipped) == {"forest", "boosting"}


def test_folds_keep_each_group_on_one_side():
    groups = np.arange(200) // 4
    examples = Examples.of(groups[:, None].astype(float), np.arange(200) % 2, 2)
    folds = make_folds(examples, groups, seed=0)
    assert sum(len(fold.held_out) for fold in folds) == 200
    for fitted_on, held_out in folds:
        assert not np.isin(held_out.features, fitted_on.features).any()
