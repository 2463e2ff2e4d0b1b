import numpy as np
import pytest

from surecut.schema.groups import repeated_items
from surecut.schema.kinds import column_kinds
from surecut.schema.leakage import leaking_columns
from surecut.stats.splits import joined_groups
from surecut.tables import Table


def repeats(columns, kinds=None):
    table = Table.of(columns)
    return repeated_items(table, kinds or column_kinds(table))


def test_texts_repeat_whatever_their_case_and_punctuation_but_blanks_do_not():
    texts = ["Where is my card?", "where is  my card", "Lost it", "", "", "N/A", "N/A"]
    assert repeats({"text": texts}, {"text": "text"}).tolist() == [0, 0, 2, 3, 4, 5, 6]


def test_equal_measurements_are_copies_but_equal_categories_are_chance():
    rng = np.random.default_rng(0)
    measured = {name: np.tile(rng.normal(size=100), 3) for name in "abc"}
    assert len(np.unique(repeats(measured))) == 100
    assert repeats({name: rng.choice(["x", "y", "z"], 300) for name in "abc"}) is None


@pytest.mark.parametrize("seed", range(10))
def test_joined_groups_are_the_connected_components(seed):
    one, other = np.random.default_rng(seed).integers(60, size=(2, 60)).astype(np.intp)
    linked = (one[:, None] == one) | (other[:, None] == other)
    for middle in range(60):
        linked |= linked[:, middle, None] & linked[middle]
    joined = joined_groups(one, other)
    assert np.array_equal(joined[:, None] == joined, linked)


def test_only_columns_that_give_the_label_away_are_pointed_out():
    rng = np.random.default_rng(0)
    labels = np.sort(rng.choice(3, 600, p=[0.9, 0.05, 0.05]))
    table = Table.of(
        {
            "renamed": np.array(["x", "y", "z"])[labels],
            "weight": np.array([5, 1, 3])[labels] + rng.random(600),
            "useful": labels + rng.normal(0, 0.5, 600),
            "coarse": rng.integers(2, size=600),
            "town": [f"t{number}" for number in rng.integers(200, size=600)],
        }
    )
    found = leaking_columns(table, column_kinds(table), labels, np.arange(600))
    assert found == ["renamed", "weight"]
