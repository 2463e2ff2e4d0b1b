"""Fitting an `Ensemble`, with boosted trees where scikit-learn is installed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import ClassVar, cast

import numpy as np

from surecut.desktop.trees import BoostingFamily, fit_gentle_boosting
from surecut.errors import RefusalError
from surecut.models.ensemble import (
    NETWORKS,
    Booster,
    Ensemble,
    backend_for,
    best_tree_share,
    blend,
    fit_ensemble,
)
from surecut.models.examples import Examples
from surecut.models.selection import Fold, Trial, score_of
from surecut.numerics.softmax import softmax
from surecut.steps import Steps

# With fewer rows, the held-out ones cannot show the small gain of an ensemble.
FEWEST_ROWS = 1_000
MOST_FEATURES, MOST_FEATURES_IF_NAMED = 300, 5_000
# Rows times features, which the networks hold in full.
MOST_VALUES = 200_000_000


@dataclass(frozen=True)
class EnsembleTrainer:
    """Trains the ensemble of one of `n_folds` folds, which share the cost of compiling."""

    backend: str
    n_folds: int

    def __call__(self, examples: Examples, seed: int) -> Steps[Ensemble]:
        backend = backend_for(self.backend, examples, self.n_folds * NETWORKS)
        booster = partial(fit_gentle_boosting, seed=seed) if _can_boost(examples) else None
        return fit_ensemble(examples, seed, backend, booster)


@dataclass(frozen=True)
class EnsembleFamily:
    """The trial has just one network, so that it costs little where an ensemble gains nothing."""

    kind: ClassVar[str] = Ensemble.kind

    backend: str = "auto"

    def obstacle(self, examples: Examples) -> str | None:
        if len(examples) < FEWEST_ROWS:
            return f"needs {FEWEST_ROWS:,} training rows"
        width = examples.features.shape[1]
        too_wide = width > MOST_FEATURES or len(examples) * width > MOST_VALUES
        return f"ill suited to {width:,} features" if too_wide else None

    def tune(self, folds: Sequence[Fold], seed: int) -> Steps[Trial]:
        """Alone, when the user has named it."""
        n_rows, width = folds[0].fitted_on.features.shape
        if n_rows * width > MOST_VALUES or width > MOST_FEATURES_IF_NAMED:
            raise RefusalError(
                f"An ensemble's networks cannot hold {n_rows:,} rows of {width:,} features. "
                "Choose another with the model setting.",
                setting="model",
            )
        trials = {}
        if _can_boost(folds[0].fitted_on):
            trials[BoostingFamily.kind] = yield from BoostingFamily().tune(folds, seed)
        return (yield from self.build_on(trials, folds, seed))

    def build_on(
        self, trials: Mapping[str, Trial], folds: Sequence[Fold], seed: int
    ) -> Steps[Trial]:
        backend, parts = backend_for(self.backend, folds[0].fitted_on, len(folds)), []
        for fitted_on, held_out in folds:
            network = yield from fit_ensemble(fitted_on, seed, backend, count=1)
            parts.append(network.network_logits(held_out.features))
        logits, boosting = np.concatenate(parts), trials.get(BoostingFamily.kind)
        share, booster, probabilities = 0.0, None, softmax(logits)
        if boosting:
            booster, trees = cast(Booster, boosting.refit), boosting.score.probabilities
            share = best_tree_share(logits, trees, [fold.held_out for fold in folds])
            probabilities = blend(logits, trees, share)

        def refit(examples: Examples) -> Steps[Ensemble]:
            backend = backend_for(self.backend, examples, NETWORKS)
            return fit_ensemble(examples, seed, backend, booster, share)

        setting = f"1 network here, {NETWORKS} if chosen; {share:.0%} boosting"
        return Trial(score_of(probabilities, folds), setting, refit)


def _can_boost(examples: Examples) -> bool:
    return find_spec("sklearn") is not None and not BoostingFamily().obstacle(examples)
