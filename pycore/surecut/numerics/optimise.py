"""Minimising a smooth function by L-BFGS (Nocedal and Wright, 2006, algorithms 7.4 and 7.5)."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.steps import Progress, Steps

Objective: TypeAlias = Callable[[Floats], tuple[float, Floats]]
Preconditioner: TypeAlias = Callable[[Floats], Floats]

SUFFICIENT_DECREASE = 1e-4
MAX_BACKTRACKS = 30


class Point(NamedTuple):
    position: Floats
    value: float
    gradient: Floats


class Minimum(NamedTuple):
    position: Floats
    value: float
    iterations: int
    converged: bool


class _Secant(NamedTuple):
    """One past step, the change of gradient along it, and their inner product."""

    step: Floats
    change: Floats
    curvature: float


def minimise(
    objective: Objective,
    start: Floats,
    *,
    precondition: Preconditioner = np.copy,
    tolerance: float = 1e-10,
    max_iterations: int = 500,
    memory: int = 8,
    label: str = "Fitting",
) -> Steps[Minimum]:
    """Descend from `start` until a full step promises less than `tolerance` times the value.

    `objective` gives the value and the gradient at an array shaped like `start`. `precondition`
    returns a new array: its argument times a rough inverse Hessian, whose scale does not matter.
    """
    point = Point(start, *objective(start))
    history: deque[_Secant] = deque(maxlen=memory)
    for iteration in range(max_iterations):
        direction = _descent_direction(point.gradient, history, precondition)
        slope = _dot(point.gradient, direction)
        # Without a secant the direction has no scale yet, and so promises nothing in particular.
        if -slope <= (tolerance * abs(point.value) if history else 0):
            return Minimum(point.position, point.value, iteration, True)
        moved = _backtrack(objective, point, direction, slope)
        if moved is None:
            return Minimum(point.position, point.value, iteration, False)
        step, change = moved.position - point.position, moved.gradient - point.gradient
        if (curvature := _dot(step, change)) > 0:
            history.append(_Secant(step, change, curvature))
        else:
            history.clear()
        point = moved
        yield Progress(label)
    return Minimum(point.position, point.value, max_iterations, False)


def _descent_direction(
    gradient: Floats, history: Sequence[_Secant], precondition: Preconditioner
) -> Floats:
    """The two-loop recursion: minus the gradient, times the inverse Hessian of the history."""
    direction = -gradient
    shares = []
    for secant in reversed(history):
        shares.append(_dot(secant.step, direction) / secant.curvature)
        direction -= shares[-1] * secant.change
    direction = precondition(direction)
    if history:
        newest = history[-1]
        direction *= newest.curvature / _dot(newest.change, precondition(newest.change))
    for secant, share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(secant.change, direction) / secant.curvature) * secant.step
    return direction


def _backtrack(objective: Objective, point: Point, direction: Floats, slope: float) -> Point | None:
    """The first step that lowers the value enough; None if rounding hides every decrease."""
    length = 1.0
    for _ in range(MAX_BACKTRACKS):
        position = point.position + length * direction
        value, gradient = objective(position)
        rise = value - point.value
        if rise <= SUFFICIENT_DECREASE * length * slope:
            return Point(position, value, gradient)
        # The lowest point of the parabola through what is known, kept within sensible bounds.
        shrink = -slope * length / (2 * (rise - slope * length)) if math.isfinite(rise) else 0
        length *= min(max(shrink, 0.1), 0.5)
    return None


def _dot(one: Floats, other: Floats) -> float:
    return float(np.vdot(one, other))
