"""Free text as TF-IDF vectors over words, word stems and pairs of words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import ClassVar, Self

import numpy as np

from surecut.models.sparse import SparseMatrix
from surecut.numerics.arrays import Floats, Indices
from surecut.rulefile import Archive, HashedTexts, hiding_order
from surecut.schema.text import words
from surecut.tables import Column

# A term is kept only if this many different texts use it, so none stands for one person.
MIN_TEXTS = 3
MAX_TERMS = 30_000
STEM_LETTERS = 4
# Spelled out, a text's terms take many times its memory.
TEXTS_AT_ONCE = 5_000


def terms(text: str, version: int = 2) -> list[str]:
    """`Lost cards` gives `lost`, `cards`, `lost*`, `card*` and `lost cards`."""
    single = words(text, version)
    stems = [word[:STEM_LETTERS] + "*" for word in single if len(word) >= STEM_LETTERS]
    return [*single, *stems, *map(" ".join, pairwise(single))]


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """A term weighs (1 + log count) times its `idf`, and each row is scaled to length 1."""

    kind: ClassVar[str] = "text"

    column: str
    vocabulary: HashedTexts
    idf: Floats
    words_version: int = 2

    @classmethod
    def fit(cls, column: Column, rows: Indices) -> Self:
        texts = {" ".join(words(text)) for text in column.cells[rows].tolist()}
        counts = Counter(chain.from_iterable(set(terms(text)) for text in texts))
        shared = sorted(term for term, count in counts.items() if count >= MIN_TEXTS)
        vocabulary = hiding_order(sorted(shared, key=counts.__getitem__, reverse=True)[:MAX_TERMS])
        used_by = np.array([counts[term] for term in vocabulary], np.float64)
        return cls(
            column.name, HashedTexts.of(vocabulary), 1 + np.log((1 + len(texts)) / (1 + used_by))
        )

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    def encode(self, column: Column) -> SparseMatrix:
        texts = column.texts()
        starts = range(0, column.size or 1, TEXTS_AT_ONCE)
        parts = (self._count_terms(texts[start : start + TEXTS_AT_ONCE], start) for start in starts)
        rows, columns, counts = map(np.concatenate, zip(*parts, strict=True))
        values = (1 + np.log(counts)) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return SparseMatrix(rows, columns, values, (column.size, self.width))

    def pack(self) -> Archive:
        manifest = {"column": self.column, "words": self.words_version}
        archive = Archive(self.kind, manifest, {"rarity": self.idf})
        return archive.with_parts(terms=self.vocabulary.pack())

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        if "vocabulary" in archive.manifest:
            vocabulary, version = HashedTexts.of(archive.texts("vocabulary")), 1
        else:
            vocabulary, version = (
                HashedTexts.unpack(archive.part("terms")),
                archive.manifest["words"],
            )
        idf = archive.floats("rarity", len(vocabulary))
        if ((idf < 1) | (idf > 100)).any() or version not in (1, 2):
            raise archive.damaged("a term's weight is out of range")
        return cls(str(archive.manifest["column"]), vocabulary, idf, version)

    def _count_terms(self, texts: Sequence[str], first: int) -> tuple[Indices, Indices, Floats]:
        """Row, column and count of each known term in each text."""
        found = [terms(text, self.words_version) for text in texts]
        columns = self.vocabulary.positions(chain.from_iterable(found)).astype(np.int64)
        rows = np.repeat(np.arange(len(found), dtype=np.int64), [len(row) for row in found])
        places, counts = np.unique((rows * self.width + columns)[columns >= 0], return_counts=True)
        rows, columns = np.divmod(places, max(self.width, 1))
        return first + rows.astype(np.intp), columns.astype(np.intp), counts.astype(np.float64)
