"""Eight copies of ACI with different steps, and two ways of weighing them.

A ticket is (threshold, *the experts' own thresholds).
"""

from bisect import bisect_left
from math import exp, inf, log, sqrt
from operator import mul

from surecut.online.history import ScoreHistory
from surecut.online.methods.method import Method, Params, Ticket

GAMMAS = tuple(0.001 * 2**power for power in range(8))
EXPERTS = range(len(GAMMAS))


class ACIExperts(Method):
    """`levels` are the quantile levels that the experts read; `weights` sum to 1."""

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.levels = [1.0 - alpha] * len(GAMMAS)
        self.weights = [1 / len(GAMMAS)] * len(GAMMAS)

    def _step_levels(self, ticket: Ticket, score: float) -> None:
        levels, on_miss, on_cover = self.levels, 1.0 - self.alpha, -self.alpha
        for expert in EXPERTS:
            levels[expert] += GAMMAS[expert] * (on_miss if score > ticket[expert + 1] else on_cover)


class DtACI(ACIExperts):
    """Dynamically tuned ACI: the conformal quantile at the weighted mean of eight experts' levels.

    Expert i is ACI with gamma = 0.001 · 2ⁱ. With ℓᵢ the pinball loss of its level against the
    score's rank, vᵢ = wᵢ · exp(−η ℓᵢ) and wᵢ ← (1 − σ) vᵢ / Σv + σ / 8. Here σ = 1 / (2 · interval)
    and η = √(3 (ln(8 · interval) + 2) / interval) / (alpha (1 − alpha)).

    Parameters
    ----------
    interval : float
        The number of steps over which the best expert should be matched.

    References
    ----------
    Gibbs and Candès (2024), Conformal inference for online prediction with arbitrary
    distribution shifts.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("dtaci", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.0
    """

    saved = ("levels", "weights")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        interval = params["interval"]
        self.mixing = 1 / (2 * interval)
        # The paper's (1 − α)²α³ + α²(1 − α)³ is the square of α(1 − α).
        self.eta = sqrt(3 * (log(len(GAMMAS) * interval) + 2) / interval) / (alpha * (1 - alpha))

    def issue(self) -> Ticket:
        quantile = self.history.conformal_quantile
        return (quantile(sum(map(mul, self.weights, self.levels))), *map(quantile, self.levels))

    def learn(self, ticket: Ticket, score: float) -> None:
        ordered = self.history.window_sorted
        rank = bisect_left(ordered, score) / (len(ordered) + 1)
        too_low, too_high = self.eta * (self.alpha - 1.0), self.eta * self.alpha
        weights, levels = self.weights, self.levels
        for expert in EXPERTS:
            gap = rank - levels[expert]
            weights[expert] *= exp(gap * (too_low if gap > 0.0 else too_high))
        if total := sum(weights):
            kept, shared = (1.0 - self.mixing) / total, self.mixing / len(GAMMAS)
        else:
            kept, shared = 0.0, 1 / len(GAMMAS)
        self.weights = [weight * kept + shared for weight in weights]
        self._step_levels(ticket, score)


class AgACI(ACIExperts):
    """Aggregated ACI: Σ wᵢ qᵢ over eight ACI experts, by Bernstein online aggregation.

    With rᵢ = (miss − alpha)(qᵢ − q) in units of the window's range and ηᵢ = √(ln 8 / Σ rᵢ²),
    wᵢ ∝ ηᵢ · exp(ηᵢ Σ (rᵢ − ηᵢ rᵢ²)). As in the paper, each qᵢ is made finite before it is
    averaged. The ticket ends with the bounds that were used.

    References
    ----------
    Zaffran, Féron, Goude, Josse and Dieuleveut (2022), Adaptive conformal predictions for time
    series.

    Examples
    --------
    >>> from surecut.online import ScoreCalibrator
    >>> calibrator = ScoreCalibrator("agaci", alpha=0.2).warm_start([1, 4, 2, 5, 3] * 40)
    >>> round(calibrator.predict("next"), 1)
    4.1
    """

    saved = ("levels", "weights", "regrets", "variances")

    def __init__(self, history: ScoreHistory, alpha: float, params: Params) -> None:
        super().__init__(history, alpha, params)
        self.regrets = [0.0] * len(GAMMAS)
        # Starting here holds the rates under ½, which the aggregation needs for regrets within ±1.
        self.variances = [4 * log(len(GAMMAS))] * len(GAMMAS)

    def issue(self) -> Ticket:
        history = self.history
        own = list(map(history.conformal_quantile, self.levels))
        if not history.count:
            return (inf, *own, 0.0, 0.0)
        centre, unit = history.quantile(1.0 - self.alpha), history.unit()
        # Going below the window would turn every tie at its bottom into a miss.
        low, high = max(centre - unit, history.window_sorted[0]), centre + unit
        # Averaging distances from the centre keeps a threshold that all agree on exact.
        distances = [(high if q > high else low if q < low else q) - centre for q in own]
        return (centre + sum(map(mul, self.weights, distances)), *own, low, high)

    def learn(self, ticket: Ticket, score: float) -> None:
        self._step_levels(ticket, score)
        threshold, *own, low, high = ticket
        if low == high:
            return
        gradient = ((score > threshold) - self.alpha) / (high - low)
        regrets, variances, weights = self.regrets, self.variances, self.weights
        log_experts = log(len(GAMMAS))
        for expert, q in enumerate(own):
            regret = gradient * ((high if q > high else low if q < low else q) - threshold)
            variances[expert] = variance = variances[expert] + regret * regret
            rate = sqrt(log_experts / variance)
            regrets[expert] = total = regrets[expert] + regret - rate * regret * regret
            exponent = rate * total
            weights[expert] = rate * exp(exponent if exponent < 500.0 else 500.0) + 1e-300
        total = sum(weights)
        self.weights = [weight / total for weight in weights]
