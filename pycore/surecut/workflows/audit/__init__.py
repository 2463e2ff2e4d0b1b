"""Check a rule's promises against newly labelled rows, as often as they come."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from surecut.errors import ContractError, Question, RefusalError, quoted
from surecut.jobs import JOBS
from surecut.kinds import MODEL_FILE
from surecut.monitoring import Ledger, Monitor
from surecut.parameters import SEED, Number
from surecut.schema.groups import guess_group
from surecut.schema.times import guess_time
from surecut.steps import Progress, Steps
from surecut.tables import Table
from surecut.workflows.audit.reading import Labelled, Roles, read_batches
from surecut.workflows.audit.tested import Audit
from surecut.workflows.audit.view import audit_view
from surecut.workflows.evidence import saved_voids
from surecut.workflows.labelled import LABEL, labelled_tables
from surecut.workflows.relations import GROUP, TIME
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.workflow import Destination, Workflow

RULE = Slot(
    "rule",
    "Rule",
    tuple(kind for kind in JOBS["audit"].takes if kind != "monitor"),
    in_folder=MODEL_FILE,
    help="Any rule that makes a promise.",
)
LABELLED = Slot(
    "labelled",
    "Labelled rows",
    many=True,
    help="A random sample of the rule's inputs with their true labels. Oldest file first.",
)
RESUME = Slot(
    "resume",
    "Saved state",
    ("monitor",),
    option=True,
    help="Carry on from the last run, within the same false-alarm level.",
)
LEVEL = Number(
    "level",
    "False-alarm level",
    default=0.05,
    low=0.001,
    high=0.2,
    step=0.001,
    minimum=0,
    maximum=0.5,
    exclusive_minimum=True,
    help="The chance of ever raising an alarm while the promise holds, however often you audit.",
)
_TIME = replace(TIME, help="When each row arose. By default a column of dates, or the rows' order.")


def _run(request: Request) -> Steps[Result]:
    rule, state = request.rule(RULE), request.rule(RESUME) or Monitor()
    tables, truths = yield from labelled_tables(request, rule, request.tables(LABELLED))
    roles = yield from _roles(request, rule, tables, truths)
    digest, files = yield from request.stage(
        read_batches, rule, tables, roles, request.integer(SEED)
    )
    promises = files[0].batch.promises
    if not promises:
        raise RefusalError(
            f"This {rule.kind} rule certified nothing, so it has no promise to audit. "
            "Certify it again on more labelled rows, with surecut recertify."
        )
    if state.ledger and (state.audited != digest or len(state.ledger.outcomes) != len(promises)):
        raise ContractError(
            "The saved state is the audit of another rule. A rule that was certified again starts "
            "afresh: leave out the saved state."
        )
    audit = yield from request.stage(_count, state.ledger, files)
    if GROUP.key not in request.settings:
        _ask_about_returning_groups(audit, getattr(rule.profile, "group", None))
    level = request.number(LEVEL, state.audit_level)
    view = audit_view(audit, level, getattr(rule, "classes", ())).with_findings(*saved_voids(rule))
    return Result(view, replace(state, ledger=audit.ledger, audited=digest, audit_level=level))


def _ask_about_returning_groups(audit: Audit, certified: str | None) -> None:
    """A guess must not leave the audit blind. A rule's own group is no guess."""
    for labelled, entry in zip(audit.files, audit.entries, strict=True):
        if entry.unchecked and labelled.group and not certified:
            name = labelled.group
            raise Question(
                f"Most new rows of {labelled.table.name} have a {quoted(name)} that an earlier "
                "file had. If each counts only once, those rows go unchecked. Should they count?",
                setting=GROUP.key,
                options={"": "Yes: count every row", name: f"No: check only new values of {name}"},
            )


def _roles(
    request: Request, rule: Any, tables: Sequence[Table], truths: Sequence[str]
) -> Steps[list[Roles]]:
    """A column that the user names must be in every table. Others are guessed in each."""
    profile = getattr(rule, "profile", None)
    given = GROUP.key in request.settings
    guesses = yield from request.stage(_guess, tables, truths, profile and profile.group, given)
    roles = []
    for table, truth, guess in zip(tables, truths, guesses, strict=True):
        group, time = request.column(GROUP, table, guess[0]), request.column(_TIME, table, guess[1])
        names = group.name if group else None, time.name if time else None
        roles.append(Roles(truth, *names, independent=given and not group))
    return roles


def _guess(
    tables: Sequence[Table], truths: Sequence[str], group: str | None, given: bool
) -> Steps[list[tuple[Any, Any]]]:
    yield Progress("Looking for related rows")
    return [
        (
            None if given else (group and table.find(group)) or guess_group(table, [truth]),
            guess_time(table, [truth]),
        )
        for table, truth in zip(tables, truths, strict=True)
    ]


def _count(ledger: Ledger | None, files: Sequence[Labelled]) -> Steps[Audit]:
    yield Progress("Counting the outcomes")
    ledger, entries = ledger or Ledger.empty(len(files[0].batch.promises)), []
    for each in files:
        ledger, entry = ledger.add(each.batch)
        entries.append(entry)
    return Audit(ledger, files, entries)


WORKFLOW = Workflow(
    _run,
    inputs=(RULE, LABELLED, RESUME),
    parameters=(LEVEL, LABEL, GROUP, _TIME, SEED),
    destinations=(
        Destination(
            "save",
            "rule",
            "STATE",
            "Write the state from which the next audit resumes.",
            continues=RESUME.key,
        ),
    ),
)
