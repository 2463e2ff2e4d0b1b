"""Which rows of an estimator's input are related, and when each arose."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from surecut.errors import ContractError, Question
from surecut.numerics.arrays import Floats, Indices
from surecut.schema.groups import (
    group_codes,
    guess_group,
    repeated_items,
    shared_entities,
    unnamed_groups,
)
from surecut.schema.kinds import ColumnKind, column_kind
from surecut.schema.times import guess_time, time_order
from surecut.stats.copies import copy_groups
from surecut.stats.entities import entity_groups
from surecut.stats.splits import joined_groups
from surecut.tables import Column, Table


def related_rows(X: Any, y: Any, groups: Any) -> Indices | None:
    """A code for each row, shared by copies and by the rows of a group; None if none are related.

    Without `groups`, an identifier that repeats in a table is the group, as in `surecut.train`.
    Rows that share their `y` and several measurements, as after a join, are related too.
    """
    labels = np.unique(y, return_inverse=True)[1]
    named = (
        None if groups is None else group_codes(Table.of(np.asarray(groups), "groups").columns[0])
    )
    if issparse(X):
        # Rows are equal where their random projections are, and no dense copy is needed.
        direction = np.random.default_rng(0).normal(size=X.shape[-1])
        return joined_groups(named, copy_groups([np.ravel(X @ direction)]))
    if not hasattr(X, "columns") and (array := np.asarray(X)).dtype.kind in "biufc":
        features = list(array.real.reshape(len(array), -1).T)
        if not features:
            return named
        entities = entity_groups([feature.astype(np.float64) for feature in features], labels)
        return joined_groups(named, joined_groups(copy_groups(features), entities))
    table = Table.of(X, "X")
    if groups is None and (column := _likely_group(table)):
        named = group_codes(column)
    elif groups is None and (unnamed := unnamed_groups(table)):
        named = unnamed.codes
    kinds = {column.name: kind_of(column) for column in table.columns}
    entities = shared_entities(table.columns, labels)
    return joined_groups(named, joined_groups(repeated_items(table, kinds), entities))


def row_times(X: Any, time: Any) -> Floats | None:
    """Numbers that rise with `time`, or without it with a frame's dates; None if there are none."""
    if time is not None:
        return time_order(Table.of({"time": time}, "time").columns[0])
    try:
        column = guess_time(Table.of(X, "X")) if hasattr(X, "columns") else None
    except Question as question:
        raise ContractError(
            f"{question.question} Pass that column to fit as time or, for none, [0] * len(X).",
            setting="time",
        ) from None
    return time_order(column) if column else None


def _likely_group(table: Table) -> Column | None:
    try:
        return guess_group(table)
    except Question as question:
        raise ContractError(
            f"{question.question} Pass that column to fit as groups or, for none, range(len(X)).",
            setting="groups",
        ) from None


def kind_of(column: Column) -> ColumnKind:
    try:
        return column_kind(column)
    except ContractError:
        # Whether a column of mixed cells is usable is for the wrapped estimator to say.
        return "categorical"
