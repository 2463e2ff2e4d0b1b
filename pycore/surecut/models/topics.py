"""What the training texts were about, kept as centres of many, and how near a new text comes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.embedding.quantised import Quantised
from surecut.numerics.arrays import Floats, Indices, runs
from surecut.numerics.backend import Array, matmul
from surecut.rulefile import Archive

# One text could be read back from its vector, so a centre is the mean of this many or more.
FEWEST_TEXTS = 10
USUAL_TEXTS = 20
MOST_CENTRES = 1_000
ROUNDS = 5
ROWS_AT_ONCE = 2_048


@dataclass(frozen=True, eq=False)
class Topics:
    """The centres of spherical k-means within each class, as vectors of length 1."""

    centres: Quantised

    @classmethod
    def fit(cls, vectors: Floats, labels: Indices, seed: int) -> Self:
        """`vectors` must all differ. Classes too small for a centre of their own are pooled."""
        rng, size = np.random.default_rng(seed), max(USUAL_TEXTS, len(vectors) // MOST_CENTRES)
        pools = np.where(np.bincount(labels)[labels] >= FEWEST_TEXTS, labels, -1)
        found = [np.zeros((0, vectors.shape[1]))]
        for pool in np.unique(pools):
            members = vectors[pools == pool]
            if len(members) >= FEWEST_TEXTS:
                count = len(members) // (FEWEST_TEXTS if pool < 0 else size)
                found.append(_centres(members, min(max(count, 1), MOST_CENTRES), rng))
        return cls(Quantised.of(np.vstack(found).astype(np.float32)))

    def __len__(self) -> int:
        return len(self.centres.levels)

    def nearness(self, vectors: Floats) -> Floats:
        """Each vector's cosine with the nearest centre; -1 if there is none."""
        parts = [
            cosines.max(axis=1, initial=-1) for cosines in _cosines(vectors, self.centres.rows())
        ]
        return np.concatenate([[], *parts])

    def pack(self) -> Archive:
        return self.centres.pack()

    @classmethod
    def unpack(cls, archive: Archive, width: int) -> Self:
        return cls(Quantised.unpack(archive, len(archive.arrays["levels"]), width))


def _centres(vectors: Floats, count: int, rng: np.random.Generator) -> Floats:
    centres, rounds = vectors[rng.permutation(len(vectors))[:count]], 0
    while True:
        nearest = np.concatenate([each.argmax(axis=1) for each in _cosines(vectors, centres)])
        sizes = np.bincount(nearest, minlength=len(centres))
        sums = np.zeros(centres.shape)
        np.add.at(sums, nearest, vectors)
        centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
        small = np.argsort(sizes, kind="stable")[: np.count_nonzero(sizes < FEWEST_TEXTS)]
        if (rounds := rounds + 1) >= ROUNDS and not small.size:
            return np.asarray(centres)
        # Half of the small ones at a time, as their texts may fill the other half.
        centres = np.delete(centres, small[: (len(small) + 1) // 2], axis=0)


def _cosines(vectors: Floats, centres: Array) -> Iterator[Floats]:
    transposed = np.ascontiguousarray(centres.T, np.float64)
    for rows in runs(len(vectors), ROWS_AT_ONCE):
        yield matmul(vectors[rows], transposed)
