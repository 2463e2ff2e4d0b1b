"""Free text as TF-IDF vectors over words, word stems and pairs of words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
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
TEXTS_AT_ONCE = 20_000
# From this many texts on, it pays to look each different word and pair up only once.
MANY_TEXTS = 100


def terms(text: str, version: int = 2) -> list[str]:
    """`Lost cards` gives `lost`, `cards`, `lost*`, `card*` and `lost cards`."""
    single = words(text, version)
    return [*single, *filter(None, map(_stem, single)), *map(" ".join, pairwise(single))]


def _stem(word: str) -> str:
    """Empty for a short word."""
    return word[:STEM_LETTERS] + "*" if len(word) >= STEM_LETTERS else ""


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
        shared = sorted(term for term, used in counts.items() if used >= MIN_TEXTS)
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
        rows, columns = (self._in_bulk if len(texts) >= MANY_TEXTS else self._one_by_one)(texts)
        places = (rows.astype(np.int64) * self.width + columns)[columns >= 0]
        places, counts = np.unique(places, return_counts=True)
        rows, columns = np.divmod(places, max(self.width, 1))
        return first + rows.astype(np.intp), columns.astype(np.intp), counts.astype(np.float64)

    def _one_by_one(self, texts: Sequence[str]) -> tuple[Indices, Indices]:
        """The row and the column of every term in the texts. An unknown term's column is -1."""
        found = [terms(text, self.words_version) for text in texts]
        rows = np.repeat(np.arange(len(found)), [len(row) for row in found])
        return rows, self.vocabulary.positions(chain.from_iterable(found))

    def _in_bulk(self, texts: Sequence[str]) -> tuple[Indices, Indices]:
        """The known terms of `_one_by_one`, in another order, and some of the unknown."""
        rows, codes, spelt = _coded_words(texts, self.words_version)
        find, follows = self.vocabulary.positions, rows[1:] == rows[:-1]
        single, stems = find(spelt), find(map(_stem, spelt))
        if self.width < MAX_TERMS:
            # Both words of a common pair are common, and no common term was left out.
            known = single[codes] >= 0
            follows &= known[1:] & known[:-1]
        neighbours = (codes[:-1].astype(np.int64) * len(spelt) + codes[1:])[follows]
        distinct, which = np.unique(neighbours, return_inverse=True)
        firsts, seconds = (side.tolist() for side in np.divmod(distinct, max(len(spelt), 1)))
        pairs = find([f"{spelt[a]} {spelt[b]}" for a, b in zip(firsts, seconds, strict=True)])
        columns = np.concatenate([single[codes], stems[codes], pairs[which]])
        return np.concatenate([rows, rows, rows[1:][follows]]), columns


def _coded_words(texts: Sequence[str], version: int) -> tuple[Indices, Indices, list[str]]:
    """The row and the code of every word in the texts, in order, and the word of each code."""
    # No word spans a space, so each different run of characters between spaces is read only once.
    run_counts, runs, different = _coded(map(str.split, texts))
    word_counts, codes, spelt = _coded(words(run, version) for run in different)
    sizes, starts = word_counts[runs], (np.cumsum(word_counts) - word_counts)[runs]
    places = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.repeat(np.repeat(np.arange(len(texts)), run_counts), sizes), codes[places], spelt


def _coded(lists: Iterable[list[str]]) -> tuple[Indices, Indices, list[str]]:
    """The length of each list, a code for each of their entries, and the entry of each code."""
    known: dict[str, int] = defaultdict(count().__next__)
    lengths, codes = [], list[int]()
    for entries in lists:
        lengths.append(len(entries))
        codes += map(known.__getitem__, entries)
    return np.array(lengths, np.intp), np.array(codes, np.intp), list(known)
