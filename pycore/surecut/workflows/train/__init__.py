"""Train a classifier on a raw labelled table, then calibrate and certify it."""

from dataclasses import replace
from functools import partial

from surecut.decisions import DecisionRule
from surecut.decisions.settings import Targets
from surecut.errors import quoted
from surecut.findings import Finding
from surecut.kinds import MODEL_FILE
from surecut.models import ModelRule
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.catalogue import application
from surecut.workflows.certify.again import recertify
from surecut.workflows.certify.applying import APPLICATION
from surecut.workflows.certify.certifying import certified
from surecut.workflows.certify.deciding.certifying import Rows, decided
from surecut.workflows.certify.deciding.reading import derived
from surecut.workflows.certify.deciding.settings import read_sought, read_targets
from surecut.workflows.certify.parameters import PARAMETERS
from surecut.workflows.encoder import ENCODER
from surecut.workflows.request import Request
from surecut.workflows.result import Output, Result
from surecut.workflows.train.choice import MODEL, chosen_families, comparison_notes, encoder_notes
from surecut.workflows.train.fitting import Trained, trained_model
from surecut.workflows.train.leaks import LEAKAGE, with_leaks_settled
from surecut.workflows.train.reading import (
    DATA,
    EMBEDDINGS,
    NA_IS_CLASS,
    ROLES,
    TARGET,
    read_labelled,
)
from surecut.workflows.train.split import divided
from surecut.workflows.train.view import training_view
from surecut.workflows.workflow import Destination, Workflow

__all__ = ["APPLICATION", "WORKFLOW", "recertify"]


def _run(request: Request) -> Steps[Result]:
    labelled = yield from read_labelled(request)
    seed = request.integer(SEED)
    parts = yield from divided(request, labelled)
    labelled = yield from with_leaks_settled(request, labelled, parts.relations)
    families = chosen_families(request, "numpy" if request.in_browser else request.choice(BACKEND))
    targets = read_targets(request)
    trained = yield from trained_model(
        request, labelled, parts, families, seed, calibrated=not targets
    )
    result = (
        yield from _deciding(request, trained, targets) if targets else _answering(request, trained)
    )
    rule = result.rule
    notes = [*comparison_notes(request, trained.fit), *encoder_notes(trained.fit)]
    if TARGET.key not in request.settings:
        guessed = f"No target was named, so the model predicts {quoted(labelled.target_name)}."
        notes.append(Finding("guessed_target", guessed, setting=TARGET.key))
    view = training_view(result.view, trained, notes)
    reference = Output(
        "Drift reference (holds the held-out rows)",
        "reference.rule",
        lambda: _reference(rule, trained),
    )
    rows = partial(_test_predictions, rule, trained)
    return Result(view, rule, rows, {"reference": reference}, MODEL_FILE, "Held-out predictions")


def _answering(request: Request, trained: Trained) -> Steps[Result]:
    result = yield from certified(request, trained.source, own_scores=False, learns=True)
    # The classifier inside takes the model's probabilities, and so knows nothing of the columns.
    profile = result.rule.profile
    classifier = replace(result.rule, profile=replace(profile, columns=()))
    return replace(result, rule=ModelRule(trained.fit.model, classifier, profile))


def _deciding(request: Request, trained: Trained, targets: Targets) -> Steps[Result]:
    source = trained.source
    position = read_sought(request, source.data.format.class_names, source.data.labels)
    sought = yield from request.stage(derived, source.data, position, source.profile)
    rows = Rows(source.label, source.split, source.relations, source.others)
    result = yield from decided(request, sought, rows, targets, learns=True)
    return replace(result, rule=replace(result.rule, model=trained.fit.model))


def _reference(rule: ModelRule | DecisionRule, trained: Trained) -> bytes:
    from surecut.drift import Reference

    labelled, group = trained.labelled, trained.parts.relations.group
    return Reference.of(
        trained.test_table,
        model=rule if isinstance(rule, ModelRule) else None,
        label=labelled.target_name,
        trained_on=labelled.table,
        group=group.name if group else None,
    ).to_bytes()


def _test_predictions(rule: ModelRule | DecisionRule, trained: Trained) -> Table:
    """Only the held-out rows: predictions for the others would flatter the rule."""
    table = trained.test_table
    return table.with_columns(application(rule.kind).columns(rule, table))


WORKFLOW = Workflow(
    _run,
    inputs=(DATA, EMBEDDINGS),
    parameters=(
        TARGET,
        *PARAMETERS,
        *ROLES,
        ENCODER,
        MODEL,
        LEAKAGE,
        NA_IS_CLASS,
        BACKEND,
    ),
    destinations=(
        Destination("out", None, "DIR", "Write model.rule, reference.rule and report.html here."),
        Destination(
            "predictions", "rows", "OUT.csv", "Write the held-out rows with their predictions."
        ),
    ),
)
