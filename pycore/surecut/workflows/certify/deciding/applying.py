"""A decision rule's output as columns of a table, and its summary."""

from collections.abc import Mapping
from typing import Any

from surecut.decisions import DecisionRule
from surecut.tables import Table
from surecut.workflows.certify.deciding.sentences import promise
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted
from surecut.workflows.workflow import Application


def decided_columns(rule: DecisionRule, block: Table) -> dict[str, Any]:
    return rule.predict(block).columns()


def _summary(rule: DecisionRule, counts: Mapping[str, int]) -> View:
    flagged, cleared, reviewed = (counts.get(key, 0) for key in ("flag", "clear", "review"))
    rows, certified = flagged + cleared + reviewed, rule.cuts.certified
    verdict = promise(rule) if certified else "This rule has no certified cut"
    return View(
        f"Flagged {flagged:,} of {counted(rows, 'row')}. {verdict}.",
        {"rows": rows, "flagged": flagged, "cleared": cleared, "abstained": reviewed},
        [
            Figure("Flagged", f"{flagged:,}", f"Rows to treat as {rule.score.phrase}."),
            Figure("Cleared", f"{cleared:,}", "Rows to let through."),
            Figure("To a person", f"{reviewed:,}", "Rows neither flagged nor cleared."),
        ],
        assumptions=["These rows come from the same source as those that certified the rule."],
        certified=certified,
    )


APPLICATION = Application(decided_columns, "decision", _summary)
