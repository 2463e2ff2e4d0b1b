"""A classifier rule's predictions as columns of a table, and their summary."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from surecut.classifier import ClassifierRule
from surecut.findings import Finding
from surecut.numerics.tails import binomial_at_most
from surecut.rulefile.baseline import Baseline
from surecut.stats.promises import Rate
from surecut.tables import Table
from surecut.workflows.certify.sentences import promise
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent
from surecut.workflows.workflow import Application

if TYPE_CHECKING:
    from surecut.models import ModelRule

_BEYOND_CHANCE = 1e-5


def predicted_columns(rule: "ClassifierRule | ModelRule", block: Table) -> dict[str, Any]:
    return rule.predict(block).columns(as_written=True)


def abstention_summary(rule: "ClassifierRule | ModelRule", counts: Mapping[str, int]) -> View:
    """`counts` tallies the `abstain` column."""
    answered, abstained = counts.get("false", 0), counts.get("true", 0)
    rows = answered + abstained
    share = answered / rows if rows else None
    classifier = rule if isinstance(rule, ClassifierRule) else rule.classifier
    verdict = promise(classifier.settings, rule.profile)
    if not (certain := classifier.threshold < np.inf):
        verdict = "This rule has no certified threshold."
    return View(
        f"Answered {answered:,} of {counted(rows, 'row')}. {verdict}",
        {"rows": rows, "answered": share, "abstained": abstained},
        [
            Figure("Answered", percent(share), "Rows at or above the certified confidence."),
            Figure("Abstained", f"{abstained:,}", "Rows to hand to a person."),
        ],
        findings=list(_far_fewer_answers(rule.baseline, answered, rows)) if certain else [],
        assumptions=["These rows come from the same source as those that certified the rule."],
        certified=certain,
    )


def _far_fewer_answers(baseline: Baseline | None, answered: int, rows: int) -> Iterator[Finding]:
    """Under half the usual share of answers shows that these rows come from another source."""
    if baseline is None:
        return
    usual = Rate(baseline.size - baseline.abstained, baseline.size)
    if binomial_at_most(answered, rows, usual.interval(0.999)[0] / 2) < _BEYOND_CHANCE:
        message = (
            f"The rule answered {answered:,} of {counted(rows, 'row')}, against "
            f"{percent(usual.share, 0)} of those that certified it, so these rows differ. "
            "See how with surecut drift, or certify the rule again on rows like these."
        )
        yield Finding("far_fewer_answers", message, "void")


APPLICATION = Application(predicted_columns, "abstain", abstention_summary)
