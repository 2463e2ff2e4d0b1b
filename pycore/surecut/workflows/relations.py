"""What every job asks of a table's rows: their groups, copies and time, and what follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from surecut.errors import Question, mended_by, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Indices
from surecut.parameters import Names, Switch
from surecut.schema import groups, marks
from surecut.schema.profile import Profile
from surecut.schema.times import guess_time, time_order
from surecut.stats.clustering import failures_cluster, refuting_window
from surecut.stats.splits import Design, count_groups, joined_groups
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table
from surecut.workflows.request import Request
from surecut.workflows.wording import counted, percent, target

GROUP = Names(
    "group",
    "Group column",
    help="Rows that share this value, such as one patient's, stay together and count as one. By "
    "default, an identifier that repeats.",
)
TIME = Names(
    "time",
    "Time column",
    help="When each row arose. The latest rows are then the test. By default, a column of dates.",
    advanced=True,
)
SPLIT = Names(
    "split",
    "Your own split",
    help="A column that marks each row as train, validation, calibrate, certify or test.",
    advanced=True,
)
REPEATS = Switch(
    "join_repeats",
    "Count copies once",
    default=True,
    help="Copies of a row, and rows with the same text, stay on one side and count as one.",
    advanced=True,
)


@dataclass(frozen=True, eq=False)
class Relations:
    """How the rows of a table are related. Pass `design` to `split_rows`.

    The promise is limited to the values of `sites`, and may have to be limited to those of others,
    unless the user has said that the rows are `independent`. `shared` says what the rows of a group
    have in common, if no `group` column holds it.
    """

    design: Design
    n_rows: int
    group: Column | None = None
    time: Column | None = None
    split: Column | None = None
    sites: tuple[Column, ...] = ()
    n_copies: int = 0
    independent: bool = False
    shared: str | None = None

    @property
    def n_groups(self) -> int:
        return count_groups(self.design.groups, self.n_rows)

    def findings(self) -> Iterator[Finding]:
        if shared := quoted(self.group.name) if self.group else self.shared:
            message = (
                f"Rows that share {shared} stayed together, and one random row "
                f"stands for each of the {counted(self.n_groups, 'group')}. If new rows will have "
                "these same values and are independent, set the group setting to none."
            )
            yield Finding("grouped", message, setting=GROUP.key)
        if self.n_copies:
            message = (
                f"{counted(self.n_copies, 'repeated row')} stayed with the original and did not "
                "count again, so the promises are about inputs that are not in this table."
            )
            yield Finding("copies", message, setting=REPEATS.key)
        if self.time and not self.split:
            message = f"The promise was tried on the latest rows by {quoted(self.time.name)}."
            yield Finding("tested_on_latest", message, setting=TIME.key)

    def scope(
        self, candidates: Sequence[Column], rows: Indices, failed: Bools
    ) -> tuple[Column, ...]:
        """The columns to whose values the promise is limited, for `Profile.limited_to`.

        These are the sites, and any of `candidates` by which the failures cluster among the
        independent `rows`. Such a column may be a group, of which new rows bring new values.
        """
        taken = (self.group, self.time, self.split, *self.sites)
        free = [] if self.independent else [c for c in candidates if c not in taken]
        clustering = (
            column
            for column in groups.possible_segments(free)
            if failures_cluster(failed, groups.group_codes(column)[rows], ordered=column.is_numeric)
        )
        return (*self.sites, *clustering)

    def refutation(
        self, rows: Indices, failed: Bools, limit: float, level: float, noun: str
    ) -> Finding | None:
        """A void finding if the latest of these test `rows` fail more often than `limit` allows.

        `noun` says what a failure is: "answers were wrong".
        """
        if self.time is None or self.design.time is None:
            return None
        if (window := refuting_window(failed, self.design.time[rows], limit, level)) is None:
            return None
        message = (
            f"On the latest rows by {quoted(self.time.name)}, {window.failed:,} of "
            f"{window.counted:,} {noun} ({percent(window.share)}), where the limit is "
            f"{target(round(limit, 4))}. The data have changed: certify on recent rows alone."
        )
        return Finding("refuted_by_latest", message, "void", setting=TIME.key)


def read_group(request: Request, table: Table, taken: tuple[str, ...]) -> Steps[Column | None]:
    """The column that the user names or, among those not `taken`, a repeated identifier."""
    if GROUP.key in request.settings:
        return request.column(GROUP, table)
    return request.column(GROUP, table, (yield from request.stage(_guess_group, table, taken)))


def relate(
    request: Request,
    table: Table,
    taken: tuple[str, ...],
    copies: Indices | None,
    parts: tuple[str, ...] = (),
    *,
    timed: bool = True,
) -> Steps[Relations]:
    """Read the settings GROUP, TIME if `timed`, and SPLIT if the job names its `parts`.

    `taken` are the columns that have another role. `copies` are from `copy_groups` or
    `repeated_items`, made in a stage of the job's own, unless REPEATS is off.
    """
    group = yield from read_group(request, table, taken)
    time = split = None
    if timed:
        time = request.column(TIME, table, (yield from request.stage(_guess_time, table, taken)))
    if parts:
        split = request.column(SPLIT, table)
        if "train" not in parts and SPLIT.key not in request.settings:
            yield from request.stage(_ask_about_training_rows, table, taken)
    independent = group is None and GROUP.key in request.settings
    arguments = table, taken, copies, group, time, split, parts, independent
    return (yield from request.stage(_relations, *arguments))


def scope_clause(profile: Profile | None) -> str:
    """What a promise is limited to, as the end of its sentence, with no full stop."""
    clauses = (
        [f"for a random row of a new {quoted(profile.group)}"] if profile and profile.group else []
    )
    clauses += [
        f"for the same {counted(len(column.known or ()), 'value')} of {quoted(column.name)} only"
        for column in (profile.scope if profile else ())
    ]
    return "".join(f", {clause}" for clause in clauses)


def scope_findings(scope: Sequence[Column]) -> Iterator[Finding]:
    for column in scope:
        message = (
            f"Rows with the same {quoted(column.name)} are alike, so the promise is for these "
            "values in this mix, and a row with another value abstains. For a promise about new "
            "values, name the column in the group setting."
        )
        yield Finding("limited_scope", message, setting=GROUP.key)


def _guess_group(table: Table, taken: tuple[str, ...]) -> Steps[Column | None]:
    yield Progress("Looking for related rows")
    return groups.guess_group(table, taken)


def _guess_time(table: Table, taken: tuple[str, ...]) -> Steps[Column | None]:
    yield Progress("Looking for the rows' time")
    return guess_time(table, taken)


def _ask_about_training_rows(table: Table, taken: tuple[str, ...]) -> Steps[None]:
    yield from ()
    if column := marks.guess_training_marks(table, taken):
        raise Question(
            f"Column {quoted(column.name)} marks some rows as training rows. A model looks too "
            "good on those. Was it trained on them?",
            setting=SPLIT.key,
            options={column.name: "Yes: leave them out", "": "No: use every row"},
        )


def _relations(
    table: Table,
    taken: tuple[str, ...],
    copies: Indices | None,
    group: Column | None,
    time: Column | None,
    split: Column | None,
    parts: tuple[str, ...],
    independent: bool,
) -> Steps[Relations]:
    yield Progress("Looking for related rows")
    with mended_by(SPLIT.key):
        allowed = marks.allowed_parts(split, parts) if split else None
    order = time_order(time) if time else None
    unnamed = None if group or independent else groups.unnamed_groups(table, taken)
    codes = groups.group_codes(group) if group else unnamed.codes if unnamed else None
    design = Design(joined_groups(codes, copies), order, allowed)
    sites = [] if independent else groups.guess_sites(table, taken)
    return Relations(
        design,
        table.n_rows,
        group,
        None if order is None else time,
        split,
        tuple(column for column in sites if column is not group),
        table.n_rows - count_groups(copies, table.n_rows),
        independent,
        unnamed.shared if unnamed else None,
    )
