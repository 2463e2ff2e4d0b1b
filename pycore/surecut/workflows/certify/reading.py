"""From a table and its columns' roles to checked, labelled scores."""

from collections import Counter

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, Question, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Floats
from surecut.schema.class_columns import (
    LOGIT_WORDS,
    PROBABILITY_WORDS,
    class_names,
    class_unit,
    sample_of,
)
from surecut.schema.class_names import class_key, families
from surecut.schema.names import words
from surecut.schema.scores import Roles
from surecut.stats.probabilities import SLACK, Unit
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table, fold

_POSITIVE = {"1", "+1", "true", "t", "yes", "y", "positive", "pos", "spam", "fraud", "anomaly"}
_NEGATIVE = {"0", "-1", "false", "f", "no", "n", "negative", "neg", "ham", "normal", "not", "non"}
_NOT_IDENTIFIERS = {"label", "class", "pred", "predicted", *PROBABILITY_WORDS, *LOGIT_WORDS}
# A top label is spread over every class, so rows times classes must fit in memory.
_MAX_CELLS = 200_000_000


def guess_unit(table: Table, roles: Roles) -> Steps[Unit]:
    yield Progress("Reading the scores")
    if len(roles.scores) > 1:
        return class_unit(sample_of(table), roles.scores)
    score = table.column(roles.scores[0])
    values, name = score.numbers(), words(score.name)
    if name & LOGIT_WORDS:
        return "logit"
    # A few strays among probabilities are mistakes, and reading them will say so.
    if np.mean((values >= 0) & (values <= 1 + SLACK)) >= 0.9:
        return "probability"
    if np.mean((values >= 0) & (values <= 100)) >= 0.99 and values.max() > 10:
        return "percent"
    return "probability" if name & PROBABILITY_WORDS and values.min() >= 0 else "logit"


def guess_positive(label: Column, score: Column) -> Steps[tuple[tuple[str, ...], str | None]]:
    """The two classes, and the one that names say the score is for, unless the data disagree."""
    yield Progress("Reading the labels")
    classes, codes, _ = label.categories()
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
    positive = _named_class(score.name, classes) or _conventional_class(classes)
    if positive and _falls_with(score.numbers(), codes == classes.index(positive)):
        positive = None
    return classes, positive


def with_positive_last(
    classes: tuple[str, ...], positive: str | None, score: str
) -> tuple[str, ...]:
    chosen = [name for name in classes if positive is not None and fold(name) == fold(positive)]
    if not chosen:
        found = "nothing settles which" if positive is None else f"{quoted(positive)} is neither"
        raise Question(
            f"A high value in column {quoted(score)} must stand for {quoted(classes[0])} or for "
            f"{quoted(classes[1])}, and {found}. Which is it?",
            setting="positive",
            options={name: name for name in classes},
        )
    return classes if chosen[0] == classes[1] else classes[::-1]


def read_scores(
    table: Table, label: Column, roles: Roles, unit: Unit, binary_classes: tuple[str, ...]
) -> Steps[tuple[LabelledScores, list[Finding]]]:
    """The labelled scores, and notes on how they were read."""
    yield Progress("Reading the labels")
    if roles.predicted:
        classes = _top_label_classes(label, table.column(roles.predicted))
        format = ScoreFormat(classes, (roles.predicted, roles.scores[0]), "top_label", unit)
    elif binary_classes:
        format = ScoreFormat(binary_classes, roles.scores, "binary", unit)
    else:
        format = ScoreFormat(class_names(roles.scores, label), roles.scores, "per_class", unit)
    yield Progress("Matching the labels")
    labels = label.labels_among(format.class_names, "classes that have scores")
    yield Progress("Checking the scores")
    data = LabelledScores(format, format.read(table), labels)
    yield Progress("Checking the scores")
    return data, [*_reading_notes(format), *_spelling_notes(label, format)]


def repeats_note(table: Table) -> Steps[list[Finding]]:
    """A caution if an identifier repeats, since such rows are seldom independent."""
    yield Progress("Looking for repeated items")
    for column in table.columns:
        if words(column.name) & {"id", "group"} and not words(column.name) & _NOT_IDENTIFIERS:
            distinct = len(set(column.texts()))
            if 20 < distinct < 0.9 * column.size:
                return [
                    Finding(
                        "repeated_identifier",
                        f"Column {quoted(column.name)} has only {distinct:,} different values. If "
                        "rows "
                        "that share one are related, the promises need it in the group setting.",
                        setting="group",
                    )
                ]
    return []


def _named_class(column: str, classes: tuple[str, ...]) -> str | None:
    """`p_spam` names spam, and `p_not_spam` names "not spam" although it holds both."""
    named = {class_key(family.members[column]) for family in families([column], classes)}
    return max((name for name in classes if class_key(name) in named), key=len, default=None)


def _conventional_class(classes: tuple[str, ...]) -> str | None:
    first, second = (
        (fold(name) in _POSITIVE) - (class_key(name).partition(" ")[0] in _NEGATIVE)
        for name in classes
    )
    return None if first == second else classes[second > first]


def _falls_with(scores: Floats, members: Bools) -> bool:
    """Whether the scores are lower among the members than chance would explain."""
    ordered = np.sort(scores)
    ranks = np.searchsorted(ordered, scores) / 2 + np.searchsorted(ordered, scores, "right") / 2
    covariance = np.mean((ranks - ranks.mean()) * members)
    return bool(covariance * np.sqrt(len(scores)) < -2.5 * ranks.std() * members.std())


def _top_label_classes(label: Column, predicted: Column) -> tuple[str, ...]:
    """Every label and prediction. Cases stay apart where the predictions tell them apart."""
    written = predicted.categories(exact=True).names
    cases = Counter(name.casefold() for name in written)
    distinct = [name for name in written if cases[name.casefold()] > 1]
    merged = {
        fold(name): name for column in (predicted, label) for name in column.categories().names
    }
    for name in distinct:
        merged.pop(fold(name), None)
    classes = (*merged.values(), *distinct)
    if len(classes) * label.size > _MAX_CELLS:
        raise ContractError(
            f"{label.size:,} rows of {len(classes):,} classes are too many: their product may be "
            f"{_MAX_CELLS:,} at most. Check the label column, or certify a random sample of rows."
        )
    return classes


def _reading_notes(format: ScoreFormat) -> list[Finding]:
    if (format.layout, format.unit) == ("per_class", "probability"):
        return []
    note = f"The scores were read as {format.describe()}."
    if format.layout == "top_label":
        note += " With no scores for the other classes, a label set takes all of them or none."
    return [Finding("score_format", note, setting="unit")]


def _spelling_notes(label: Column, format: ScoreFormat) -> list[Finding]:
    merged = [name for name in label.categories(missing=True).merged if name not in format.classes]
    if not merged:
        return []
    return [
        Finding(
            "merged_spellings",
            f"In column {quoted(label.name)}, {listed(merged)} counted as other spellings of "
            "a class.",
        )
    ]
