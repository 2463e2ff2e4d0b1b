"""The classes and segments in which a broken promise fails most."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surecut.drift.counts import rate_test
from surecut.numerics.arrays import Indices
from surecut.numerics.tails import binomial_at_least
from surecut.schema.groups import possible_segments
from surecut.schema.labelled import ADDED_BY_PREDICT
from surecut.stats.promises import Promise, Rate
from surecut.workflows.audit.reading import Labelled

MOST_SHOWN = 8
# The chance of blaming any part when all fail alike.
_LEVEL = 0.01


class Culprit(NamedTuple):
    """The rows whose `column` has this `value`. `is_class` if that may be saved."""

    column: str
    value: str
    is_class: bool
    rate: Rate
    p: float


def culprits(
    files: Sequence[tuple[Labelled, Indices]], place: int, classes: Sequence[str]
) -> list[Culprit]:
    """The parts of these rows that fail promise `place` more often than the rest, beyond chance.

    Each part has Fisher's test against all the other rows, at Bonferroni's level over all parts.
    """
    failed: list[NDArray[np.bool_]] = []
    divisions: dict[str, list[NDArray[Any]]] = {}
    for labelled, rows in files:
        promise = labelled.batch.promises[place]
        failed.append(promise.failed[rows])
        for name, values in {**dict(_columns(labelled, promise)), **promise.parts}.items():
            divisions.setdefault(name, []).append(values[rows].astype(str))
    outcomes = np.concatenate(failed)
    total, size = int(outcomes.sum()), len(outcomes)
    suspects, tests = [], 0
    for name, parts in divisions.items():
        if len(parts) < len(files) or not size:
            continue
        values, codes = np.unique(np.concatenate(parts), return_inverse=True)
        counted, wrong = np.bincount(codes), np.bincount(codes, outcomes).astype(np.intp)
        tests += len(values)
        # This overstates the evidence, and spares the exact test of most parts.
        rough = binomial_at_least(wrong, counted, (total - wrong + 1) / (size - counted + 2))
        for at in np.flatnonzero((rough < _LEVEL) & (counted < size)).tolist():
            value, rate = str(values[at]), Rate(int(wrong[at]), int(counted[at]))
            _, p = rate_test(total - rate.failed, size - rate.counted, *rate)
            suspects.append(Culprit(name, value, value in classes, rate, p))
    found = (each for each in suspects if each.p * tests < _LEVEL)
    return sorted(found, key=lambda each: each.p)[:MOST_SHOWN]


def _columns(labelled: Labelled, promise: Promise) -> Iterator[tuple[str, NDArray[Any]]]:
    truth, table = labelled.truth, labelled.table
    # A column that was made from the outcome, such as a reviewer's tick, explains nothing.
    others = [c for c in table.columns if c is not truth and not c.is_numeric]
    two_valued = [c for c in others if len(c.distinct.spellings) == 2]
    for column in (truth, *possible_segments(others), *two_valued):
        spellings, codes = column.distinct
        mirrors = len({*zip(codes[promise.counted], promise.failed[promise.counted], strict=True)})
        if column is truth or (column.name not in ADDED_BY_PREDICT and mirrors > len(spellings)):
            yield column.name, np.array([text.strip() for text in spellings], object)[codes]
