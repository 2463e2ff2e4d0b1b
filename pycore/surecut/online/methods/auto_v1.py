"""The method that a checkpoint of format version 1 calls `auto`, so that it resumes exactly."""

from math import inf, log, sqrt
from operator import mul

import numpy as np

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket
from surecut.online.methods.regression import ROWS, QuantileRegression, importance
from surecut.online.methods.seasons import MEMORY, Seasons
from surecut.online.methods.trends import Trends

WARM_UP = 9
N_FEATURES = 15
# In units of the window's range: how far a feature, and a regression target, may lie from it.
FEATURE_LIMIT = 3.0
TARGET_LIMIT = 1e4
# Keeps rounding from deciding whether a score that ties with the anchor is a miss.
TIE_MARGIN = 1e-5
RIDGE = 7.0
# The debt moves the threshold in proportion up to about `KNEE` standard deviations of one miss,
# and as its square beyond.
REPAYMENT = 0.015
KNEE = 12.0


class StoredRegression(QuantileRegression):
    """A regression that keeps its own rows, each (target, log unit, *features)."""

    saved = ("rows", "count", *QuantileRegression.saved)

    def __init__(self, alpha: float) -> None:
        super().__init__(N_FEATURES, alpha)
        self.rows = np.zeros((ROWS, 2 + N_FEATURES))
        self.count = 0

    def add(self, target: float, unit: float, features: Ticket) -> None:
        self.rows[self.count % ROWS] = (target, log(unit), *features)
        self.count += 1


class AutoV1(Method):
    """The window's quantile, plus a learned correction, plus a term that repays the debt.

    The correction is a quantile regression on recent levels, jitter and seasonal echoes. All are
    measured from the window's median in units of its range, so scale and offset play no part.
    The debt is misses − alpha × feedbacks. Past a limit that grows as √t, the threshold leaves the
    range of all scores so far by that range's width. A score that still defeats it doubles the
    range, which bounded scores can do only finitely often: so the debt is O(√t), whatever the
    regression does, and no threshold after the first `WARM_UP` scores is infinite.

    A ticket is (threshold, step, anchor, unit, *features). A unit of 0 has nothing to teach.
    """

    # Saved again, it goes by the name auto_v1, which version 1 does not know.
    version = 2
    saved = ("trends", "seasons", "regression", "long_quantile", "debt", "mean_delay")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.trends = Trends()
        self.seasons = Seasons()
        self.regression = StoredRegression(alpha)
        self.long_quantile = 0.0
        self.debt = 0.0
        self.mean_delay = 1.0
        self._miss_deviation = sqrt(alpha * (1 - alpha))

    def issue(self) -> Ticket:
        history, step = self.history, self.seasons.steps
        if history.count < WARM_UP:
            self.seasons.open_step(self.trends.levels[0])
            return (inf, step, 0.0, 0.0, *[0.0] * N_FEATURES)
        unit = history.unit()
        anchor = self._anchor(unit)
        features = self._features(anchor, unit)
        correction = sum(map(mul, self.regression.coefficients, features), TIE_MARGIN)
        threshold = self._guarded(anchor + unit * (correction + self._repayment()), unit)
        self.seasons.open_step(self.trends.levels[0])
        return (threshold, step, anchor, unit if history.varied else 0.0, *features)

    def learn(self, ticket: Ticket, score: float) -> None:
        threshold, step, anchor, unit = ticket[:4]
        age = min(self.seasons.steps - int(step), MEMORY + 1)
        if not self.history.count:
            self.trends.begin(score)
            self.seasons.begin(score)
            self.long_quantile, self.mean_delay = score, float(age)
            return
        winsorised = self.history.winsorised(score)
        self.trends.add(winsorised)
        self.seasons.record(age, winsorised)
        self.mean_delay += 0.05 * (age - self.mean_delay)
        if threshold < inf:
            self.debt += (score > threshold) - self.alpha
        if unit:
            target = max(-TARGET_LIMIT, min(TARGET_LIMIT, (score - anchor) / unit))
            self.regression.add(target, unit, ticket[4:])
            if not self.regression.count % 32:
                self._review(self.regression.count)

    def _anchor(self, unit: float) -> float:
        """The window's quantile, carried on by an exponential tail if the window is too short."""
        quantile = self.history.winsorised(self.history.quantile(1.0 - self.alpha))
        expected_misses = self.alpha * (len(self.history.window_sorted) + 1)
        return quantile if expected_misses >= 1 else quantile - unit / 4 * log(expected_misses)

    def _features(self, anchor: float, unit: float) -> list[float]:
        seasons, delay = self.seasons, round(self.mean_delay)
        median = self.history.quantile(0.5)
        fast_jitter, slow_jitter = self.trends.jitters
        levels = (
            median + unit,
            median + fast_jitter,
            median + slow_jitter,
            anchor,
            self.long_quantile,
            *self.trends.levels,
            *seasons.echo(seasons.period, delay, median),
            *seasons.echo(seasons.other_period, delay, median),
        )
        limit = FEATURE_LIMIT
        return [
            limit if (value := (level - median) / unit) > limit else max(value, -limit)
            for level in levels
        ]

    def _repayment(self) -> float:
        """Gentle while chance explains the debt, then firm. A long delay calls for patience."""
        surprise = self.debt / (self._miss_deviation * sqrt(self.mean_delay))
        return REPAYMENT * self.regression.spread * surprise * (1 + abs(surprise) / KNEE)

    def _guarded(self, threshold: float, unit: float) -> float:
        history = self.history
        if abs(self.debt) <= 100 + 2 * (sqrt(history.count) + self.mean_delay):
            return threshold
        margin = history.highest - history.lowest + unit
        return history.highest + margin if self.debt > 0 else history.lowest - margin

    def _ridge(self, rows: int) -> float:
        """Errors less than a delay apart move together, so their rows hold less evidence.

        That matters most in a stream's first few hundred steps.
        """
        caution = self.mean_delay**0.25 * (1 + (self.mean_delay - 1) * (350 / rows) ** 2)
        return float(RIDGE * self._miss_deviation * caution)

    def _review(self, rows: int) -> None:
        """The slower work, done less often as the stream grows older."""
        if rows <= 1024 or not rows % 64:
            kept = self.regression.rows[:rows]
            weights = importance(kept[:, 1])
            self.regression.refit(kept[:, 2:], kept[:, 0], weights, self._ridge(rows))
        if rows <= 256 or not rows % 256:
            delay = round(self.mean_delay)
            self.seasons.search(settled := self.seasons.settled(delay))
            if len(settled):
                self.long_quantile = float(np.quantile(settled[-1024:], 1 - self.alpha))
            self.trends.levels = [self.history.winsorised(level) for level in self.trends.levels]
