"""Variations that come as samples of their own: shifted copies of the events, or other events.

A shifted event must meet the model that did not train on its nominal twin. The event's number sees
to that. Without numbers, the twins are matched by their order within each class.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from surecut.errors import RefusalError, quoted
from surecut.events.reading.dataset import DataSet, head, total
from surecut.events.reading.labelling import OBSERVED, Labelling, class_codes
from surecut.events.reading.trained import CrossFitted, event_keys
from surecut.numerics.arrays import Indices
from surecut.numerics.splitmix import Hashes, uniform
from surecut.steps import Steps
from surecut.tables import Column, Table

# About so many numbered events are compared with their twins.
COMPARED = 20_000
FEWEST_COMPARED = 30
# Twins resemble each other at least this much, and unrelated events of one class not at all.
LEAST_CORRELATION = 0.5


class Shifted(NamedTuple):
    """A nuisance, and the samples at plus and minus one standard deviation.

    Without `down`, the yields move as far the other way. A class that a sample lacks does not move.
    An `independent` sample holds other events, as from another generator.
    """

    name: str
    up: DataSet
    down: DataSet | None = None
    independent: bool = False

    @property
    def sides(self) -> list[DataSet]:
        return [self.up] if self.down is None else [self.up, self.down]


class Twins(NamedTuple):
    """For each row of a shifted sample, its nominal twin's fold and position."""

    folds: Indices
    positions: Hashes

    def of_block(self, first: int, count: int) -> "Twins":
        return Twins(self.folds[first : first + count], self.positions[first : first + count])


@dataclass(frozen=True, eq=False)
class _Roster:
    """Events' classes, numbers or positions, folds, and stripes of feature space."""

    labels: Indices
    keys: Hashes
    folds: Indices
    stripes: Indices

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


def match_twins(
    nominal: DataSet, samples: list[DataSet], labelling: Labelling, model: CrossFitted, n_rows: int
) -> Steps[list[Twins | None]]:
    """Each sample's twins, or None where numbers give the folds. Refuses what does not match."""
    measure = partial(_roster, labelling, model, COMPARED / n_rows)
    label = "Matching the shifted events"
    found: list[Twins | None] = []
    ours = yield from total(nominal, measure, label)
    for sample in samples:
        theirs, name = (yield from total(sample, measure, label)), head(sample).name
        if model.event_id:
            _check_numbers(ours, theirs, name, model.event_id)
            found.append(None)
        else:
            found.append(_by_order(ours, theirs, name, labelling.classes))
    return found


def _roster(
    labelling: Labelling, model: CrossFitted, rate: float, block: Table, first: int
) -> _Roster:
    assert model.stripes
    labels, features = (
        class_codes(block.column(labelling.label), labelling.classes),
        model.features(block),
    )
    keys, kept = np.arange(first, first + block.n_rows, dtype=np.uint64), np.arange(block.n_rows)
    if model.event_id:
        numbers = require_numbers(block, model.event_id)
        keys = event_keys(numbers, model.seed)
        kept = np.flatnonzero((uniform(keys) < rate) & ~numbers.nulls)
    folds, stripes = model.folds(block, features), model.stripes.numbers(features)
    return _Roster(labels[kept], keys[kept], folds[kept], stripes[kept])


def require_numbers(table: Table, event_id: str) -> Column:
    numbers = table.find(event_id)
    if numbers is None or numbers.nulls.all():
        raise RefusalError(
            f"{table.name} has no event numbers in {quoted(event_id)}, which the rule needs to "
            "keep each event from the model that trained on it. Add that column, or fit the rule "
            "with the event_id setting empty.",
            setting="event_id",
        )
    return numbers


def _check_numbers(ours: _Roster, theirs: _Roster, name: str, event_id: str) -> None:
    for label in np.unique(theirs.labels[theirs.labels != OBSERVED]):
        mine, other = ours.labels == label, theirs.labels == label
        _, here, there = np.intersect1d(ours.keys[mine], theirs.keys[other], return_indices=True)
        if unrelated(ours.stripes[mine][here], theirs.stripes[other][there]):
            raise RefusalError(
                f"The events of {name} do not resemble the nominal ones that have the same "
                f"{quoted(event_id)}. Name a column that follows each event with the event_id "
                "setting. If these are other events, give them with the alternative setting.",
                setting="event_id",
            )


def _by_order(ours: _Roster, theirs: _Roster, name: str, classes: tuple[str, ...]) -> Twins:
    twins = np.zeros(len(theirs.labels), np.intp)
    for label in np.unique(theirs.labels[theirs.labels != OBSERVED]):
        mine, other = np.flatnonzero(ours.labels == label), np.flatnonzero(theirs.labels == label)
        problem = f"has {len(other):,} events of {quoted(classes[label])}, not {len(mine):,}"
        if len(mine) == len(other):
            twins[other] = mine
            if not unrelated(ours.stripes[mine], theirs.stripes[other]):
                continue
            problem = f"has its events of {quoted(classes[label])} in another order"
        raise RefusalError(
            f"{name} {problem}, so they cannot be matched to the nominal ones by row. Name a "
            "column of event numbers with the event_id setting. If these are other events, give "
            "them with the alternative setting.",
            setting="event_id",
        )
    return Twins(ours.folds[twins], ours.keys[twins])


def unrelated(one: Indices, other: Indices) -> bool:
    """Whether the stripes of these pairs of events show that they are no twins."""
    if len(one) < FEWEST_COMPARED:
        return False
    covariance = np.cov(one, other)
    return bool(covariance[0, 1] < LEAST_CORRELATION * np.sqrt(covariance.diagonal().prod()))
