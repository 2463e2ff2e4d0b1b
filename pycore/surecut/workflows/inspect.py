"""Show what a saved rule does, and the promise and held-out figures that it was saved with."""

from dataclasses import replace

from surecut.jobs import RULE_KINDS
from surecut.kinds import MODEL_FILE
from surecut.rulefile import Rule
from surecut.steps import Progress, Steps
from surecut.workflows.evidence import saved_view
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.view import Detail, View
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=tuple(RULE_KINDS), in_folder=MODEL_FILE)


def _inspect(request: Request) -> Steps[Result]:
    yield Progress("Opening the rule")
    rule: Rule = request.rule(RULE)
    view = View(f"A {rule.kind} rule, saved without held-out figures.", {})
    if rule.evidence is not None:
        view = saved_view(rule.evidence)
    facts = Detail("The rule", ("Property", "Value"), list(rule.facts().items()))
    values = {**view.values, "kind": rule.kind, "format_version": rule.pack().version}
    return Result(replace(view, values=values, details=[facts, *view.details]))


WORKFLOW = Workflow(_inspect, inputs=(RULE,))
