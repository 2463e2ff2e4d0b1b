"""Show what a saved rule does, and the promise and held-out figures that it was saved with."""

from dataclasses import replace

from surecut.jobs import RULE_KINDS
from surecut.kinds import MODEL_FILE
from surecut.rulefile import Rule
from surecut.steps import Progress, Steps
from surecut.workflows.catalogue import application
from surecut.workflows.evidence import saved_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.view import Detail, View
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot("rule", "Rule", accepts=tuple(RULE_KINDS), in_folder=MODEL_FILE)


def _inspect(request: Request) -> Steps[Result]:
    yield Progress("Opening the rule")
    rule: Rule = request.rule(RULE)
    view = View(f"A {rule.kind} rule, saved without held-out figures.", {})
    describe = RULE_KINDS[rule.kind].predicts and application(rule.kind).described
    result = describe(rule) if describe else Result(view)
    view = result.view
    if rule.evidence is not None:
        view = saved_view(rule.evidence)
    facts = Detail("The rule", ("Property", "Value"), list(rule.facts().items()))
    values = {**view.values, "kind": rule.kind, "format_version": rule.pack().version}
    return replace(result, view=replace(view, values=values, details=[facts, *view.details]))


WORKFLOW = Workflow(
    _inspect,
    inputs=(RULE,),
    destinations=(
        Destination("templates", "templates", "OUT.csv", "Write an events rule's templates here."),
        Destination("pyhf", "pyhf", "OUT.json", "Write an events rule's pyhf workspace here."),
    ),
)
