import math

import numpy as np
import pytest

from surecut import ContractError
from surecut.online import ScoreHistory


def filled(scores, window, lookback=1024):
    history = ScoreHistory(window, lookback)
    for score in scores:
        history.push(score)
    return history


@pytest.mark.parametrize("window", [1, 3, 50])
def test_it_agrees_with_slicing_a_list(window):
    scores = np.random.default_rng(window).integers(-9, 6, 120).astype(float).tolist()
    history = ScoreHistory(window, lookback=20)
    for count, score in enumerate(scores, 1):
        history.push(score)
        seen = scores[:count]
        assert history.count == count
        assert history.window_sorted == sorted(seen[-window:])
        assert history.recent(20) == seen[-20:]
        assert history.recent_range(7) == max(map(abs, seen[-7:]))
        assert history.spread(7) == max(seen[-7:]) - min(seen[-7:])
        assert history.max_abs_score == max(map(abs, seen))


def test_an_empty_history():
    history = ScoreHistory(5)
    assert (history.recent(3), history.recent_range(3), history.spread(3)) == ([], 0, 0)
    assert history.cap(math.inf) == history.conformal_quantile(0.5) == math.inf
    assert history.conformal_quantile(0) == -math.inf


@pytest.mark.parametrize(
    ("size", "beta", "expected"),
    [(19, 0.9, 18), (9, 0.9, 9), (8, 0.9, math.inf), (9, 0.7, 7), (9, 1e-15, 1), (9, 1, math.inf)],
)
def test_the_conformal_rank(size, beta, expected):
    assert filled(range(1, size + 1), 100).conformal_quantile(beta) == expected


def test_cap_clips_to_the_largest_absolute_score():
    history = filled([1, -3, 2], 2)
    assert [history.cap(q) for q in (math.inf, -7, 0.5, math.nan)] == [3, -3, 0.5, 3]


def test_nan_cannot_corrupt_the_window():
    history = filled([1, 2], 3)
    with pytest.raises(ContractError, match="finite"):
        history.push(math.nan)
    assert (history.count, history.window_sorted) == (2, [1, 2])


def test_it_reaches_back_only_so_far():
    history = filled(range(100), 5, lookback=10)
    assert history.recent(0) == []
    with pytest.raises(ContractError, match="reaches back 10"):
        history.recent(11)


def test_the_unit_ignores_an_outlier():
    scores = np.linspace(0, 1, 99)
    assert filled([*scores, 1e9], 100).unit() == pytest.approx(1, abs=0.05)
