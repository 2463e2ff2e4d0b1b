"""Certify a table of labels and a classifier's scores."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import score_profile
from surecut.classifier.settings import CALIBRATE_SHARE, TEST_SHARE
from surecut.classifier.split import Split
from surecut.decisions.settings import Targets
from surecut.errors import ContractError, listed
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.parameters import Choice, Names, Switch
from surecut.schema.groups import repeated_sources
from surecut.schema.labels import TRUTH_NAMES
from surecut.schema.outcomes import outcome_classes
from surecut.schema.profile import Profile
from surecut.schema.score_meaning import (
    guess_positive,
    guess_unit,
    judges_answers,
    with_positive_last,
)
from surecut.schema.scores import Roles, guess_label, guess_roles
from surecut.schema.unlabelled import refuse_selective_labels, unlabelled_rows
from surecut.stats.probabilities import Unit
from surecut.stats.splits import joined_groups
from surecut.steps import Progress, Steps, Stepwise
from surecut.tables import Column, Table
from surecut.workflows.blocks import by_blocks
from surecut.workflows.certify import reading
from surecut.workflows.certify.again import recertify
from surecut.workflows.certify.applying import APPLICATION, predicted_columns
from surecut.workflows.certify.certifying import SEGMENT, Source, certified, split_for
from surecut.workflows.certify.deciding.applying import decided_columns
from surecut.workflows.certify.deciding.certifying import decided, divided
from surecut.workflows.certify.deciding.reading import from_class_scores, from_lone_score
from surecut.workflows.certify.deciding.settings import LOW_SCORES, POSITIVE, read_targets
from surecut.workflows.certify.parameters import PARAMETERS
from surecut.workflows.relations import GROUP, REPEATS, SPLIT, TIME, Relations, relate
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.wording import counted
from surecut.workflows.workflow import Destination, Workflow

__all__ = ["APPLICATION", "WORKFLOW", "recertify"]

SCORES = Slot(
    "scores",
    "Labels and scores",
    help="A row for each input: its true label, and the scores of a classifier that was not "
    "trained on it.",
)

LABEL = Names("label", "Label column", help="The column of true labels.")
SCORE = Names(
    "score", "Score columns", many=True, advanced=True,
    help="One column per class, named after it; or one binary score; or the confidence.",
)  # fmt: skip
PREDICTED = Names(
    "predicted", "Predicted label column", advanced=True,
    help="The model's prediction, when the one score is its confidence.",
)  # fmt: skip
OUTCOME = Switch(
    "outcome",
    "The label says right or wrong",
    advanced=True,
    help="The label says whether the model's answer was right, and the score is its confidence.",
    default_text="on for a column with a name such as correct",
)
UNIT = Choice(
    "unit",
    "Scores are",
    default="probability",
    options={
        "probability": "Probabilities",
        "percent": "Percentages",
        "logit": "Logits or margins",
        "logprob": "Log-probabilities",
        "partial": "Probabilities that add up to less than 1",
    },
    help="What the scores are.",
    default_text="judged from their names and values",
    advanced=True,
)

_MOST_CELLS_IN_BROWSER = 60_000_000


def _run(request: Request) -> Steps[Result]:
    whole = request.table(SCORES)
    label = request.required_column(LABEL, whole, (yield from request.stage(_guess_label, whole)))
    table = yield from request.stage(_labelled_rows, whole, label)
    kept = table.column(label.name)
    roles = yield from _roles(request, table, kept)
    if table is not whole:
        yield from request.stage(_check_sample, whole, label, roles.scores)
    result = yield from _certify(request, table, kept, roles)
    if table is whole:
        return result
    message = (
        f"Left out {counted(whole.n_rows - table.n_rows, 'row')} with no label. The promise needs "
        "the labelled rows to be a fair sample."
    )
    return replace(result, view=result.view.with_findings(Finding("unlabelled_rows", message)))


def _labelled_rows(table: Table, label: Column) -> Steps[Table]:
    yield Progress("Reading the labels")
    blank = unlabelled_rows(label)
    return table if blank.all() else table.keeping(np.flatnonzero(~blank))


def _check_sample(table: Table, label: Column, scores: tuple[str, ...]) -> Steps[None]:
    yield from ()
    refuse_selective_labels(label, unlabelled_rows(label), table.select(scores))


def _certify(request: Request, table: Table, label: Column, roles: Roles) -> Steps[Result]:
    if targets := read_targets(request):
        return (yield from _decide(request, table, label, roles, targets))
    data, notes = yield from _read(request, table, label, roles)
    if table.n_rows * len(data.format.classes) > _MOST_CELLS_IN_BROWSER:
        request.refuse_in_browser("These rows have too many classes for a browser's memory.")
    taken = (label.name, *(column.name for column in table.select(data.format.columns)))
    copies = None
    if request.switch(REPEATS):
        copies = yield from request.stage(_copies, table, taken, data)
    relations = yield from relate(request, table, taken, copies, Split._fields)
    calibration = _usual_calibration(data)
    split = yield from split_for(request, table.n_rows, relations.design, data.format, calibration)
    source = yield from request.stage(_source, table, label, taken, data, split, relations)
    result = yield from certified(request, source, notes, calibration)
    rows = partial(_answered_rows, table, result.rule, predicted_columns, split)
    return replace(result, rows=Stepwise(rows))


def _decide(
    request: Request, table: Table, label: Column, roles: Roles, targets: Targets
) -> Steps[Result]:
    if len(roles.scores) == 1 and not roles.predicted:
        sought = yield from from_lone_score(request, table, label, roles.scores[0])
    else:
        data, _ = yield from _read(request, table, label, roles)
        sought = yield from from_class_scores(request, table, data)
    taken = (label.name, *roles.scores, *filter(None, [roles.predicted]))
    rows = yield from divided(request, table, taken, sought, _others(table, taken))
    result = yield from decided(request, sought, rows, targets)
    uses = rows.split._replace(calibrate=rows.split.calibrate[:0])
    answered = partial(_answered_rows, table, result.rule, decided_columns, uses)
    return replace(result, rows=Stepwise(answered))


def _answered_rows(
    table: Table, rule: Any, columns: Callable[[Any, Table], Mapping[str, Any]], split: Split
) -> Steps[Table]:
    """Also says what each row did, since the rule looks a little too good on those that made it."""
    added = yield from by_blocks(partial(columns, rule), rule.profile.screen(table))
    codes = sum(np.bincount(rows, minlength=table.n_rows) << at for at, rows in enumerate(split))
    uses = [
        "|".join(n for at, n in enumerate(Split._fields) if code >> at & 1) for code in range(8)
    ]
    return table.with_columns({**added, "used_to": np.array(uses, object)[codes]})


def _read(
    request: Request, table: Table, label: Column, roles: Roles
) -> Steps[tuple[LabelledScores, list[Finding]]]:
    lone = len(roles.scores) == 1 and not roles.predicted
    outcome = lone and request.switch(OUTCOME, judges_answers(label, table.column(roles.scores[0])))
    guessed = yield from request.stage(_guess_unit, table, roles, outcome or bool(roles.predicted))
    unit = request.choice(UNIT, guessed)
    classes = outcome_classes(label) if outcome else ()
    if lone and not outcome:
        score = table.column(roles.scores[0])
        classes, guess = yield from request.stage(_guess_positive, label, score)
        positive = request.names(POSITIVE, [guess] if guess else [], classes)
        classes = with_positive_last(classes, next(iter(positive), None), score.name)
    arguments = table, label, roles, cast(Unit, unit), classes, outcome
    return (yield from request.stage(reading.labelled_scores, *arguments))


def _roles(request: Request, table: Table, label: Column) -> Steps[Roles]:
    related = [c.name for role in (GROUP, TIME, SPLIT) for c in request.columns(role, table)]
    # Not read through the request, which would count it as used where there are no label sets.
    taken = (*related, *SEGMENT.coerce(request.settings.get(SEGMENT.key, ())))
    guess = yield from request.stage(_guess_roles, table, label.name, taken)
    scores = request.columns(SCORE, table, table.select(guess.scores))
    if not scores:
        raise ContractError(
            f"{table.name} has no obvious scores for the labels {listed(label.categories().names)} "
            f"among its columns {listed(table.names, 12)}. Name a column after each class, as in "
            "p_cat, or choose the columns with the score setting.",
            setting=SCORE.key,
        )
    predicted = None
    if len(scores) == 1:
        predicted = request.column(PREDICTED, table, table.find(guess.predicted or ""))
    return Roles(tuple(column.name for column in scores), predicted.name if predicted else None)


def _usual_calibration(data: LabelledScores) -> str | None:
    """A temperature cannot move the boundary, and margins of one sign have theirs elsewhere.

    Nor can it take a confidence below a half, where a language model's often belongs.
    """
    if data.format.layout == "outcome":
        return "platt"
    margins = data.values[:, -1]
    if data.format.unit == "logit" and data.format.layout != "per_class":
        low, high = np.quantile(margins, [0.01, 0.99])
        return "platt" if low >= 0 or high <= 0 else None
    return None


def _guess_label(table: Table) -> Steps[Column | None]:
    yield Progress("Finding the labels")
    return guess_label(table)


def _guess_roles(table: Table, label: str, taken: tuple[str, ...]) -> Steps[Roles]:
    yield Progress("Finding the scores")
    return guess_roles(table, label, taken)


def _guess_unit(table: Table, roles: Roles, is_confidence: bool) -> Steps[Unit]:
    yield Progress("Reading the scores")
    return guess_unit(table, roles, is_confidence)


def _guess_positive(label: Column, score: Column) -> Steps[tuple[tuple[str, ...], str | None]]:
    yield Progress("Reading the labels")
    return guess_positive(label, score)


def _copies(table: Table, taken: tuple[str, ...], data: LabelledScores) -> Steps[Indices | None]:
    yield Progress("Looking for copies")
    copies = yield from data.copies()
    yield Progress("Looking for copies")
    return joined_groups(copies, repeated_sources(table, taken, data.labels))


def _source(
    table: Table,
    label: Column,
    taken: tuple[str, ...],
    data: LabelledScores,
    split: Split,
    relations: Relations,
) -> Steps[Source]:
    yield Progress("Checking the scores")
    # Every row is within a profile of all rows, so none that certifies would be stopped by it.
    profile = Profile(score_profile(data.format, data.values))
    return Source(table, label, data, split, relations, profile, _others(table, taken))


def _others(table: Table, taken: tuple[str, ...]) -> tuple[Column, ...]:
    """New rows come without their right answers, so the promise cannot be limited by those."""
    answers = {table.find(name) for name in TRUTH_NAMES[:8]}
    return tuple(c for c in table.columns if c.name not in taken and c not in answers)


WORKFLOW = Workflow(
    _run,
    inputs=(SCORES,),
    parameters=(
        *PARAMETERS,
        LABEL,
        LOW_SCORES,
        SCORE,
        PREDICTED,
        OUTCOME,
        UNIT,
        CALIBRATE_SHARE,
        TEST_SHARE,
    ),
    destinations=(Destination("out", "rule", "RULE", "Write the certified rule here."),),
)
