"""From labelled events and settings to the fit, in stages, so that no slider retrains anything."""

from collections.abc import Iterator
from functools import partial

from surecut.desktop.trees import BoostingFamily, ForestFamily
from surecut.errors import ContractError, RefusalError, listed
from surecut.events import EventRule, Labelling, Likelihood
from surecut.events.crossfit import MODEL_TITLES, Trainer, cross_fit, train_family, train_logistic
from surecut.events.dataset import DataSet, head
from surecut.events.outputs import find_outputs
from surecut.events.sampling import TrainingSample, training_sample
from surecut.events.study import Study
from surecut.events.survey import Classifier, survey_events
from surecut.findings import Finding
from surecut.models import LinearModel
from surecut.models.network import Network, fit_network
from surecut.parameters import SEED
from surecut.schema.labels import LABEL_NAMES
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.bins.settings import BINS, INTEREST, WEIGHT
from surecut.workflows.events import columns, settings
from surecut.workflows.events.handover import PYHF, TEMPLATES, handover
from surecut.workflows.events.view import events_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.wording import counted
from surecut.workflows.workflow import Destination, Workflow

EVENTS = Slot(
    "table", "Labelled events", help="A row for each event: its class, features and weight."
)

_IN_NUMPY: dict[str, tuple[Trainer, ...]] = {
    "auto": (train_logistic, fit_network),
    Network.kind: (fit_network,),
    LinearModel.kind: (train_logistic,),
}
_TREES: dict[str, tuple[Trainer, ...]] = {
    family.kind: (partial(train_family, family),) for family in (ForestFamily(), BoostingFamily())
}


def bin_events(request: Request, data: DataSet) -> Steps[Result]:
    first, seed = head(data), request.integer(SEED)
    label = request.required_column(settings.LABEL, first, first.find(*LABEL_NAMES))
    sample = yield from request.stage(training_sample, data, label.name, seed)
    labelling, proposal = yield from _roles(request, sample, label.name)
    signal = columns.guess_signal(labelling, proposal.totals / sample.rates)
    likelihood = settings.read_likelihood(request, labelling, signal)
    n_bins = _bin_count(request, likelihood)
    features = _features(request, sample.table, labelling, proposal)
    classifier = yield from _classifier(request, sample.table, _unscaled(labelling), features, seed)
    survey = yield from request.stage(
        survey_events, data, sample, labelling, classifier, likelihood, seed
    )
    minimum, most = request.number(settings.MIN_EVENTS), max(n_bins, int(BINS.high))
    study = yield from request.stage(Study.of, survey, minimum, most)
    fit = study.fit(n_bins)
    view = events_view(study, fit, n_bins, [*_column_notes(sample, labelling, proposal, features)])
    rows = partial(_with_bins, data, fit.rule) if isinstance(data, Table) else None
    return Result(view, fit.rule, rows, handover(fit.rule.templates, likelihood))


def _with_bins(table: Table, rule: EventRule) -> Table:
    return table.with_columns({"bin": rule.predict(table)})


def _roles(
    request: Request, sample: TrainingSample, label: str
) -> Steps[tuple[Labelling, columns.Proposal]]:
    table = sample.table
    column = request.column(WEIGHT, table, columns.guess_weight(table))
    weight = column.name if column else None
    if weight == label:
        raise ContractError(f"{label!r} cannot be both the label and the weight. Change one.")
    paired = yield from request.stage(columns.guess_variations, table, weight)
    labelling = Labelling(
        label,
        sample.classes,
        settings.read_scales(request, sample.classes),
        weight,
        settings.read_variations(request, table, paired),
    )
    # Columns that the user has passed over are not read, so a fault in one is no obstacle.
    among = settings.FEATURES.coerce(request.settings.get(settings.FEATURES.key, table.names))
    proposal = yield from request.stage(
        columns.propose_features, table, among, _unscaled(labelling), paired
    )
    return labelling, proposal


def _unscaled(labelling: Labelling) -> Labelling:
    """What the classifier is trained on: it balances the classes, so no scale can change it."""
    return labelling._replace(scales=(1.0,) * len(labelling.classes))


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


def _features(
    request: Request, table: Table, labelling: Labelling, proposal: columns.Proposal
) -> tuple[str, ...]:
    chosen = request.columns(settings.FEATURES, table, table.select(proposal.features))
    names = tuple(column.name for column in chosen)
    if barred := [name for name in names if name in labelling.columns]:
        raise ContractError(
            f"features names {listed(barred)}, which real events will not have: labels and weights "
            "cannot be features. Take it out."
        )
    if not names:
        raise RefusalError(
            f"{table.name} has no column to tell the classes by. {_left_out(proposal, ())} Add "
            "features or a classifier's outputs, or name columns with the features setting.",
            setting=settings.FEATURES.key,
        )
    return names


def _classifier(
    request: Request, table: Table, labelling: Labelling, features: tuple[str, ...], seed: int
) -> Steps[Classifier]:
    if outputs := (yield from request.stage(_given_outputs, table, labelling, features)):
        return outputs
    choice = request.choice(settings.CLASSIFIER)
    if choice in _TREES:
        request.refuse_in_browser(f"{MODEL_TITLES[choice]} needs scikit-learn, on the desktop.")
    trainers = (_IN_NUMPY | _TREES)[choice]
    return (yield from request.stage(_trained, table, labelling, features, trainers, seed))


def _given_outputs(
    table: Table, labelling: Labelling, features: tuple[str, ...]
) -> Steps[Classifier | None]:
    yield from ()
    if not all(column.is_numeric for column in table.select(features)):
        return None
    outputs = find_outputs(table, features, labelling.classes, labelling.read(table).labels)
    return outputs if outputs and len(outputs.columns) == len(features) else None


def _trained(
    table: Table,
    labelling: Labelling,
    features: tuple[str, ...],
    trainers: tuple[Trainer, ...],
    seed: int,
) -> Steps[Classifier]:
    events, kinds = labelling.read(table), columns.feature_kinds(table, features)
    return cross_fit(table, kinds, events.labels, events.balanced_weights(), trainers, seed)


def _column_notes(
    sample: TrainingSample,
    labelling: Labelling,
    proposal: columns.Proposal,
    features: tuple[str, ...],
) -> Iterator[Finding]:
    if suspects := [name for name in proposal.suspects if name in features]:
        yield Finding(
            "leakage",
            f"{listed(suspects)} alone tells the class of almost every event. If real events will "
            "not have it, leave it out with the features setting.",
            setting=settings.FEATURES.key,
        )
    if set(proposal.left_out) - set(features):
        yield Finding("unused_columns", _left_out(proposal, features))
    if labelling.weight:
        yield Finding("weighted", f"Events are weighted by {labelling.weight!r}.")
    if labelling.variations:
        names = listed(each.name for each in labelling.variations)
        yield Finding("variations", f"Weight variations: {names}.")
    if sample.merged:
        message = f"Labels read as another spelling of a class: {listed(sample.merged)}."
        yield Finding("merged_spellings", message)
    if sample.table.n_rows < sample.counts.sum():
        yield Finding(
            "sampled",
            f"The classifier and the cells come from a sample of {sample.table.n_rows:,} events. "
            f"The bins and templates use all {sample.counts.sum():,.0f}.",
        )


def _left_out(proposal: columns.Proposal, features: tuple[str, ...]) -> str:
    items = [f"{name!r} ({why})" for name, why in proposal.left_out.items() if name not in features]
    more = f" and {len(items) - 8} more" if items[8:] else ""
    return f"Not used as features: {', '.join(items[:8]) or 'the label and the weights'}{more}."


WORKFLOW = Workflow(
    lambda request: bin_events(request, request.table(EVENTS)),
    inputs=(EVENTS,),
    parameters=(
        BINS,
        settings.MIN_EVENTS,
        settings.LABEL,
        WEIGHT,
        INTEREST,
        settings.NORMALISATION,
        settings.SCALE,
        settings.FEATURES,
        settings.VARIATION,
        settings.MEASURE,
        settings.CLASSIFIER,
        SEED,
    ),
    destinations=(
        Destination("out", "rule", "RULE", "Save the rule here."),
        Destination("rows", "rows", "OUT.csv", "Write the rows here, each with its bin."),
        TEMPLATES,
        PYHF,
    ),
)
