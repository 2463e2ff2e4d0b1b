"""Reading a table for comparison, and the faults that show in its columns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from surecut.drift.comparisons import Fault
from surecut.drift.encoded import Reading, ReadingKind
from surecut.drift.feed import stuck_rows
from surecut.errors import ContractError, quoted
from surecut.models.text import TextEncoder
from surecut.numerics.arrays import Indices
from surecut.schema.profile import Profile
from surecut.schema.watched import coded
from surecut.stats.splits import one_per_group
from surecut.tables import Column, Table, fold


def one_row_per_group(table: Table, group: str | None, *, optional: bool = False) -> Table:
    if table.n_rows == 0:
        raise ContractError(f"{table.name} has no rows. A drift check needs some on both sides.")
    if not group or (optional and not table.find(group)):
        return table
    codes, rows = table.column(group).categories(missing=True).codes, np.arange(table.n_rows)
    groups: Indices = np.where(codes < 0, table.n_rows + rows, codes)
    return table.take(one_per_group(rows, groups, np.random.default_rng(0)))


def _known(encoder: TextEncoder, used: set[str]) -> frozenset[str]:
    return frozenset(compress(used, encoder.vocabulary.positions(used) >= 0))


def _strays(column: Column) -> tuple[int, str]:
    rows = np.flatnonzero(column.try_numbers().unreadable)
    return len(rows), f"{quoted(column.cells[rows[0]])} in row {column.origin.row_number(rows[0])}"


def stray_inputs(profile: Profile, table: Table) -> list[Fault]:
    """Words among a rule's numbers, where its own rows had none."""
    numeric = (each for each in profile.columns if each.role in ("numeric", "score"))
    found = (table.find(each.name) for each in numeric if not each.usual_share("unreadable"))
    spoilt = (column for column in found if column and column.try_numbers().unreadable.any())
    return [Fault(column.name, "stray", *_strays(column)) for column in spoilt]


def read_column(column: Column, kind: ReadingKind, encoders: Mapping[str, TextEncoder]) -> Reading:
    """`encoders` are a model's, by folded column name, and say which words it knows."""
    if kind == "numeric":
        values, strays = column.try_numbers()
        return Reading(column.name, kind, values, has_strays=bool(strays.any()))
    values, keys, names = coded(column, kind)
    reading = Reading(column.name, kind, values, keys, names if kind == "categorical" else ())
    encoder = encoders.get(fold(column.name))
    if encoder is None or kind != "text":
        return reading
    return replace(reading, vocabulary=_known(encoder, set(" ".join(keys).split())))


def read_again(saved: Reading, encoders: Mapping[str, TextEncoder]) -> Reading:
    """A format 1 reading, whose keys are the cells as they were written."""
    if saved.kind == "numeric":
        return saved
    cells = np.array([*saved.keys, ""], object)[np.nan_to_num(saved.values, nan=-1).astype(int)]
    return read_column(Table.of({saved.column: cells}).columns[0], saved.kind, encoders)


def column_faults(column: Column, old: Reading, new: Reading) -> Iterator[Fault]:
    """What is broken in a batch's column, which reads as `new` where the reference has `old`."""
    if new.has_strays and not old.has_strays:
        yield Fault(column.name, "stray", *_strays(column))
    if old.kind == "numeric" and (stuck := stuck_rows(old.present, new.present)):
        yield Fault(column.name, "stuck", stuck)
