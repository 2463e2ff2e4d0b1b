"""Matching the labels of a Python call to the columns of its array or data frame."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from surecut.classifier.held_out import LabelledScores
from surecut.classifier.reading import as_column, as_matrix, read_labels, read_scores
from surecut.classifier.scores import Label, ScoreFormat, label_text
from surecut.errors import ContractError, listed
from surecut.schema.class_columns import class_names, find_class_columns, sample_of
from surecut.schema.class_names import families
from surecut.stats.probabilities import Unit
from surecut.tables import Column, Table, fold
from surecut.tables.table import is_table


def labelled_scores(
    probs: Any, labels: Any, given: Iterable[Any] | None, unit: Unit
) -> LabelledScores:
    """`given` are the classes, if the caller named them."""
    if hasattr(probs, "predict_proba"):
        raise ContractError("probs is a model, not its scores. Use certify_model for a model.")
    classes = None if given is None else _plain(given)
    table = Table.of(probs, "probs").without_index_columns() if is_table(probs) else None
    if table and _names_classes(table, classes):
        label = as_column(labels, "labels", table.n_rows)
        format = _table_format(table, classes, label, unit)
        if classes is None:
            format = replace(format, classes=_typed_like(format.class_names, labels))
        return LabelledScores(format, read_scores(format, table), read_labels(format, label))
    scores = table.matrix(table.names) if table else as_matrix(probs, 1)
    label, numbers = as_column(labels, "labels", len(scores)), tuple(range(max(scores.shape[1], 2)))
    # Whole numbers that are their own positions are spared being written out and matched as text.
    numbered = classes in (None, numbers) and _are_positions(labels, len(numbers))
    classes = classes or (numbers if numbered else _implied_classes(label, numbers))
    if scores.shape[1] == 1 and len(classes) == 2:
        format = ScoreFormat(classes, ("score",), "binary", unit)
    else:
        format = ScoreFormat(classes, tuple(map(label_text, classes)), "per_class", unit)
    codes = np.asarray(labels, np.intp) if numbered else read_labels(format, label)
    return LabelledScores(format, read_scores(format, scores), codes)


def _names_classes(table: Table, classes: tuple[Label, ...] | None) -> bool:
    """Columns that are merely numbered are an array's, unless `classes` are those very numbers."""
    numbered = table.names == tuple(map(str, range(len(table.names))))
    return not numbered or set(map(label_text, classes or ())) == set(table.names)


def _are_positions(labels: Any, count: int) -> bool:
    whole = getattr(labels, "dtype", None) in (np.int32, np.int64) and len(labels) > 0
    return bool(whole and labels.min() >= 0 and labels.max() < count)


def _implied_classes(label: Column, numbers: tuple[int, ...]) -> tuple[Label, ...]:
    """An array's columns are named by their numbers. No other label is matched by position."""
    found = label.categories().names
    if len(numbers) == 2 and set(map(fold, found)) <= {"false", "true"}:
        return False, True
    if not set(map(fold, found)) <= set(map(str, numbers)):
        raise ContractError(
            f"The labels are {listed(found)}, and nothing says which column of probs is which. "
            "Give classes in the order of the columns, or a data frame with named columns."
        )
    return numbers


def _table_format(
    table: Table, classes: tuple[Label, ...] | None, label: Column, unit: Unit
) -> ScoreFormat:
    if classes is None:
        columns = find_class_columns(sample_of(table), label)
        if len(columns) > 1:
            return ScoreFormat(class_names(columns, label), tuple(columns), "per_class", unit)
    else:
        names = tuple(map(label_text, classes))
        for family in families(table.names, names):
            if found := family.columns_for(names):
                return ScoreFormat(classes, tuple(found), "per_class", unit)
    raise ContractError(
        f"The columns of probs, {listed(table.names)}, do not name the classes "
        f"{listed(classes or label.categories().names)}. Rename them, or give an array and classes."
    )


def _typed_like(names: tuple[str, ...], labels: Any) -> tuple[Label, ...]:
    """The classes as the labels have them, so that a label 3 is predicted as 3 and not as "3"."""
    example = _plain(np.asarray(labels, object)[:1])
    if not example or isinstance(example[0], str):
        return names
    if isinstance(example[0], bool):
        return tuple(name == "true" for name in names)
    return tuple(int(name) if name.removeprefix("-").isdecimal() else name for name in names)


def _plain(values: Iterable[Any]) -> tuple[Label, ...]:
    items = (value.item() if isinstance(value, np.generic) else value for value in values)
    return tuple(item if isinstance(item, Label) else str(item) for item in items)
