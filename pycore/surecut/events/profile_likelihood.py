"""The profile likelihood of one multiplier, and the searches along it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from surecut.events.histfactory import Expansion, HistFactory, Observation
from surecut.events.likelihood import bin_information, errors, inverse
from surecut.numerics.arrays import Bools, Floats

MOST_STEPS = 200
LEAST_GAIN = 1e-10
# No interval or limit is sought beyond so many doublings of the standard error.
MOST_DOUBLINGS = 12


class Minimum(NamedTuple):
    parameters: Floats
    value: float


class ProfileLikelihood:
    """The likelihood as a function of the parameter at `place`, maximised over the others."""

    def __init__(
        self, model: HistFactory, data: Observation, place: int, start: Floats | None = None
    ) -> None:
        self.model, self.data, self.place = model, data, place
        if start is None:
            start = model.start
            if len(model.free) == model.nominal.shape[1]:
                start[model.free] = max(data.counts.sum(), 1) / model.nominal.sum()
        self.best = _minimise(model, data, start, None)
        self.mu = float(self.best.parameters[place])
        yields, derivatives = model.yields(self.best.parameters)
        expected = yields.sum(axis=1)
        information = bin_information(derivatives, expected + model.simulation * expected**2)
        self.errors = errors(inverse(information + np.diag(model.is_constrained * 1.0)))
        # With no events the curvature says nothing, and one signal event sets the scale.
        one_event = 1 / model.nominal[:, model.free[place]].sum()
        self.step = float(np.clip(self.errors[place], one_event, 1e6 * one_event + 1e3))
        self._known = {self.mu: self.best}

    def at(self, mu: float) -> Minimum:
        if mu not in self._known:
            start = self._known[min(self._known, key=lambda known: abs(known - mu))].parameters
            start = np.where(np.arange(len(start)) == self.place, mu, start)
            self._known[mu] = _minimise(self.model, self.data, start, self.place)
        return self._known[mu]

    def sigmas(self, mu: float) -> float:
        """The root of twice the log likelihood ratio between the peak and `mu`."""
        return math.sqrt(max(2 * (self.at(mu).value - self.best.value), 0))

    def interval(self, sigmas: float) -> tuple[float, float]:
        def excess(mu: float) -> float:
            return self.sigmas(mu) - sigmas

        low = _root(excess, self.mu, 0.0) if excess(0.0) > 0 else 0.0
        return low, root_above(excess, self.mu, sigmas * self.step)


def root_above(function: Callable[[float], float], low: float, step: float) -> float:
    """Where `function`, which is negative at `low`, reaches zero. Infinite if it never does."""
    for _ in range(MOST_DOUBLINGS):
        if function(low + step) > 0:
            return _root(function, low, low + step)
        low, step = low + step, 2 * step
    return math.inf


def _root(function: Callable[[float], float], below: float, above: float) -> float:
    """By the Illinois method, between a point where `function` is negative and one where not."""
    other, last = below, above
    other_value, last_value = function(other), function(last)
    for _ in range(MOST_STEPS):
        if abs(last_value) < 1e-4:
            break
        trial = last - last_value * (last - other) / (last_value - other_value)
        value = function(trial)
        other, other_value = (
            (last, last_value) if value * last_value < 0 else (other, other_value / 2)
        )
        last, last_value = trial, value
    return last


def _minimise(model: HistFactory, data: Observation, start: Floats, held: int | None) -> Minimum:
    """Projected Newton steps, each halved until it gains. The parameter `held` does not move."""
    (lower, upper), point = model.bounds, start
    if (here := model.expansion(point, data)) is None:
        point = np.where(model.is_constrained, 0.0, start)
        here = model.expansion(point, data)
    assert here is not None, "the nominal templates are not negative"
    movable = np.arange(len(point)) != held
    for _ in range(MOST_STEPS):
        step = _newton_step(here, movable, point <= lower, point >= upper)
        if -here.gradient @ step < LEAST_GAIN:
            break
        for halvings in range(40):
            trial = np.clip(point + step / 2**halvings, lower, upper)
            there = model.expansion(trial, data)
            if there and there.value <= here.value + 0.2 * min(here.gradient @ (trial - point), 0):
                break
        else:
            break
        assert there
        gain, point, here = here.value - there.value, trial, there
        if gain < LEAST_GAIN:
            break
    return Minimum(point, here.value)


def _newton_step(here: Expansion, movable: Bools, at_lower: Bools, at_upper: Bools) -> Floats:
    """The step in those parameters that neither the gradient nor the step pushes out of bounds."""
    movable = movable & ~np.where(here.gradient > 0, at_lower, at_upper)
    while True:
        step, block = np.zeros(len(movable)), here.curvature[movable][:, movable]
        ridge = np.diag(1e-10 * block.diagonal() + 1e-300)
        step[movable] = -np.linalg.solve(block + ridge, here.gradient[movable])
        outwards = ((step < 0) & at_lower) | ((step > 0) & at_upper)
        if not outwards.any():
            return step
        movable = movable & ~outwards
