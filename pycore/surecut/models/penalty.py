"""Logistic regression as a family to compare: the search for its penalty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from surecut.models.examples import Examples
from surecut.models.logistic import TOLERANCE, LinearModel, LogisticSolver
from surecut.models.selection import Fold, Score, Trial, held_out_score
from surecut.steps import Steps

FIRST_PENALTY = 1.0
PENALTY_RATIO = 4.0
MAX_MOVES = 6
# A move must lower the Brier score by this share of itself.
MIN_GAIN = 0.005
ROUGH_TOLERANCE = 1e-3


class _Probe(NamedTuple):
    penalty: float
    models: list[LinearModel]
    score: Score


@dataclass(frozen=True)
class LogisticFamily:
    """Multinomial logistic regression with an L2 penalty, which is tuned on held-out folds.

    Parameters
    ----------
    backend
        "numpy", "jax" or "auto".
    """

    kind: ClassVar[str] = LinearModel.kind

    backend: str = "auto"

    def obstacle(self, examples: Examples) -> None:
        return None

    def tune(self, folds: Sequence[Fold], seed: int) -> Steps[Trial]:
        """Weaken the penalty for as long as that helps; if it never does, strengthen it."""
        solvers = [LogisticSolver(fold.fitted_on, self.backend) for fold in folds]

        def probe(penalty: float, starts: Sequence[LinearModel | None]) -> Steps[_Probe]:
            models = []
            for solver, start in zip(solvers, starts, strict=True):
                models.append((yield from solver.fit(penalty, ROUGH_TOLERANCE, start)))
            return _Probe(penalty, models, held_out_score(models, folds))

        best = first = yield from probe(FIRST_PENALTY, [None] * len(folds))
        for ratio in (1 / PENALTY_RATIO, PENALTY_RATIO):
            for _ in range(MAX_MOVES):
                moved = yield from probe(best.penalty * ratio, best.models)
                if moved.score.brier >= (1 - MIN_GAIN) * best.score.brier:
                    break
                best = moved
            if best is not first:
                break
        return Trial(best.score, f"penalty {best.penalty:.3g}", partial(self._refit, best))

    def _refit(self, best: _Probe, examples: Examples) -> Steps[LinearModel]:
        solver = LogisticSolver(examples, self.backend)
        return solver.fit(best.penalty, TOLERANCE, best.models[0])
