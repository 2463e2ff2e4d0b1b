"""What a rule's inputs looked like, and the gate that new rows pass through."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, get_args

import numpy as np

from surecut.errors import ContractError, quoted
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Indices
from surecut.numerics.tails import binomial_at_least
from surecut.rulefile import Archive
from surecut.schema.column_profile import ColumnProfile, Role, Tally
from surecut.schema.gradients import Sizes, rescaled_columns
from surecut.schema.labels import LabelType
from surecut.schema.reasons import Reasons
from surecut.stats.magnitudes import rescaling
from surecut.tables import Column, Table

_FAULTS = {
    "blank": "is blank",
    "unreadable": "cannot be read",
    "unknown": "has a value that the rule never saw",
    "outside": "is far outside the range that the rule saw",
    "zero": "is 0, as if blanks had been filled in,",
    "fraction": "is between 0.5 and 1, as if in another unit,",
}
# A fault voids the promise once it is this much commoner than it was, and beyond chance.
_EXCESS = 0.2
_BEYOND_CHANCE = 1e-5
# Rows that were typed to try a rule are few, and no random sample.
_FEW_ROWS = 4
# Where more of a feature's numbers were fractions, a batch of them is only a part of its range.
_FEW_FRACTIONS = 0.25
_REFUSED = ("score", "gradient")


@dataclass(frozen=True, eq=False)
class Screened(Table):
    """A table that has been through a profile, so that a rule does not screen it again.

    `reasons` say why rows must abstain. `memo` holds what a rule has worked out for these rows.
    """

    reasons: Reasons = field(kw_only=True)
    memo: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def take(self, rows: Indices) -> "Screened":
        taken = Table.take(self, rows)
        assert isinstance(taken, Screened)
        return replace(taken, reasons=self.reasons.take(rows), memo={})


@dataclass(frozen=True, eq=False)
class Profile:
    """What a rule remembers of the table that it was made from, without any of its rows.

    Attributes
    ----------
    columns : tuple of ColumnProfile
        The inputs, and any column to whose values the promise is limited.
    truth, group : str or None
        The names of the columns that held the labels and the groups.
    label_type : {"text", "integer", "float", "boolean"}

    Examples
    --------
    >>> profile = Profile.of(Table.of({"age": [31, 45, 62]}), {"age": "numeric"})
    >>> profile.screen(Table.of({"age": [50, None]})).reasons.texts().tolist()
    ['', "column 'age' is blank"]
    """

    columns: tuple[ColumnProfile, ...] = ()
    truth: str | None = None
    group: str | None = None
    label_type: LabelType = "text"

    @classmethod
    def of(cls, table: Table, roles: Mapping[str, Role]) -> Self:
        """Give the rows that fit the rule, so that those which certify it meet the gate afresh."""
        return cls(tuple(ColumnProfile.of(table.column(name), roles[name]) for name in roles))

    @property
    def scope(self) -> list[ColumnProfile]:
        return [column for column in self.columns if column.role == "scope"]

    def limited_to(self, columns: Iterable[Column]) -> Self:
        """A row abstains unless it has one of these columns' values, or lacks the column."""
        return replace(
            self, columns=(*self.columns, *(ColumnProfile.of(c, "scope") for c in columns))
        )

    def screen(self, table: Table, counts: Counter[Any] | None = None) -> Screened:
        """The table as the rule knows its columns, with a reason for each row that must abstain.

        Scores in another unit are refused. For a file that comes in blocks, pass the same `counts`
        with each: the blocks so far are then judged together, and `findings` has the last word.
        """
        if isinstance(table, Screened):
            return table
        seen = Counter() if counts is None else counts
        # A rule says for itself where it looks for its scores.
        present = [
            c for c in self.columns if c.role not in ("scope", "score") or table.find(c.name)
        ]
        table.select(column.name for column in present)
        readable: dict[Column, Column] = {}
        reasons = Reasons.none(table.n_rows)
        for profile in present:
            column = table.column(profile.name)
            readable[column], faults, tally = profile.read(readable.get(column, column))
            key = profile.name, profile.role
            seen.update({(*key, what): count for what, count in tally.items() if count})
            reasons = reasons.adding(_row_reasons(profile, faults, None))
        tallies = _by_column(seen)
        gradients = _rescaled_gradients(self.columns, tallies)
        for profile in present:
            column, tally = table.column(profile.name), tallies[profile.name, profile.role]
            if change := _changed_unit(profile, tally, gradients):
                if counts is None and profile.role in _REFUSED:
                    raise _wrong_unit(profile, change)
                everywhere = np.ones(table.n_rows, bool)
                reasons = reasons.adding({f"column {quoted(profile.name)} {change}": everywhere})
            elif any(_is_excessive(profile, tally, fault) for fault in _FAULTS):
                reasons = reasons.adding(_row_reasons(profile, profile.read(column).faults, tally))
        parts = {each.name: getattr(table, each.name) for each in fields(Table)}
        parts["columns"] = tuple(readable.get(column, column) for column in table.columns)
        return Screened(**parts, reasons=reasons)

    def gate(self, table: Table) -> Bools:
        """The rows that abstain whatever the rest of their file holds. Certify without them."""
        gated = np.zeros(table.n_rows, bool)
        for profile in self.columns:
            faults = profile.read(table.column(profile.name)).faults
            for rows in _row_reasons(profile, faults, None).values():
                gated |= rows
        return gated

    def findings(self, counts: Mapping[Any, int]) -> Iterator[Finding]:
        """Why there is no promise for the rows that `screen` counted. May refuse them instead."""
        tallies = _by_column(counts)
        gradients = _rescaled_gradients(self.columns, tallies)
        for profile in self.columns:
            tally, name = tallies[profile.name, profile.role], quoted(profile.name)
            if change := _changed_unit(profile, tally, gradients):
                if profile.role in _REFUSED:
                    raise _wrong_unit(profile, change)
                advice = (
                    "Check its unit. If that is right, these rows are no fair sample of those "
                    "that the rule was made on: certify it again on rows like these."
                )
                yield Finding("changed_unit", f"Column {name} {change}. {advice}", "void")
            elif fault := next((f for f in _FAULTS if _is_excessive(profile, tally, f)), None):
                message = (
                    f"Column {name} {_FAULTS[fault]} in {tally[fault]:,} of {tally['rows']:,} "
                    f"rows, against {profile.usual_share(fault):.0%} when the rule was made. Mend "
                    "the column, or certify the rule again on rows like these."
                )
                yield Finding(f"column_{fault}", message, "void")

    def pack(self) -> Archive:
        manifest = {key: getattr(self, key) for key in ("truth", "group", "label_type")}
        parts = {str(place): column.pack() for place, column in enumerate(self.columns)}
        return Archive("profile", {**manifest, "count": len(parts)}, version=2).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        if entries["label_type"] not in get_args(LabelType):
            raise archive.damaged("its labels are of no known type")
        parts = (archive.part(str(place)) for place in range(entries["count"]))
        truth, group = (entries[key] and str(entries[key]) for key in ("truth", "group"))
        return cls(tuple(map(ColumnProfile.unpack, parts)), truth, group, entries["label_type"])

    @classmethod
    def within(cls, archive: Archive) -> Self | None:
        """The part called "profile", which a rule of format version 1 lacks."""
        return cls.unpack(archive.part("profile")) if "profile" in archive.manifest else None


def _by_column(counts: Mapping[Any, int]) -> dict[tuple[str, str], Counter[Any]]:
    tallies: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
    for key, count in counts.items():
        if type(key) is tuple:
            tallies[key[:2]][key[2]] = count
    return tallies


def _row_reasons(
    profile: ColumnProfile, faults: Mapping[str, Bools], tally: Tally | None
) -> dict[str, Bools]:
    """The faults that the profiled rows never had, and those that `tally` shows to be in excess."""
    return {
        f"column {quoted(profile.name)} {_FAULTS[fault].rstrip(',')}": rows
        for fault, rows in faults.items()
        if not profile.usual_share(fault) or (tally and _is_excessive(profile, tally, fault))
    }


def _is_excessive(profile: ColumnProfile, tally: Tally, fault: str) -> bool:
    usual = profile.usual_share(fault)
    # A column that was blank in nine rows of ten can still go wholly blank.
    if tally[fault] <= max(_FEW_ROWS, min(usual + _EXCESS, (1 + usual) / 2) * tally["rows"]):
        return False
    return bool(binomial_at_least(tally[fault], tally["rows"], max(usual, 0.01)) < _BEYOND_CHANCE)


def _rescaled_gradients(
    columns: Iterable[ColumnProfile], tallies: Mapping[tuple[str, str], Tally]
) -> dict[str, float]:
    sizes = {}
    for column in columns:
        if column.role == "gradient":
            tally = tallies[column.name, column.role]
            outside = tally["outside"] > max(tally["numbers"] / 100, 2)
            sizes[column.name] = Sizes(column.magnitudes, _magnitudes(tally), outside)
    return rescaled_columns(sizes)


def _magnitudes(tally: Tally) -> dict[int, int]:
    return {step: count for step, count in tally.items() if isinstance(step, int)}


def _changed_unit(
    profile: ColumnProfile, tally: Tally, gradients: Mapping[str, float]
) -> str | None:
    """How the numbers differ, as the end of a sentence; None if their unit seems the same."""
    count, magnitudes = tally["numbers"], _magnitudes(tally)
    if profile.role == "gradient":
        return _rescaled(gradients[profile.name]) if profile.name in gradients else None
    if count == tally["zero"]:
        return None
    # A day's rows share a weekday, and a week's have at most two months. Dividing gives more
    # sizes than that, or zeros.
    familiar = len(magnitudes) <= 2 and magnitudes.keys() <= profile.magnitudes.keys()
    if familiar and count == tally["whole"] and not tally["zero"]:
        return None
    rare = profile.role == "score" or profile.fractions < _FEW_FRACTIONS
    unlikely = max(profile.fractions, 0.01) ** count < _BEYOND_CHANCE
    if count == tally["fractions"] > 2 and rare and unlikely:
        return "holds only fractions from 0 to 1 (as 81% is 0.81), unlike the rule's numbers"
    if profile.role == "numeric" and (factor := rescaling(profile.magnitudes, magnitudes)):
        return _rescaled(factor)
    # A code for "missing", such as -1, has one size. Scores in another unit have many.
    varied = len(magnitudes) > 3 and tally["outside"] > count / 1000
    if profile.role == "score" and (varied or tally["outside"] > max(count / 4, 2)):
        return (
            f"holds percentages or some other unit, with numbers outside the range from "
            f"{profile.low:.2g} to {profile.high:.3g} that the rule knows"
        )
    return None


def _rescaled(factor: float) -> str:
    times = float(f"{max(factor, 1 / factor):.1g}")
    way = "larger" if factor > 1 else "smaller"
    return f"holds numbers about {times:,.0f} times {way} than those the rule was made on"


def _wrong_unit(profile: ColumnProfile, change: str) -> ContractError:
    advice = (
        "Give the scores in the unit that the rule was certified on (probabilities, percentages "
        "or logits, as surecut inspect shows), or certify a rule on these."
    )
    if profile.role == "gradient":
        advice = "Give these scores in the unit that the bins were fitted in, or fit new bins."
    return ContractError(
        f"Column {quoted(profile.name)} is in another unit than the rule's: it {change}. {advice}"
    )
