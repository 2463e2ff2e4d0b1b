"""Free text as TF-IDF vectors over words, word stems and pairs of words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, repeat
from typing import ClassVar, Self

import numpy as np

from surecut.models.sparse import SparseMatrix
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive
from surecut.schema.text import words
from surecut.tables import Column

# A term is kept only if this many different texts use it, so a rule quotes no one person.
MIN_TEXTS = 3
MAX_TERMS = 30_000
STEM_LETTERS = 4


def terms(text: str) -> list[str]:
    """`Lost cards` gives `lost`, `cards`, `lost*`, `card*` and `lost cards`."""
    single = words(text)
    stems = [word[:STEM_LETTERS] + "*" for word in single if len(word) >= STEM_LETTERS]
    return [*single, *stems, *map(" ".join, pairwise(single))]


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """A term weighs (1 + log count) times its `rarity`, and each row is scaled to length 1."""

    kind: ClassVar[str] = "text"

    column: str
    vocabulary: tuple[str, ...]
    rarity: Floats

    @classmethod
    def fit(cls, column: Column, rows: Indices) -> Self:
        texts = {" ".join(words(text)) for text in column.cells[rows].tolist()}
        counts = Counter(chain.from_iterable(set(terms(text)) for text in texts))
        shared = sorted(term for term, count in counts.items() if count >= MIN_TEXTS)
        vocabulary = sorted(sorted(shared, key=counts.__getitem__, reverse=True)[:MAX_TERMS])
        used_by = np.array([counts[term] for term in vocabulary], np.float64)
        return cls(column.name, tuple(vocabulary), 1 + np.log((1 + len(texts)) / (1 + used_by)))

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.column}: {term}" for term in self.vocabulary]

    def encode(self, column: Column) -> SparseMatrix:
        rows, columns, counts = self._count_terms(column.texts())
        values = (1 + np.log(counts)) * self.rarity[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return SparseMatrix(rows, columns, values, (column.size, self.width))

    def pack(self) -> Archive:
        manifest = {"column": self.column, "vocabulary": list(self.vocabulary)}
        return Archive(self.kind, manifest, {"rarity": self.rarity})

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        vocabulary = archive.texts("vocabulary")
        rarity = archive.floats("rarity", len(vocabulary))
        if ((rarity < 1) | (rarity > 100)).any():
            raise archive.damaged("a term's weight is out of range")
        return cls(str(archive.manifest["column"]), vocabulary, rarity)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.vocabulary)}

    def _count_terms(self, texts: Sequence[str]) -> tuple[Indices, Indices, Floats]:
        """Row, column and count of each known term in each text."""
        found = [list(map(self._positions.get, terms(text), repeat(-1))) for text in texts]
        columns = np.fromiter(chain.from_iterable(found), np.int64)
        rows = np.repeat(np.arange(len(found), dtype=np.int64), [len(row) for row in found])
        places, counts = np.unique((rows * self.width + columns)[columns >= 0], return_counts=True)
        rows, columns = np.divmod(places, max(self.width, 1))
        return rows.astype(np.intp), columns.astype(np.intp), counts.astype(np.float64)
