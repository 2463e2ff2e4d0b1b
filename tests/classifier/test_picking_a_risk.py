"""A slider invites picking the risk after seeing the results, which the proof does not cover."""

import numpy as np
import pytest

from surecut.stats.abstention import RiskCurve
from surecut.stats.settings import DELTA, RISK
from surecut.stats.staircase import staircase

ROWS, DRAWS = 500, 400
STOPS = np.arange(RISK.low, RISK.high + 1e-9, RISK.step)
SURE = np.linspace(1, 0, 2001)[:-1]
# The chance of an error, from the surest input to the least sure.
POPULATIONS = {
    "strong": 0.5 * (1 - SURE) ** 8,
    "weak": 0.02 + 0.4 * (1 - SURE) ** 2,
    "flat": np.full(len(SURE), 0.051),
    "wavy": 0.06 + 0.04 * np.sin(25 * SURE),
    "wrong when surest": np.where(SURE > 0.97, 0.3, 0.01 + 0.2 * (1 - SURE) ** 3),
}


@pytest.fixture(scope="module")
def steps():
    """[stops, errors]: the answers that it takes, or more than there are."""
    needed = np.full((len(STOPS), ROWS + 1), ROWS + 1)
    for stop, risk in enumerate(STOPS):
        found = staircase(ROWS, risk, DELTA.default).steps
        needed[stop, : len(found)] = found
    return needed


@pytest.mark.slow
@pytest.mark.parametrize("name", POPULATIONS)
def test_the_natural_ways_of_picking_stay_within_delta(name, steps):
    rng, chances = np.random.default_rng(0), POPULATIONS[name]
    true_risk = np.cumsum(chances) / np.arange(1, len(SURE) + 1)
    false = dict.fromkeys([1e-9, 0.5, 0.8], 0)
    for draw in range(DRAWS):
        inputs = rng.integers(len(SURE), size=ROWS)
        curve = RiskCurve.of(-inputs.astype(float), rng.random(ROWS) >= chances[inputs])
        answered = (curve.answered * (curve.answered >= steps[:, curve.errors])).max(axis=1)
        for share in false:
            for stop in np.flatnonzero(answered >= share * ROWS)[:1]:
                cut = curve.thresholds[curve.answered == answered[stop]][0]
                assert draw or cut == curve.certify(STOPS[stop], DELTA.default).threshold
                false[share] += true_risk[int(-cut)] > STOPS[stop]
    assert max(false.values()) <= DELTA.default * DRAWS
