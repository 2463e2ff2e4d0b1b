"""An audit in words: whether the promise stands, since when it has not, and what to do."""

from collections.abc import Iterator, Sequence

from surecut.errors import quoted
from surecut.findings import Finding
from surecut.monitoring import Ledger
from surecut.workflows.audit.blame import Culprit
from surecut.workflows.audit.tested import Audit, Tested, change_step, date_of
from surecut.workflows.batch_checks import MOST_UNREAD
from surecut.workflows.promises import failures, promised
from surecut.workflows.wording import counted, target

FEW_ROWS = 50
ASSUMPTIONS = (
    "The labelled rows must be a random sample of the rule's answers, and not those that made the "
    "rule. Rows that were picked for review because they looked wrong will raise a false alarm.",
    "The false-alarm level covers every look at this audit, if each run resumes from the last. "
    "The intervals and the time of a change are estimates for this look alone.",
)


def quiet_headline(audit: Audit, tested: Tested, level: float) -> str:
    promise, rate = tested.promise, tested.verdict.rate()
    if not rate.counted:
        return f"No alarm, but no {promise.rows} has been labelled yet."
    measured = f"{failures(promise, rate)}, and {promised(promise)}"
    if unchecked := unchecked_sentence(audit):
        return f"{unchecked} Of the rows that did count, {measured}."
    if not any(len(entry.counted) for entry in audit.entries):
        return f"No new row was counted. Of the earlier ones, {measured}."
    if rate.share <= promise.limit:
        return f"The promise stands: {measured}."
    return f"No alarm yet: {measured}. At the {target(level)} level, that may still be chance."


def unchecked_sentence(audit: Audit) -> str:
    """A sentence, if the latest file went mostly unchecked."""
    labelled, entry = audit.files[-1], audit.entries[-1]
    if not (entry.unchecked and labelled.group):
        return ""
    return (
        f"Most of {labelled.table.name} was not checked: {entry.returning:,} of its rows have a "
        f"{quoted(labelled.group)} that has been counted."
    )


def alarm_headline(ledger: Ledger, tested: Tested, blamed: Sequence[Culprit]) -> str:
    promise, change = tested.promise, change_step(tested)
    assert change is not None
    since = (
        f"Since about {moment(ledger, change)}" if tested.verdict.watch.change else "From the start"
    )
    where = f" Most at fault: {part_name(blamed[0])}." if blamed else ""
    return (
        f"The promise is broken. {since}, {failures(promise, tested.since_change)}, and "
        f"{promised(promise)}.{where}"
    )


def moment(ledger: Ledger, step: int) -> str:
    if date := date_of(ledger, step):
        return date
    if len(set(ledger.files)) == 1:
        return f"row {ledger.rows[step] + 1:,}"
    file, row = ledger.place_of(step)
    return f"row {row + 1:,} of the new rows in {file}"


def part_name(culprit: Culprit) -> str:
    return f"{culprit.column} {quoted(culprit.value)}"


def audit_findings(audit: Audit, lead: Tested) -> Iterator[Finding]:
    rate, noun = lead.verdict.rate(), lead.promise.rows
    if lead.broken:
        message = (
            "Stop relying on the promise. Label a random sample of rows from after the change, and "
            "give them and the rule, without any saved state, to surecut recertify. If there are "
            "new classes, train again."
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
