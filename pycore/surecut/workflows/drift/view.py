"""A checked series as people read it: the verdict, figures, tables, charts and JSON."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from surecut import findings
from surecut.charts import Chart
from surecut.charts import drift as charts
from surecut.drift import DriftCheck, Finding, LabelShift
from surecut.drift.findings import Shares
from surecut.errors import listed
from surecut.workflows.drift import sentences
from surecut.workflows.drift.sentences import p_value, title
from surecut.workflows.drift.series import Series
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

_RANKED, _OVERLAID, _TRACED, _TABULATED = 10, 3, 5, 12
_MOST_TABULATED = 40
_QUANTITIES = {
    "length": "Words in the text",
    "vocabulary": "Share of the text's words that are unknown",
    "confidence": "Confidence",
}
_INDEPENDENCE = (
    "The false-alarm level holds when rows are independent draws. If many rows come from one "
    "customer or machine, name that column with the group setting."
)
_LABEL_SHIFT = (
    "The estimated mix and accuracy assume that the model is still calibrated and that each class "
    "looks as it did. No test without labels can see a change in what the right answer is."
)


def drift_view(series: Series, focus: str, level: float) -> View:
    check = series.checks[focus]
    classes = series.reference.model.classes if series.reference.model else ()
    batches = [{"name": name, **_values(each, classes)} for name, each in series.checks.items()]
    return View(
        _headline(series, focus, classes, level),
        {
            **_values(check, classes),
            "level": level,
            "focus": focus,
            "columns": [_finding_values(check, finding) for finding in check.columns],
            "batches": batches,
        },
        figures=list(_figures(series, check, level)),
        findings=list(_notes(series, focus, classes)),
        charts=partial(_charts, series, check, classes),
        details=list(_details(series, focus, classes)),
        assumptions=[_INDEPENDENCE, *([_LABEL_SHIFT] if check.shift else [])],
        alarm=bool(series.alarms),
    )


def _headline(series: Series, focus: str, classes: Sequence[str], level: float) -> str:
    check, count, alarms = series.checks[focus], len(series.checks), series.alarms
    if not alarms:
        subject = f"the {counted(check.rows, 'new row')}" if count == 1 else f"{count:,} batches"
        return (
            f"No drift found in {subject}: nothing differs from the reference by more than chance "
            f"explains, at a false-alarm level of {target(level)}."
        )
    if count == 1:
        return f"Drift: {sentences.what_moved(check, classes)}"
    found = sentences.what_moved(check, classes) if check.alarm else "no drift was found."
    return (
        f"Drift in {len(alarms):,} of {count:,} batches, first in {alarms[0]}. In {focus}, {found}"
    )


def _notes(series: Series, focus: str, classes: Sequence[str]) -> Iterator[findings.Finding]:
    check = series.checks[focus]
    if check.alarm:
        yield from sentences.advice(check, classes)
    if series.absent:
        yield findings.Finding(
            "absent_columns",
            f"Not tested, as the new rows lack them: {listed(series.absent)}. "
            "Unless they are labels, find out why they are gone.",
            "caution",
        )
    yield from sentences.cautions(check)
    yield from series.findings


def _figures(series: Series, check: DriftCheck, level: float) -> Iterator[Figure]:
    if len(series.checks) > 1:
        yield Figure(
            "Batches with drift",
            f"{len(series.alarms):,} of {len(series.checks):,}",
            f"They share the {target(level)} level: each is judged at {check.level:.2g}.",
        )
    moved, tested = ({each.column for each in part} for part in (check.moved, check.columns))
    yield Figure(
        "Columns that moved",
        f"{len(moved):,} of {len(tested):,}",
        f"{counted(check.rows, 'new row')} against {check.reference_rows:,} in the reference.",
    )
    largest = _ranked(check)[0]
    yield Figure(
        "Largest effect",
        percent(largest.effect),
        f"{title(largest)}: the share of rows that would have to change to undo it.",
    )
    yield Figure(
        "Adjusted p-value",
        p_value(check.p),
        f"How often chance alone gives such evidence. The alarm is at {check.level:.2g} or less.",
    )
    if check.two_sample:
        yield Figure(
            "Told apart (AUC)",
            f"{check.two_sample.auc:.2f}",
            "How well a classifier separates new rows from old: 0.5 is not at all, 1 is perfectly.",
        )
    if check.shift:
        yield Figure(
            "Estimated accuracy",
            percent(check.shift.accuracy),
            f"Without labels; {percent(check.shift.reference_accuracy)} on the reference. "
            "Assumes that the model is still calibrated.",
        )


def _details(series: Series, focus: str, classes: Sequence[str]) -> Iterator[Detail]:
    check, several = series.checks[focus], len(series.checks) > 1
    if several:
        rows = [
            (name, f"{each.rows:,}", p_value(each.p), _verdict(each))
            for name, each in series.checks.items()
        ]
        yield Detail("Batches", ("Batch", "Rows", "Adjusted p", "Verdict"), rows)
    yield _tests_detail(check, f"Tests of {focus}" if several else "Tests")
    if check.shift:
        yield _mix_detail(check.shift, classes)


def _verdict(check: DriftCheck) -> str:
    columns = dict.fromkeys(finding.column for finding in check.moved)
    return f"Drift in {listed(columns, 3)}" if columns else "Drift" if check.alarm else "Quiet"


def _tests_detail(check: DriftCheck, name: str) -> Detail:
    findings = _ranked(check)
    shown = max(_TABULATED, sum(map(check.fired, findings[:_MOST_TABULATED])))
    rows = [
        (title(each), percent(each.effect), p_value(each.adjusted_p), _change(check, each))
        for each in findings[:shown]
    ]
    if test := check.two_sample:
        clues = f"mainly {listed(test.clues)}" if check.fired(test) else ""
        rows.append(
            ("All columns together", f"AUC {test.auc:.2f}", p_value(test.adjusted_p), clues)
        )
    hidden = len(findings) - shown
    caption = f"And {counted(hidden, 'test')} with less to show." if hidden > 0 else ""
    return Detail(name, ("Test", "Effect", "Adjusted p", "What moved"), rows, caption)


def _change(check: DriftCheck, finding: Finding) -> str:
    return sentences.change(finding) if check.fired(finding) else ""


def _mix_detail(shift: LabelShift, classes: Sequence[str]) -> Detail:
    order = np.argsort(-np.abs(shift.em - shift.reference), kind="stable")[:_TABULATED]
    rows = [
        (classes[place], *(percent(mix[place]) for mix in (shift.reference, shift.em, shift.bbse)))
        for place in order
    ]
    caption = (
        "EM works from the calibrated probabilities. BBSE, a second opinion, inverts the confusion "
        f"matrix, whose condition number is {number(shift.condition)} (1 is best)."
    )
    return Detail("Estimated class mix", ("Class", "Reference", "EM", "BBSE"), rows, caption)


def _ranked(check: DriftCheck) -> list[Finding]:
    """The tests that fired, then the rest, each by effect size."""
    findings = [*check.columns, *check.outputs]
    return sorted(findings, key=lambda finding: (not check.fired(finding), -finding.effect))


def _charts(series: Series, check: DriftCheck, classes: Sequence[str]) -> list[Chart]:
    ranked = _ranked(check)[:_RANKED]
    drawn = _series_charts(series) if len(series.checks) > 1 else []
    names, effects = [title(each) for each in ranked], [each.effect for each in ranked]
    drawn.append(charts.effect_ranking(names, effects, [check.fired(each) for each in ranked]))
    if shift := check.shift:
        mix = Shares.of(tuple(classes), np.array([shift.reference, shift.em]))
        caption = "The batch's shares are estimated without labels."
        drawn.append(charts.overlaid_shares("Class mix", caption, mix.names, mix.shares))
        ranked = [each for each in ranked if each.aspect != "predictions"]
    return drawn + [_overlay(check, each) for each in ranked[: _OVERLAID - bool(shift)]]


def _overlay(check: DriftCheck, finding: Finding) -> Chart:
    verdict = "Moved" if check.fired(finding) else "Within chance"
    caption, summary = f"{verdict}: {sentences.change(finding)}.", finding.summary
    if isinstance(summary, Shares):
        return charts.overlaid_shares(title(finding), caption, summary.names, summary.shares)
    quantity = _QUANTITIES.get(finding.aspect, finding.column)
    return charts.overlaid_numbers(title(finding), caption, quantity, summary)


def _series_charts(series: Series) -> list[Chart]:
    names, checks = list(series.checks), list(series.checks.values())
    by_batch = [{title(each): each.effect for each in check.columns} for check in checks]
    findings = [
        (not check.fired(f), -f.effect, title(f)) for check in checks for f in check.columns
    ]
    traced = [*dict.fromkeys(test for *_, test in sorted(findings))][:_TRACED]
    effects = {test: [found.get(test, 0.0) for found in by_batch] for test in traced}
    return [
        charts.timeline(names, [check.p for check in checks], checks[0].level),
        charts.effects_over_time(names, effects),
    ]


def _values(check: DriftCheck, classes: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {
        "alarm": check.alarm,
        "p_value": check.p,
        "batch_level": check.level,
        "rows": check.rows,
        "reference_rows": check.reference_rows,
        "moved": list(dict.fromkeys(finding.column for finding in check.moved)),
        "outputs": [_finding_values(check, finding) for finding in check.outputs],
        "two_sample": check.two_sample and vars(check.two_sample),
    }
    if shift := check.shift:
        mixes = {"reference": shift.reference, "em": shift.em, "bbse": shift.bbse}
        values["class_mix"] = {
            name: dict(zip(classes, mix.tolist(), strict=True)) for name, mix in mixes.items()
        }
        values["condition_number"] = finite(shift.condition)
        values["estimated_accuracy"] = shift.accuracy
    return values


def _finding_values(check: DriftCheck, finding: Finding) -> dict[str, Any]:
    return {
        "column": finding.column,
        "test": finding.aspect,
        "effect": finding.effect,
        "p": finding.p,
        "adjusted_p": finding.adjusted_p,
        "moved": check.fired(finding),
        "new": list(finding.new),
    }
