"""The forms that a classifier's scores take, their checks, and how each becomes logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from surecut.classifier.naming import families
from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Bools, Floats, Indices, as_floats, column_names
from surecut.tables import Column, Table

Label: TypeAlias = str | int | float | bool
Layout: TypeAlias = Literal["per_class", "binary", "top_label"]
Unit: TypeAlias = Literal["probability", "percent", "logit"]

MAX_CLASSES = 25_000
# Half-precision arithmetic leaves probabilities and their sums up to about this far out.
SLACK = 0.011
_LARGEST_LOGIT = 1e100
LEAST_FLOOR = 1e-300


class Fault(NamedTuple):
    """The rows that are wrong in one column of the scores."""

    rows: Bools
    column: int
    problem: str
    advice: str = ""


@dataclass(frozen=True)
class ScoreFormat:
    """How to read a model's output, which is held as an array [rows, len(columns)].

    - `per_class`: a column for each class. Rows of probabilities may add up to 1 or to 100.
    - `binary`: one column, which is high for the second of two classes.
    - `top_label`: the predicted class, held as its position in `classes`, and a confidence.
    """

    classes: tuple[Label, ...]
    columns: tuple[str, ...]
    layout: Layout = "per_class"
    unit: Unit = "probability"

    def __post_init__(self) -> None:
        count = len(self.classes)
        if not 2 <= count <= MAX_CLASSES:
            raise ContractError(
                f"A classifier needs between 2 and {MAX_CLASSES:,} classes, but these scores have "
                f"{count:,}: {listed(self.classes)}. Check the labels and the score columns."
            )
        if len(set(self.class_names)) < count or len(set(self.columns)) < len(self.columns):
            raise ContractError(f"Each class needs its own name, but found {listed(self.classes)}.")
        widths = {"per_class": count, "binary": 1 if count == 2 else None, "top_label": 2}
        if self.unit not in get_args(Unit) or widths.get(self.layout) != len(self.columns):
            raise ContractError(
                f"The columns {listed(self.columns)} cannot hold {self.layout} scores in units of "
                f"{self.unit} for the classes {listed(self.classes)}."
            )

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    def describe(self) -> str:
        unit = {"percent": "percentage"}.get(self.unit, self.unit)
        if self.layout == "per_class":
            return f"a {unit} for each class, in {listed(self.columns, most=4)}"
        if self.layout == "binary":
            return f"the {unit} of {self.class_names[1]!r}, in {self.columns[0]!r}"
        return f"the predicted label in {self.columns[0]!r}, and its {unit} in {self.columns[1]!r}"

    def read(self, data: Any) -> Floats:
        """Checked scores from a table, whose columns are found by name, or from an array."""
        table = Table.of(data, "probs") if is_table(data) else None
        values = self._from_array(data) if table is None else self._from_table(table)
        if self.layout == "per_class" and self.unit != "logit":
            values = as_fractions(values)
        if fault := self._fault(values):
            table = table or Table.of(dict(zip(self.columns, values.T, strict=True)), "probs")
            column = table.column(self._names_in(table)[fault.column])
            column.refuse(fault.rows, fault.problem, fault.advice)
        return values

    def floor(self, values: Floats) -> float:
        """What a probability of 0 stands for: less than the smallest that the model can write."""
        if self.unit == "logit":
            return LEAST_FLOOR
        shares = self._shares(values)
        smallest = shares.min(initial=1, where=shares > 0)
        return max(float(smallest) / shares.shape[1], LEAST_FLOOR)

    def logits(self, values: Floats, floor: float) -> Floats:
        """Log-probabilities, or logits less each row's largest: [rows, outcomes], in a new array.

        The outcomes are the classes or, for a top label, that it is wrong and that it is right.
        """
        if self.unit != "logit":
            shares = self._shares(values).clip(floor, 1)
            return np.log(shares, out=shares)
        if self.layout != "per_class":
            values = np.stack([np.zeros(len(values)), values[:, -1]]).T
        logits: Floats = values.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        logits -= logits.max(axis=1, keepdims=True)
        return logits

    def outcomes(self, values: Floats, labels: Indices) -> Indices:
        """The column of `logits` that came true in each row."""
        return (values[:, 0] == labels).astype(np.intp) if self.layout == "top_label" else labels

    def _shares(self, values: Floats) -> Floats:
        if self.layout == "per_class":
            return values
        share = np.clip(values[:, -1] / (100 if self.unit == "percent" else 1), 0, 1)
        return np.stack([1 - share, share]).T

    def _names_in(self, table: Table) -> Sequence[str]:
        """Our columns. Probabilities, which their sums vouch for, may have another prefix."""
        if all(map(table.find, self.columns)) or self.layout != "per_class" or self.unit == "logit":
            return self.columns
        for family in families(table.names, self.class_names):
            if names := family.columns_for(self.class_names):
                return names
        return self.columns

    def _from_table(self, table: Table) -> Floats:
        if self.layout != "top_label":
            return table.matrix(self._names_in(table))
        predicted, confidence = table.select(self.columns)
        codes = predicted.labels_among(self.class_names, "classes")
        return np.stack([codes, confidence.numbers()], axis=1)

    def _from_array(self, data: Any) -> Floats:
        if self.layout == "top_label":
            raise ContractError(f"Give a data frame or a mapping with {self.describe()}.")
        width = len(self.columns)
        values = as_matrix(data, width)
        if values.shape[1] != width:
            raise ContractError(
                f"probs has shape {np.shape(data)}, but it must hold {self.describe()}: "
                f"a shape of [rows, {width}]."
            )
        return values

    def _fault(self, values: Floats) -> Fault | None:
        if self.unit == "logit":
            return _logit_fault(values)
        if self.layout == "per_class":
            return probability_fault(values)
        most = 100 if self.unit == "percent" else 1
        outside = ~(np.abs(values[:, -1] / most - 0.5) <= 0.5 + SLACK)
        problem = f"where a number from 0 to {most} is needed"
        return Fault(outside, -1, problem, _UNIT_ADVICE) if outside.any() else None


_UNIT_ADVICE = "Correct the cell or, if these are not probabilities, change the unit setting"


def label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def is_table(data: object) -> bool:
    return isinstance(data, Table | Mapping) or column_names(data) is not None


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


def as_fractions(values: Floats) -> Floats:
    """Rows of probabilities as they are, and rows of percentages divided by 100."""
    totals = _totals(values[:9])
    return values / 100 if 2 * np.count_nonzero(totals > 20) > len(totals) else values


def adds_up(values: Floats) -> Bools:
    """Which rows add up to 1 or to 100, as nearly as the digits they were rounded to allow."""
    shares = as_fractions(values)
    gap = np.abs(_totals(shares) - 1)
    good: Bools = gap <= SLACK
    for digits, most in ((1, 0.25), (2, 0.75), (3, 0.75), (4, 0.75)):
        if good.all():
            break
        rows = np.flatnonzero(~good & (gap < min(0.4999 * values.shape[1] / 10**digits, most)))
        good[rows] = (np.abs(shares[rows] - shares[rows].round(digits)) < 1e-7).all(axis=1)
    return good


def probability_fault(values: Floats) -> Fault | None:
    """The first reason why these are not rows of probabilities, if there is one."""
    if not values.min(initial=0) >= -1e-6:
        return _first(~(values >= -1e-6), "where a probability is needed", _UNIT_ADVICE)
    bad = ~adds_up(values)
    if not bad.any():
        return None
    row = values[np.argmax(bad)]
    problem = f"in a row whose probabilities add up to {_totals(row[None])[0]:.4g}, not 1"
    advice = "Check that every class has its column or, for logits, change the unit setting"
    return Fault(bad, int(np.argmax(row)), problem, advice)


def _logit_fault(values: Floats) -> Fault | None:
    if fault := _first(~np.isfinite(values), "where a finite number is needed"):
        return fault
    # Chance does not make this many logits add up to 1.
    if min(values.shape) > 1 and values.size > 20 and probability_fault(values) is None:
        problem = "in a row of probabilities, where logits are needed"
        return Fault(
            np.ones(len(values), bool), 0, problem, "Give logits, or change the unit setting"
        )
    return None


def _first(bad: Bools, problem: str, advice: str = "") -> Fault | None:
    if not bad.any():
        return None
    column = int(np.argmax(bad)) % bad.shape[1]
    return Fault(bad[:, column], column, problem, advice)


def _totals(values: Floats) -> Floats:
    totals: Floats = np.einsum("ij->i", values)
    return totals
