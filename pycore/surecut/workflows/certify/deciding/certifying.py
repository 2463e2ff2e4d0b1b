"""From one class's score to a rule and its view, wherever the score came from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surecut.classifier.split import Split
from surecut.decisions import Cuts, DecisionRule, Targets
from surecut.decisions.cuts import REVIEW
from surecut.decisions.fitting import DecisionFit, fit_cuts, rank_scores
from surecut.decisions.rule import decision_signals
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.rulefile.baseline import Baseline, counted_rows
from surecut.schema.groups import repeated_sources
from surecut.schema.profile import Profile
from surecut.stats.copies import copy_steps, misranked
from surecut.stats.splits import joined_groups
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.certifying import split_for
from surecut.workflows.certify.deciding.reading import Sought
from surecut.workflows.certify.deciding.view import decision_view
from surecut.workflows.relations import REPEATS, Relations, relate, scope_findings
from surecut.workflows.request import Request
from surecut.workflows.result import Result

# Failures are sought among this share of a class, so that no slider changes the promise's scope.
_HARDEST = 0.2


class Rows(NamedTuple):
    """How the rows are used. The promise may have to be limited to the values of the `others`."""

    label: Column
    split: Split
    relations: Relations
    others: tuple[Column, ...]


def divided(
    request: Request,
    table: Table,
    taken: tuple[str, ...],
    sought: Sought,
    others: tuple[Column, ...],
) -> Steps[Rows]:
    """`taken` are the columns with a role, the label's first."""
    copies = None
    if request.switch(REPEATS):
        copies = yield from request.stage(_copies, table, taken, sought)
    relations = yield from relate(request, table, taken, copies, Split._fields)
    split = yield from split_for(request, table.n_rows, relations.design, None)
    return Rows(table.column(taken[0]), split, relations, others)


def decided(
    request: Request,
    sought: Sought,
    rows: Rows,
    targets: Targets,
    findings: Sequence[Finding] = (),
    *,
    learns: bool = False,
) -> Steps[Result]:
    """A model `learns` if more rows would train it again."""
    score, split, relations = sought.score, rows.split, rows.relations
    ranked = yield from request.stage(
        rank_scores, sought.scores, sought.positive, sought.gated, split
    )
    profile, scope = yield from request.stage(_profile, sought, rows, tuple(targets.asked))
    fit = yield from fit_cuts(ranked, targets)
    findings = [*findings, *relations.findings(), *scope_findings(scope)]
    cuts = fit.cuts
    if refuted := _refutation(fit, relations, score.phrase):
        findings.append(refuted)
        cuts = Cuts()
    baseline, seen = yield from request.stage(_baseline, sought, split)
    decisions = ranked.decide(cuts, seen)
    baseline = baseline and baseline.recounted(decisions, decisions == REVIEW)
    rule = DecisionRule(score, targets, cuts, profile, baseline=baseline)
    return Result(decision_view(fit, rule, relations.n_rows, findings, learns), rule)


def _copies(table: Table, taken: tuple[str, ...], sought: Sought) -> Steps[Indices | None]:
    yield Progress("Looking for copies")
    copies = yield from copy_steps([sought.scores], misranked(sought.scores, sought.positive))
    yield Progress("Looking for copies")
    return joined_groups(copies, repeated_sources(table, taken, sought.positive.astype(np.intp)))


def _baseline(sought: Sought, split: Split) -> Steps[tuple[Baseline | None, Indices]]:
    """The baseline's scores, which no slider changes, and the rows that it counts."""
    yield from ()
    rows = split.certify[counted_rows(sought.scores[split.certify])]
    undecided = np.full(len(rows), REVIEW)
    return Baseline.of(decision_signals(sought.scores[rows] * sought.score.sign, undecided)), rows


def _profile(
    sought: Sought, rows: Rows, measures: tuple[str, ...]
) -> Steps[tuple[Profile, tuple[Column, ...]]]:
    yield Progress("Looking for errors that cluster")
    used = rows.split.certify[~sought.gated[rows.split.certify]]
    scores, positive = sought.scores[used], sought.positive[used]
    found = list(rows.relations.sites)
    for measure in measures if 0 < positive.sum() < len(used) else ():
        if measure == "recall":
            counted, failed = positive, scores <= np.quantile(scores[positive], _HARDEST)
        elif measure == "fpr":
            counted, failed = ~positive, scores >= np.quantile(scores[~positive], 1 - _HARDEST)
        else:
            counted, failed = scores >= np.quantile(scores, 1 - positive.mean()), ~positive
        found += rows.relations.scope(rows.others, used[counted], failed[counted])
    scope, group = tuple(dict.fromkeys(found)), rows.relations.group
    profile = sought.profile.limited_to(scope)
    return replace(profile, truth=rows.label.name, group=group.name if group else None), scope


def _refutation(fit: DecisionFit, relations: Relations, name: str) -> Finding | None:
    """The latest rows try the cuts that the earlier ones would have certified."""
    nouns = {
        "recall": f"rows of {name} were missed",
        "fpr": "other rows were flagged",
        "precision": "flags were wrong",
    }
    found = (
        relations.refutation(*fit.trial(measure), limit, fit.targets.level, nouns[measure])
        for measure, limit in fit.targets.limits.items()
    )
    return next(filter(None, found), None)
