"""Rows ready for comparison, and the choice of those that count as separate observations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from surecut.drift.copies import contained_rows, originals, row_keys
from surecut.drift.readings import Reading
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Sample:
    """With a model, `outputs` holds each row's "probabilities", "confidence" and "predictions".

    A reference's also holds the true "labels".
    """

    size: int
    readings: tuple[Reading, ...]
    outputs: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def tested(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.kind != "identifier"]

    def take(self, rows: Indices) -> "Sample":
        readings = tuple(reading.take(rows) for reading in self.readings)
        return Sample(len(rows), readings, {key: part[rows] for key, part in self.outputs.items()})


class Observations(NamedTuple):
    """Both samples in random order, and how many rows were left out of them, and why."""

    reference: Sample
    batch: Sample
    overlap: int
    reference_copies: int
    batch_copies: int


def observations(reference: Sample, batch: Sample, rng: np.random.Generator) -> Observations:
    """Take the batch out of a reference that contains it, then count each observation once."""
    size, total = reference.size, reference.size + batch.size
    pooled = [old.join(new) for old, new in zip(reference.readings, batch.readings, strict=True)]
    content = row_keys([each.values for each in pooled if each.kind != "identifier"])
    identities = [each.identities() for each in pooled if each.kind == "identifier"]
    old, new = rng.permutation(size), size + rng.permutation(total - size)
    whole = row_keys([content, *identities]) if identities else content
    inside = contained_rows(whole[old], whole[new])
    if not inside.all():
        old = old[~inside]
    remaining = len(old)
    for keys in (*identities, content):
        old, new = old[originals(keys[old], keys[new])], new[originals(keys[new], keys[old])]
    return Observations(
        reference.take(old),
        batch.take(new - size),
        overlap=size - remaining,
        reference_copies=remaining - len(old),
        batch_copies=batch.size - len(new),
    )
