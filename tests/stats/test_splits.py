import numpy as np
import pytest

from surecut.stats.splits import one_per_group, random_split


def split(n_rows, groups=None, shares=(0.2, 0.6, 0.2)):
    return random_split(n_rows, shares, np.random.default_rng(0), groups)


@pytest.mark.parametrize(
    ("n_rows", "sizes"), [(0, [0, 0, 0]), (3, [1, 1, 1]), (100, [20, 60, 20]), (101, [20, 61, 20])]
)
def test_every_row_lands_in_one_part(n_rows, sizes):
    parts = split(n_rows)
    assert [len(part) for part in parts] == sizes
    assert np.sort(np.concatenate(parts)).tolist() == list(range(n_rows))


def test_a_tiny_share_still_gets_a_row():
    assert [len(part) for part in split(10, shares=(0.01, 0.98, 0.01))] == [1, 8, 1]


def test_groups_stay_whole_however_they_are_numbered():
    groups = np.random.default_rng(1).integers(50, size=1000)
    parts = split(1000, groups)
    assert [len(set(groups[part])) for part in parts] == [10, 30, 10]
    assert all(map(np.array_equal, parts, split(1000, 500 - 7 * groups)))


def test_one_random_row_stands_for_each_group():
    groups = np.repeat(np.arange(300), 3)
    rows = one_per_group(np.arange(900), groups, np.random.default_rng(0))
    assert groups[rows].tolist() == list(range(300))
    assert np.bincount(rows % 3).min() > 70
