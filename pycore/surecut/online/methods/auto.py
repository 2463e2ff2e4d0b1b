"""The default method: forecast the next score's quantile, and repay any excess of misses."""

from array import array
from math import inf, log, sqrt
from operator import mul
from struct import Struct

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.online.history import OUTLIER, ScoreHistory
from surecut.online.methods.hedge import Hedge
from surecut.online.methods.method import Method, Params, Ticket
from surecut.online.methods.regression import ROWS, QuantileRegression, importance
from surecut.online.methods.seasons import MEMORY, Seasons
from surecut.online.methods.trends import Trends
from surecut.rulefile import Archive

WARM_UP = 9
N_FORECASTS = 4
N_FEATURES = 17
# The regression on the square-root scale reads only the first of them.
N_ROOTS = 9
# Positions among the features.
ANCHOR, LATEST = 1, 2
# How far a feature, and a regression target, may lie from the window's median, in its units.
FEATURE_LIMIT = 50.0
TARGET_LIMIT = 1e4
# The square-root scale is nearly linear within this many units of the median.
ZONE = 0.3
ROOT_ZONE = sqrt(ZONE)
LINEAR_RIDGE = 7.0
ROOT_RIDGE = 4.1
# Keeps rounding from deciding whether a score that ties with the forecast is a miss.
TIE_MARGIN = 1e-5
# The debt moves the threshold in proportion up to about `KNEE` standard deviations of one miss,
# and as its square beyond.
REPAYMENT = 0.012
KNEE = 12.0
# Under a delay d, misses come in runs, and the debt strays d to this power times further.
PATIENCE = 0.6
# Rows between one step of a regression and the next, up to each age of the stream.
REFITS = ((512, 32), (2048, 64), (inf, 160))
# A stream has no floor while more than this share of its recent scores are record lows.
FALLING = 0.3

_ROW = Struct(f"{2 + N_FEATURES}f")


class Auto(Method):
    """A weighted mean of four forecasts of the quantile, plus a term that repays excess misses.

    The threshold is q = Σₖ wₖ qₖ + r(D), held between a floor and a ceiling.

    - q₁ is a linear quantile regression on recent levels, jitter, spikes and seasonal echoes, and
      q₂ is the same on a square-root scale, which spikes cannot dominate. Both measure from the
      window's median in units of its range, so the scores' scale plays no part.
    - q₃ is the quantile of the window, and q₄ that of the last 1,024 steps.
    - The weights w follow each forecast's recent pinball loss: see `Hedge`.
    - D = Σ (miss − alpha) is the debt, and r rises with it.
    - The floor is the lowest score so far. The ceiling is the highest plus the range of all scores.

    Past a debt of 100 + 2(√t + delay) the threshold is the ceiling. A score that beats the ceiling
    doubles the range, which bounded scores can do only finitely often. So the misses exceed
    alpha · t by O(√t) at most, whatever the forecasts do. They can fall short by more only where
    scores lie at or under the floor, and such covers earn no credit to spend on later misses.

    A ticket is (threshold, step, median, unit, *forecasts, *features). A unit of 0 marks a ticket
    from before the scores had a scale, from which nothing is fitted.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> scores = [0, 0, 0, 8] * 200 + np.random.default_rng(0).random(800)
    >>> ScoreCalibrator("auto", alpha=0.1).replay(scores)[-4:].round().tolist()
    [1.0, 1.0, 1.0, 9.0]
    """

    version = 2
    saved = (
        *("trends", "seasons", "linear", "root", "hedge", "rows", "n_rows", "refits"),
        *("next_refit", "latest", "long_quantile", "debt", "mean_delay", "record_lows"),
    )

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.trends = Trends()
        self.seasons = Seasons()
        self.linear = QuantileRegression(N_FEATURES, alpha)
        self.root = QuantileRegression(N_ROOTS, alpha)
        self.hedge = Hedge(alpha)
        # Rows of (target, log unit, *features), end to end. Single precision halves a checkpoint.
        self.rows = array("f")
        self.n_rows = self.refits = 0
        self.next_refit = 32
        self.latest = [0.0, 0.0]
        self.long_quantile = self.debt = self.record_lows = 0.0
        self.mean_delay = 1.0
        self._miss_deviation = sqrt(alpha * (1 - alpha))

    def issue(self) -> Ticket:
        history, seasons = self.history, self.seasons
        step = seasons.steps
        if history.count < WARM_UP:
            seasons.open_step(self.latest[0])
            return (inf, step, *[0.0] * (2 + N_FORECASTS + N_FEATURES))
        median, unit = history.quantile(0.5), history.unit()
        quantile = self._window_quantile(unit)
        features = self._features(median, unit, quantile)
        seasons.open_step(self.latest[0])

        linear = sum(map(mul, self.linear.coefficients, features), features[ANCHOR])
        # `_on_root_scale`, written out: a call for each feature would double the cost.
        roots = [
            sqrt(ZONE + value) - ROOT_ZONE if value > 0.0 else ROOT_ZONE - sqrt(ZONE - value)
            for value in features[:N_ROOTS]
        ]
        root = sum(map(mul, self.root.coefficients, roots), roots[ANCHOR])
        root *= abs(root) + 2.0 * ROOT_ZONE

        lowest, highest = history.lowest, history.highest
        width = highest - lowest + unit
        floor = lowest if self.record_lows <= FALLING else _falling_floor(lowest, width)
        ceiling = highest + width if highest + width > quantile else quantile
        forecasts = (
            _between(floor, median + unit * linear, ceiling),
            _between(floor, median + unit * root, ceiling),
            quantile,
            self.long_quantile,
        )
        if abs(self.debt) > 100.0 + 2.0 * (sqrt(history.count) + self.mean_delay):
            threshold = ceiling if self.debt > 0 else floor
        else:
            threshold = self.hedge.mean(forecasts) + unit * (TIE_MARGIN + self._repayment())
            threshold = _between(floor, threshold, ceiling)
        return (threshold, step, median, unit if lowest < highest else 0.0, *forecasts, *features)

    def learn(self, ticket: Ticket, score: float) -> None:
        threshold, step, median, unit = ticket[:4]
        history, seasons = self.history, self.seasons
        age = seasons.steps - int(step)
        if age > MEMORY:
            age = MEMORY + 1
        if not history.count:
            self.trends.begin(score)
            seasons.begin(score)
            self.latest, self.long_quantile, self.mean_delay = [score, score], score, float(age)
            return
        self.latest = [score, self.latest[0]]
        seasons.record(age, score)
        self.mean_delay += 0.05 * (age - self.mean_delay)
        self.record_lows = 0.97 * self.record_lows + (0.03 if score < history.lowest else 0.0)
        if score > threshold:
            self.debt += 1.0 - self.alpha
        elif threshold < inf and (self.debt > 0.0 or threshold != history.lowest):
            self.debt -= self.alpha
        if not unit:
            self.trends.add(history.winsorised(score))
            return
        target = (score - median) / unit
        self.trends.add(score if -OUTLIER < target < OUTLIER else history.winsorised(score))
        self.hedge.learn(ticket[4 : 4 + N_FORECASTS], score, unit)
        target = _between(-TARGET_LIMIT, target, TARGET_LIMIT)
        self.rows.frombytes(_ROW.pack(target, log(unit), *ticket[4 + N_FORECASTS :]))
        self.n_rows += 1
        if self.n_rows >= self.next_refit:
            self._refit()

    def restore(self, archive: Archive, prefix: str) -> None:
        super().restore(archive, prefix)
        stored, partial = divmod(len(self.rows), 2 + N_FEATURES)
        if partial or stored < min(self.n_rows, ROWS) or self.next_refit < 32:
            raise archive.damaged("its regression lacks rows that it has counted")

    def _window_quantile(self, unit: float) -> float:
        """Carried on by an exponential tail where the window is too short for alpha."""
        history = self.history
        quantile = history.quantile(1.0 - self.alpha)
        expected_misses = self.alpha * (len(history.window_sorted) + 1)
        if expected_misses >= 1.0:
            return quantile
        return history.winsorised(quantile) - unit / 4 * log(expected_misses)

    def _features(self, median: float, unit: float, anchor: float) -> list[float]:
        seasons, delay = self.seasons, int(self.mean_delay + 0.5)
        _, _, fast, middling, slow, peak = self.trends.levels
        fast_jitter, slow_jitter = self.trends.jitters
        latest, previous = self.latest
        rise = latest - previous if latest > previous else 0.0
        echo, mean_echo = seasons.echo(seasons.period, delay, median)
        other_echo, other_mean_echo = seasons.echo(seasons.other_period, delay, median)
        levels = (
            median + unit,
            anchor,
            latest,
            # Errors often come in pairs, into a spike and out of it. These two see the first.
            median + rise,
            median + _between(0.0, latest - anchor, rise),
            self.long_quantile,
            middling,
            echo,
            mean_echo,
            peak,
            previous,
            fast,
            slow,
            median + fast_jitter,
            median + slow_jitter,
            other_echo,
            other_mean_echo,
        )
        high, low = FEATURE_LIMIT, -FEATURE_LIMIT
        return [
            high if (value := (level - median) / unit) > high else low if value < low else value
            for level in levels
        ]

    def _repayment(self) -> float:
        """In units: gentle while chance explains the debt, then firm. A long delay softens it."""
        surprise: float = self.debt / (self._miss_deviation * self.mean_delay**PATIENCE)
        return REPAYMENT * self.linear.spread * surprise * (1.0 + abs(surprise) / KNEE)

    def _refit(self) -> None:
        """Take a Newton step in one regression, turn about, or in both while the rows are few."""
        self.next_refit = self.n_rows + next(gap for age, gap in REFITS if self.n_rows < age)
        self.refits += 1
        del self.rows[: -ROWS * (2 + N_FEATURES)]
        rows = np.frombuffer(self.rows, np.float32).reshape(-1, 2 + N_FEATURES)
        # Errors less than a delay apart move together, so their rows hold less evidence. That
        # matters most in a stream's first few hundred steps.
        delay = self.mean_delay
        caution = self._miss_deviation * delay**0.25 * (1 + (delay - 1) * (350 / self.n_rows) ** 2)
        young = self.n_rows <= 512
        if young or self.refits % 2:
            self._refit_linear(rows.astype(np.float64, order="F"), LINEAR_RIDGE * caution)
        if young or not self.refits % 2:
            self._refit_root(
                rows[:, : 2 + N_ROOTS].astype(np.float64, order="F"), ROOT_RIDGE * caution
            )
        if not self.refits % (2 if self.n_rows <= 256 else 4):
            self._review()

    def _refit_linear(self, rows: Floats, ridge: float) -> None:
        features = rows[:, 2:]
        # A row that follows a spike is noisier, and would otherwise outweigh all the rest.
        weights = importance(rows[:, 1]) / np.sqrt(1 + np.abs(features[:, LATEST]))
        self.linear.refit(features, rows[:, 0] - features[:, ANCHOR], weights, ridge)

    def _refit_root(self, rows: Floats, ridge: float) -> None:
        roots = _on_root_scale(rows)
        features = roots[:, 2:]
        self.root.refit(features, roots[:, 0] - features[:, ANCHOR], np.ones(len(rows)), ridge)

    def _review(self) -> None:
        """Look for cycles, renew the long quantile, and forget a scale that the stream has left."""
        history, delay = self.history, round(self.mean_delay)
        if len(settled := self.seasons.settled(delay)):
            self.seasons.search(settled)
            recent = np.sort(settled[-1024:])
            self.long_quantile = float(recent[int(len(recent) * (1 - self.alpha))])
            if len(recent) * self.alpha < 1:
                self.long_quantile = max(self.long_quantile, self._window_quantile(history.unit()))
        self.trends.levels = [history.winsorised(level) for level in self.trends.levels]
        self.hedge.rescale(history.unit())


def _falling_floor(lowest: float, width: float) -> float:
    """For a stream that keeps falling through its lowest score. Zero holds if it always has."""
    return max(lowest - width, 0.0) if lowest >= 0 else lowest - width


def _on_root_scale(values: Floats) -> Floats:
    """±(√(ZONE + |value|) − √ZONE), with the value's sign. The inverse is g · (|g| + 2√ZONE)."""
    # In place, since allocating arrays of this size costs more than the arithmetic.
    roots = np.abs(values)
    roots += ZONE
    np.sqrt(roots, out=roots)
    roots -= ROOT_ZONE
    return np.asarray(np.copysign(roots, values, out=roots))


def _between(low: float, value: float, high: float) -> float:
    """Several times quicker than `min` and `max`."""
    return low if value < low else high if value > high else value
