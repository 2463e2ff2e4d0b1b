import numpy as np
import pytest

from surecut.stats.copies import copy_groups, row_keys


def scored(n, digits, seed):
    """A calibrated score, rounded, and whether its prediction is wrong."""
    rng = np.random.default_rng(seed)
    score = 1 / (1 + np.exp(-rng.normal(0, 4, n)))
    return score.round(digits), (score > 0.5) != (rng.random(n) < score)


def counted(score, wrong, rows):
    groups = copy_groups([score[rows]], wrong[rows])
    return len(rows) if groups is None else len(set(groups.tolist()))


@pytest.mark.parametrize("n", [100, 1000, 10_000])
@pytest.mark.parametrize("digits", [1, 2, 3, 4, 6])
def test_chance_ties_all_count_and_a_repeated_table_counts_once(digits, n):
    for seed in range(3):
        score, wrong = scored(n, digits, seed)
        assert counted(score, wrong, np.arange(n)) == n
        if digits > 1:
            assert counted(score, wrong, np.tile(np.arange(n), 3)) == n


@pytest.mark.parametrize("digits", [2, 3, 4, 6])
def test_uneven_copies_count_no_more_than_their_originals(digits):
    score, wrong = scored(1000, digits, 0)
    resampled = np.random.default_rng(1).integers(1000, size=4000)
    oversampled = np.concatenate([np.arange(1000), np.repeat(np.arange(200), 9)])
    for rows in (resampled, oversampled):
        assert 500 < counted(score, wrong, rows) < 1100


@pytest.mark.parametrize("leaves", [8, 40, 300])
def test_the_few_scores_of_a_tree_are_no_copies(leaves):
    rng = np.random.default_rng(0)
    score = rng.uniform(0.6, 1, leaves)[rng.integers(leaves, size=3000)]
    assert copy_groups([score], rng.random(3000) > score) is None


def test_a_saturated_score_is_no_copy():
    score, wrong = scored(3000, 9, 0)
    assert copy_groups([np.where(score > 0.9, 1, score)], wrong) is None


def test_rows_are_equal_where_their_values_are():
    keys = row_keys([np.array([0.0, -0.0, np.nan, np.nan, 1]), np.array([1, 1, 2, 2, 2])])
    assert keys[0] == keys[1] != keys[2] == keys[3] != keys[4]


@pytest.mark.parametrize("n", [3000, 100_000])
def test_columns_that_follow_each_other_tie_by_chance_and_can_still_be_copied(n):
    rng = np.random.default_rng(0)
    prediction = rng.normal(100, 30, n)
    columns = [prediction.round(1), (prediction + rng.normal(0, 2, n)).round(1)]
    assert copy_groups(columns) is None
    rows = rng.integers(n // 5, size=n)
    assert len(set(copy_groups([column[rows] for column in columns]).tolist())) <= n // 5


def test_a_few_scores_with_more_digits_do_not_turn_ties_into_copies():
    rng = np.random.default_rng(0)
    score = rng.lognormal(0, 1, 5000).round(3)
    score[:30] /= 10
    assert copy_groups([score], rng.random(5000) < 0.01) is None


def test_copies_of_some_rows_are_found_among_many_chance_ties():
    score, wrong = scored(3000, 4, 1)
    rows = np.concatenate([np.arange(3000), np.repeat(np.arange(600), 9)])
    assert counted(score, wrong, rows) <= 3300
