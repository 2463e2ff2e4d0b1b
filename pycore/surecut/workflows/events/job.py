"""From labelled events and settings to the fit, in stages, so that no slider retrains anything."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from surecut.errors import RefusalError
from surecut.events import EventRule, Labelling, Likelihood
from surecut.events.edges import ScoreGrid
from surecut.events.reading import gate
from surecut.events.reading.dataset import DataSet, head
from surecut.events.reading.outputs import GivenProbabilities, ScoreColumn
from surecut.events.reading.sampling import training_sample
from surecut.events.reading.sources import Analysis, Classifier
from surecut.events.reading.survey import Surveyed, survey_events
from surecut.events.reading.trained import CrossFitted
from surecut.events.spline import ScoreSpline
from surecut.events.study import EventFit, Study
from surecut.findings import Finding
from surecut.numerics.arrays import Indices
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED, Names
from surecut.schema.column_profile import Role
from surecut.schema.events import feature_kinds, probability_columns
from surecut.schema.profile import Profile
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.bins.settings import BINS, INTEREST, WEIGHT
from surecut.workflows.events import columns, settings
from surecut.workflows.events.handover import PYHF, TEMPLATES, handover
from surecut.workflows.events.notes import reading_findings, sampling_findings
from surecut.workflows.events.samples import Inputs, files_in, read_inputs
from surecut.workflows.events.training import trained_classifier
from surecut.workflows.events.view import events_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.wording import counted
from surecut.workflows.workflow import Destination, Workflow

EVENTS = Slot(
    "table",
    "Labelled events",
    many=True,
    help="A row for each event: its class, features and weight. Or one file for each class.",
)


def _run(request: Request) -> Steps[Result]:
    inputs = yield from read_inputs(request, request.tables(EVENTS))
    return (yield from bin_events(request, inputs))


def bin_events(request: Request, inputs: Inputs) -> Steps[Result]:
    data, seed = inputs.data, request.integer(SEED)
    sample = yield from request.stage(training_sample, data, inputs.label, seed)
    table, shifted = sample.table, inputs.shifted(sample.classes)
    roles = yield from columns.read_roles(request, inputs.files, sample, inputs.label)
    labelling, plain = roles.labelling, columns.unscaled(roles.labelling)
    columns.check_names([*labelling.variations, *shifted])
    totals = roles.totals / sample.rates
    likelihood = settings.read_likelihood(request, labelling, totals, len(shifted))
    n_bins = _bin_count(request, likelihood)
    features, is_score = columns.read_features(request, table, roles)
    event_id = _named(request, settings.EVENT_ID, table, roles.event_id)
    group = _named(request, settings.GROUP, table, roles.donor) if likelihood.fractions else None
    classifier = yield from request.stage(_given, table, plain, features, is_score)
    # Probabilities determine each other, so that chance alone repeats them together.
    distinct = features[:1] if classifier else features
    copies = yield from request.stage(columns.find_copies, table, plain, distinct, event_id)
    event_id = None if copies.differ_in_number else event_id
    learnt_from, model_findings = table.n_rows, list[Finding]()
    if classifier is None:
        classifier, learnt_from, model_findings = yield from trained_classifier(
            request, data, sample, plain, features, event_id
        )
    analysis = Analysis(data, labelling, shifted, event_id, group, copies.factors)
    surveyed = yield from request.stage(
        survey_events, analysis, sample, classifier, likelihood, seed
    )
    minimum, most = request.number(settings.MIN_EVENTS), max(n_bins, int(BINS.high))
    study = yield from request.stage(Study.of, surveyed.survey, minimum, most)
    fit = study.fit(n_bins)
    remembered = yield from request.stage(_remembered, data, table, plain, surveyed.classifier)
    rule = _rule(surveyed, fit, labelling, *remembered)
    findings = [*reading_findings(rule, analysis, sample, roles, copies)]
    findings += [*sampling_findings(sample, learnt_from), *model_findings]
    view = events_view(study, fit, rule, n_bins, findings)
    rows = partial(_with_bins, data, rule) if isinstance(data, Table) else None
    return Result(view, rule, rows, handover(rule.templates, likelihood))


def _with_bins(table: Table, rule: EventRule) -> Table:
    return table.with_columns({"bin": rule.answers(table)["bin"]})


def _named(request: Request, role: Names, table: Table, guess: str | None) -> str | None:
    column = request.column(role, table, table.column(guess) if guess else None)
    return column.name if column else None


def _bin_count(request: Request, likelihood: Likelihood) -> int:
    n_bins = request.integer(BINS, max(int(BINS.default), 2 * likelihood.n_free))
    if n_bins < likelihood.n_free:
        raise RefusalError(
            f"{counted(n_bins, 'bin')} cannot measure {likelihood.n_free} free yields. Set bins to "
            f"{likelihood.n_free} or more, or constrain some yields with the normalisation "
            "setting.",
            setting=settings.NORMALISATION.key,
        )
    return n_bins


def _given(
    table: Table, labelling: Labelling, features: tuple[str, ...], is_score: bool
) -> Steps[Classifier | None]:
    """The user's own score or probabilities, if that is what the features are."""
    if is_score:
        column = ScoreColumn(features[0])
        spline = yield from ScoreSpline.fit(column.values(table), labelling.read(table))
        return replace(column, model=spline)
    if not all(column.is_numeric for column in table.select(features)):
        return None
    found = probability_columns(table, features, labelling.classes)
    if found is None or len(found) < len(features):
        return None
    return GivenProbabilities(labelling.classes, found)


def _remembered(
    data: DataSet, table: Table, labelling: Labelling, classifier: Classifier
) -> Steps[tuple[Profile, Indices | None]]:
    """What the rule keeps of the events, to check new ones against."""
    yield Progress("Profiling the columns")
    roles: dict[str, Role] = dict.fromkeys(classifier.columns, "score")
    opening = None
    if isinstance(classifier, CrossFitted):
        kinds = feature_kinds(table, classifier.columns)
        roles = {name: cast(Role, kind) for name, kind in kinds.items()}
        opening = gate.opening(classifier, head(data), labelling)
    return gate.events_profile(table, roles, labelling.read(table).labels), opening


def _rule(
    surveyed: Surveyed,
    fit: EventFit,
    labelling: Labelling,
    profile: Profile,
    opening: Indices | None,
) -> EventRule:
    survey, classifier, cells = surveyed
    bins = fit.bins
    if isinstance(cells, ScoreGrid):
        classifier, cells = ScoreColumn(classifier.columns[0]), cells.merged(bins)
        bins = np.arange(cells.n_cells)
    parts = (labelling, survey.likelihood, fit.templates, profile, fit.spread, opening)
    return EventRule(classifier, cells, bins, *parts)


WORKFLOW = Workflow(
    _run,
    inputs=(EVENTS,),
    parameters=(
        BINS,
        settings.MIN_EVENTS,
        settings.LABEL,
        WEIGHT,
        INTEREST,
        settings.NORMALISATION,
        settings.SCALE,
        settings.SCORE,
        settings.FEATURES,
        settings.GROUP,
        settings.SHIFTED,
        settings.ALTERNATIVE,
        settings.VARIATION,
        settings.EVENT_ID,
        settings.MEASURE,
        settings.CLASSIFIER,
        BACKEND,
        SEED,
    ),
    destinations=(
        Destination("out", "rule", "RULE", "Save the rule here."),
        Destination("rows", "rows", "OUT.csv", "Write the rows here, each with its bin."),
        TEMPLATES,
        PYHF,
    ),
    named_files=files_in,
)
