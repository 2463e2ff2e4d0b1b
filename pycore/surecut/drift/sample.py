"""Rows ready for comparison, and the choice of those that count as separate observations."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from surecut.drift.encoded import Reading
from surecut.numerics.arrays import Bools, Floats, Indices, all_differ
from surecut.numerics.splitmix import scrambled, uniform
from surecut.rulefile import Archive
from surecut.rulefile.baseline import Baseline, Signals
from surecut.stats.copies import copy_groups, row_keys
from surecut.stats.splits import one_per_group

_NEARLY_DISTINCT = 0.9
# A row this many times commoner than is typical, such as a failed feed's blank one, is drift.
_FLOOD = 10


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of one side of a comparison.

    Attributes
    ----------
    outputs : mapping of str to array
        What a rule makes of each row: its "confidence" or other "score", its "predictions", and
        "abstain". A model gives "probabilities" too, and its reference the true "labels". NaN marks
        a row that the rule could not read.
    ordered : bool
        Whether the rows may be in time order.
    """

    size: int
    readings: tuple[Reading, ...]
    outputs: Mapping[str, Floats] = field(default_factory=dict)
    ordered: bool = True

    @property
    def tested(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.kind != "identifier"]

    def take(self, rows: Indices) -> "Sample":
        readings = tuple(reading.take(rows) for reading in self.readings)
        outputs = {key: part[rows] for key, part in self.outputs.items()}
        return replace(self, size=len(rows), readings=readings, outputs=outputs)


class Observations(NamedTuple):
    """Both samples, still in order, and how many rows were left out of them, and why."""

    reference: Sample
    batch: Sample
    overlap: int
    reference_copies: int
    batch_copies: int


def observations(reference: Sample, batch: Sample, rng: np.random.Generator | None) -> Observations:
    """Take the batch out of a reference that contains it, then count each observation once.

    With no `rng` to choose among copies, they all count.
    """
    inside = _contained_rows(reference, batch)
    remaining = reference.take(np.flatnonzero(~inside)) if 0 < inside.mean() < 1 else reference
    old, new = (_once_each(side, rng) if rng else side for side in (remaining, batch))
    return Observations(
        old,
        new,
        overlap=reference.size - remaining.size,
        reference_copies=remaining.size - old.size,
        batch_copies=batch.size - new.size,
    )


def _contained_rows(reference: Sample, batch: Sample) -> Bools:
    """The reference's rows that make up the batch, if the batch was cut from the reference."""
    pairs = list(zip(reference.readings, batch.readings, strict=True))
    # One row that the reference lacks settles the matter, and most batches start with one.
    alike = np.full(reference.size, bool(pairs))
    for old, new in pairs:
        alike &= old.missing if new.missing[0] else old.values == new.values[0]
    if not alike.any():
        return alike
    keys = row_keys([np.concatenate([old.values, new.values]) for old, new in pairs])
    own, other = keys[: reference.size], keys[reference.size :]
    # Where rows repeat, any batch is found in the reference by chance.
    distinct = np.count_nonzero(np.bincount(own)) >= _NEARLY_DISTINCT * len(own)
    return np.isin(own, other) & bool(distinct and np.isin(other, own).all())


def _once_each(sample: Sample, rng: np.random.Generator) -> Sample:
    """One random row for each repeated identifier, and one for each set of copies."""
    for place, each in enumerate(sample.readings):
        reading = sample.readings[place]
        if each.kind == "identifier" and not all_differ(reading.present):
            alone = len(reading.keys) + np.arange(sample.size)
            groups = np.where(reading.missing, alone, reading.values).astype(np.intp)
            sample = _one_of_each(sample, groups, rng)
    columns = [_unordered(each) for each in sample.tested]
    # Beside a rule's histograms there are no columns, and a row is known by its unrounded score.
    columns = columns or [scores for name, scores in sample.outputs.items() if name == "exact"]
    if not columns or _hardly_repeat(columns):
        return sample
    return _one_of_each(sample, copy_groups(columns), rng)


def _hardly_repeat(columns: list[Floats]) -> bool:
    """Whether, were all equal rows copies, a variance would still grow by under 1%."""
    counts = np.bincount(row_keys(columns)).astype(np.float64)
    return bool(counts @ counts < 1.01 * len(columns[0]))


def _one_of_each(sample: Sample, groups: Indices | None, rng: np.random.Generator) -> Sample:
    if groups is None:
        return sample
    counts = np.bincount(groups)
    sizes = counts[counts > 0]
    # An identifier that a whole batch shares, such as the export's, names the batch.
    flood = counts > min(_FLOOD * np.median(sizes), max(sample.size / 2, _FLOOD))
    alone = len(counts) + np.arange(sample.size)
    rows = one_per_group(np.arange(sample.size), np.where(flood[groups], alone, groups), rng)
    return sample.take(rows)


def _unordered(reading: Reading) -> Floats:
    """Texts are scattered, since their codes would look like a grid on which ties are likely."""
    if reading.kind != "text":
        return reading.values
    return uniform(scrambled(np.nan_to_num(reading.values, nan=-1).view(np.uint64), 0))


def baseline_sample(baseline: Baseline) -> Sample:
    """Rows with a rule's histograms. Each output is tested alone, so they need not line up."""
    outputs: dict[str, Floats] = {
        baseline.name: np.repeat(baseline.scores, baseline.counts),
        "abstain": (np.arange(baseline.size) < baseline.abstained).astype(np.float64),
    }
    if (answers := baseline.answer_counts).size:
        outputs["predictions"] = np.repeat(np.arange(len(answers), dtype=np.float64), answers)
    return Sample(baseline.size, (), outputs, ordered=False)


def rule_outputs(baseline: Baseline, signals: Signals) -> dict[str, Floats]:
    """A batch's outputs in the same form."""
    unread = np.isnan(signals.score)
    return {
        baseline.name: baseline.rounded(signals.score),
        "abstain": signals.abstain * 1.0,
        "predictions": np.where(unread, np.nan, signals.answer if signals.answers else 0),
        "exact": signals.score,
    }


def unpack_outputs(archive: Archive, size: int, classes: int) -> dict[str, Floats]:
    shapes = {"probabilities": (size, classes), "confidence": (size,), "predictions": (size,)}
    if "labels" in archive.arrays:
        shapes["labels"] = (size,)
    outputs = {key: archive.floats(key, *shape) for key, shape in shapes.items()}
    codes = np.append(outputs["predictions"], outputs.get("labels", 0))
    if not np.isin(codes, range(classes)).all():
        raise archive.damaged("a row's class is not one of the model's classes")
    return outputs
