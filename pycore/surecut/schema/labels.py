"""A column of labels: its classes, their type, and whether it holds classes at all."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from surecut.errors import Question, listed, quoted
from surecut.numerics.arrays import Bools, Indices
from surecut.schema.names import words
from surecut.tables import Categories, Column, Table, fold
from surecut.tables.spelling import MISSING_TEXT, is_number

LabelType: TypeAlias = Literal["text", "integer", "float", "boolean"]

# Names for the truth in a table of scores, surest first.
TRUTH_NAMES = (
    "true_label", "y_true", "true_class", "ground_truth", "truth", "true", "actual", "gold",
    "label", "labels", "target", "class", "y", "outcome", "category",
)  # fmt: skip
# Names for the column of classes in a raw table.
LABEL_NAMES = ("label", "class", "process", "population", "target", "category", "y")
# The ways to write no and yes, as `fold` gives them.
TRUTH_VALUES = (("false", "true"), ("0", "1"), ("no", "yes"), ("n", "y"), ("f", "t"))
FEW_NUMBERS = 20

_CLASS_WORDS = {"label", "labels", "class", "category", "intent", "id", "code", "species"}
_CODE = re.compile(r"[A-Z]{2,5}")
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
# Fewer rows than this share are taken to lack a label, if they say NA among ordinary words.
_FEW_MISSING = 0.05


def read_classes(column: Column, na_is_class: bool | None = None) -> Categories:
    """The classes, with -1 for a row that has no label.

    `NA` is a class beside `EU` and `APAC`, and a missing label beside `0` and `1`. `Spam` and
    `spam` are one class, but `A` and `a` are two.
    """
    if na_is_class is None:
        na_is_class = _na_is_class(column)
    absent = () if na_is_class else MISSING_TEXT
    merged = column.categories(missing=True, missing_texts=absent)
    cased = _told_apart_by_case(column, merged)
    if not cased:
        return merged
    kept = [name for name in merged.names if fold(name) not in map(fold, cased)]
    names = tuple(sorted([*kept, *cased], key=lambda name: (fold(name), name)))
    codes = np.where(merged.codes < 0, -1, column.codes_for(names))
    return Categories(names, codes, tuple(text for text in merged.merged if text not in cased))


def truth_in(table: Table, remembered: str | None) -> Column | None:
    """The column of true values in new rows: by the name that the rule remembers, or a sure one."""
    return table.find(*([remembered] if remembered else ["label"]), *TRUTH_NAMES[:4])


def known_labels(column: Column, classes: Sequence[str]) -> tuple[Indices, Bools]:
    """Each row's position among `classes`, or -1, and whether it has a label at all.

    Where the classes are no and yes, any way of writing those will do.
    """
    codes = column.codes_for(classes)
    if codes.min(initial=0) >= 0:
        return codes, np.ones(column.size, bool)
    spellings, positions = column.distinct
    keys, folded = list(map(fold, spellings)), list(map(fold, classes))
    if own := next((pair for pair in TRUTH_VALUES if set(pair) == set(folded)), None):
        meant = {w: folded.index(own[at]) for pair in TRUTH_VALUES for at, w in enumerate(pair)}
        codes = np.array([meant.get(key, -1) for key in keys], np.intp)[positions]
    return codes, (codes >= 0) | np.array([key not in MISSING_TEXT for key in keys])[positions]


def label_type(column: Column, classes: Sequence[str]) -> LabelType:
    """The type that the labels were given in or, in a CSV, that a data frame would give them."""
    if column.typed == "text":
        return "text"
    if sorted(map(fold, classes)) == ["false", "true"]:
        return "boolean"
    if all(map(_WHOLE.fullmatch, classes)):
        return "float" if column.typed == "float" else "integer"
    plain = all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", name) for name in classes)
    # Sections 1.1 and 1.10 are different classes.
    return "float" if plain and len(set(map(float, classes))) == len(classes) else "text"


def typed_labels(classes: Sequence[str], kind: LabelType) -> tuple[str | int | float, ...]:
    if kind == "boolean":
        return tuple(fold(name) == "true" for name in classes)
    return tuple(map({"text": str, "integer": int, "float": float}[kind], classes))


def is_quantity(column: Column, classes: Categories) -> bool:
    """Whether these numbers measure something, as a price or an age does, and name no classes."""
    if len(classes.names) <= FEW_NUMBERS or not column.is_numeric:
        return False
    values, strays = column.try_numbers()
    if (values % 1 > 0).any():
        return True
    counts = np.bincount(classes.codes[classes.codes >= 0])
    if np.median(counts) < 3:
        return True
    numbered = np.nanmin(values) in (0, 1) and np.nanmax(values) <= len(counts)
    balanced = counts.min() >= counts.mean() / 4
    return not (strays.any() or words(column.name) & _CLASS_WORDS or (numbered and balanced))


def _na_is_class(column: Column) -> bool:
    spellings, codes = column.distinct
    stripped = [cell.strip() for cell in spellings]
    doubtful = np.array([cell != "" and fold(cell) in MISSING_TEXT for cell in stripped], bool)
    others = [cell for cell in stripped if fold(cell) not in MISSING_TEXT]
    if not doubtful.any() or all(map(is_number, others)) or _are_truth_values(others):
        return False
    found = sorted({cell for cell, doubt in zip(stripped, doubtful, strict=True) if doubt})
    if found == ["NA"] and all(map(_CODE.fullmatch, others)):
        return True
    count = np.count_nonzero(doubtful[codes])
    if count < _FEW_MISSING * column.size:
        return False
    raise Question(
        f"Column {quoted(column.name)} says {listed(found)} in {count:,} of {column.size:,} rows. "
        "Is that a class, or do those rows lack a label?",
        setting="na_is_class",
        options={True: "A class", False: "No label"},
    )


def _are_truth_values(cells: Sequence[str]) -> bool:
    return any(set(map(fold, cells)) == set(pair) for pair in (*TRUTH_VALUES, ("f", "m")))


def _told_apart_by_case(column: Column, merged: Categories) -> list[str]:
    """Spellings of one or two letters that differ in case alone, and are each common."""
    if not merged.merged or _are_truth_values(merged.names):
        return []
    spellings, codes = column.distinct
    counts: Counter[str] = Counter()
    for cell, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[cell.strip()] += count
    cased = []
    for name in merged.names:
        if len(name) <= 2 and name.isalpha():
            alike = [cell for cell in counts if fold(cell) == fold(name)]
            if len(alike) > 1 and all(10 * counts[cell] >= counts[name] for cell in alike):
                cased += alike
    return cased
