"""Certifying a classifier or a model again: the same scores, a new calibration and new cuts."""

import math
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from surecut.classifier import ClassifierRule
from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import read_scores, score_profile
from surecut.classifier.settings import COVERAGE
from surecut.classifier.split import Split
from surecut.errors import RefusalError, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.numerics.tails import clopper_pearson_upper
from surecut.schema.groups import repeated_sources
from surecut.schema.identifiers import named_like_site
from surecut.schema.labelled import ADDED_BY_PREDICT
from surecut.schema.labels import known_labels
from surecut.schema.profile import Profile
from surecut.stats.splits import joined_groups
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.certifying import SEGMENT, Source, certified, split_for
from surecut.workflows.certify.reading import unknown_labels
from surecut.workflows.relations import Relations, relate
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.wording import target

if TYPE_CHECKING:
    from surecut.models import ModelRule

AnyRule: TypeAlias = "ClassifierRule | ModelRule"


class _Fresh(NamedTuple):
    """The `rows` of the user's table that have a label and scores, as a table of their own."""

    rows: Indices
    table: Table
    data: LabelledScores
    taken: tuple[str, ...]
    copies: Indices | None
    profile: Profile


def recertify(
    request: Request, rule: AnyRule, table: Table, truth: Column
) -> Steps[tuple[Result, Indices]]:
    """A new rule with this one's model and settings, and the rows that tested it."""
    old = _classifier(rule)
    kept = asdict(old.settings) | ({SEGMENT.key: old.segments.column} if old.segments else {})
    fresh = yield from request.stage(_read, rule, table, truth)
    relations = yield from relate(request, fresh.table, fresh.taken, fresh.copies, Split._fields)
    again = replace(request, settings={**kept, **request.settings})
    split = yield from split_for(again, fresh.table.n_rows, relations.design, fresh.data.format)
    source = yield from request.stage(_source, rule, fresh, relations, split)
    findings = unknown_labels(source.label, source.data.labels)
    if not old.settings.per_class and (lower := _reachable(source, old.settings.coverage)):
        kept[COVERAGE.key] = lower
        message = (
            f"No label set can hold a class that the model lacks, so the coverage is "
            f"{target(lower)} in place of {target(old.settings.coverage)}."
        )
        if request.number(COVERAGE, lower) == lower:
            findings.append(Finding("lower_coverage", message, "caution", COVERAGE.key))
    again = replace(request, settings={**kept, **request.settings})
    result = yield from certified(again, source, findings, own_scores=rule is old)
    # Labels come back in the type that programs already get from the old rule.
    profile = replace(result.rule.profile, label_type=(old.profile or Profile()).label_type)
    new: AnyRule = replace(result.rule, profile=profile)
    if not isinstance(rule, ClassifierRule):
        inner = replace(result.rule, profile=replace(profile, columns=()))
        new = replace(rule, classifier=inner, profile=profile, evidence=None)
    return Result(result.view, new), fresh.rows[source.split.test]


def _read(rule: AnyRule, table: Table, truth: Column) -> Steps[_Fresh]:
    yield Progress("Applying the rule")
    inputs = tuple(c for c in (rule.profile or Profile()).columns if c.role != "scope")
    # The values that the promise is limited to are found afresh.
    unlimited = replace(rule, profile=rule.profile and replace(rule.profile, columns=inputs))
    screened = Profile(inputs).screen(table)
    prediction, format = unlimited.predict(screened), _classifier(rule).scorer.format
    labels, labelled = known_labels(truth, format.class_names)
    gated = prediction.reasons.given
    rows = np.flatnonzero(labelled & (prediction.index >= 0))
    if not (labels[rows] >= 0).any():
        raise RefusalError(
            f"No row of {table.name} has both readable inputs and, in column {quoted(truth.name)}, "
            f"one of the rule's classes: {listed(format.class_names)}. Check the label column.",
            setting="label",
        )
    if gated[rows].mean() > 0.5:
        raise RefusalError(
            f"The model cannot read most rows of {table.name}: {prediction.reasons.names[1]}. "
            "Mend that, or train a new model on rows like these."
        )
    kept = screened.take(rows)
    if not isinstance(rule, ClassifierRule):
        values, names, profile = rule.model.probabilities(kept), rule.model.columns, Profile(inputs)
    else:
        values = read_scores(format, kept)
        names, profile = format.columns, Profile(score_profile(format, values))
    data = LabelledScores(format, values, labels[rows], gated[rows])
    others = (truth.name, *ADDED_BY_PREDICT)
    copies = joined_groups((yield from data.copies()), repeated_sources(kept, others, data.labels))
    return _Fresh(rows, table.take(rows), data, (*others, *names), copies, profile)


def _source(rule: AnyRule, fresh: _Fresh, relations: Relations, split: Split) -> Steps[Source]:
    yield Progress("Checking the scores")
    table, label = fresh.table, fresh.table.column(fresh.taken[0])
    usable = (fresh.data.labels >= 0) & ~np.asarray(fresh.data.gated)
    if not all(usable[rows].any() for rows in split):
        raise RefusalError(
            f"{table.name} has too few rows that the rule can read and whose class it knows. It "
            "takes a few hundred to certify a low risk. Add labelled rows."
        )
    # A model's errors differ between the values of most features. Only a site's may be new.
    own = isinstance(rule, ClassifierRule)
    free = (c for c in table.columns if c is not label and not (own and c.name in fresh.taken))
    others = tuple(column for column in free if own or named_like_site(column.name))
    return Source(table, label, fresh.data, split, relations, fresh.profile, others)


def _classifier(rule: AnyRule) -> ClassifierRule:
    return rule if isinstance(rule, ClassifierRule) else rule.classifier


def _reachable(source: Source, coverage: float) -> float | None:
    """A lower coverage, if the rows that calibrate show this one to be out of reach."""
    labels = source.data.labels[source.split.calibrate]
    unknown = int(np.count_nonzero(labels < 0))
    most = float(clopper_pearson_upper(unknown, len(labels), 0.01))
    if not unknown or coverage < 1 - most:
        return None
    return max(math.floor(100 * min(coverage * (1 - unknown / len(labels)), 1 - most)), 1) / 100
