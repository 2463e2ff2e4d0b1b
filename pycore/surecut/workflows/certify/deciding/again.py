"""Certifying a decision again: the same score, and new cuts."""

from dataclasses import replace

import numpy as np

from surecut.decisions import DecisionRule, Targets
from surecut.decisions.settings import TARGETS
from surecut.errors import RefusalError, listed, quoted
from surecut.numerics.arrays import Indices
from surecut.schema.identifiers import named_like_site
from surecut.schema.labelled import ADDED_BY_PREDICT
from surecut.schema.labels import known_labels
from surecut.schema.profile import Profile
from surecut.stats.settings import DELTA
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.deciding.certifying import decided, divided
from surecut.workflows.certify.deciding.reading import Sought
from surecut.workflows.request import Request
from surecut.workflows.result import Result


def recertify(
    request: Request, rule: DecisionRule, table: Table, truth: Column
) -> Steps[tuple[Result, Indices]]:
    """A new rule with this one's score and targets, and the rows that tested it."""
    kept, fresh, sought = yield from request.stage(_read, rule, table, truth)
    inputs = rule.model.columns if rule.model else rule.score.format.columns
    taken = (truth.name, *ADDED_BY_PREDICT, *inputs)
    # A model's errors differ between the values of most features. Only a site's may be new.
    others = tuple(
        column
        for column in fresh.columns
        if (named_like_site(column.name) if rule.model else column.name not in taken)
    )
    rows = yield from divided(request, fresh, taken, sought, others)
    result = yield from decided(request, sought, rows, _targets(request, rule.targets))
    return replace(result, rule=replace(result.rule, model=rule.model)), kept[rows.split.test]


def _targets(request: Request, old: Targets) -> Targets:
    """A new fpr or precision takes the place of the other."""
    rates = {str(measure): value for measure, value in old.asked.items()}
    given = TARGETS.keys() & request.settings.keys()
    kept = rates.keys() - {"fpr", "precision"} if given - {"recall"} else rates.keys()
    chosen = {name: request.number(TARGETS[name], rates.get(name)) for name in {*kept, *given}}
    return Targets(**chosen, delta=request.number(DELTA, old.delta))


def _read(rule: DecisionRule, table: Table, truth: Column) -> Steps[tuple[Indices, Table, Sought]]:
    yield Progress("Applying the rule")
    # The values that the promise is limited to are found afresh.
    profile = Profile(tuple(column for column in rule.profile.columns if column.role != "scope"))
    found, score = replace(rule, profile=profile).predict(table), rule.score
    labels, labelled = known_labels(truth, score.classes)
    rows = np.flatnonzero(labelled & np.isfinite(found.score))
    gated = found.reasons.given[rows]
    if not (labels[rows] >= 0).any() or gated.mean() > 0.5:
        raise RefusalError(
            f"Too few rows of {table.name} have both inputs that the rule can read and, in column "
            f"{quoted(truth.name)}, one of its classes: {listed(score.classes)}. Check the label "
            "column, or make a new rule on rows like these.",
            setting="label",
        )
    scores, positive = found.score[rows] * score.sign, labels[rows] == score.position
    return rows, table.take(rows), Sought(score, scores, positive, gated, profile)
