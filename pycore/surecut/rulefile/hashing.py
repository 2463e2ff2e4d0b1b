"""Texts that a saved file must recognise again, but may not hold in readable form."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Indices
from surecut.rulefile.archive import Archive

KEY_BYTES = 16


@dataclass(frozen=True, eq=False)
class HashedTexts:
    """A list of texts, each kept as a 64-bit keyed BLAKE2b hash.

    The key differs from list to list, so hashes cannot be looked up in a ready-made table or
    matched between files. It is saved beside them, so whoever holds the file can still test a
    guess. The hashes stand in the order given: see `hiding_order`.

    Examples
    --------
    >>> HashedTexts.of(["ada@example.org", "bob@example.org"]).positions(["bob@example.org", "eve"])
    array([ 1, -1])
    """

    key: bytes
    hashes: NDArray[np.int64]
    # While the texts are at hand they spare the hashing. They are never saved, nor pickled.
    _readable: dict[str, int] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """The key is made from the texts, so that the same fit always saves the same bytes."""
        listed = list(texts)
        key = blake2b(_encoded("\0".join(sorted(listed))), digest_size=KEY_BYTES).digest()
        return cls(key, _hashes(key, listed), {text: at for at, text in enumerate(listed)})

    def __len__(self) -> int:
        return len(self.hashes)

    def hash(self, texts: Iterable[str]) -> NDArray[np.int64]:
        """Other texts' hashes under this key."""
        return _hashes(self.key, texts)

    def positions(self, texts: Iterable[str]) -> Indices:
        """Each text's place in the list, or -1."""
        places = self._readable
        if places is None:
            distinct = dict.fromkeys(texts := list(texts))
            found = map(self._places.get, self.hash(distinct).tolist(), repeat(-1))
            places = dict(zip(distinct, found, strict=True))
        return np.fromiter(map(places.get, texts, repeat(-1)), np.intp)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.key, self.hashes)

    def pack(self) -> Archive:
        return Archive("hashed texts", {"key": self.key.hex()}, {"hashes": self.hashes}, version=2)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        key, hashes = bytes.fromhex(archive.manifest["key"]), archive.arrays["hashes"]
        if len(key) != KEY_BYTES or hashes.ndim != 1 or hashes.dtype != np.int64:
            raise archive.damaged("a list of hashes is malformed")
        return cls(key, hashes)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {value: place for place, value in enumerate(self.hashes.tolist())}


def hiding_order(texts: Sequence[str]) -> list[str]:
    """The texts in the order of their hashes. Alphabetical order would narrow down a guess."""
    return [texts[at] for at in np.argsort(HashedTexts.of(texts).hashes, kind="stable").tolist()]


def _hashes(key: bytes, texts: Iterable[str]) -> NDArray[np.int64]:
    # Copying a keyed state is quicker than making one.
    keyed, digests = blake2b(digest_size=8, key=key), []
    for text in texts:
        (state := keyed.copy()).update(_encoded(text))
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), "<i8").astype(np.int64)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
