"""From a table of scores to the one score for the class that is sought."""

from typing import NamedTuple

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import read_scores, score_profile
from surecut.classifier.scores import ScoreFormat
from surecut.decisions.score import SIDES, ClassScore
from surecut.errors import ContractError, Question, listed, quoted
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.schema.class_columns import PROBABILITY_WORDS
from surecut.schema.labels import read_classes
from surecut.schema.names import words
from surecut.schema.profile import Profile
from surecut.schema.score_meaning import falls_with
from surecut.schema.sought import names_the_other
from surecut.stats.probabilities import Unit, share_fault
from surecut.steps import Progress, Steps
from surecut.tables import Categories, Column, Table
from surecut.workflows.certify.deciding.settings import LOW_SCORES, read_sought
from surecut.workflows.request import Request

# More different labels than this are no classes, and must not be saved as such.
_MOST_CLASSES = 1_000


class Sought(NamedTuple):
    """Each row's score and whether it is a positive. The `gated` rows would go to a person."""

    score: ClassScore
    scores: Floats
    positive: Bools
    gated: Bools
    profile: Profile


def from_lone_score(request: Request, table: Table, label: Column, name: str) -> Steps[Sought]:
    """Any numbers will do, and the labels may have any number of classes."""
    classes, labels, _ = yield from request.stage(_classes, label)
    position = read_sought(request, classes, labels, name)
    low = request.switch(LOW_SCORES, names_the_other(name, classes, position))
    sought = yield from request.stage(_lone, table, name, classes, labels, position, low, False)
    if LOW_SCORES.key not in request.settings and (yield from request.stage(_falls, sought)):
        raise Question(
            f"Column {quoted(name)} is {'higher' if low else 'lower'} for "
            f"{quoted(classes[position])} than for the other rows. Which scores mean that class?",
            setting=LOW_SCORES.key,
            options={True: "Low scores", False: "High scores"},
        )
    return sought


def from_class_scores(request: Request, table: Table, data: LabelledScores) -> Steps[Sought]:
    """A class's own column, if it holds its probability; else that is worked out from them all."""
    format = data.format
    position = read_sought(request, format.class_names, data.labels)
    if format.layout == "per_class" and format.unit in ("probability", "percent"):
        lone = format.columns[position], format.class_names, data.labels, position
        return request.stage(_lone, table, *lone, False, True)
    return request.stage(derived, data, position, None)


def derived(data: LabelledScores, position: int, profile: Profile | None) -> Steps[Sought]:
    """`profile` is that of a model's inputs, if the scores are a model's."""
    yield Progress("Reading the scores")
    score = ClassScore(data.format, data.format.class_names, position)
    gated = np.zeros(len(data.labels), bool) if data.gated is None else data.gated
    profile = profile or Profile(score_profile(data.format, data.values))
    return Sought(score, score.of(data.values), data.labels == position, gated, profile)


def _classes(label: Column) -> Steps[Categories]:
    yield Progress("Reading the labels")
    found = read_classes(label, na_is_class=False)
    if len(found.names) == 1:
        found = read_classes(label, na_is_class=True)
    label.refuse(found.codes < 0, "where a label is needed")
    if len(found.names) > min(_MOST_CLASSES, max(label.size / 2, 2)):
        raise ContractError(
            f"Column {quoted(label.name)} has {len(found.names):,} different values, such as "
            f"{listed(found.names)}, so it holds no classes. Check the label setting.",
            setting="label",
        )
    return found


def _lone(
    table: Table,
    name: str,
    classes: tuple[str, ...],
    labels: Indices,
    position: int,
    low: bool,
    is_probability: bool,
) -> Steps[Sought]:
    yield Progress("Reading the scores")
    # An anomaly score may lie between 0 and 1 today, and not tomorrow.
    unit: Unit = "logit"
    if is_probability or words(name) & PROBABILITY_WORDS:
        numbers = table.matrix([name])
        unit = "percent" if is_probability else unit
        unit = unit if share_fault(numbers, 1) else "probability"
    format = ScoreFormat(SIDES, (name,), "binary", unit)
    score, values = (
        ClassScore(format, classes, position, -1 if low else 1),
        read_scores(format, table),
    )
    profile = Profile(score_profile(format, values))
    return Sought(score, score.of(values), labels == position, np.zeros(len(labels), bool), profile)


def _falls(sought: Sought) -> Steps[bool]:
    yield Progress("Checking the scores")
    return falls_with(sought.scores, sought.positive)
