"""The part that certifying scores and certifying a freshly trained model have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surecut.classifier import Certification, ClassifierRule
from surecut.classifier import settings as described
from surecut.classifier.fitting import certify_steps, compare_calibrators
from surecut.classifier.held_out import LabelledScores, Part, Segmented, Split
from surecut.classifier.reading import read_segments
from surecut.classifier.scorer import CALIBRATORS
from surecut.classifier.settings import Settings
from surecut.findings import Finding
from surecut.parameters import SEED, Names
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.labels import label_type
from surecut.schema.profile import Profile
from surecut.stats.settings import ABSTENTION, DELTA, RISK
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.view import certification_view
from surecut.workflows.relations import GROUP, REPEATS, SPLIT, TIME, Relations, scope_findings
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.wording import finite

SEGMENT = Names(
    "segment", "Cover every value of", advanced=True,
    help="Give each value of this column its own cut-offs, so that each reaches the coverage.",
)  # fmt: skip
PARAMETERS = (*described.PARAMETERS, GROUP, SEGMENT, TIME, SPLIT, REPEATS)


@dataclass(frozen=True, eq=False)
class Source:
    """Labelled scores for the rows of `table`, and all else that their certificate rests on.

    `profile` describes the inputs. The promise is limited to the values of any of the `others` by
    which the errors cluster.
    """

    table: Table
    label: Column
    data: LabelledScores
    split: Split
    relations: Relations
    profile: Profile
    others: tuple[Column, ...]


def certified(
    request: Request,
    source: Source,
    findings: Sequence[Finding] = (),
    calibration: str | None = None,
    *,
    own_scores: bool = True,
) -> Steps[Result]:
    """Calibrate, certify and present the scores, which are the user's `own_scores` or a model's.

    Pass the same `source` on every run, so that a slider repeats only what it changes.
    `calibration` overrides the default method.
    """
    settings, data, split = _settings(request, calibration), source.data, source.split
    column = request.column(SEGMENT, source.table)
    segmented = (yield from request.stage(_segmented, column)) if column else None
    fit = yield from certify_steps(data, split, settings, segmented, request.stage)
    compared = yield from request.stage(compare_calibrators, data, split, tuple(CALIBRATORS))
    profile, scope = yield from request.stage(_profile, source, fit.certifying, fit.testing)
    fit = replace(fit, rule=replace(fit.rule, profile=profile))
    findings = [*findings, *source.relations.findings(), *scope_findings(scope)]
    rule, cut = fit.rule, fit.raw_cut if own_scores and _is_as_written(source) else None
    if refuted := _refutation(fit, source.relations):
        findings.append(refuted)
        rule, cut = replace(rule, thresholds=np.full_like(rule.thresholds, np.inf)), None
    rule = replace(rule, baseline=_baseline(rule, fit.certifying, fit.testing))
    view = certification_view(fit, compared, source.table.n_rows, findings, cut)
    return Result(replace(view, values={**view.values, "threshold": finite(rule.threshold)}), rule)


def _profile(source: Source, *parts: Part) -> Steps[tuple[Profile, tuple[Column, ...]]]:
    yield Progress("Looking for errors that cluster")
    rows = np.concatenate([part.rows for part in parts])
    wrong = ~np.concatenate([part.correct for part in parts])
    scope, group = source.relations.scope(source.others, rows, wrong), source.relations.group
    profile = replace(
        source.profile.limited_to(scope),
        truth=source.label.name,
        group=group.name if group else None,
        label_type=label_type(source.label, source.data.format.class_names),
    )
    return profile, scope


def _baseline(rule: ClassifierRule, *parts: Part) -> Baseline | None:
    each = [(p.scored.confidence, p.scored.predicted, p.answered(rule.thresholds)) for p in parts]
    confidence, predicted, answered = map(np.concatenate, zip(*each, strict=True))
    return Baseline.of(Signals("confidence", confidence, predicted, rule.class_names, ~answered))


def _refutation(fit: Certification, relations: Relations) -> Finding | None:
    test, settings = fit.testing, fit.rule.settings
    answered = test.answered(fit.rule.thresholds)
    trial = test.rows[answered], ~test.correct[answered], settings.risk, settings.delta
    return relations.refutation(*trial, "answers were wrong")


def _is_as_written(source: Source) -> bool:
    """Percentages for each class are divided by 100 as they are read."""
    first = source.table.column(source.data.format.columns[-1]).numbers()
    return bool(np.array_equal(first[:100], source.data.values[:100, -1]))


def _settings(request: Request, calibration: str | None) -> Settings:
    sets, per_class_risk = request.choice(described.SETS), request.switch(described.PER_CLASS_RISK)
    return Settings(
        risk=request.number(RISK),
        coverage=request.number(described.COVERAGE),
        calibration=request.choice(described.CALIBRATION, calibration),
        sets=sets,
        per_class=request.switch(described.PER_CLASS),
        per_class_risk=per_class_risk,
        strict=request.switch(described.STRICT),
        randomised=sets == "lac" or request.switch(described.RANDOMISED),
        abstention=request.choice(ABSTENTION),
        delta=request.number(DELTA),
        answer=described.ANSWER.default if per_class_risk else request.number(described.ANSWER),
        seed=request.integer(SEED),
    )


def _segmented(column: Column) -> Steps[Segmented]:
    yield Progress("Reading the segments")
    return read_segments(column)
