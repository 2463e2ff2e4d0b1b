"""The forms that a classifier's scores take, their checks, and how each becomes logits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from surecut.errors import ContractError, listed
from surecut.numerics.arrays import Floats, Indices
from surecut.stats.probabilities import (
    Fault,
    Unit,
    as_fractions,
    logit_fault,
    logprob_fault,
    partial_fault,
    probability_fault,
    rescaled,
    share_fault,
)

Label: TypeAlias = str | int | float | bool
Layout: TypeAlias = Literal["per_class", "binary", "top_label", "outcome"]

MAX_CLASSES = 25_000
_LARGEST_LOGIT = 1e100
LEAST_FLOOR = 1e-300
_UNIT_NAMES = {"percent": "percentage", "logprob": "log-probability", "partial": "probability"}


@dataclass(frozen=True)
class ScoreFormat:
    """How to read a model's output, which is held as an array [rows, len(columns)].

    - `per_class`: a column for each class. Rows of probabilities may add up to 1 or to 100,
      or to less if the unit is `partial`, as a language model's do over a few options.
    - `binary`: one column, which is high for the second of two classes.
    - `top_label`: the predicted class, held as its position in `classes`, and a confidence.
    - `outcome`: a confidence alone. The two "classes" are that the answer is wrong, and right.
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
        one = 1 if count == 2 else None
        widths = {"per_class": count, "binary": one, "top_label": 2, "outcome": one}
        if self.unit not in get_args(Unit) or widths.get(self.layout) != len(self.columns):
            raise ContractError(
                f"The columns {listed(self.columns)} cannot hold {self.layout} scores in units of "
                f"{self.unit} for the classes {listed(self.classes)}."
            )

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    def describe(self) -> str:
        unit = _UNIT_NAMES.get(self.unit, self.unit)
        if self.layout == "outcome":
            return f"the {unit} that an answer is right, in {self.columns[0]!r}"
        if self.layout == "per_class":
            return f"a {unit} for each class, in {listed(self.columns, most=4)}"
        if self.layout == "binary":
            return f"the {unit} of {self.class_names[1]!r}, in {self.columns[0]!r}"
        return f"the predicted label in {self.columns[0]!r}, and its {unit} in {self.columns[1]!r}"

    def fault(self, values: Floats) -> Fault | None:
        """The first reason why `values` are not scores of this form, if there is one."""
        if self.is_logits:
            return logit_fault(values)
        if self.layout == "per_class":
            return partial_fault(values) if self.unit == "partial" else probability_fault(values)
        return logprob_fault(values) if self.unit == "logprob" else share_fault(values, self.whole)

    def standardised(self, values: Floats) -> Floats:
        if not self.is_probability_per_class:
            return values
        return rescaled(values) if self.unit == "partial" else as_fractions(values)

    def own_prediction(self, values: Floats) -> tuple[Indices, Floats]:
        """Before any calibration: each row's predicted class, and the score that says how sure."""
        if self.layout == "top_label":
            return values[:, 0].astype(np.intp), values[:, 1]
        if self.layout == "outcome":
            return np.ones(len(values), np.intp), values[:, 0]
        if self.layout == "binary":
            middle = {"logit": 0, "logprob": np.log(0.5)}.get(self.unit, self.whole / 2)
            return (values[:, 0] > middle).astype(np.intp), values[:, 0]
        predicted = values.argmax(axis=1)
        return predicted, values[np.arange(len(values)), predicted]

    def floor(self, values: Floats) -> float:
        """What a probability of 0 stands for: less than the smallest that the model can write."""
        if self.is_logits:
            return LEAST_FLOOR
        shares = self.shares(values)
        smallest = shares.min(initial=1, where=shares > 0)
        return max(float(smallest) / shares.shape[1], LEAST_FLOOR)

    def logits(self, values: Floats, floor: float) -> Floats:
        """Log-probabilities, or logits less each row's largest: [rows, outcomes], in a new array.

        The outcomes are the classes or, for a top label, that it is wrong and that it is right.
        """
        if not self.is_logits:
            logs: Floats = self.shares(values).clip(floor, 1)
            return np.log(logs, out=logs)
        if self.layout != "per_class":
            values = np.stack([np.zeros(len(values)), values[:, -1]]).T
        logits: Floats = values.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        logits -= logits.max(axis=1, keepdims=True)
        return logits

    def outcomes(self, values: Floats, labels: Indices) -> Indices:
        """The column of `logits` that came true in each row; -1 if none did."""
        return (values[:, 0] == labels).astype(np.intp) if self.layout == "top_label" else labels

    def shares(self, values: Floats) -> Floats:
        """The model's own probability of each outcome, for any unit but logits."""
        if self.layout == "per_class":
            return values
        last = values[:, -1]
        share = np.exp(last.clip(max=0)) if self.unit == "logprob" else last / self.whole
        share = share.clip(0, 1)
        return np.stack([1 - share, share]).T

    @property
    def is_probability_per_class(self) -> bool:
        return self.layout == "per_class" and not self.is_logits

    @property
    def is_logits(self) -> bool:
        """Log-probabilities for each class are logits, whatever they add up to."""
        return self.unit == "logit" or self.may_omit_classes

    @property
    def may_omit_classes(self) -> bool:
        return (self.layout, self.unit) == ("per_class", "logprob")

    @property
    def is_confidence(self) -> bool:
        """Whether the one score says how sure the model is of an answer that it has chosen."""
        return self.layout in ("top_label", "outcome")

    def keeps_order(self, calibration: str) -> bool:
        """Whether no fit of this calibrator can change a prediction, or reorder the confidences."""
        two_alike = len(self.classes) == 2 and calibration == "temperature"
        return self.is_confidence or two_alike or calibration == "none"

    @property
    def whole(self) -> int:
        return 100 if self.unit == "percent" else 1


def label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)
