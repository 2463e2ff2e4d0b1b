"""The staircase that Surecut runs is the plain one that the manual proves."""

import re
from pathlib import Path

import numpy as np
import pytest

from surecut.stats.abstention import abstention_threshold
from surecut.stats.staircase import staircase

PAGE = Path(__file__).parent.parent / "docs" / "staircase.md"
plain = {}
exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1], plain)


@pytest.mark.parametrize("n", [1, 58, 59, 300, 3000])
@pytest.mark.parametrize(("risk", "delta"), [(0.05, 0.05), (0.01, 0.2), (0.4, 0.001), (0.9, 0.6)])
def test_the_steps_are_the_same(n, risk, delta):
    steps, spent = plain["plain_staircase"](n, risk, delta)
    real = staircase(n, risk, delta)
    assert real.steps.tolist() == steps
    assert real.spent == pytest.approx(spent)


def test_the_thresholds_are_the_same():
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        scores = rng.random(rng.integers(20, 400)).round(rng.integers(1, 4))
        wrong = rng.random(len(scores)) < rng.uniform(0, 0.6) * (1 - scores) ** 2
        found.append(plain["lowest_certified"](scores, wrong, 0.1, 0.05))
        assert abstention_threshold(scores, ~wrong, 0.1, 0.05).threshold == found[-1]
    assert np.inf in found and 0 in found and len(set(found)) > 20
