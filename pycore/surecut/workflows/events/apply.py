"""Applying an events rule to a table, and estimating the mixture from the bin counts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from surecut.charts import binning as bin_charts
from surecut.charts import events as charts
from surecut.events import EventRule, FractionEstimate
from surecut.findings import Finding
from surecut.workflows.events.refill import described
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, number, percent
from surecut.workflows.workflow import Application

MISFIT = 0.001
MOST_FIGURES = 4
WEIGHTED = "weighted"


def summary(rule: EventRule, counts: Mapping[str, int]) -> View:
    sizes = np.array([counts.get(str(cell), 0) for cell in range(rule.n_bins)], np.int64)
    rows = int(sizes.sum())
    view = View(
        f"Put {counted(rows, 'row')} into {counted(rule.n_bins, 'bin')}.",
        {"rows": rows, "bins": rule.n_bins, "bin_counts": sizes.tolist()},
        [Figure("Rows", f"{rows:,}", "Each has gained a bin, numbered from 0.")],
        charts=lambda: [bin_charts.occupancy(sizes.astype(float), "rows")],
    )
    if not rows or rule.n_bins < len(rule.classes):
        return view
    if counts.get(WEIGHTED):
        message = (
            f"These rows have weights in {rule.labelling.weight!r}, so counting them gives no "
            "fraction. The fit job uses the weights."
        )
        return view.with_findings(Finding("weighted_rows", message))
    return _with_fractions(view, rule, rule.fractions_of(sizes))


def _with_fractions(view: View, rule: EventRule, estimate: FractionEstimate) -> View:
    names, fractions, errors = estimate.classes, estimate.fractions, estimate.errors
    texts = [_with_error(*each) for each in zip(fractions, errors, strict=True)]
    main = sorted(rule.likelihood.interest, key=lambda label: -fractions[label])[:MOST_FIGURES]
    fits = estimate.p_value is None or estimate.p_value >= MISFIT
    verdict = f"An estimated {texts[main[0]]} of them are {names[main[0]]!r}."
    if estimate.n_donors > 1:
        verdict += f" The error counts the spread between {estimate.n_donors} labelled donors."
    elif rule.likelihood.fractions:
        verdict += " That is a counting error: samples from different donors differ by more."
    if not fits:
        verdict = "They do not look like a mixture of the labelled classes."
    misfit = (
        f"The bin counts fit no mixture of the templates (p = {number(estimate.p_value, 2)}), so "
        "do not trust these fractions. Look for a new class, a shift in the features, or rows "
        "that need weights. If they come from another donor, fit the rule on several donors."
    )
    help = "Its estimated share of the rows, with one standard error."
    return replace(
        view,
        headline=f"{view.headline} {verdict}",
        values={
            **view.values,
            "fractions": dict(zip(names, fractions.tolist(), strict=True)),
            "fraction_errors": dict(zip(names, errors.tolist(), strict=True)),
            "fraction_intervals": dict(zip(names, estimate.intervals.tolist(), strict=True)),
            "fit_p_value": estimate.p_value,
        },
        figures=[*view.figures, *(Figure(names[label], texts[label], help) for label in main)],
        findings=[] if fits else [Finding("misfit", misfit, "caution")],
        charts=lambda: [charts.fractions(names, fractions, errors), *view.charts()],
        details=[
            Detail("Estimated mixture", ("Class", "Fraction"), [*zip(names, texts, strict=True)])
        ],
        assumptions=[
            "Each row is one real event, and events of each class look like the labelled ones. "
            "The errors count this sample's size, the labelled sample's size and the variations."
        ],
    )


def _with_error(fraction: float, error: float) -> str:
    """Both to the two leading digits of the error."""
    digits = int(np.clip(1 - np.floor(np.log10(max(100 * error, 1e-6))), 0, 6))
    return f"{fraction:.{digits}%} ± {percent(error, digits)}"


APPLICATION = Application(
    EventRule.answers,
    "bin",
    summary,
    marks=lambda rule, block: [WEIGHTED] * rule.is_weighted(block),
    described=described,
)
