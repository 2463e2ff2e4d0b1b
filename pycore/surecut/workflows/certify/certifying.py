"""The part that certifying scores and certifying a freshly trained model have in common."""

from collections.abc import Sequence

from surecut.classifier import settings as described
from surecut.classifier.fitting import certify_steps, compare_calibrators
from surecut.classifier.held_out import LabelledScores, Segmented, Split
from surecut.classifier.scorer import CALIBRATORS
from surecut.classifier.settings import Settings
from surecut.findings import Finding
from surecut.parameters import SEED, Names
from surecut.stats.settings import ABSTENTION, DELTA, RISK
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.certify.view import certification_view
from surecut.workflows.request import Request
from surecut.workflows.result import Result

GROUP = Names(
    "group",
    "Group column",
    help="Rows that share this value, such as one patient's, stay together and count as one.",
)
SEGMENT = Names(
    "segment", "Cover every value of", advanced=True,
    help="Give each value of this column its own cut-offs, so that each reaches the coverage.",
)  # fmt: skip
PARAMETERS = (*described.PARAMETERS, GROUP, SEGMENT)


def certified(
    request: Request,
    table: Table,
    data: LabelledScores,
    split: Split,
    findings: Sequence[Finding] = (),
    calibration: str | None = None,
) -> Steps[Result]:
    """Calibrate, certify and present `data`, whose rows are those of `table`.

    Pass the same arrays on every run, so that a slider repeats only what it changes.
    `calibration` overrides the default method.
    """
    settings = _settings(request, calibration)
    column = request.column(SEGMENT, table)
    segmented = (yield from request.stage(_segmented, column)) if column else None
    fit = yield from certify_steps(data, split, settings, segmented, request.stage)
    compared = yield from request.stage(compare_calibrators, data, split, tuple(CALIBRATORS))
    return Result(certification_view(fit, compared, table.n_rows, findings), fit.rule)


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
    return Segmented.of(column)
