import numpy as np
import pytest

from surecut.stats.splits import Design, one_per_group, random_split, split_rows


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


@pytest.mark.parametrize("seed", range(20))
def test_no_group_is_in_two_parts_and_those_that_certify_hold_each_once(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(60, size=400)
    time = rng.random(400) if seed % 2 else None
    allowed = rng.random((400, 3)) < [0.1, 0.3, 0.5] if seed % 4 == 0 else None
    parts = split_rows(400, [0.2, 0.6, 0.2], seed, Design(groups, time, allowed))
    members = [groups[part].tolist() for part in parts]
    assert sum(len(set(each)) for each in members) == len(set().union(*members))
    assert all(len(each) == len(set(each)) for each in members[1:])
    if allowed is not None:
        assert all(allowed[part, place].all() for place, part in enumerate(parts))


def test_the_latest_rows_test_and_rows_with_no_time_do_not():
    time = np.random.default_rng(0).permutation(100).astype(float)
    time[time == 99] = np.nan
    *_, test = split_rows(100, [0.2, 0.6, 0.2], 0, Design(time=time))
    assert sorted(time[test]) == list(range(79, 99))
