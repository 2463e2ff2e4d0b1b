"""The lowest confidence at which answering has a certified error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Floats, Indices, finite_floats, runs
from surecut.numerics.tails import binomial_at_most
from surecut.stats.settings import ABSTENTION, DELTA, RISK
from surecut.stats.staircase import climbing, surely_certified
from surecut.steps import Progress, Steps, finish

# Fixed before any data are seen, which is what makes the union bound valid.
GRID = np.concatenate([np.arange(38) / 40, 1 - np.logspace(-1.3, -3, 15)])
_SORTED_AT_ONCE = 500_000


@dataclass(frozen=True)
class Certificate:
    """Answer at or above `threshold`: on the certifying rows, `answered` of them with `errors`."""

    threshold: float = math.inf
    answered: int = 0
    errors: int = 0


@dataclass(frozen=True, eq=False)
class RiskCurve:
    """Every distinct confidence, falling, with the rows and the errors at or above it."""

    thresholds: Floats
    answered: Indices
    errors: Indices

    @classmethod
    def of(cls, confidence: Floats, correct: Bools) -> Self:
        return finish(cls.ranking(confidence, correct))

    @classmethod
    def ranking(cls, confidence: Floats, correct: Bools) -> Steps[Self]:
        """`of`, in steps."""
        both = np.concatenate([confidence[correct], confidence[~correct]])
        n_right = np.count_nonzero(correct)
        for side in np.split(both, [n_right]):
            for run in runs(len(side), _SORTED_AT_ONCE):
                side[run].sort()
                yield Progress("Ranking the scores")
        # A stable sort only has to merge the sorted runs.
        order = np.argsort(both, kind="stable")[::-1]
        falling = both[order]
        last = np.flatnonzero(np.append(falling[1:] != falling[:-1], True)[: len(both)])
        return cls(falling[last], last + 1, np.cumsum(order >= n_right, dtype=np.intp)[last])

    @property
    def n_rows(self) -> int:
        return int(self.answered[-1]) if len(self.answered) else 0

    def certify(self, risk: float, delta: float, method: str = ABSTENTION.default) -> Certificate:
        return finish(certify_each([self], risk, delta, method))[0]

    def _most_errors(self, risk: float, delta: float) -> int:
        """The errors at the lowest threshold that has any hope; -1 if none has."""
        # With errors at or above their mean, a count has a tail of at least a half.
        slack = 0 if delta < 0.5 else self.n_rows
        hopeful = np.flatnonzero(self.errors < risk * self.answered + slack)
        return int(self.errors[hopeful[-1]]) if hopeful.size else -1

    def _by_staircase(self, steps: Indices) -> Certificate:
        reached = np.searchsorted(self.errors, len(steps))
        passed = np.flatnonzero(self.answered[:reached] >= steps[self.errors[:reached]])
        return self._at(passed[-1], self.thresholds[passed[-1]]) if passed.size else Certificate()

    def _by_grid(self, risk: float, delta: float) -> Certificate:
        """Clopper-Pearson at each point of the grid, with delta split evenly (Bonferroni)."""
        points = len(self.thresholds) - np.searchsorted(self.thresholds[::-1], GRID) - 1
        tails = binomial_at_most(self.errors[points], self.answered[points], risk)
        passed = np.flatnonzero((points >= 0) & (tails <= delta / len(GRID)))
        return self._at(points[passed[0]], GRID[passed[0]]) if passed.size else Certificate()

    def _at(self, point: int, threshold: float) -> Certificate:
        return Certificate(float(threshold), int(self.answered[point]), int(self.errors[point]))


def certify_each(
    curves: Sequence[RiskCurve], risk: float, delta: float, method: str = ABSTENTION.default
) -> Steps[list[Certificate]]:
    """A certificate for each curve, each at `delta`, from the staircase of the longest."""
    if method == "grid":
        return [curve._by_grid(risk, delta) if curve.n_rows else Certificate() for curve in curves]
    whole = [
        c.n_rows and surely_certified(c.n_rows, int(c.errors[-1]), risk, delta) for c in curves
    ]
    pairs = list(zip(curves, whole, strict=True))
    most = max((curve._most_errors(risk, delta) for curve, sure in pairs if not sure), default=-1)
    n = max(curve.n_rows for curve in curves)
    steps = (yield from climbing(n, risk, delta, most)).steps if most >= 0 else np.zeros(0, np.intp)
    return [c._at(-1, c.thresholds[-1]) if sure else c._by_staircase(steps) for c, sure in pairs]


def abstention_threshold(
    confidence: ArrayLike,
    correct: ArrayLike,
    risk: float = RISK.default,
    delta: float = DELTA.default,
    method: str = ABSTENTION.default,
) -> Certificate:
    """The lowest threshold at or above which at most `risk` of the answers are wrong.

    That holds with probability at least 1 - delta, if the rows are independent draws from the
    population and the score and `risk` were chosen without them. The threshold is infinite if none
    can be certified. The `"grid"` method answers less, but holds for every risk at once.

    Parameters
    ----------
    confidence
        Each labelled row's score. Higher is surer.
    correct
        Whether each row's answer was right.
    risk
        The share of the answers that may be wrong.
    delta
        The chance that the certificate is false.
    method
        `"staircase"` or `"grid"`.

    Returns
    -------
    Certificate
        The threshold, and the answers and errors at it among these rows.

    Examples
    --------
    >>> abstention_threshold([0.9] * 59, [True] * 59).threshold
    0.9
    """
    curve = checked_curve(confidence, correct, ("confidence", "correct"))
    return curve.certify(RISK.coerce(risk), DELTA.coerce(delta), ABSTENTION.coerce(method))


def checked_curve(scores: ArrayLike, hits: ArrayLike, names: tuple[str, str]) -> RiskCurve:
    """The curve of a caller's two arrays, whose `names` any error uses."""
    values, outcomes = finite_floats(scores, names[0], 1), finite_floats(hits, names[1], 1)
    if len(values) != len(outcomes):
        raise ContractError(
            f"{names[0]} has {len(values):,} rows and {names[1]} has {len(outcomes):,}. "
            "Give one of each for every row."
        )
    if (neither := np.flatnonzero((outcomes != 0) & (outcomes != 1))).size:
        raise ContractError(
            f"{names[1]} has {outcomes[neither[0]]} at row {neither[0]} (counting from 0). "
            "Every value must be True or False."
        )
    return RiskCurve.of(values, outcomes == 1)
