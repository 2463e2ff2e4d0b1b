"""A checked series as people read it: the verdict, figures and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from surecut.drift import Comparison, DriftCheck, LabelShift
from surecut.drift.comparisons import Shares
from surecut.errors import listed
from surecut.findings import Finding
from surecut.monitoring import Monitor
from surecut.workflows.drift import sentences
from surecut.workflows.drift.drawing import drift_charts
from surecut.workflows.drift.sentences import p_value, title
from surecut.workflows.drift.series import Series
from surecut.workflows.drift.values import batch_values, comparison_values, ranked_tests, series_p
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, number, percent, target

_TABULATED, _MOST_TABULATED, _MOST_BROKEN = 12, 40, 5
_INDEPENDENCE = (
    "The false-alarm level is exact for independent rows, and approximate for rows in time order, "
    "whose reference must be long enough to show their usual swings. If many rows come from one "
    "customer or machine, name that column with the group setting."
)
_LABEL_SHIFT = (
    "The estimated mix and accuracy assume that the model is still calibrated and that each class "
    "looks as it did. No test without labels can see a change in what the right answer is."
)


def drift_view(series: Series, focus: str, level: float, state: Monitor | None) -> View:
    check, classes = series.checks[focus], series.reference.answers
    batches = [
        {"name": name, **batch_values(each, classes, level)} for name, each in series.checks.items()
    ]
    return View(
        _headline(series, focus, classes, level),
        {
            **batch_values(check, classes, level),
            "level": level,
            "focus": focus,
            "columns": [comparison_values(check, test) for test in check.columns],
            "tails": [comparison_values(check, test) for test in check.tails],
            "batches": batches,
        },
        figures=list(_figures(series, check, level, state)),
        findings=list(_notes(series, focus, classes)),
        charts=partial(drift_charts, series, check, classes, level),
        details=list(_details(series, focus, classes, level)),
        assumptions=[_INDEPENDENCE, *([_LABEL_SHIFT] if check.shift else [])],
        alarm=bool(series.alarms),
        without_cells=lambda: drift_view(_without_cells(series), focus, level, state),
    )


def _without_cells(series: Series) -> Series:
    """The same results with each category numbered, and no word quoted."""

    def numbered(test: Comparison) -> Comparison:
        summary = test.summary
        if test.aspect == "categories" and isinstance(summary, Shares):
            names = tuple(f"value {place + 1}" for place in range(len(summary.names)))
            summary = replace(summary, names=names)
        return replace(test, summary=summary, new=())

    checks = {
        name: replace(
            check,
            columns=tuple(map(numbered, check.columns)),
            two_sample=check.two_sample and replace(check.two_sample, clues=()),
        )
        for name, check in series.checks.items()
    }
    return replace(series, checks=checks)


def _headline(series: Series, focus: str, classes: Sequence[str], level: float) -> str:
    check, count, alarms = series.checks[focus], len(series.checks), series.alarms
    if not alarms:
        subject = f"the {counted(check.rows, 'new row')}" if count == 1 else f"{count:,} batches"
        return (
            f"No drift found in {subject}: nothing differs from the reference by more than chance "
            f"explains, at a false-alarm level of {target(level)}."
        )
    if count == 1:
        return f"{'Alarm' if check.faults else 'Drift'}: {sentences.what_moved(check, classes)}"
    found = sentences.what_moved(check, classes) if check.alarm else "no drift was found."
    return (
        f"Drift in {len(alarms):,} of {count:,} batches, first in {alarms[0]}. In {focus}, {found}"
    )


def _notes(series: Series, focus: str, classes: Sequence[str]) -> Iterator[Finding]:
    check = series.checks[focus]
    if check.alarm:
        yield from sentences.advice(check, classes)
    broken = [name for name in series.checks if series.checks[name].faults]
    for name in broken[:_MOST_BROKEN]:
        yield from sentences.faults(name, series.checks[name])
    yield from sentences.cautions(check)
    yield from series.findings


def _figures(
    series: Series, check: DriftCheck, level: float, state: Monitor | None
) -> Iterator[Figure]:
    if state:
        yield Figure(
            "Checks so far",
            f"{len(state.checked):,}",
            f"All checks share the {target(level)} level. This one has {check.level:.2g}.",
        )
    if len(series.checks) > 1:
        yield Figure(
            "Batches with drift",
            f"{len(series.alarms):,} of {len(series.checks):,}",
            f"They share the {target(level)} level. The one in detail has {check.level:.2g}.",
        )
    if not check.comparisons:
        return
    moved, tested = ({each.column for each in part} for part in (check.moved, check.columns))
    yield Figure(
        "Columns that moved" if tested else "Rows",
        f"{len(moved):,} of {len(tested):,}" if tested else f"{check.rows:,}",
        f"{counted(check.rows, 'new row')} against {check.reference_rows:,} in the reference.",
    )
    largest = ranked_tests(check)[0]
    yield Figure(
        "Largest effect",
        percent(largest.effect),
        f"{title(largest)}: the share of rows that would have to change to undo it.",
    )
    yield Figure(
        "Adjusted p-value",
        p_value(series_p(check.p, check, level)),
        f"Allows for every test and batch. The alarm is at {level:g} or less.",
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


def _details(series: Series, focus: str, classes: Sequence[str], level: float) -> Iterator[Detail]:
    check, several = series.checks[focus], len(series.checks) > 1
    if several:
        rows = [
            (name, f"{each.rows:,}", p_value(series_p(each.p, each, level)), _verdict(each))
            for name, each in series.checks.items()
        ]
        yield Detail("Batches", ("Batch", "Rows", "Adjusted p", "Verdict"), rows)
    yield _tests_detail(check, f"Tests of {focus}" if several else "Tests", level)
    if check.shift:
        yield _mix_detail(check.shift, classes)


def _verdict(check: DriftCheck) -> str:
    if check.faults:
        return "Broken feed"
    columns = dict.fromkeys(test.column for test in check.moved)
    return f"Drift in {listed(columns, 3)}" if columns else "Drift" if check.alarm else "Quiet"


def _tests_detail(check: DriftCheck, name: str, level: float) -> Detail:
    tests = ranked_tests(check)
    shown = max(_TABULATED, sum(map(check.fired, tests[:_MOST_TABULATED])))
    rows = [
        (
            title(each),
            percent(each.effect),
            p_value(series_p(each.adjusted_p, check, level)),
            _change(check, each),
        )
        for each in tests[:shown]
    ]
    if test := check.two_sample:
        clues = f"mainly {listed(test.clues)}" if check.fired(test) and test.clues else ""
        rows.append(
            (
                "All columns together",
                f"AUC {test.auc:.2f}",
                p_value(series_p(test.adjusted_p, check, level)),
                clues,
            )
        )
    hidden = len(tests) - shown
    caption = f"And {counted(hidden, 'test')} with less to show." if hidden > 0 else ""
    return Detail(name, ("Test", "Effect", "Adjusted p", "What moved"), rows, caption)


def _change(check: DriftCheck, test: Comparison) -> str:
    return sentences.change(test) if check.fired(test) else ""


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
