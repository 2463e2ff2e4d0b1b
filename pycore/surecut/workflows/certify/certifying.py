"""The part that certifying scores and certifying a freshly trained model have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from surecut.classifier import Certification
from surecut.classifier import settings as described
from surecut.classifier.calibrated import compare_calibrators
from surecut.classifier.fitting import certify_steps
from surecut.classifier.held_out import LabelledScores, Part, Segmented
from surecut.classifier.reading import read_segments
from surecut.classifier.scorer import CALIBRATORS
from surecut.classifier.scores import ScoreFormat
from surecut.classifier.settings import Settings
from surecut.classifier.split import Split, calibrating_share
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.parameters import SEED, Names
from surecut.rulefile.baseline import Baseline, Signals, counted_rows
from surecut.schema.labels import label_type
from surecut.schema.profile import Profile
from surecut.stats.settings import ABSTENTION, DELTA, RISK
from surecut.stats.splits import Design
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.view import certification_view
from surecut.workflows.relations import Relations, scope_findings
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.wording import finite

SEGMENT = Names(
    "segment", "Cover every value of", advanced=True,
    help="Give each value of this column its own cut-offs, so that each reaches the coverage.",
)  # fmt: skip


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


def split_for(
    request: Request,
    n_rows: int,
    design: Design,
    format: ScoreFormat | None,
    calibration: str | None = None,
    latest: float = 0.2,
) -> Steps[Split]:
    """The rows' uses, for scores of this `format`, or with None for a cut with no calibrator."""
    apart, width = 0.0, 2
    if format:
        method = request.choice(described.CALIBRATION, calibration)
        needed = calibrating_share(format, method, request.choice(ABSTENTION))
        apart, width = request.number(described.CALIBRATE_SHARE) or needed, len(format.classes)
    shares = apart, request.number(described.TEST_SHARE)
    return request.stage(_split, n_rows, *shares, request.integer(SEED), design, width, latest)


def certified(
    request: Request,
    source: Source,
    findings: Sequence[Finding] = (),
    calibration: str | None = None,
    *,
    own_scores: bool = True,
    learns: bool = False,
) -> Steps[Result]:
    """Calibrate, certify and present the scores, which are the user's `own_scores` or a model's.

    Pass the same `source` on every run, so that a slider repeats only what it changes.
    `calibration` overrides the default method. A model `learns` if more rows would train it again.
    """
    data, split, labelled = source.data, source.split, source.data.format.layout != "outcome"
    settings = _settings(request, calibration, labelled)
    column = request.column(SEGMENT, source.table) if labelled else None
    segmented = (yield from request.stage(_segmented, column)) if column else None
    fit = yield from certify_steps(data, split, settings, segmented, request.stage)
    others = tuple(method for method in CALIBRATORS if method != settings.calibration)
    tried = yield from request.stage(compare_calibrators, data, split, others)
    compared = {method: tried.get(method, fit.quality) for method in CALIBRATORS}
    profile, scope = yield from request.stage(_profile, source, *fit.held_out)
    fit = replace(fit, rule=replace(fit.rule, profile=profile))
    findings = [*findings, *source.relations.findings(), *scope_findings(scope)]
    rule, cut = fit.rule, fit.raw_cut if own_scores and _is_as_written(source) else None
    if refuted := _refutation(fit, source.relations):
        findings.append(refuted)
        rule, cut = replace(rule, thresholds=np.full_like(rule.thresholds, np.inf)), None
    baseline_at = yield from request.stage(_baseline, rule.class_names, *fit.held_out)
    rule = replace(rule, baseline=baseline_at(rule.thresholds))
    view = certification_view(fit, compared, source.table.n_rows, findings, cut, learns)
    return Result(replace(view, values={**view.values, "threshold": finite(rule.threshold)}), rule)


def _split(
    n_rows: int, calibrate: float, test: float, seed: int, design: Design, width: int, latest: float
) -> Steps[Split]:
    yield Progress("Splitting the rows")
    return Split.of(n_rows, calibrate, test, seed, design, width=width, latest=latest)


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


def _baseline(names: tuple[str, ...], *parts: Part) -> Steps[Callable[[Floats], Baseline | None]]:
    """The baseline for any thresholds, which change only how many rows abstain."""
    yield from ()
    each = [(part.scored.confidence, part.scored.predicted, part.gated) for part in parts]
    columns = [*map(np.concatenate, zip(*each, strict=True))]
    rows = counted_rows(columns[0])
    confidence, predicted, gated = (column[rows] for column in columns)
    found = Baseline.of(Signals("confidence", confidence, predicted, names, gated))
    return lambda cuts: found and found.recounted(predicted, gated | (confidence < cuts[predicted]))


def _refutation(fit: Certification, relations: Relations) -> Finding | None:
    """The latest rows try the threshold that the earlier ones would have certified."""
    test, settings, answered = fit.testing, fit.rule.settings, fit.answers.answered
    trial = test.rows[answered], ~test.correct[answered], settings.risk, settings.delta
    return relations.refutation(*trial, "answers were wrong")


def _is_as_written(source: Source) -> bool:
    """Percentages for each class are divided by 100 as they are read."""
    first = source.table.column(source.data.format.columns[-1]).try_numbers().values
    return bool(np.array_equal(first[:100], source.data.values[:100, -1]))


def _settings(request: Request, calibration: str | None, labelled: bool) -> Settings:
    """Unless the answers are `labelled`, the settings about classes are not read, nor shown."""
    settings = Settings(
        risk=request.number(RISK),
        calibration=request.choice(described.CALIBRATION, calibration),
        abstention=request.choice(ABSTENTION),
        delta=request.number(DELTA),
        seed=request.integer(SEED),
    )
    if labelled:
        sets = request.choice(described.SETS)
        settings = replace(
            settings,
            coverage=request.number(described.COVERAGE),
            sets=sets,
            per_class=request.switch(described.PER_CLASS),
            per_class_risk=request.switch(described.PER_CLASS_RISK),
            strict=request.switch(described.STRICT),
            randomised=sets == "lac" or request.switch(described.RANDOMISED),
        )
    if settings.per_class_risk:
        return settings
    return replace(settings, answer=request.number(described.ANSWER))


def _segmented(column: Column) -> Steps[Segmented]:
    yield Progress("Reading the segments")
    return read_segments(column)
