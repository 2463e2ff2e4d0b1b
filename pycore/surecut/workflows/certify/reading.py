"""From a table and its columns' roles to checked, labelled scores."""

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import read_labels, read_scores
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.schema.class_columns import (
    class_names,
)
from surecut.schema.score_meaning import falls_with, top_label_classes
from surecut.schema.scores import Roles
from surecut.stats.probabilities import Unit
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.wording import counted, percent

# A top label is spread over every class, so rows times classes must fit in memory.
_MAX_CELLS = 200_000_000


def labelled_scores(
    table: Table,
    label: Column,
    roles: Roles,
    unit: Unit,
    binary_classes: tuple[str, ...],
    outcome: bool,
) -> Steps[tuple[LabelledScores, list[Finding]]]:
    """The labelled scores, and notes on how they were read.

    `binary_classes` are those of a lone score: for an `outcome`, wrong and then right.
    """
    yield Progress("Reading the labels")
    if roles.predicted:
        format = _top_label_format(label, table.column(roles.predicted), roles.scores[0], unit)
    elif binary_classes:
        format = ScoreFormat(binary_classes, roles.scores, "outcome" if outcome else "binary", unit)
    else:
        format = ScoreFormat(class_names(roles.scores, label), roles.scores, "per_class", unit)
    yield Progress("Matching the labels")
    labels = read_labels(format, label)
    yield Progress("Checking the scores")
    data = LabelledScores(format, read_scores(format, table), labels)
    yield Progress("Checking the scores")
    if outcome and falls_with(data.values[:, 0], labels == 1):
        raise ContractError(
            f"Column {quoted(roles.scores[0])} is lower where {quoted(label.name)} says that the "
            "answer was right, so it is no confidence. If it measures doubt, promise a precision "
            "on its low values, as with --precision 0.9 --low-scores, or give its negative.",
            setting="score",
        )
    return data, [
        *_reading_notes(format),
        *_spelling_notes(label, format),
        *unknown_labels(label, labels),
    ]


def unknown_labels(label: Column, codes: Indices) -> list[Finding]:
    if not (unknown := np.flatnonzero(codes < 0)).size:
        return []
    rows = f"{counted(len(unknown), 'row')} ({percent(len(unknown) / label.size)})"
    message = (
        f"A label that the model has no score for counts as a wrong answer. That is so in {rows}: "
        f"{listed(dict.fromkeys(label.at(unknown)))}."
    )
    return [Finding("unknown_labels", message, quotes_data=True)]


def _top_label_format(label: Column, predicted: Column, score: str, unit: Unit) -> ScoreFormat:
    classes = top_label_classes(label, predicted)
    if len(classes) * label.size > _MAX_CELLS:
        raise ContractError(
            f"{label.size:,} rows of {len(classes):,} classes are too many: their product may be "
            f"{_MAX_CELLS:,} at most. Check the label column, or certify a random sample of rows."
        )
    return ScoreFormat(classes, (predicted.name, score), "top_label", unit)


def _reading_notes(format: ScoreFormat) -> list[Finding]:
    if (format.layout, format.unit) == ("per_class", "probability"):
        return []
    note = f"The scores were read as {format.describe()}."
    if format.unit == "partial" and format.layout == "per_class":
        note += " They add up to less than 1, so each row was divided by its total."
    if format.layout == "top_label":
        note += " With no scores for the other classes, a label set takes all of them or none."
    return [Finding("score_format", note, setting="unit")]


def _spelling_notes(label: Column, format: ScoreFormat) -> list[Finding]:
    merged = [name for name in label.categories(missing=True).merged if name not in format.classes]
    if not merged or format.layout == "outcome":
        return []
    return [
        Finding(
            "merged_spellings",
            f"In column {quoted(label.name)}, {listed(merged)} counted as other spellings of "
            "a class.",
        )
    ]
