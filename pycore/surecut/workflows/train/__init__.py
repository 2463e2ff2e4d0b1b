"""Train a classifier on a raw labelled table, then calibrate and certify it."""

from typing import Any, cast

from surecut.classifier import ClassifierRule
from surecut.errors import quoted
from surecut.findings import Finding
from surecut.models import ModelRule
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.steps import Steps
from surecut.tables import Table
from surecut.workflows.certify.applying import abstention_summary, prediction_columns
from surecut.workflows.certify.certifying import PARAMETERS, certified
from surecut.workflows.request import Request
from surecut.workflows.result import Output, Result
from surecut.workflows.train.choice import MODEL, chosen_families, comparison_notes
from surecut.workflows.train.fitting import Trained, trained_model
from surecut.workflows.train.reading import DATA, EMBEDDINGS, ROLES, TARGET, read_labelled
from surecut.workflows.train.split import REPEATS, split_rows
from surecut.workflows.train.view import training_view
from surecut.workflows.workflow import Application, Destination, Workflow


def _run(request: Request) -> Steps[Result]:
    labelled = yield from read_labelled(request)
    seed = request.integer(SEED)
    parts = yield from request.stage(split_rows, labelled, request.switch(REPEATS), seed)
    families = chosen_families(request, "numpy" if request.in_browser else request.choice(BACKEND))
    trained = yield from trained_model(request, labelled, parts, families, seed)
    result = yield from certified(request, labelled.table, trained.scores, parts.held_out)
    rule = ModelRule(trained.fit.model, cast(ClassifierRule, result.rule))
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

    labelled = trained.labelled
    return Reference.of(
        trained.test_table,
        model=rule,
        label=labelled.target_name,
        group=labelled.group_name,
        trained_on=labelled.table,
    ).to_bytes()


def _test_predictions(rule: ModelRule, trained: Trained) -> Table:
    """Only the test rows: predictions for the others would flatter the rule."""
    table = trained.test_table
    return table.with_columns(_predicted_columns(rule, table))


def _predicted_columns(rule: ModelRule, block: Table) -> dict[str, Any]:
    return prediction_columns(rule.predict(block))


WORKFLOW = Workflow(
    _run,
    inputs=(DATA, EMBEDDINGS),
    parameters=(TARGET, *PARAMETERS, *ROLES, MODEL, REPEATS, BACKEND),
    destinations=(
        Destination("out", None, "DIR", "Write model.rule, reference.rule and report.html here."),
        Destination(
            "predictions", "rows", "OUT.csv", "Write the test rows with their predictions."
        ),
    ),
)
APPLICATION = Application(
    _predicted_columns, "abstain", lambda rule, counts: abstention_summary(rule.classifier, counts)
)
