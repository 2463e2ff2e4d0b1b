"""What it would take to certify more: more labelled rows, or a higher risk."""

import math
from dataclasses import dataclass

import numpy as np

from surecut.numerics.tails import binomial_at_most, normal_quantile
from surecut.stats.abstention import GRID, Certificate, RiskCurve

# A plan succeeds about this often, if the error rates seen so far are the true ones.
POWER = 0.8
_ROUND_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True)
class Plan:
    """Certifying rows needed to answer `share` of inputs, among which `error` are wrong.

    `rows` is infinite if that error is not below the risk. The plan is `hopeless` if it is above
    the risk by more than chance, so that no number of labels will help.
    """

    share: float
    error: float
    rows: float
    hopeless: bool


def plan(curve: RiskCurve, share: float, risk: float, delta: float, method: str) -> Plan:
    """The rows needed to certify `risk` while answering at least `share`, judging by `curve`."""
    point = np.searchsorted(curve.answered, share * curve.n_rows - 1e-9)
    answered, errors = int(curve.answered[point]), int(curve.errors[point])
    error, reached = errors / answered, answered / curve.n_rows
    rows = answers_needed(error, reached, risk, delta, method) / reached
    if rows < math.inf:
        return Plan(share, error, math.ceil(rows), hopeless=False)
    as_few_right = binomial_at_most(answered - errors, answered, 1 - risk)
    return Plan(share, error, rows, hopeless=bool(as_few_right <= delta))


def cheapest_plan(curve: RiskCurve, risk: float, delta: float, method: str) -> Plan:
    """The plan, for any tenth of the inputs or more, that needs the fewest rows."""
    plans = [plan(curve, tenths / 10, risk, delta, method) for tenths in range(10, 0, -1)]
    return min(plans, key=lambda option: (option.rows, option.hopeless, option.error))


def least_rows(risk: float, delta: float) -> int:
    """No method can certify `risk` with fewer answered rows than this, all of them right."""
    return math.ceil(math.log(delta) / math.log1p(-risk))


def nearest_certificate(
    curve: RiskCurve, risk: float, delta: float, method: str
) -> tuple[float, Certificate] | None:
    """The lowest round risk above `risk` that these rows do certify."""
    for higher in _ROUND_RISKS:
        if higher > risk and (certificate := curve.certify(higher, delta, method)).answered:
            return higher, certificate
    return None


def answers_needed(error: float, share: float, risk: float, delta: float, method: str) -> float:
    """A power calculation on Freeman and Tukey's square-root scale, where for m rows at rate p

    P(at most k errors) ≈ Φ(2√((k + 1)(1 - p)) - 2√((m - k) p)).
    """
    if error >= risk:
        return math.inf
    ratio = math.sqrt(error / risk)
    margin = math.sqrt(1 - error) - ratio * math.sqrt(1 - risk)
    errors = 0
    for _ in range(3):
        level = delta / len(GRID) if method == "grid" else _step_level(errors, share, delta)
        z_level, z_power = map(float, normal_quantile([1 - level, POWER]))
        errors = max(math.ceil(((z_power + ratio * z_level) / (2 * margin)) ** 2 - 1), 0)
    if errors == 0:
        return least_rows(risk, level)
    return errors + (math.sqrt((errors + 1) * (1 - risk)) + z_level / 2) ** 2 / risk


def _step_level(errors: int, share: float, delta: float) -> float:
    """The level of the one binomial test that a step of the staircase amounts to.

    The first step has the whole budget so far; later ones were measured to settle near a seventh.
    """
    return delta * math.sqrt(share) / (1 + 6 * errors / (errors + 4))
