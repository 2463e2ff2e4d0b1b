"""A column read once into numbers, so that any of its rows can be compared with any others."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias, get_args

import numpy as np

from surecut.json_text import from_json
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive, HashedTexts, hiding_order

ReadingKind: TypeAlias = Literal["numeric", "categorical", "text", "identifier"]

# A hidden value or word is this mark and its place among the hashes. No word starts with it.
_HIDDEN = "\0"


@dataclass(frozen=True, eq=False)
class Reading:
    """One column's rows as an array.

    Attributes
    ----------
    kind : {"numeric", "categorical", "text", "identifier"}
        An identifier is never tested; it only tells which rows belong together.
    values : array of float
        The numbers themselves, or positions in `keys`. NaN marks a missing cell.
    keys : tuple of str
        The distinct values, in the form in which they match: a text's is its words, sorted.
    names : tuple of str
        How each category is written.
    vocabulary : frozenset of str, optional
        Those of the words that a model knows.
    has_strays : bool
        Whether any cell of a numeric column held a word or an infinity. Such cells are missing.
    hashes : HashedTexts, optional
        In a reading that was saved, every value and word is only a place among these.
    """

    column: str
    kind: ReadingKind
    values: Floats
    keys: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    vocabulary: frozenset[str] | None = None
    has_strays: bool = False
    hashes: HashedTexts | None = None

    def take(self, rows: Indices) -> Self:
        return replace(self, values=self.values[rows])

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def present(self) -> Floats:
        return self.values[~self.missing]

    def words(self) -> list[list[str]]:
        """The words of each text that is present."""
        return [self.keys[code].split() for code in self.present.astype(np.intp).tolist()]

    def beside(self, batch: Self) -> tuple[Self, Self]:
        """Both readings with the same `keys`: these first, then the batch's new ones."""
        if self.kind == "numeric":
            return self, batch
        own = self._revealed(batch)
        places = {key: place for place, key in enumerate(dict.fromkeys(own.keys + batch.keys))}
        written = dict(zip(batch.keys, batch.names, strict=False))
        for key, name in zip(own.keys, own.names, strict=False):
            if not (is_hidden(name) and key in written):
                written[key] = name
        names = tuple(written[key] for key in places) if written else ()
        known = None if own.vocabulary is None else own.vocabulary | (batch.vocabulary or set())

        def recoded(side: Self) -> Self:
            codes = np.array([*map(places.get, side.keys), np.nan], np.float64)
            values = codes[np.nan_to_num(side.values, nan=-1).astype(np.intp)]
            return replace(side, values=values, keys=tuple(places), names=names, vocabulary=known)

        return recoded(own), recoded(batch)

    def respelt(self, batch: Self) -> list[str]:
        """The batch's categories that the reference has too, but writes otherwise."""
        own = self._revealed(batch)
        written = dict(zip(own.keys, own.names, strict=False))
        pairs = zip(batch.keys, batch.names, strict=False)
        return [name for key, name in pairs if written.get(key, name) != name]

    def pack(self) -> Archive:
        hidden = self._hidden()
        vocabulary = None if hidden.vocabulary is None else sorted(hidden.vocabulary)
        # These can outgrow a manifest, and an archive's arrays hold no NaN.
        places = json.dumps([hidden.keys, hidden.names, vocabulary]).replace(r"\u0000", "#")
        arrays = {
            "values": np.where(self.missing, np.inf, self.values),
            "places": np.frombuffer(places.encode(), np.uint8),
        }
        manifest = {"column": self.column, "has_strays": self.has_strays}
        archive = Archive(self.kind, manifest, arrays, version=2)
        return archive.with_parts(hashes=hidden.hashes.pack()) if hidden.hashes else archive

    @classmethod
    def unpack(cls, archive: Archive, size: int) -> Self:
        """Format 1 gives `keys` as they were written, for the caller to bring into form."""
        kinds: dict[str, ReadingKind] = {kind: kind for kind in get_args(ReadingKind)}
        values = archive.floats("values", size, infinite=True)
        values[np.isinf(values)] = np.nan
        entries = archive.manifest
        if "names" in archive.arrays:
            keys, names, known = from_json(archive.arrays["names"].tobytes().decode()), [], None
        else:
            keys, names, known = from_json(
                archive.arrays["places"].tobytes().replace(b"#", rb"\u0000").decode()
            )
        reading = cls(
            str(entries["column"]),
            kinds[archive.kind],
            values,
            tuple(map(str, keys)),
            tuple(map(str, names)),
            None if known is None else frozenset(map(str, known)),
            bool(entries.get("has_strays")),
            HashedTexts.unpack(archive.part("hashes")) if "hashes" in entries else None,
        )
        listed = reading.kind == "numeric" or np.isin(reading.present, np.arange(len(keys))).all()
        named = (
            "names" in archive.arrays or reading.kind != "categorical" or len(names) == len(keys)
        )
        if not (listed and named):
            raise archive.damaged("a row refers to a category that is not listed")
        return reading

    def _atoms(self) -> list[str]:
        """What is hashed: each word of the texts, or else each whole value."""
        atoms = " ".join(self.keys).split() if self.kind == "text" else self.keys + self.names
        return list(dict.fromkeys(atoms))

    def _translated(self, change: Callable[[str], str], hashes: HashedTexts | None) -> Self:
        def text(key: str) -> str:
            return " ".join(sorted(map(change, key.split())))

        return replace(
            self,
            keys=tuple(map(text if self.kind == "text" else change, self.keys)),
            names=tuple(map(change, self.names)),
            vocabulary=self.vocabulary and frozenset(map(change, self.vocabulary)),
            hashes=hashes,
        )

    def _hidden(self) -> Self:
        if self.hashes is not None:
            return self
        atoms = hiding_order(self._atoms())
        marks = {atom: f"{_HIDDEN}{place}" for place, atom in enumerate(atoms)}
        return self._translated(marks.__getitem__, HashedTexts.of(atoms))

    def _revealed(self, batch: Self) -> Self:
        """With every hidden value or word that the batch has too in its readable form."""
        if self.hashes is None:
            return self
        atoms = batch._atoms()
        places = self.hashes.positions(atoms).tolist()
        found = {f"{_HIDDEN}{place}": atom for place, atom in zip(places, atoms, strict=True)}
        return self._translated(lambda mark: found.get(mark, mark), None)


def is_hidden(value: str) -> bool:
    """Whether a saved reference holds this value or word only as a hash."""
    return value.startswith(_HIDDEN)
