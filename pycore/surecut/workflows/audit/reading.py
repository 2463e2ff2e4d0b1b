"""Labelled tables, through a rule, to the arrays that a ledger counts."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from surecut.monitoring.ledger import Batch
from surecut.monitoring.seen import Keys, keys_of
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import HashedTexts, Rule
from surecut.schema.groups import group_codes
from surecut.schema.identifiers import named_like_individual
from surecut.schema.labelled import is_sorted, lone_identifier
from surecut.schema.periods import times_of
from surecut.schema.profile import Profile
from surecut.stats.copies import copy_groups
from surecut.stats.splits import joined_groups, one_per_group
from surecut.steps import Progress, Steps
from surecut.tables import Column, Table, fold

_DAY = 86_400
# Scores are rounded to this many bits, so that every machine recognises a row.
_SCORE_BITS = 30
# So few that an export with fewer decimals seldom changes them.
_SKETCH_BITS = 5


class Roles(NamedTuple):
    truth: str
    group: str | None
    time: str | None
    independent: bool


class Labelled(NamedTuple):
    """A table and its batch. It was `shuffled` if it came sorted.

    `unread` gives the reason for each row that the rule could not read. `group` names the column
    each of whose values counts once.
    """

    table: Table
    truth: Column
    batch: Batch
    unread: list[str]
    shuffled: bool
    group: str | None


def digest_of(rule: Rule) -> str:
    """It depends on the rule's fitted numbers alone, and so survives saving and moving."""
    digest = blake2b(digest_size=16)
    for _, array in sorted(rule.pack().arrays.items()):
        if array.dtype.kind == "f":
            digest.update(array.astype("<f8").tobytes())
    return digest.hexdigest()


def read_batches(
    rule: Any, tables: Sequence[Table], roles: Sequence[Roles], seed: int
) -> Steps[tuple[str, list[Labelled]]]:
    """The rule's digest and each table's batch, in the order of their dates if all have them."""
    digest, found = digest_of(rule), []
    for done, (table, role) in enumerate(zip(tables, roles, strict=True)):
        yield Progress("Applying the rule", done / len(tables))
        found.append(_labelled(rule, table, role, digest, np.random.default_rng(seed)))
    ends = [None if each.batch.days is None else each.batch.days.max() for each in found]
    if None not in ends:
        found = [found[place] for place in np.argsort(np.array(ends), kind="stable")]
    return digest, found


def _labelled(
    rule: Any, table: Table, roles: Roles, digest: str, rng: np.random.Generator
) -> Labelled:
    truth = table.column(roles.truth)
    screened = (rule.profile or Profile()).screen(table)
    promises, signals = rule.promises(screened, truth), rule.signals(screened)
    failed = promises[0].failed if promises else np.zeros(table.n_rows, bool)
    counted = np.any([truth.categories(missing=True).codes >= 0, *(p.counted for p in promises)], 0)
    score, answer = _rounded(signals.score, _SCORE_BITS), signals.answer.astype(np.float64)
    times, days = _times(table.column(roles.time)) if roles.time else (np.zeros(table.n_rows), None)
    group = table.column(roles.group) if roles.group else None
    actual = truth.try_numbers().values if rule.kind == "intervals" else None
    copies = _copies(score, failed, actual, np.flatnonzero(counted & ~np.isnan(score)))
    related = joined_groups(group_codes(group) if group else None, copies)
    rows = one_per_group(np.flatnonzero(counted), related, rng)
    rows = rows[np.argsort(times[rows], kind="stable")]
    classes = [signals.answer[rows], truth.distinct.codes[rows]]
    if shuffled := is_sorted(table, classes, score[rows], failed[rows], times[rows]):
        rows = rng.permutation(rows)
        rows = rows[np.argsort(times[rows], kind="stable")]
    identifier = lone_identifier(table, [roles.truth])
    # An individual who has one row in this file may have another in the next.
    if identifier and named_like_individual(identifier.name):
        group = group or (None if roles.independent else identifier)
        identifier = lone_identifier(table, [roles.truth, identifier.name])
    batch = Batch(
        table.name,
        promises,
        keys_of([score, answer, times]),
        keys_of([_rounded(score, _SKETCH_BITS), answer]).astype(np.uint8),
        _hashes(identifier, digest) if identifier else np.zeros(table.n_rows, np.uint32),
        counted,
        rows,
        _hashes(group, digest) if group else None,
        days,
    )
    unread = screened.reasons.texts()[screened.reasons.given].tolist()
    return Labelled(table, truth, batch, unread, shuffled, group.name if group else None)


def _rounded(score: Floats, bits: int) -> Floats:
    fraction, exponent = np.frexp(score)
    return np.asarray(np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits))


def _copies(score: Floats, failed: Bools, actual: Floats | None, rows: Indices) -> Indices | None:
    """A code for each row, shared by the copies among `rows`.

    Copies of a regression's row share its `actual` value. Its misses tell nothing: among whole
    numbers, they jump from one rounded prediction to the next as those of copies would.
    """
    if not rows.size:
        return None
    if actual is None:
        found = copy_groups([score[rows]], failed[rows])
    else:
        found = copy_groups([score[rows], actual[rows]])
    if found is None:
        return None
    codes = len(score) + np.arange(len(score))
    codes[rows] = found
    return codes


def _times(column: Column) -> tuple[Floats, Floats | None]:
    """Numbers that rise with time and, if they are dates, the days."""
    times = times_of(column)[0]
    if times.dtype.kind == "f":
        return times, None
    seconds = times.astype("datetime64[s]").astype(np.float64)
    return seconds, seconds // _DAY


def _hashes(column: Column, digest: str) -> Keys:
    """0 for an empty cell."""
    spellings, codes = column.distinct
    hasher = HashedTexts(bytes.fromhex(digest), np.empty(0, np.int64))
    return np.where(column.nulls, 0, hasher.hash(map(fold, spellings))[codes]).astype(np.uint32)


def recent_rows(labelled: Labelled, numbers: Indices, since: Indices) -> Indices:
    """The table's rows that are among these places in the ledger."""
    rows = labelled.batch.sequence
    return rows[np.isin(numbers[rows], since)]
