import math

import numpy as np
import pytest

from surecut.numerics.tails import binomial_at_most
from surecut.stats.staircase import staircase, surely_certified


def row_by_row(n, risk, delta):
    """The definition, with nothing skipped."""
    mass, steps, spent = np.eye(1, n + 2)[0], [], 0.0
    for row in range(1, n + 1):
        mass = (1 - risk) * mass + risk * np.roll(mass, 1)
        if spent + mass[len(steps)] <= delta * math.sqrt(row / n):
            spent += mass[len(steps)]
            mass[len(steps)] = 0
            steps.append(row)
    return steps, spent


@pytest.mark.parametrize(
    ("n", "risk", "steps", "spent"),
    [
        (300, 0.05, [73, 121, 159, 193, 224, 254, 282], 0.0483463575),
        (1000, 0.02, [190, 316, 414, 500, 578, 653, 726, 795, 864, 930, 997], 0.0498726363),
    ],
)
def test_values_found_with_exact_fractions(n, risk, steps, spent):
    found = staircase(n, risk, 0.05)
    assert found.steps.tolist() == steps
    assert found.spent == pytest.approx(spent, abs=1e-10)


@pytest.mark.parametrize(("risk", "n"), [(0.1, 29), (0.05, 59), (0.02, 149), (0.01, 299)])
def test_the_fewest_rows_are_those_of_one_exact_test(risk, n):
    assert staircase(n - 1, risk, 0.05).steps.size == 0
    assert staircase(n, risk, 0.05).steps.tolist() == [n]


@pytest.mark.parametrize("seed", range(25))
def test_jumping_equals_going_row_by_row(seed):
    rng = np.random.default_rng(seed)
    n, risk, delta = int(rng.integers(1, 3000)), rng.random() ** 2, rng.random() ** 6
    steps, spent = row_by_row(n, risk, delta)
    found = staircase(n, risk, delta)
    assert found.steps.tolist() == steps
    assert found.spent == pytest.approx(spent, rel=1e-9)
    assert staircase(n, risk, delta, most_errors=60).steps.tolist() == steps[:61]
    assert not surely_certified(n, len(steps), risk, delta)


@pytest.mark.parametrize(("n", "risk"), [(200, 0.1), (3000, 0.02), (1500, 0.6)])
def test_the_quick_test_is_within_one_error_of_the_exact_tail(n, risk):
    exact = np.count_nonzero(binomial_at_most(np.arange(n), n, risk) <= 0.05 / (2 * n))
    sure = [errors for errors in range(n) if surely_certified(n, errors, risk, 0.05)]
    assert sure in (list(range(exact)), list(range(exact - 1)))
    assert len(sure) > 3


def test_a_low_risk_on_many_rows_fits_in_32_bit_memory():
    found = staircase(300_000, 0.0005, 0.05)
    assert len(found.steps) > 100
    assert 0.049 < found.spent <= 0.05


@pytest.mark.slow
def test_jumping_stays_exact_over_many_flights():
    assert staircase(20_000, 0.1, 0.05).steps.tolist() == row_by_row(20_000, 0.1, 0.05)[0]
