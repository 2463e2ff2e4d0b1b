"""An audit as people read it: whether the promise stands, since when it has not, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surecut.charts import Chart
from surecut.charts import audit as charts
from surecut.errors import quoted
from surecut.findings import Finding
from surecut.monitoring import Ledger
from surecut.monitoring.ledger import Entry, Verdict
from surecut.stats.promises import Promise, Rate
from surecut.workflows.audit.blame import Culprit, culprits
from surecut.workflows.audit.reading import Labelled, recent_rows
from surecut.workflows.batch_checks import MOST_UNREAD
from surecut.workflows.promises import failures, promised, shown, shown_interval, title
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, percent, target

FEW_ROWS = 50
_MOST_FIGURES = 3
_POINTS, _FEWEST_IN_A_POINT = 24, 40
_ASSUMPTIONS = (
    "The labelled rows must be a random sample of the rule's answers, and not those that made the "
    "rule. Rows that were picked for review because they looked wrong will raise a false alarm.",
    "The false-alarm level covers every look at this audit, if each run resumes from the last. "
    "The intervals and the time of a change are estimates for this look alone.",
)


@dataclass(frozen=True, eq=False)
class Audit:
    """The ledger with this run's `files` counted, and what became of each."""

    ledger: Ledger
    files: Sequence[Labelled]
    entries: Sequence[Entry]


class _Tested(NamedTuple):
    place: int
    promise: Promise
    verdict: Verdict

    @property
    def broken(self) -> bool:
        return self.verdict.watch.alarm is not None

    @property
    def since_change(self) -> Rate:
        return self.verdict.rate(self.verdict.watch.change or 0)


def audit_view(audit: Audit, level: float, classes: Sequence[object], cells: bool = True) -> View:
    promises, ledger = audit.files[0].batch.promises, audit.ledger
    verdicts = ledger.verdicts([promise.limit for promise in promises], level)
    tested = [_Tested(*each) for each in zip(range(len(promises)), promises, verdicts, strict=True)]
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
        **_when("change", ledger, _change(lead)),
        "level": level,
        "rows": len(ledger.rows),
        "new_rows": sum(len(entry.counted) for entry in audit.entries),
        "promises": [_promise_values(ledger, each) for each in tested],
        "at_fault": [{"column": c.column, "value": c.value, **c.rate._asdict()} for c in blamed],
    }
    return View(
        _alarm(ledger, lead, blamed) if broken else _quiet(audit, lead, level),
        values,
        figures=list(_figures(ledger, [lead, *(t for t in tested if t is not lead)], level)),
        findings=list(_findings(audit, lead)),
        charts=partial(_charts, ledger, lead, blamed),
        details=list(_details(ledger, tested, blamed)),
        assumptions=_ASSUMPTIONS,
        certified=not (broken or _unchecked(audit)),
        alarm=bool(broken),
        without_cells=partial(audit_view, audit, level, classes, False),
    )


def _quiet(audit: Audit, tested: _Tested, level: float) -> str:
    promise, rate = tested.promise, tested.verdict.rate()
    if not rate.counted:
        return f"No alarm, but no {promise.rows} has been labelled yet."
    measured = f"{failures(promise, rate)}, and {promised(promise)}"
    if unchecked := _unchecked(audit):
        return f"{unchecked} Of the rows that did count, {measured}."
    if not any(len(entry.counted) for entry in audit.entries):
        return f"No new row was counted. Of the earlier ones, {measured}."
    if rate.share <= promise.limit:
        return f"The promise stands: {measured}."
    return f"No alarm yet: {measured}. At the {target(level)} level, that may still be chance."


def _unchecked(audit: Audit) -> str:
    """A sentence, if the latest file went mostly unchecked."""
    labelled, entry = audit.files[-1], audit.entries[-1]
    if not (entry.unchecked and labelled.group):
        return ""
    return (
        f"Most of {labelled.table.name} was not checked: {entry.returning:,} of its rows have a "
        f"{quoted(labelled.group)} that has been counted."
    )


def _alarm(ledger: Ledger, tested: _Tested, blamed: Sequence[Culprit]) -> str:
    promise, change = tested.promise, _change(tested)
    assert change is not None
    since = (
        f"Since about {_moment(ledger, change)}"
        if tested.verdict.watch.change
        else "From the start"
    )
    where = f" Most at fault: {_part(blamed[0])}." if blamed else ""
    return (
        f"The promise is broken. {since}, {failures(promise, tested.since_change)}, and "
        f"{promised(promise)}.{where}"
    )


def _change(tested: _Tested) -> int | None:
    change = tested.verdict.watch.change
    return None if change is None else int(tested.verdict.steps[change])


def _date(ledger: Ledger, step: int) -> str | None:
    day = ledger.days[step]
    return str(np.datetime64(int(day), "D")) if np.isfinite(day) else None


def _moment(ledger: Ledger, step: int) -> str:
    file = f", in {ledger.file_of(step)}" if len(set(ledger.files)) > 1 else ""
    return _date(ledger, step) or f"row {ledger.rows[step] + 1:,}{file}"


def _when(event: str, ledger: Ledger, step: int | None) -> dict[str, Any]:
    return {
        f"{event}_row": None if step is None else int(ledger.rows[step]) + 1,
        f"{event}_date": None if step is None else _date(ledger, step),
    }


def _part(culprit: Culprit) -> str:
    return f"{culprit.column} {quoted(culprit.value)}"


def _blamed(audit: Audit, tested: _Tested, classes: Sequence[str], cells: bool) -> list[Culprit]:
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


def _promise_values(ledger: Ledger, tested: _Tested) -> dict[str, Any]:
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
        **_when("change", ledger, _change(tested)),
        "since_change": shown(promise, tested.since_change.share) if tested.broken else None,
        "p_value": verdict.watch.p,
        "level": verdict.level,
    }


def _figures(ledger: Ledger, tested: Sequence[_Tested], level: float) -> Iterator[Figure]:
    _, promise, verdict = lead = tested[0]
    if verdict.watch.alarm is not None:
        rate, step = lead.since_change, int(verdict.steps[verdict.watch.alarm])
        interval = shown_interval(promise, rate)
        yield Figure(f"{title(promise)} since", percent(shown(promise, rate.share)), interval)
        after = counted(verdict.watch.alarm + 1 - (verdict.watch.change or 0), promise.rows)
        yield Figure("Alarm at", _moment(ledger, step), f"About {after} after the change.")
    for _, promise, verdict in tested[:_MOST_FIGURES]:
        rate = verdict.rate()
        help = f"In all {counted(rate.counted, promise.rows)}. {shown_interval(promise, rate)}"
        yield Figure(title(promise), percent(shown(promise, rate.share)), help)
    yield Figure(
        "Rows counted",
        f"{len(ledger.rows):,}",
        f"From {counted(len(ledger.files), 'file')}, within one {target(level)} false-alarm level.",
    )


def _findings(audit: Audit, lead: _Tested) -> Iterator[Finding]:
    rate, noun = lead.verdict.rate(), lead.promise.rows
    if lead.broken:
        message = (
            "Stop relying on the promise. Label a random sample of rows from after the change, and "
            "certify the rule again on them with recertify. If there are new classes, train again."
        )
        yield Finding("certify_again", message)
    elif rate.counted < FEW_ROWS:
        message = f"With only {counted(rate.counted, noun)}, only a gross failure can be seen."
        yield Finding("few_rows", message, "caution")
    elif rate.share > lead.promise.limit:
        message = "The measured rate is worse than the promised one. Label more rows soon."
        yield Finding("above_limit", message, "caution")
    if corrected := sum(entry.corrected for entry in audit.entries):
        message = f"Since an earlier file, the outcome of {counted(corrected, 'row')} has changed."
        yield Finding("corrected", f"{message} The later one counts.")
    group = next((each.group for each in audit.files if each.group), None)
    grouped = (
        f", or whose {quoted(group or '')} has been counted. To count those, set group to none"
    )
    reasons = {
        "seen": (sum(e.seen for e in audit.entries), "that an earlier file had"),
        "grouped": (
            sum(e.regrouped for e in audit.entries),
            "that are copies" + grouped * bool(group),
        ),
        "unlabelled": (sum(int((~f.batch.labelled).sum()) for f in audit.files), "with no label"),
    }
    for code, (count, why) in reasons.items():
        if count:
            setting = "group" if code == "grouped" else None
            yield Finding(code, f"Passed over {counted(count, 'row')} {why}.", setting=setting)
    for each in audit.files:
        if unread := each.unread:
            message = (
                f"The rule could not read {counted(len(unread), 'row')} of {each.table.name}, and "
                f"gave them no answer. In the first, {unread[0]}."
            )
            many = len(unread) > MOST_UNREAD * each.table.n_rows
            yield Finding("unread_rows", message, "caution" if many else "note")
        if each.shuffled:
            message = (
                f"{each.table.name} was sorted, so its rows were counted in a random order, which "
                "cannot date a change within it. A time column would."
            )
            yield Finding("sorted_rows", message, setting="time")


def _details(
    ledger: Ledger, tested: Sequence[_Tested], blamed: Sequence[Culprit]
) -> Iterator[Detail]:
    if blamed:
        rows = [
            (_part(c), f"{c.rate.counted:,}", f"{c.rate.failed:,}", percent(c.rate.share))
            for c in blamed
        ]
        caption = "Since the change, in this run's files. These fail more often than the rest."
        yield Detail("At fault", ("Rows with", "Counted", "Failed", "Share"), rows, caption)
    promises = [
        (
            title(each.promise),
            percent(shown(each.promise, each.promise.limit)),
            percent(shown(each.promise, each.verdict.rate().share)),
            f"{each.verdict.rate().counted:,}",
            "Stands" if (step := _change(each)) is None else f"Broke about {_moment(ledger, step)}",
        )
        for each in sorted(tested, key=lambda each: not each.broken)
    ]
    yield Detail("Promises", ("Promise", "Limit", "Measured", "Rows", "Verdict"), promises)


def _charts(ledger: Ledger, tested: _Tested, blamed: Sequence[Culprit]) -> list[Chart]:
    _, promise, verdict = tested
    if not (size := len(verdict.steps)):
        return []
    days = ledger.days[verdict.steps]
    dated = bool(np.isfinite(days).all() and (np.diff(days) >= 0).all() and np.ptp(days) >= _POINTS)
    times = days * 86_400_000 if dated else np.arange(1.0, size + 1)
    axis = charts.time_axis(dated, promise.rows)
    parts = np.array_split(np.arange(size), min(max(size // _FEWEST_IN_A_POINT, 1), _POINTS))
    rates = [Rate(int(verdict.failed[part].sum()), len(part)) for part in parts]
    bands = np.array([[shown(promise, x) for x in (r.share, *r.interval())] for r in rates])
    watch = verdict.watch
    events = {"Change": watch.change, "Alarm": watch.alarm}
    marks = {name: float(times[at]) for name, at in events.items() if at is not None}
    middles = np.array([times[part].mean() for part in parts])
    limit = shown(promise, promise.limit)
    drawn = [
        charts.rate_over_time(title(promise), axis, middles, bands, limit, marks),
        charts.evidence_over_time(axis, times, watch.log_evidence, verdict.level),
    ]
    if blamed:
        shares = [culprit.rate.share for culprit in blamed]
        drawn.append(charts.at_fault([*map(_part, blamed)], shares, promise.limit))
    return drawn
