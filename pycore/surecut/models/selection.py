"""Comparing families of models on held-out folds of the training rows, and refitting the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from surecut.models.examples import Examples
from surecut.models.logistic import LinearModel
from surecut.models.trees import BoostedTrees, Forest
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Steps

Predictor: TypeAlias = LinearModel | Forest | BoostedTrees

FOLDS = 5
# Folds are added until this many rows have been held out: one fold is enough for a large table.
ENOUGH_HELD_OUT = 300


class Fold(NamedTuple):
    fitted_on: Examples
    held_out: Examples


class Score(NamedTuple):
    """Held-out figures. The Brier score is the squared distance from the true label: 0 is best."""

    brier: float
    accuracy: float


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
    """The family with the lowest held-out Brier score wins; on a tie, the earlier one.

    The first family is always tried. Rows that share a value of `groups` stay in one fold.
    """
    folds = make_folds(examples, groups, seed)
    obstacles = {family.kind: family.obstacle(examples) for family in families[1:]}
    skipped = {kind: reason for kind, reason in obstacles.items() if reason}
    trials = {}
    for family in families:
        if family.kind not in skipped:
            trials[family.kind] = yield from family.tune(folds, seed)
    best = min(trials.values(), key=lambda trial: trial.score.brier)
    predictor = yield from best.refit(examples)
    return Selection(predictor, trials, skipped, sum(len(fold.held_out) for fold in folds))


def make_folds(examples: Examples, groups: Indices | None, seed: int) -> list[Fold]:
    """Deal the groups out in turn, class by class, so that every fold sees every class it can."""
    _, firsts, codes = np.unique(np.arange(len(examples)) if groups is None else groups, True, True)
    if len(firsts) < 2:
        return make_folds(examples, None, seed)
    shuffle = np.random.default_rng(seed).random(len(firsts))
    order = np.lexsort((shuffle, examples.labels[firsts]))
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
    totals = np.zeros(2)
    for predictor, (_, rows) in zip(predictors, folds, strict=True):
        errors: Floats = predictor.probabilities(rows.features)
        right = errors.argmax(axis=1) == rows.labels
        errors[np.arange(len(rows)), rows.labels] -= 1
        totals += rows.weights @ np.column_stack([(errors**2).sum(axis=1), right])
    return Score(*(totals / sum(len(fold.held_out) for fold in folds)).tolist())
