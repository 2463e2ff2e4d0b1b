import numpy as np
import pytest

from surecut.monitoring.seen import earlier_places, keys_of


def scores(n, seed, saturated=0.0, digits=12):
    rng = np.random.default_rng(seed)
    return keys_of([np.where(rng.random(n) < saturated, 1.0, rng.random(n).round(digits))])


KINDS = [{}, {"saturated": 0.3, "digits": 3}, {"digits": 1}]


@pytest.mark.parametrize("kind", KINDS)
def test_rows_that_are_equal_by_chance_are_new(kind):
    old, new = scores(3_000, 0, **kind), scores(1_000, 1, **kind)
    assert (earlier_places(old, [3_000], new) >= 0).mean() <= 0.005
    assert (earlier_places(np.sort(old), [3_000], np.sort(new)) >= 0).mean() <= 0.005


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("start", [0, 700])
def test_a_cumulative_or_rolling_export_is_recognised(kind, start):
    rows = scores(1_500, 0, **kind)
    expected = np.where(np.arange(start, 1_500) < 1_000, np.arange(start, 1_500), -1)
    assert earlier_places(rows[:1_000], [400, 1_000], rows[start:]).tolist() == expected.tolist()


def test_distinct_rows_are_recognised_one_by_one():
    rows = scores(1_500, 0)
    chosen = np.random.default_rng(1).permutation(1_500)[:400]
    places = earlier_places(rows[:1_000], [1_000], rows[chosen])
    assert places.tolist() == np.where(chosen < 1_000, chosen, -1).tolist()


@pytest.mark.parametrize("kind", KINDS[:2])
def test_an_earlier_file_is_recognised_in_any_order(kind):
    rows = scores(1_500, 0, **kind)
    shuffled = np.random.default_rng(1).permutation(rows)
    places = earlier_places(rows[:1_000], [1_000], shuffled)
    assert sorted(places[places >= 0]) == list(range(1_000))
    assert (rows[places[places >= 0]] == shuffled[places >= 0]).all()
