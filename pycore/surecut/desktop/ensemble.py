"""Fitting an `Ensemble`, with boosted trees where scikit-learn is installed."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from surecut.desktop.trees import BoostingFamily, fit_gentle_boosting
from surecut.models.ensemble import (
    NETWORKS,
    Ensemble,
    backend_for,
    fit_ensemble,
)
from surecut.models.examples import Examples
from surecut.steps import Steps


@dataclass(frozen=True)
class EnsembleTrainer:
    """Trains the ensemble of one of `n_folds` folds, which share the cost of compiling."""

    backend: str
    n_folds: int

    def __call__(self, examples: Examples, seed: int) -> Steps[Ensemble]:
        backend = backend_for(self.backend, examples, self.n_folds * NETWORKS)
        booster = partial(fit_gentle_boosting, seed=seed) if _can_boost(examples) else None
        return fit_ensemble(examples, seed, backend, booster)


def _can_boost(examples: Examples) -> bool:
    return find_spec("sklearn") is not None and not BoostingFamily().obstacle(examples)
