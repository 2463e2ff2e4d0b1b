"""Drift checks on tables and data frames."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surecut.drift.families import DriftCheck, run_families
from surecut.drift.levels import LEVEL, spend
from surecut.drift.rule import Reference
from surecut.drift.sample import Sample, observations
from surecut.numerics.arrays import Floats
from surecut.parameters import SEED
from surecut.steps import Progress, Steps, finish

# A slow series is also tested over this many batches before the one at hand.
EARLIER_BATCHES = 5
_HIGHEST_LEVEL = 0.1


def check(reference: Any, batch: Any, *, level: float = LEVEL.default, seed: int = 0) -> DriftCheck:
    """Test one batch for drift.

    Parameters
    ----------
    reference : Reference, rule or table
        A table is a data frame, a mapping of columns or an array.
    batch : table
    level : float
        The chance of an alarm when nothing has changed, over all tests together.
    seed : int
        For the permutation tests, and the rows that the classifier test holds out.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> result = check({"age": rng.normal(40, 10, 500)}, {"age": rng.normal(46, 10, 200)})
    >>> result.alarm, [each.column for each in result.moved]
    (True, ['age'])
    """
    return check_series(reference, [batch], level=level, seed=seed)[0]


def check_series(
    reference: Any,
    batches: Iterable[Any],
    *,
    level: float = LEVEL.default,
    horizon: int = 1,
    seed: int = 0,
) -> list[DriftCheck]:
    """Test several batches, with a chance of at most `level` that any alarm is false.

    Parameters
    ----------
    reference, level, seed
        As for `check`.
    batches : iterable of tables
        Oldest first.
    horizon : int
        The number of batches planned, if more are to come than are given here.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> weeks = [{"age": rng.normal(mean, 10, 200)} for mean in (40, 40, 48)]
    >>> [week.alarm for week in check_series({"age": rng.normal(40, 10, 500)}, weeks)]
    [False, False, True]
    """
    batches = list(batches)
    each = spend(level, len(batches), horizon)
    return [found.at(each) for found in finish(checking(Reference.of(reference), batches, seed))]


def checking(
    reference: Reference, batches: Sequence[Any], seed: int = 0, *, independent: bool = False
) -> Steps[list[DriftCheck]]:
    """`check_series` as steps, at the default level. `independent` ignores the rows' order."""
    checks: list[DriftCheck] = []
    recent: deque[dict[str, Floats]] = deque(maxlen=EARLIER_BATCHES)
    for done, batch in enumerate(batches):
        yield Progress("Testing the batches", done / len(batches))
        old, new, faults, repeats, respelt = reference.beside(batch)
        if independent:
            old, new = replace(old, ordered=False), replace(new, ordered=False)
        found = DriftCheck(reference_rows=old.size)
        if new.size:
            kept = observations(old, new, np.random.default_rng(int(SEED.coerce(seed))))
            numbers = _numbers(kept.batch)
            earlier = {
                name: np.concatenate([[], *(each.get(name, []) for each in recent)])
                for name in numbers
            }
            steps = run_families(kept, reference.answers, earlier, seed, reference.learnt_texts)
            found = (yield from steps) if len(batches) == 1 else finish(steps)
            if found.p <= _HIGHEST_LEVEL and (kept.batch_copies or kept.reference_copies):
                # Were the copies really ties, leaving them out could itself make a difference.
                every = observations(old, new, None)
                steps = run_families(
                    every, reference.answers, earlier, seed, reference.learnt_texts
                )
                found = max(found, finish(steps), key=lambda each: each.p)
            # A batch that was cut from the reference would be compared with itself.
            recent.append({} if kept.overlap else numbers)
        checks.append(replace(found, faults=faults, repeats=repeats, respelt=respelt))
    return checks


def _numbers(batch: Sample) -> dict[str, Floats]:
    """Each numeric column's values and, under no name, a rule's score."""
    numbers = {each.column: each.present for each in batch.tested if each.kind == "numeric"}
    scores = batch.outputs.get("confidence", batch.outputs.get("score", np.empty(0)))
    return numbers | {"": scores[~np.isnan(scores)]}
