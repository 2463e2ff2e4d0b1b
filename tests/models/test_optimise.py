import numpy as np

from surecut.numerics.optimise import minimise
from surecut.steps import finish


def rosenbrock(point):
    x, y = point
    value = 1 + (1 - x) ** 2 + 100 * (y - x**2) ** 2
    return value, np.array([-2 * (1 - x) - 400 * x * (y - x**2), 200 * (y - x**2)])


def test_it_follows_a_curved_valley_to_its_end():
    minimum = finish(minimise(rosenbrock, np.array([-1.2, 1.0]), tolerance=1e-14))
    assert minimum.converged
    assert np.allclose(minimum.position, 1, atol=1e-5)


def test_an_exact_preconditioner_solves_a_badly_scaled_quadratic_at_once():
    scales = np.logspace(-4, 4, 30)

    def bowl(point):
        return 1 + scales @ (point - 3) ** 2 / 2, scales * (point - 3)

    minimum = finish(minimise(bowl, np.zeros(30), precondition=lambda gradient: gradient / scales))
    assert minimum.iterations <= 2
    assert np.allclose(minimum.position, 3)


def test_it_backs_away_from_where_the_function_is_undefined():
    def barrier(point):
        if point[0] <= 0:
            return np.inf, np.zeros(1)
        return 1000 * point[0] - np.log(point[0]), 1000 - 1 / point

    assert np.allclose(finish(minimise(barrier, np.ones(1))).position, 1e-3, rtol=1e-3)


def test_it_says_when_it_ran_out_of_steps():
    steps = []
    minimum = finish(minimise(rosenbrock, np.array([-1.2, 1.0]), max_iterations=3), steps.append)
    assert (minimum.converged, len(steps)) == (False, 3)
