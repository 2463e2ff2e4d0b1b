"""Bayesian online changepoint detection (Adams and MacKay, 2007) for normal scores."""

from functools import cache
from math import copysign, inf, log, pi, sqrt

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.history import ScoreHistory
from surecut.online.state import Stateful

KEPT_RUNS = 32
# The distribution function is tabled by degrees of freedom, and by angle: the arc tangent of t.
TABLED_DEGREES = np.unique(np.geomspace(2, 2000, 96).round())
ANGLES = 2048
CELLS_PER_RADIAN = (ANGLES - 1e-6) / pi


class RunLengths(Stateful):
    """The likeliest runs of scores since the last change, each with a normal-inverse-gamma model.

    A column of `runs` is (probability, length, mean, root, ratio). `root` is √(2b): no score is
    ever squared, so none overflows. `ratio` is Γ((ν + 1)/2) / Γ(ν/2) for ν = length + 2.
    Column 0 is the empty run, a change at the very next step, whose prior comes from the window.
    """

    saved = ("runs",)

    def __init__(self, history: ScoreHistory, mean_length: float) -> None:
        self.history = history
        self.hazard = 1 / mean_length
        self.runs = np.ones((5, 1 + KEPT_RUNS))
        self.runs[0, 1:] = self.runs[1] = 0

    def absorb(self, score: float) -> None:
        if not self.history.count:
            return
        chances, lengths, means, roots, ratios = self._with_fresh_prior()
        strength = lengths + 1.5
        shrink = np.sqrt(1 - 1 / strength)
        errors = score - means
        new_roots = np.hypot(roots, errors * shrink)
        # Up to a constant, the Student-t density is ratio · shrink · root^ν / new_root^(ν + 1).
        log_roots = np.log(new_roots)
        log_density = (lengths + 2) * (np.log(roots) - log_roots) - log_roots
        chances *= ratios * shrink * np.exp(log_density - log_density.max())
        chances += 1e-300
        means += errors / strength
        roots[:] = new_roots
        np.divide(lengths / 2 + 1, ratios, out=ratios)
        lengths += 1

        self.runs[:, 1 + chances[1:].argmin()] = self.runs[:, 0]
        chances *= (1 - self.hazard) / chances[1:].sum()
        chances[0], lengths[0] = self.hazard, 0

    def survival(self, ages: int) -> Floats:
        """For each age from 0, the chance that the present run is longer than that."""
        chances, lengths = self.runs[:2]
        ended = np.bincount(np.minimum(lengths, ages).astype(np.intp), chances, ages + 1)
        return np.asarray(1 - ended[:ages].cumsum())

    def quantile(self, level: float) -> float:
        """A quantile of the next score, whose law is a mixture of the runs' Student-t laws."""
        # A level that is 0 or 1 but for rounding has a quantile too far out to mean anything.
        if level < 1e-10:
            return -inf
        if level > 1 - 1e-10 or not self.history.count:
            return inf
        chances, lengths, means, roots, _ = self._with_fresh_prior()
        degrees = lengths + 2
        scales = roots * np.sqrt((lengths + 1.5) / ((lengths + 0.5) * degrees))
        return _Mixture(chances, means, scales, degrees).quantile(level)

    def _with_fresh_prior(self) -> Floats:
        history = self.history
        # The range of a normal sample is about this many standard deviations.
        deviation = history.unit() / min(4, sqrt(len(history.window_sorted)))
        self.runs[2:, 0] = (history.quantile(0.5), sqrt(2) * deviation, sqrt(pi) / 2)
        return self.runs


class _Mixture:
    def __init__(self, chances: Floats, means: Floats, scales: Floats, degrees: Floats) -> None:
        self.chances, self.means, self.scales = chances, means, scales
        self.table_centres = TABLED_DEGREES[:-1].searchsorted(degrees) * ANGLES + ANGLES / 2

    def quantile(self, level: float) -> float:
        """Newton's method from the likeliest run, with bisection where it would leave a bracket."""
        likeliest = self.chances.argmax()
        reach = float(self.scales[likeliest])
        point = float(self.means[likeliest]) + reach * log(level / (1 - level)) / 1.7
        low, high = -inf, inf
        for _ in range(60):
            below, density = self._at(point)
            step = (level - below) / (density or 1e-300)
            if abs(level - below) < 2e-3 * level * (1 - level):
                return point + copysign(min(abs(step), reach), step)
            low, high = (point, high) if step > 0 else (low, point)
            point += copysign(min(abs(step), reach), step)
            if not low < point < high and high - low < inf:
                point = (low + high) / 2
            reach *= 4
        return point

    def _at(self, point: float) -> tuple[float, float]:
        """The distribution function and the density."""
        starts, masses = _student_table()
        angles = np.arctan2(point - self.means, self.scales)
        places = angles * CELLS_PER_RADIAN + self.table_centres
        cells = places.astype(np.intp)
        mass = masses[cells]
        below = self.chances.dot(starts[cells] + mass * (places - cells))
        density = self.chances.dot(mass * np.cos(angles) ** 2 / self.scales)
        return float(below), float(density) * CELLS_PER_RADIAN


@cache
def _student_table() -> tuple[Floats, Floats]:
    """For each cell of angle, the mass below it and the mass in it; flattened over degrees.

    The midpoint rule is as exact as interpolating the table is, and takes a millisecond.
    """
    squares = np.tan((np.arange(ANGLES) + 0.5) * pi / ANGLES - pi / 2) ** 2
    degrees = TABLED_DEGREES[:, None]
    masses = (1 + squares) * np.exp(-(degrees + 1) / 2 * np.log1p(squares / degrees))
    masses /= masses.sum(axis=1, keepdims=True)
    return (masses.cumsum(axis=1) - masses).ravel(), masses.ravel()
