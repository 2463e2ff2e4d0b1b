"""From a caller's table, data frame or array to checked scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from surecut.classifier.blocks import each_block
from surecut.classifier.held_out import Segmented
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, listed, mended_by, quoted
from surecut.numerics.arrays import Bools, Floats, Indices, as_floats
from surecut.rulefile import HashedTexts
from surecut.schema.class_names import families
from surecut.schema.column_profile import ColumnProfile
from surecut.schema.labels import known_labels
from surecut.schema.profile import Profile, Screened
from surecut.schema.reasons import Reasons
from surecut.stats.probabilities import SLACK, Fault, as_fractions
from surecut.tables import Column, Table, fold
from surecut.tables.table import is_table

MAX_SEGMENTS = 1_000
_MOST_STRAYS = 0.05
_NO_CHANCE = ("-inf", "-infinity", "nan")
_UNLIKELY = -20.0
# This many rows tell a file in the wrong unit from a few bad rows.
_FEW_ROWS = 4


@dataclass(frozen=True)
class Segments:
    """The values of one column, each of which has its own label-set cut-offs.

    Only their hashes are saved, so a rule that was loaded has no `names`.
    """

    column: str
    known: HashedTexts
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: str, names: tuple[str, ...]) -> "Segments":
        return cls(column, HashedTexts.of(map(fold, names)), names)

    def codes(self, column: Column) -> Indices:
        """Each row's segment, or -1."""
        spellings, rows = column.distinct
        return self.known.positions(map(fold, spellings))[rows]


class NewScores(NamedTuple):
    """The `unread` rows of `values` hold a placeholder, and have one of the `reasons`."""

    values: Floats
    unread: Bools
    reasons: Reasons


def read_scores(format: ScoreFormat, data: Any) -> Floats:
    """Scores from a table, whose columns are found by name, or an array. A bad row is refused."""
    if not is_table(data) or format.may_omit_classes:
        values, _ = _as_given(format, data)
    elif format.layout == "top_label":
        predicted, confidence = Table.of(data, "probs").select(format.columns)
        codes = predicted.labels_among(format.class_names, "classes")
        values = np.stack([codes, confidence.numbers()], axis=1)
    else:
        table = Table.of(data, "probs")
        values = table.matrix(_names_in(format, table))
    if fault := format.fault(values):
        _refuse(format, data, values, fault)
    return format.standardised(values)


def read_new_scores(format: ScoreFormat, data: Any, tolerated: float) -> NewScores:
    """As `read_scores`, but a row that cannot be read gets a reason.

    Numbers that are no such scores are refused still, if more than `tolerated` rows hold them.
    """
    values, names = _as_given(format, data)
    reasons = Reasons.none(len(values))
    if format.is_probability_per_class and _are_sound_fractions(format, values):
        return NewScores(format.standardised(values), reasons.given, reasons)
    if not (finite := np.isfinite(values)).all():
        problems = [f"column {quoted(name)} is blank or cannot be read" for name in names]
        if format.layout == "top_label":
            problems[0] = f"column {quoted(names[0])} has no class that the rule knows"
        reasons = reasons.adding(dict(zip(problems, ~finite.T, strict=True)))
    rows, faulty = np.flatnonzero(~reasons.given), 0
    while fault := format.fault(readable := values if len(rows) == len(values) else values[rows]):
        everywhere = np.zeros(len(values), bool)
        everywhere[rows] = fault.rows
        if (faulty := faulty + int(fault.rows.sum())) > tolerated:
            _refuse(format, data, values, fault._replace(rows=everywhere))
        reasons = reasons.adding({f"the scores are not {format.describe()}": everywhere})
        rows = rows[~fault.rows]
    if len(rows) == len(values):
        return NewScores(format.standardised(values), reasons.given, reasons)
    filled = np.full(values.shape, 1 / values.shape[1] if format.layout == "per_class" else 0.0)
    filled[rows] = format.standardised(readable)
    return NewScores(filled, reasons.given, reasons)


def screened(format: ScoreFormat, profile: Profile | None, probs: Any) -> Screened | Floats:
    """An array goes through the profile too, if its one column has one."""
    profile = profile or Profile()
    if is_table(probs):
        return profile.screen(Table.of(probs, "probs"))
    values = from_array(format, probs)
    if format.layout == "per_class" or not len(values):
        return values
    return profile.screen(Table.of({format.columns[0]: values[:, 0]}, "probs"))


def screened_scores(
    format: ScoreFormat, profile: Profile | None, probs: Any
) -> tuple[NewScores, Screened | None]:
    """The scores that a rule is applied to, and the rows that they came from."""
    data = screened(format, profile, probs)
    table = data if isinstance(data, Screened) else None
    # A block of a stream may be one bad row. With no profile, bad numbers are all that shows a
    # change of unit.
    n_rows = data.n_rows if isinstance(data, Screened) else len(data)
    tolerated = max(n_rows / 2, _FEW_ROWS if isinstance(probs, Screened) else 0)
    return read_new_scores(format, data, tolerated if profile else 0), table


def score_profile(format: ScoreFormat, values: Floats) -> tuple[ColumnProfile, ...]:
    """The profile of a lone score. Scores for each class show their unit by their sums."""
    if format.layout == "per_class":
        return ()
    unbounded = format.unit in ("logit", "logprob")
    limits = None if unbounded else (-SLACK * format.whole, (1 + SLACK) * format.whole)
    column = as_column(values[:, -1], format.columns[-1], len(values))
    return (ColumnProfile.of(column, "score", limits),)


def read_labels(format: ScoreFormat, label: Column) -> Indices:
    """Each row's class. One that has no column is -1: the model cannot get that row right."""
    codes, labelled = known_labels(label, format.class_names)
    label.refuse(~labelled, "where a label is needed")
    if format.layout == "outcome":
        advice = f"Write {quoted(format.class_names[1])} or {quoted(format.class_names[0])}"
        label.refuse(codes < 0, "which says neither right nor wrong", advice)
    if (strays := codes < 0).any():
        unused = len(np.unique(codes[~strays])) < len(format.classes)
        # A column without labels beside many labels without a column: the names do not match.
        if format.layout != "per_class" or (unused and strays.mean() > _MOST_STRAYS):
            problem = f"which is none of the classes that have scores: {listed(format.class_names)}"
            label.refuse(strays, problem, "Name the labels and the columns alike")
    return codes


def read_segments(column: Column) -> Segmented:
    names, codes, _ = column.categories()
    if len(names) > MAX_SEGMENTS:
        raise ContractError(
            f"Column {column.name!r} has {len(names):,} different values, and cut-offs can be "
            f"kept for at most {MAX_SEGMENTS:,} segments. Choose a column with fewer.",
            setting="segment",
        )
    return Segmented(Segments.of(column.name, names), codes)


def as_column(values: Any, name: str, n_rows: int) -> Column:
    """One value for each of `n_rows` rows of scores."""
    column = values if isinstance(values, Column) else Table.of({name: values}, name).columns[0]
    if column.size != n_rows:
        raise ContractError(
            f"{name} has {column.size:,} values, but there are {n_rows:,} rows of scores. "
            "Give one for each row."
        )
    return column


def as_matrix(data: Any, width: int) -> Floats:
    """`data` with two axes. A flat list is one column if `width` is 1, and otherwise one row."""
    first = next(iter(data), 0) if np.iterable(data) else ()
    if getattr(data, "ndim", 1) > 1 or (np.iterable(first) and not isinstance(first, str)):
        return as_floats(data, "probs", 2)
    values = as_floats(data, "probs", 1)
    return values.reshape(-1, width) if width == 1 or not values.size else values[None]


def from_array(format: ScoreFormat, data: Any) -> Floats:
    if format.layout == "top_label":
        raise ContractError(f"Give a data frame or a mapping with {format.describe()}.")
    width = len(format.columns)
    values = as_matrix(data, width)
    if values.shape[1] != width:
        raise ContractError(
            f"probs has shape {np.shape(data)}, but it must hold {format.describe()}: "
            f"a shape of [rows, {width}]."
        )
    return values


def _as_given(format: ScoreFormat, data: Any) -> tuple[Floats, Sequence[str]]:
    """The scores, with NaN for a cell that cannot be read, and the names of their columns."""
    if not is_table(data):
        values = from_array(format, data)
        omitted = np.isneginf(values) | np.isnan(values) if format.may_omit_classes else None
        return values if omitted is None else _with_unlikely(values, omitted), format.columns
    table = Table.of(data, "probs")
    columns = table.select(names := _names_in(format, table))
    if format.layout != "top_label":
        values = np.stack([column.try_numbers().values for column in columns], axis=1)
        if format.may_omit_classes and not np.isfinite(values).all():
            unlisted = [c.nulls | (c.codes_for(_NO_CHANCE) >= 0) for c in columns]
            values = _with_unlikely(values, np.stack(unlisted, axis=1))
        return values, names
    codes = columns[0].codes_for(format.class_names)
    return np.stack([np.where(codes < 0, np.nan, codes), columns[1].try_numbers().values], 1), names


def _are_sound_fractions(format: ScoreFormat, values: Floats) -> bool:
    """A quick check of the usual case. A cell that is not finite spoils its row's sum."""

    def sound(rows: slice) -> bool:
        block = values[rows]
        return as_fractions(block) is block and not format.fault(block)

    return all(each_block(sound, *values.shape))


def _with_unlikely(logs: Floats, omitted: Bools) -> Floats:
    """A language model lists only its likeliest options. A row that lists none stays unread."""
    lowest = np.min(logs, axis=1, keepdims=True, initial=_UNLIKELY, where=np.isfinite(logs))
    return np.where(omitted & ~omitted.all(axis=1, keepdims=True), lowest, logs)


def _names_in(format: ScoreFormat, table: Table) -> Sequence[str]:
    """The format's columns. Probabilities, which their sums vouch for, may have another prefix."""
    if all(map(table.find, format.columns)) or not format.is_probability_per_class:
        return format.columns
    for family in families(table.names, format.class_names):
        if names := family.columns_for(format.class_names):
            return names
    return format.columns


def _refuse(format: ScoreFormat, data: Any, values: Floats, fault: Fault) -> None:
    named = data if is_table(data) else dict(zip(format.columns, values.T, strict=True))
    table = Table.of(named, "probs")
    with mended_by("unit"):
        column = table.column(_names_in(format, table)[fault.column])
        column.refuse(fault.rows, fault.problem, fault.advice)
