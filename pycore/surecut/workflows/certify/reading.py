"""From a table and its columns' roles to checked, labelled scores."""

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import read_scores
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, listed, quoted
from surecut.findings import Finding
from surecut.schema.class_columns import (
    class_names,
)
from surecut.schema.score_meaning import top_label_classes
from surecut.schema.scores import Roles
from surecut.stats.probabilities import Unit
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table

# A top label is spread over every class, so rows times classes must fit in memory.
_MAX_CELLS = 200_000_000


def labelled_scores(
    table: Table, label: Column, roles: Roles, unit: Unit, binary_classes: tuple[str, ...]
) -> Steps[tuple[LabelledScores, list[Finding]]]:
    """The labelled scores, and notes on how they were read."""
    yield Progress("Reading the labels")
    if roles.predicted:
        format = _top_label_format(label, table.column(roles.predicted), roles.scores[0], unit)
    elif binary_classes:
        format = ScoreFormat(binary_classes, roles.scores, "binary", unit)
    else:
        format = ScoreFormat(class_names(roles.scores, label), roles.scores, "per_class", unit)
    yield Progress("Matching the labels")
    labels = label.labels_among(format.class_names, "classes that have scores")
    yield Progress("Checking the scores")
    data = LabelledScores(format, read_scores(format, table), labels)
    yield Progress("Checking the scores")
    return data, [*_reading_notes(format), *_spelling_notes(label, format)]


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
