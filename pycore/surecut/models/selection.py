"""Comparing families of models on held-out folds of the training rows, and refitting the best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

from surecut.models.ensemble import Ensemble
from surecut.models.examples import Examples
from surecut.models.logistic import LinearModel
from surecut.models.trees import BoostedTrees, Forest
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Steps

Predictor: TypeAlias = LinearModel | Forest | BoostedTrees | Ensemble

FOLDS = 5
# Folds are added until this many rows have been held out: one fold is enough for a large table.
ENOUGH_HELD_OUT = 300


class Fold(NamedTuple):
    fitted_on: Examples
    held_out: Examples


class Score(NamedTuple):
    """`errors` holds each held-out row's weighted squared distance from its true label."""

    errors: Floats
    accuracy: float
    probabilities: Floats

    @property
    def brier(self) -> float:
        return float(self.errors.mean())

    def clearly_beats(self, other: "Score") -> bool:
        """Whether the Brier score is lower by more than the standard error of the difference."""
        gains = other.errors - self.errors
        return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


class Trial(NamedTuple):
    """A family at the best setting that was found, and how to fit that on other rows."""

    score: Score
    setting: str
    refit: Callable[[Examples], Steps[Predictor]]


class Family(Protocol):
    """`kind` is that of the predictors it fits."""

    @property
    def kind(self) -> str: ...

    def obstacle(self, examples: Examples) -> str | None:
        """Why trying this family on these examples would waste time, if it would."""

    def tune(self, folds: Sequence[Fold], seed: int) -> Steps[Trial]: ...


@runtime_checkable
class Combination(Protocol):
    """A family that reuses the others' trials. It is larger and slower than any of them."""

    def build_on(
        self, trials: Mapping[str, Trial], folds: Sequence[Fold], seed: int
    ) -> Steps[Trial]: ...


@dataclass(frozen=True, eq=False)
class Selection:
    """The winner refitted on all the examples. `trials` and `skipped` are keyed by kind."""

    predictor: Predictor
    trials: dict[str, Trial]
    skipped: dict[str, str]
    held_out: int


def select_predictor(
    examples: Examples,
    families: Sequence[Family],
    groups: Indices | None = None,
    seed: int = 0,
) -> Steps[Selection]:
    """The lowest held-out Brier score wins, but the first family is kept unless clearly beaten.

    The first is also never skipped. A `Combination` among the rest must clearly beat the winner.
    Rows that share a value of `groups` stay in one fold.
    """
    folds = make_folds(examples, groups, seed)
    obstacles = {family.kind: family.obstacle(examples) for family in families[1:]}
    skipped = {kind: reason for kind, reason in obstacles.items() if reason}
    trials: dict[str, Trial] = {}
    combinations: dict[str, Combination] = {}
    for family in (family for family in families if family.kind not in skipped):
        if trials and isinstance(family, Combination):
            combinations[family.kind] = family
        else:
            trials[family.kind] = yield from family.tune(folds, seed)
    best = min(trials.values(), key=lambda trial: trial.score.brier)
    winner = _better(trials[families[0].kind], best)
    for kind, combination in combinations.items():
        trials[kind] = yield from combination.build_on(trials, folds, seed)
        winner = _better(winner, trials[kind])
    predictor = yield from winner.refit(examples)
    return Selection(predictor, trials, skipped, sum(len(fold.held_out) for fold in folds))


def _better(holder: Trial, challenger: Trial) -> Trial:
    return challenger if challenger.score.clearly_beats(holder.score) else holder


def make_folds(examples: Examples, groups: Indices | None, seed: int) -> list[Fold]:
    """Deal the groups out in turn, class by class, so that every fold sees every class it can."""
    units = np.arange(len(examples)) if groups is None else groups
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    if len(firsts) < 2:
        return make_folds(examples, None, seed)
    shuffle = np.random.default_rng(seed).random(len(firsts))
    # Classes go in order of appearance, so that renaming one changes nothing.
    _, appearances, classes = np.unique(examples.labels, return_index=True, return_inverse=True)
    order = np.lexsort((shuffle, appearances[classes[firsts]]))
    fold_of_row = (np.argsort(order) % FOLDS)[codes]
    folds: list[Fold] = []
    for number in range(min(FOLDS, len(firsts))):
        held = fold_of_row == number
        folds.append(Fold(examples[np.flatnonzero(~held)], examples[np.flatnonzero(held)]))
        if np.count_nonzero(fold_of_row <= number) >= ENOUGH_HELD_OUT:
            break
    return folds


def held_out_score(predictors: Sequence[Predictor], folds: Sequence[Fold]) -> Score:
    """How each fold's predictor does on the rows that it was not fitted on."""
    pairs = zip(predictors, folds, strict=True)
    found = [predictor.probabilities(fold.held_out.features) for predictor, fold in pairs]
    return score_of(np.concatenate(found), folds)


def score_of(probabilities: Floats, folds: Sequence[Fold]) -> Score:
    """`probabilities` are those of each fold's held-out rows in turn."""
    labels = np.concatenate([fold.held_out.labels for fold in folds])
    weights = np.concatenate([fold.held_out.weights for fold in folds])
    misses = probabilities.copy()
    misses[np.arange(len(labels)), labels] -= 1
    right = weights * (probabilities.argmax(axis=1) == labels)
    return Score(weights * (misses**2).sum(axis=1), float(right.mean()), probabilities)
