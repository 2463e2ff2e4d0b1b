import numpy as np
import pytest

from surecut.events import FREE, Likelihood, Templates
from surecut.events.bootstrap import GROUPS, uncertainty_intervals
from tests.events.toys import true_uncertainty, two_normals

# The last bin expects 60 background events, and 4.
FULL = np.array([0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.85])
SPARSE = np.array([0.2, 0.4, 0.6, 0.75, 0.85, 0.92, 0.96])


@pytest.mark.slow
@pytest.mark.parametrize(("spread", "edges"), [(1.0, FULL), (1.5, FULL), (1.5, SPARSE)])
def test_the_interval_covers_with_log_normal_weights(spread, edges):
    truth, intervals = true_uncertainty(edges), []
    for seed in range(400):
        events = two_normals(4000, seed, spread=spread)
        cells = np.arange(4000) % GROUPS * 8 + np.digitize(events["p_s"], edges)
        slots = 2 * cells + (events["label"] == "s")
        sums = [np.bincount(slots, events["weight"] ** power, GROUPS * 16) for power in range(3)]
        grouped = Templates(("b", "s"), (), np.stack(sums, axis=-1).reshape(GROUPS, 8, 2, 3))
        intervals.extend(uncertainty_intervals(grouped, Likelihood((1,), (FREE, FREE)), seed))
    low, high = np.transpose(intervals)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92
    assert np.median(high / low) < 4, "an interval can cover by saying nothing"
