"""The forms that a classifier's scores take, their checks, and how each becomes logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, Indices, as_floats, column_names
from surecut.schema.class_names import families
from surecut.schema.labels import Label
from surecut.stats.probabilities import (
    Fault,
    Unit,
    as_fractions,
    logit_fault,
    probability_fault,
    share_fault,
)
from surecut.tables import Column, Table

Layout: TypeAlias = Literal["per_class", "binary", "top_label"]

MAX_CLASSES = 25_000
_LARGEST_LOGIT = 1e100
LEAST_FLOOR = 1e-300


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
        if fault := self._fault(values):
            table = table or Table.of(dict(zip(self.columns, values.T, strict=True)), "probs")
            column = table.column(self._names_in(table)[fault.column])
            column.refuse(fault.rows, fault.problem, fault.advice)
        return as_fractions(values) if self._is_probability_per_class else values

    def floor(self, values: Floats) -> float:
        """What a probability of 0 stands for: less than the smallest that the model can write."""
        if self.unit == "logit":
            return LEAST_FLOOR
        shares = self.shares(values)
        smallest = shares.min(initial=1, where=shares > 0)
        return max(float(smallest) / shares.shape[1], LEAST_FLOOR)

    def logits(self, values: Floats, floor: float) -> Floats:
        """Log-probabilities, or logits less each row's largest: [rows, outcomes], in a new array.

        The outcomes are the classes or, for a top label, that it is wrong and that it is right.
        """
        if self.unit != "logit":
            logs: Floats = self.shares(values).clip(floor, 1)
            return np.log(logs, out=logs)
        if self.layout != "per_class":
            values = np.stack([np.zeros(len(values)), values[:, -1]]).T
        logits: Floats = values.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        logits -= logits.max(axis=1, keepdims=True)
        return logits

    def outcomes(self, values: Floats, labels: Indices) -> Indices:
        """The column of `logits` that came true in each row."""
        return (values[:, 0] == labels).astype(np.intp) if self.layout == "top_label" else labels

    def shares(self, values: Floats) -> Floats:
        """The model's own probability of each outcome, for any unit but logits."""
        if self.layout == "per_class":
            return values
        share = np.clip(values[:, -1] / self._whole, 0, 1)
        return np.stack([1 - share, share]).T

    def _names_in(self, table: Table) -> Sequence[str]:
        """Our columns. Probabilities, which their sums vouch for, may have another prefix."""
        if all(map(table.find, self.columns)) or not self._is_probability_per_class:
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
            return logit_fault(values)
        if self.layout == "per_class":
            return probability_fault(values)
        return share_fault(values, self._whole)

    @property
    def _is_probability_per_class(self) -> bool:
        return self.layout == "per_class" and self.unit != "logit"

    @property
    def _whole(self) -> int:
        return 100 if self.unit == "percent" else 1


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
