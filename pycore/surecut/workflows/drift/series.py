"""The slow part of a drift check, which no slider repeats: testing every batch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from surecut.drift import DriftCheck, Reference, by_period
from surecut.drift.batches import checking
from surecut.errors import listed
from surecut.findings import Finding
from surecut.steps import Progress, Steps, finish
from surecut.tables import Table


class Roles(NamedTuple):
    date: str | None
    period: str
    group: str | None
    include: tuple[str, ...]
    ignore: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Series:
    """`checks` are in order, by the batch's name. `absent` columns are lacking from some batch."""

    reference: Reference
    checks: Mapping[str, DriftCheck]
    absent: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def alarms(self) -> list[str]:
        return [name for name, check in self.checks.items() if check.alarm]

    def at(self, level: float) -> "Series":
        return replace(self, checks={name: check.at(level) for name, check in self.checks.items()})


def check_batches(
    source: Reference | Table, tables: Sequence[Table], roles: Roles, seed: int
) -> Steps[Series]:
    yield Progress("Reading the reference")
    reference = _reference(source, roles)
    batches = _batches(tables, roles)
    checks = {}
    for done, (name, batch) in enumerate(batches.items()):
        if len(batches) == 1:
            checks[name] = yield from checking(reference, batch, seed)
        else:
            yield Progress("Testing the batches", done / len(batches))
            checks[name] = finish(checking(reference, batch, seed))
    absent = tuple(name for name in reference.columns if not all(t.find(name) for t in tables))
    notes = _column_notes(source, reference, tables, roles)
    return Series(reference, checks, absent, tuple(notes))


def _reference(source: Reference | Table, roles: Roles) -> Reference:
    untested = [*roles.ignore, *([roles.date] if roles.date else [])]
    if isinstance(source, Reference):
        return source.without(untested)
    return Reference.of(source, group=roles.group, include=roles.include, ignore=untested)


def _batches(tables: Sequence[Table], roles: Roles) -> dict[str, Table]:
    """Each batch under a name of its own: its file's, its period's, or both."""
    uses = Counter(table.name for table in tables)
    batches = {}
    for place, table in enumerate(tables, 1):
        name = table.name if uses[table.name] == 1 else f"{table.name} {place}"
        if roles.date is None:
            batches[name] = table
            continue
        for start, rows in by_period(table, roles.date, roles.period).items():
            batches[start if len(tables) == 1 else f"{start} ({name})"] = rows
    return batches


def _column_notes(
    source: Reference | Table, reference: Reference, tables: Sequence[Table], roles: Roles
) -> Iterator[Finding]:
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
    for reading in reference.sample.readings:
        columns = (t.find(reading.column) for t in tables if reading.kind == "categorical")
        merged = {
            text for column in columns if column for text in column.categories(missing=True).merged
        }
        if merged:
            yield Finding(
                "merged_spellings",
                f"In column {listed([reading.column])}, {listed(sorted(merged))} counted as other "
                "spellings of the same categories.",
                quotes_data=True,
            )
