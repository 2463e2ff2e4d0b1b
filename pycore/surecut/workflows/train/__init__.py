"""Train a classifier on a raw labelled table, then calibrate and certify it."""

from dataclasses import replace

from surecut.errors import quoted
from surecut.findings import Finding
from surecut.models import ModelRule
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.certify.again import recertify
from surecut.workflows.certify.applying import APPLICATION, predicted_columns
from surecut.workflows.certify.certifying import PARAMETERS, certified
from surecut.workflows.request import Request
from surecut.workflows.result import Output, Result
from surecut.workflows.train.choice import MODEL, chosen_families, comparison_notes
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
    trained = yield from trained_model(request, labelled, parts, families, seed)
    result = yield from certified(request, trained.source, own_scores=False)
    # The classifier inside takes the model's probabilities, and so knows nothing of the columns.
    profile = result.rule.profile
    classifier = replace(result.rule, profile=replace(profile, columns=()))
    rule = ModelRule(trained.fit.model, classifier, profile)
    notes = comparison_notes(request, trained.fit)
    if TARGET.key not in request.settings:
        guessed = f"No target was named, so the model predicts {quoted(labelled.target_name)}."
        notes.append(Finding("guessed_target", guessed, setting=TARGET.key))
    view = training_view(result.view, trained, notes)
    reference = Output(
        "Drift reference (holds the test rows)", "reference.rule", lambda: _reference(rule, trained)
    )
    return Result(view, rule, lambda: _test_predictions(rule, trained), {"reference": reference})


def _reference(rule: ModelRule, trained: Trained) -> bytes:
    from surecut.drift import Reference

    labelled, group = trained.labelled, trained.parts.relations.group
    return Reference.of(
        trained.test_table,
        model=rule,
        label=labelled.target_name,
        trained_on=labelled.table,
        group=group.name if group else None,
    ).to_bytes()


def _test_predictions(rule: ModelRule, trained: Trained) -> Table:
    """Only the test rows: predictions for the others would flatter the rule."""
    table = trained.test_table
    return table.with_columns(predicted_columns(rule, table))


WORKFLOW = Workflow(
    _run,
    inputs=(DATA, EMBEDDINGS),
    parameters=(TARGET, *PARAMETERS, *ROLES, MODEL, LEAKAGE, NA_IS_CLASS, BACKEND),
    destinations=(
        Destination("out", None, "DIR", "Write model.rule, reference.rule and report.html here."),
        Destination(
            "predictions", "rows", "OUT.csv", "Write the test rows with their predictions."
        ),
    ),
)
