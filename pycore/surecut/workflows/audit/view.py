"""An audit's result: its values, figures and tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from surecut.monitoring import Ledger
from surecut.workflows.audit.blame import Culprit, culprits
from surecut.workflows.audit.drawing import audit_charts
from surecut.workflows.audit.reading import recent_rows
from surecut.workflows.audit.sentences import (
    ASSUMPTIONS,
    alarm_headline,
    audit_findings,
    moment,
    part_name,
    quiet_headline,
    unchecked_sentence,
)
from surecut.workflows.audit.tested import Audit, Tested, change_step, date_of
from surecut.workflows.promises import shown, shown_interval, title
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, percent, target

_MOST_FIGURES = 3


def audit_view(audit: Audit, level: float, classes: Sequence[object], cells: bool = True) -> View:
    promises, ledger = audit.files[0].batch.promises, audit.ledger
    verdicts = ledger.verdicts([promise.limit for promise in promises], level)
    tested = [Tested(*each) for each in zip(range(len(promises)), promises, verdicts, strict=True)]
    broken = [each for each in tested if each.broken]
    lead = (broken or tested)[0]
    blamed = _blamed(audit, lead, [*map(str, classes)], cells) if broken else []
    alarms = [int(each.verdict.steps[each.verdict.watch.alarm]) for each in broken]
    measured: dict[str, Any] = {
        p.measure: finite(shown(p, v.rate().share)) for _, p, v in tested if not p.scope
    }
    values = {
        **measured,
        **_when("alarm", ledger, min(alarms, default=None)),
        **_when("change", ledger, change_step(lead)),
        "level": level,
        "rows": len(ledger.rows),
        "new_rows": sum(len(entry.counted) for entry in audit.entries),
        "promises": [_promise_values(ledger, each) for each in tested],
        "at_fault": [{"column": c.column, "value": c.value, **c.rate._asdict()} for c in blamed],
    }
    return View(
        alarm_headline(ledger, lead, blamed) if broken else quiet_headline(audit, lead, level),
        values,
        figures=list(_figures(ledger, [lead, *(t for t in tested if t is not lead)], level)),
        findings=list(audit_findings(audit, lead)),
        charts=partial(audit_charts, ledger, lead, blamed),
        details=list(_details(ledger, tested, blamed)),
        assumptions=ASSUMPTIONS,
        certified=not (broken or unchecked_sentence(audit)),
        alarm=bool(broken),
        without_cells=partial(audit_view, audit, level, classes, False),
    )


def _when(event: str, ledger: Ledger, step: int | None) -> dict[str, Any]:
    return {
        f"{event}_row": None if step is None else int(ledger.rows[step]) + 1,
        f"{event}_date": None if step is None else date_of(ledger, step),
    }


def _blamed(audit: Audit, tested: Tested, classes: Sequence[str], cells: bool) -> list[Culprit]:
    since = audit.ledger.rows[tested.verdict.steps[tested.verdict.watch.change :]]
    files = []
    for labelled, entry in zip(audit.files, audit.entries, strict=True):
        rows = recent_rows(labelled, entry.numbers, since)
        since = np.setdiff1d(since, entry.numbers[rows])
        files.append((labelled, rows))
    found = culprits(files, tested.place, classes)
    return [
        each if cells or each.is_class else each._replace(value=f"value {place}")
        for place, each in enumerate(found, 1)
    ]


def _promise_values(ledger: Ledger, tested: Tested) -> dict[str, Any]:
    _, promise, verdict = tested
    rate, alarm = verdict.rate(), verdict.watch.alarm
    return {
        "measure": promise.measure,
        "scope": promise.scope,
        "promised": shown(promise, promise.limit),
        "measured": finite(shown(promise, rate.share)),
        "interval": sorted(shown(promise, end) for end in rate.interval()),
        **rate._asdict(),
        "alarm": tested.broken,
        **_when("alarm", ledger, None if alarm is None else int(verdict.steps[alarm])),
        **_when("change", ledger, change_step(tested)),
        "since_change": shown(promise, tested.since_change.share) if tested.broken else None,
        "p_value": verdict.watch.p,
        "level": verdict.level,
    }


def _figures(ledger: Ledger, tested: Sequence[Tested], level: float) -> Iterator[Figure]:
    _, promise, verdict = lead = tested[0]
    if verdict.watch.alarm is not None:
        rate, step = lead.since_change, int(verdict.steps[verdict.watch.alarm])
        interval = shown_interval(promise, rate)
        yield Figure(f"{title(promise)} since", percent(shown(promise, rate.share)), interval)
        after = counted(verdict.watch.alarm + 1 - (verdict.watch.change or 0), promise.rows)
        yield Figure("Alarm at", moment(ledger, step), f"About {after} after the change.")
    for _, promise, verdict in tested[:_MOST_FIGURES]:
        rate = verdict.rate()
        help = f"In all {counted(rate.counted, promise.rows)}. {shown_interval(promise, rate)}"
        yield Figure(title(promise), percent(shown(promise, rate.share)), help)
    yield Figure(
        "Rows counted",
        f"{len(ledger.rows):,}",
        f"From {counted(len(ledger.files), 'file')}, within one {target(level)} false-alarm level.",
    )


def _details(
    ledger: Ledger, tested: Sequence[Tested], blamed: Sequence[Culprit]
) -> Iterator[Detail]:
    if blamed:
        rows = [
            (part_name(c), f"{c.rate.counted:,}", f"{c.rate.failed:,}", percent(c.rate.share))
            for c in blamed
        ]
        caption = "Since the change, in this run's files. These fail more often than the rest."
        yield Detail("At fault", ("Rows with", "Counted", "Failed", "Share"), rows, caption)
    promises = [
        (
            title(each.promise),
            target(round(shown(each.promise, each.promise.limit), 4)),
            percent(shown(each.promise, each.verdict.rate().share)),
            f"{each.verdict.rate().counted:,}",
            "Stands"
            if (step := change_step(each)) is None
            else f"Broke about {moment(ledger, step)}",
        )
        for each in sorted(tested, key=lambda each: not each.broken)
    ]
    yield Detail("Promises", ("Promise", "Limit", "Measured", "Rows", "Verdict"), promises)
