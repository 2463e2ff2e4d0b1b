"""A checked series as people read it: the verdict, figures, tables, charts and JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from surecut.charts import Chart
from surecut.charts import drift as charts
from surecut.drift import Comparison, DriftCheck, LabelShift
from surecut.drift.comparisons import Shares
from surecut.errors import listed
from surecut.findings import Finding
from surecut.monitoring import Monitor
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
    "doubt": "Confidence",
}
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
        {"name": name, **_values(each, classes, level)} for name, each in series.checks.items()
    ]
    return View(
        _headline(series, focus, classes, level),
        {
            **_values(check, classes, level),
            "level": level,
            "focus": focus,
            "columns": [_test_values(check, test) for test in check.columns],
            "tails": [_test_values(check, test) for test in check.tails],
            "batches": batches,
        },
        figures=list(_figures(series, check, level, state)),
        findings=list(_notes(series, focus, classes)),
        charts=partial(_charts, series, check, classes, level),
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
    for name in broken[:_TRACED]:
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
    largest = _ranked(check)[0]
    yield Figure(
        "Largest effect",
        percent(largest.effect),
        f"{title(largest)}: the share of rows that would have to change to undo it.",
    )
    yield Figure(
        "Adjusted p-value",
        p_value(_overall(check.p, check, level)),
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
            (name, f"{each.rows:,}", p_value(_overall(each.p, each, level)), _verdict(each))
            for name, each in series.checks.items()
        ]
        yield Detail("Batches", ("Batch", "Rows", "Adjusted p", "Verdict"), rows)
    yield _tests_detail(check, f"Tests of {focus}" if several else "Tests", level)
    if check.shift:
        yield _mix_detail(check.shift, classes)


def _overall(p: float, check: DriftCheck, level: float) -> float:
    """A batch's adjusted p-value, adjusted for the other batches too: compare it with `level`."""
    return min(p * level / check.level, 1.0)


def _verdict(check: DriftCheck) -> str:
    if check.faults:
        return "Broken feed"
    columns = dict.fromkeys(test.column for test in check.moved)
    return f"Drift in {listed(columns, 3)}" if columns else "Drift" if check.alarm else "Quiet"


def _tests_detail(check: DriftCheck, name: str, level: float) -> Detail:
    tests = _ranked(check)
    shown = max(_TABULATED, sum(map(check.fired, tests[:_MOST_TABULATED])))
    rows = [
        (
            title(each),
            percent(each.effect),
            p_value(_overall(each.adjusted_p, check, level)),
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
                p_value(_overall(test.adjusted_p, check, level)),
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


def _ranked(check: DriftCheck) -> list[Comparison]:
    """The tests that fired, then the rest, each by effect size."""
    tests = [*check.columns, *check.outputs, *(t for t in check.tails if t in check.moved)]
    return sorted(tests, key=lambda test: (not check.fired(test), -test.effect))


def _charts(series: Series, check: DriftCheck, classes: Sequence[str], level: float) -> list[Chart]:
    ranked = _ranked(check)[:_RANKED]
    drawn = _series_charts(series, level) if len(series.checks) > 1 else []
    if not ranked:
        return drawn
    names, effects = [title(each) for each in ranked], [each.effect for each in ranked]
    drawn.append(charts.effect_ranking(names, effects, [check.fired(each) for each in ranked]))
    if shift := check.shift:
        mix = Shares.of(tuple(classes), np.array([shift.reference, shift.em]))
        caption = "The batch's shares are estimated without labels."
        drawn.append(charts.overlaid_shares("Class mix", caption, mix.names, mix.shares))
        ranked = [each for each in ranked if each.aspect != "predictions"]
    return drawn + [_overlay(check, each) for each in ranked[: _OVERLAID - bool(shift)]]


def _overlay(check: DriftCheck, test: Comparison) -> Chart:
    verdict = "Moved" if check.fired(test) else "Within chance"
    caption, summary = f"{verdict}: {sentences.change(test)}.", test.summary
    if isinstance(summary, Shares):
        return charts.overlaid_shares(title(test), caption, summary.names, summary.shares)
    quantity = _QUANTITIES.get(test.aspect, test.column or "Score")
    return charts.overlaid_numbers(title(test), caption, quantity, summary)


def _series_charts(series: Series, level: float) -> list[Chart]:
    names, checks = list(series.checks), list(series.checks.values())
    by_batch = [{title(t): t.effect for t in check.columns or check.outputs} for check in checks]
    tests = [(not c.fired(t), -t.effect, title(t)) for c in checks for t in c.columns or c.outputs]
    traced = [*dict.fromkeys(test for *_, test in sorted(tests))][:_TRACED]
    effects = {test: [found.get(test, 0.0) for found in by_batch] for test in traced}
    return [
        charts.timeline(
            names, [_overall(c.p, c, level) for c in checks], [c.alarm for c in checks], level
        ),
        charts.effects_over_time(names, effects),
    ]


def _values(check: DriftCheck, classes: Sequence[str], level: float) -> dict[str, Any]:
    values: dict[str, Any] = {
        "alarm": check.alarm,
        "p_value": check.p,
        "series_p_value": _overall(check.p, check, level),
        "batch_level": check.level,
        "faults": [
            {"column": f.column, "problem": f.problem, "rows": f.rows} for f in check.faults
        ],
        "rows": check.rows,
        "reference_rows": check.reference_rows,
        "moved": list(dict.fromkeys(test.column for test in check.moved)),
        "outputs": [_test_values(check, test) for test in check.outputs],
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


def _test_values(check: DriftCheck, test: Comparison) -> dict[str, Any]:
    return {
        "column": test.column,
        "test": test.aspect,
        "effect": test.effect,
        "p": test.p,
        "adjusted_p": test.adjusted_p,
        "moved": check.fired(test),
        "new": list(test.new),
        "serial": test.serial,
    }
