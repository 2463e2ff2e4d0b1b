"""Show what a saved rule does, and the promise and held-out figures that it was saved with."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from surecut.charts import Chart
from surecut.errors import ContractError
from surecut.kinds import MODEL_FILE, RULE_TYPES
from surecut.rulefile import Rule
from surecut.steps import Progress, Steps
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Detail, Figure, Result, View
from surecut.workflows.workflow import Workflow

RULE = Slot("rule", "Rule", accepts=tuple(RULE_TYPES), in_folder=MODEL_FILE)


def _inspect(request: Request) -> Steps[Result]:
    yield Progress("Opening the rule")
    rule: Rule = request.rule(RULE)
    view = View(f"A {rule.kind} rule, saved without held-out figures.", {})
    if rule.evidence is not None:
        view = _saved_view(rule.evidence)
    facts = Detail("The rule", ("Property", "Value"), list(rule.facts().items()))
    values = {**view.values, "kind": rule.kind, "format_version": rule.pack().version}
    return Result(replace(view, values=values, details=[facts, *view.details]))


def _saved_view(evidence: Mapping[str, Any]) -> View:
    """The file may come from anywhere, so every part is forced into its type."""
    try:
        charts = [
            Chart(str(chart["title"]), str(chart["caption"]), dict(chart["spec"]), chart["wide"])
            for chart in evidence["charts"]
        ]
        return View(
            headline=str(evidence["headline"]),
            values=dict(evidence["values"]),
            figures=[
                Figure(str(figure["label"]), str(figure["text"]), str(figure["help"]))
                for figure in evidence["figures"]
            ],
            notes=_texts(evidence["notes"]),
            charts=lambda: charts,
            details=[_saved_detail(detail) for detail in evidence["details"]],
            assumptions=_texts(evidence["assumptions"]),
            tone="good" if evidence["tone"] == "good" else "caution",
        )
    except (LookupError, TypeError, ValueError) as error:
        raise ContractError(
            f"The figures saved with this rule are damaged ({error}). Save the rule again."
        ) from error


def _saved_detail(detail: Mapping[str, Any]) -> Detail:
    rows = [_texts(row) for row in detail["rows"]]
    return Detail(str(detail["title"]), _texts(detail["header"]), rows, str(detail["caption"]))


def _texts(items: Any) -> list[str]:
    return [str(item) for item in items]


WORKFLOW = Workflow(_inspect, inputs=(RULE,))
