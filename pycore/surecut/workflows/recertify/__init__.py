"""Certify a rule again on fresh labels, keeping its model, and show the old beside the new."""

from dataclasses import replace

from surecut.classifier.settings import CALIBRATION, COVERAGE
from surecut.decisions.settings import FPR, RECALL
from surecut.findings import Finding
from surecut.jobs import JOBS
from surecut.kinds import MODEL_FILE
from surecut.parameters import SEED
from surecut.similarity.rule import PRECISION
from surecut.stats.settings import DELTA, RISK
from surecut.steps import Steps
from surecut.workflows.catalogue import recertifier
from surecut.workflows.labelled import LABEL, labelled_tables
from surecut.workflows.recertify.comparison import beside_the_old
from surecut.workflows.recertify.recent import SINCE, recent_rows
from surecut.workflows.relations import GROUP, SPLIT, TIME
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot(
    "rule",
    "Rule",
    JOBS["recertify"].takes,
    in_folder=MODEL_FILE,
    help="Its model is kept, and so are its settings unless you give others.",
)
LABELLED = Slot(
    "labelled",
    "Labelled rows",
    help="A random sample of recent inputs, which the model was not trained on, with their labels.",
)


def _run(request: Request) -> Steps[Result]:
    rule = request.rule(RULE)
    (table,), (name,) = yield from labelled_tables(request, rule, request.tables(LABELLED))
    if (group := getattr(rule.profile, "group", None)) and table.find(group):
        request = replace(request, settings={GROUP.key: group, **request.settings})
    recent, findings = yield from recent_rows(request, rule, table, name)
    result, test = yield from recertifier(rule.kind)(request, rule, recent, recent.column(name))
    if result.view.void and result.view.void.code == "refuted_by_latest":
        advice = f"Give the first date after the change with the {SINCE.key} setting."
        findings = [*findings, Finding("way_forward", advice, setting=SINCE.key)]
    view = result.view.with_findings(*findings)
    view = beside_the_old(
        view, rule, result.rule, recent.take(test), name, table.n_rows - recent.n_rows
    )
    return replace(result, view=view)


WORKFLOW = Workflow(
    _run,
    inputs=(RULE, LABELLED),
    parameters=(
        *(
            replace(setting, default_text="the rule's own")
            for setting in (RISK, COVERAGE, RECALL, FPR, PRECISION, CALIBRATION, DELTA)
        ),
        SINCE,
        LABEL,
        GROUP,
        TIME,
        SPLIT,
        SEED,
    ),
    destinations=(Destination("out", "rule", "RULE", "Write the new rule here."),),
)
