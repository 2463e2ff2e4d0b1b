"""The slow part of a drift check, which no slider repeats: testing every batch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from surecut.drift import DriftCheck, Fault, Reference
from surecut.drift.api import checking
from surecut.drift.feed import silences
from surecut.errors import ContractError, listed, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Indices
from surecut.rulefile import Rule
from surecut.schema.periods import compared, in_time_order, periods_of, times_of
from surecut.schema.watched import is_label
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table


class Roles(NamedTuple):
    date: str | None
    period: str
    until: str | None
    group: str | None
    include: tuple[str, ...]
    ignore: tuple[str, ...]
    independent: bool


class _Batch(NamedTuple):
    rows: Table
    faults: tuple[Fault, ...] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """`checks` and `batches` are in order, by the batch's name."""

    reference: Reference
    batches: Mapping[str, Table]
    checks: Mapping[str, DriftCheck]
    findings: tuple[Finding, ...]

    @property
    def alarms(self) -> list[str]:
        return [name for name, check in self.checks.items() if check.alarm]

    def at(self, levels: Sequence[float]) -> "Series":
        pairs = zip(self.checks.items(), levels, strict=True)
        return replace(self, checks={name: check.at(level) for (name, check), level in pairs})


def check_batches(
    source: Rule | Table, tables: Sequence[Table], roles: Roles, seed: int
) -> Steps[Series]:
    yield Progress("Reading the reference")
    findings: list[Finding] = []
    if isinstance(source, Table) and not tables:
        source, later, finding = _earlier_and_later(source, roles)
        batches, findings = later, [finding]
    else:
        batches = _batches(tables, roles)
    reference = _reference(source, roles)
    rows = {name: batch.rows for name, batch in batches.items()}
    found = yield from checking(reference, [*rows.values()], seed, independent=roles.independent)
    checks = {
        name: replace(check, faults=check.faults + batch.faults)
        for (name, batch), check in zip(batches.items(), found, strict=True)
    }
    findings += _column_notes(source, reference, [t for t in tables if t.n_rows], roles)
    return Series(reference, rows, checks, tuple(findings))


def digests(batches: Mapping[str, Table]) -> Steps[list[str]]:
    """By these, a batch that is checked again keeps the part of the level that it had."""
    yield Progress("Recognising the batches")
    return [_digest(table) for table in batches.values()]


def same_table(one: Table, other: Table) -> bool:
    alike = (one.names, one.n_rows) == (other.names, other.n_rows)
    pairs = zip(one.columns, other.columns, strict=False)
    return alike and all(np.array_equal(left.cells, right.cells) for left, right in pairs)


def _digest(table: Table) -> str:
    digest = blake2b(digest_size=8)
    for column in table.columns:
        digest.update("\0".join(column.texts()).encode(errors="replace"))
    return digest.hexdigest()


def _reference(source: Rule | Table, roles: Roles) -> Reference:
    if isinstance(source, Rule):
        return Reference.of(source).without([*roles.ignore, *filter(None, [roles.date])])
    source = in_time_order(source, source.find(roles.date) if roles.date else None)
    untested = [*roles.ignore, *filter(None, [roles.date])]
    return Reference.of(source, group=roles.group, include=roles.include, ignore=untested)


def _earlier_and_later(table: Table, roles: Roles) -> tuple[Table, dict[str, _Batch], Finding]:
    """One table as a reference and the batches that follow it."""
    assert roles.date
    column = table.column(roles.date)
    if roles.until:
        earlier, end = compared(column, roles.until, "until") <= 0, f"up to {roles.until}"
    else:
        periods = periods_of(column, roles.period)
        before = np.cumsum(np.bincount(periods.codes))[:-1]
        first = 1 + int(np.argmin(np.abs(before - table.n_rows / 2))) if before.size else 0
        earlier, end = periods.codes < first, f"before {periods.names[first]}"
    if earlier.all() or not earlier.any():
        raise ContractError(
            f"{'All' if earlier.all() else 'None'} of the rows of {table.name} are {end}, so there "
            "is nothing to compare. Set until to a date within the table, or a shorter period.",
            setting="until",
        )
    message = f"The reference is the {np.count_nonzero(earlier):,} rows {end}."
    later = _cut(table.take(np.flatnonzero(~earlier)), roles, column)
    finding = Finding("earlier_rows", message, setting="until")
    return table.take(np.flatnonzero(earlier)), later, finding


def _batches(tables: Sequence[Table], roles: Roles) -> dict[str, _Batch]:
    """Each batch under a name of its own: its file's, its period's, or both."""
    uses = Counter(table.name for table in tables)
    batches = {}
    for place, table in enumerate(tables, 1):
        name = table.name if uses[table.name] == 1 else f"{table.name} {place}"
        column = table.find(roles.date) if roles.date else None
        if roles.date is None or table.n_rows == 0:
            batches[name] = _Batch(table)
        elif column is None or column.nulls.all():
            batches[name] = _Batch(table, (Fault(roles.date, "lost"),))
        else:
            for start, batch in _cut(table, roles, column).items():
                batches[start if len(tables) == 1 else f"{start} ({name})"] = batch
    return batches


def _cut(table: Table, roles: Roles, history: Column) -> dict[str, _Batch]:
    """`history` has the dates of these rows, and of any that came before them."""
    column = table.column(history.name)
    periods = periods_of(column, roles.period)
    parts = periods.rows()
    return {
        name: _Batch(table.take(rows), silent + _undated(column.take(rows), periods.undated[rows]))
        for name, rows, silent in zip(
            periods.names, parts, _silences(column, parts, history), strict=True
        )
    }


def _silences(column: Column, parts: Sequence[Indices], history: Column) -> list[tuple[Fault, ...]]:
    """A silence that is longer than any batch is a fault of the batch that ends it."""
    times = times_of(column)[0]
    if times.dtype.kind == "f":
        return [()] * len(parts)
    own, every = (
        t.astype("datetime64[s]").astype(np.float64) for t in (times, times_of(history)[0])
    )
    spans = [(own[rows].min(), own[rows].max()) for rows in parts]
    found = silences(every, max(last - first for first, last in spans))
    return [
        tuple(
            Fault(column.name, "silent", detail=f"{_day(start)} and {_day(end)}")
            for start, end in found
            if first <= end <= last
        )
        for first, last in spans
    ]


def _day(seconds: float) -> np.datetime64:
    return np.datetime64(int(seconds // 86_400), "D")


def _undated(column: Column, undated: Bools) -> tuple[Fault, ...]:
    if not undated.any():
        return ()
    first = int(np.argmax(undated))
    cell = quoted(column.cells[first]) if column.cells[first].strip() else "an empty cell"
    where = f"{cell} in row {column.origin.row_number(first)}"
    return (Fault(column.name, "undated", int(undated.sum()), where),)


def _column_notes(
    source: Rule | Table, reference: Reference, tables: Sequence[Table], roles: Roles
) -> Iterator[Finding]:
    if roles.ignore:
        message = f"Not tested, as the ignore setting says: {listed(roles.ignore, 40)}."
        yield Finding("ignored_columns", message, setting="ignore")
    if reference.set_aside:
        remedy = " The include setting overrules this." if isinstance(source, Table) else ""
        yield Finding(
            "untested_columns",
            f"Not tested, as identifiers, dates and train/test marks differ in every batch: "
            f"{listed(reference.set_aside)}.{remedy}",
        )
    if isinstance(source, Table):
        names = dict.fromkeys(name for table in tables for name in table.names)
        if extra := [name for name in names if not source.find(name) and name != roles.date]:
            yield Finding(
                "new_columns", f"Not tested, as the reference has no such column: {listed(extra)}."
            )
    absent = [name for name in reference.columns if not all(t.find(name) for t in tables)]
    if labels := list(filter(is_label, absent)):
        yield Finding("absent_labels", f"Not tested, as new rows have no labels: {listed(labels)}.")
