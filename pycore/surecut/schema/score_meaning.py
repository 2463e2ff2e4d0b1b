"""What a classifier's scores mean: their unit, and the classes that they are for."""

from collections import Counter

import numpy as np

from surecut.errors import ContractError, Question, listed, quoted
from surecut.numerics.arrays import Bools, Floats, midranks
from surecut.schema.class_columns import (
    LOGIT_WORDS,
    PROBABILITY_WORDS,
    class_unit,
    named_like_logprob,
    sample_of,
)
from surecut.schema.class_names import class_key, families
from surecut.schema.labels import read_classes
from surecut.schema.names import words
from surecut.schema.outcomes import is_outcome, outcome_classes
from surecut.schema.scores import CONFIDENCE_WORDS, DOUBT_WORDS, Roles
from surecut.stats.probabilities import SLACK, Unit, adds_up, partial_fault
from surecut.tables import Column, Table, fold
from surecut.tables.spelling import MISSING_TEXT, is_number

_POSITIVE = {"1", "+1", "true", "t", "yes", "y", "positive", "pos", "spam", "fraud", "anomaly"}
_NEGATIVE = {"0", "-1", "false", "f", "no", "n", "negative", "neg", "ham", "normal", "not", "non"}
_UNBOUNDED = {"anomaly", "outlier", "novelty", "distance", "reconstruction"}
_SHARES = PROBABILITY_WORDS | {"percent", "pct"}


def guess_unit(table: Table, roles: Roles, is_confidence: bool = False) -> Unit:
    if len(roles.scores) > 1:
        unit = class_unit(sample_of(table), roles.scores)
        return "partial" if unit == "probability" and _fall_short(table, roles.scores) else unit
    score = table.column(roles.scores[0])
    values, name = score.numbers(), words(score.name)
    if values.min() < 0 and (
        named_like_logprob(name) or (is_confidence and not name & LOGIT_WORDS)
    ):
        return "logprob" if values.max() <= SLACK else "logit"
    unbounded = name & (_UNBOUNDED | DOUBT_WORDS) and not name & _SHARES
    if name & LOGIT_WORDS or (unbounded and (values.min() < 0 or values.max() > 1 + SLACK)):
        return "logit"
    # A few strays among probabilities are mistakes, and reading them will say so.
    if np.mean((values >= 0) & (values <= 1 + SLACK)) >= 0.9:
        return "probability"
    if np.mean((values >= 0) & (values <= 100)) >= 0.99 and values.max() > 10:
        return "percent"
    return "probability" if name & PROBABILITY_WORDS and values.min() >= 0 else "logit"


def judges_answers(label: Column, score: Column) -> bool:
    """Whether the label says if an answer was right. `hallucinated` does where it goes with a low
    `confidence`; with a high one, the score is a detector's.
    """
    if is_outcome(label):
        return True
    if not (words(score.name) & CONFIDENCE_WORDS and is_outcome(label, faults=True)):
        return False
    return falls_with(score.numbers(), label.codes_for(outcome_classes(label)) == 0)


def guess_positive(label: Column, score: Column) -> tuple[tuple[str, ...], str | None]:
    """The two classes, and the one that names say the score is for, unless the data disagree."""
    classes, codes, _ = read_classes(label, na_is_class=False)
    if len(classes) == 1:
        classes, codes, _ = read_classes(label, na_is_class=True)
    label.refuse(codes < 0, "where a value is needed")
    strays = ~np.isin(codes, np.argsort(np.bincount(codes))[-2:])
    if strays.mean() < 0.05:
        label.refuse(strays, "as a third class, where one score can only tell two apart")
    if len(classes) != 2:
        raise ContractError(
            f"One score, {quoted(score.name)}, needs labels of two classes, but column "
            f"{quoted(label.name)} has {len(classes):,}: {listed(classes)}. Check the labels, "
            "give each class a column, or name the model's prediction with the predicted setting.",
            setting="predicted",
        )
    positive = named_class(score.name, classes) or conventional_class(classes)
    if positive and falls_with(score.numbers(), codes == classes.index(positive)):
        positive = None
    return classes, positive


def with_positive_last(
    classes: tuple[str, ...], positive: str | None, score: str
) -> tuple[str, ...]:
    alike = [name for name in classes if positive is not None and fold(name) == fold(positive)]
    if not (chosen := [name for name in alike if name == positive] or alike):
        found = "nothing settles which" if positive is None else f"{quoted(positive)} is neither"
        raise Question(
            f"A high value in column {quoted(score)} must stand for {quoted(classes[0])} or for "
            f"{quoted(classes[1])}, and {found}.",
            setting="positive",
            options={name: name for name in classes},
        )
    return classes if chosen[0] == classes[1] else classes[::-1]


def top_label_classes(label: Column, predicted: Column) -> tuple[str, ...]:
    """Every label and prediction. Cases stay apart where the predictions tell them apart."""
    spellings = set(map(fold, predicted.distinct.spellings))
    numbered = all(map(is_number, spellings - MISSING_TEXT))
    # What the model predicts is a class, even if it is called NA.
    absent = MISSING_TEXT if numbered else MISSING_TEXT - spellings
    written = predicted.categories(exact=True, missing_texts=absent).names
    cases = Counter(name.casefold() for name in written)
    distinct = [name for name in written if cases[name.casefold()] > 1]
    merged = {
        fold(name): name
        for column in (predicted, label)
        for name in column.categories(missing_texts=absent).names
    }
    for name in distinct:
        merged.pop(fold(name), None)
    return (*merged.values(), *distinct)


def _fall_short(table: Table, columns: tuple[str, ...]) -> bool:
    """Whether rows add up to less than 1, and none to more. A lone such row is a mistake."""
    values = table.matrix(columns)
    return int(np.count_nonzero(~adds_up(values))) > 1 and partial_fault(values) is None


def named_class(column: str, classes: tuple[str, ...]) -> str | None:
    """`p_spam` names spam, and `p_not_spam` names "not spam" although it holds both."""
    named = {class_key(family.members[column]) for family in families([column], classes)}
    return max((name for name in classes if class_key(name) in named), key=len, default=None)


def conventional_class(classes: tuple[str, ...]) -> str | None:
    first, second = (
        (fold(name) in _POSITIVE) - (class_key(name).partition(" ")[0] in _NEGATIVE)
        for name in classes
    )
    return None if first == second else classes[second > first]


def falls_with(scores: Floats, members: Bools) -> bool:
    """Whether the scores are lower among the members than chance would explain."""
    ranks = midranks(scores)
    covariance = np.mean((ranks - ranks.mean()) * members)
    return bool(covariance * np.sqrt(len(scores)) < -2.5 * ranks.std() * members.std())
