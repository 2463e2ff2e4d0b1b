"""BERT's tokeniser (Devlin et al., 2019): a text as pieces of words from a fixed vocabulary."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from surecut.rulefile import Archive

UNKNOWN, START, END = "[UNK]", "[CLS]", "[SEP]"
CONTINUED = "##"
LONGEST_WORD = 100
# Left to compile on first use, since its wide ranges would slow every start.
_IDEOGRAPH = (
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)


@dataclass(frozen=True, eq=False)
class WordPiece:
    """Splits at spaces, punctuation and ideographs, then takes the longest known piece each time.

    A text that spells out a marker such as `[SEP]` is read as the characters that it holds.
    """

    pieces: tuple[str, ...]
    lower_case: bool
    strip_accents: bool

    def tokens(self, texts: Iterable[str], most: int) -> list[tuple[int, ...]]:
        """Each text's pieces between the two markers, cut to `most` tokens in all."""
        start, end, split = self._codes[START], self._codes[END], cache(self._split)
        found = []
        for words in self._words(texts, most):
            codes = [code for word in words for code in split(word)]
            found.append((start, *codes[: most - 2], end))
        return found

    def legible(self, texts: Iterable[str], most: int) -> list[bool]:
        """Whether most characters of each text's first `most` words are in words that it knows."""
        unknown, split = [self._codes[UNKNOWN]], cache(self._split)
        return [
            2 * sum(len(word) for word in words if split(word) != unknown) > sum(map(len, words))
            for words in self._words(texts, most)
        ]

    def pack(self) -> Archive:
        manifest = {"lower_case": self.lower_case, "strip_accents": self.strip_accents}
        lines = np.frombuffer("\n".join(self.pieces).encode(), np.uint8)
        return Archive("wordpiece", manifest, {"pieces": lines})

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        pieces = tuple(archive.arrays["pieces"].tobytes().decode().split("\n"))
        if not {UNKNOWN, START, END}.issubset(pieces):
            raise archive.damaged("its encoder's vocabulary lacks a marker")
        entries = archive.manifest
        return cls(pieces, bool(entries["lower_case"]), bool(entries["strip_accents"]))

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {piece: code for code, piece in enumerate(self.pieces)}

    def _words(self, texts: Iterable[str], most: int) -> Iterator[list[str]]:
        characters = cache(self._normalised)
        return ("".join(map(characters, text)).split(maxsplit=most)[:most] for text in texts)

    def _normalised(self, character: str) -> str:
        """What the character is read as, with spaces around it if it is a word of its own."""
        if character in "\t\n\r":
            return " "
        if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Cf", "Co"):
            return ""
        read = f" {character} " if re.match(_IDEOGRAPH, character) else character
        if self.strip_accents:
            parts = unicodedata.normalize("NFD", read)
            read = "".join(part for part in parts if unicodedata.category(part) != "Mn")
        read = read.lower() if self.lower_case else read
        return "".join(f" {each} " if _is_punctuation(each) else each for each in read)

    def _split(self, word: str) -> list[int]:
        codes, prefix = [], ""
        if len(word) > LONGEST_WORD:
            return [self._codes[UNKNOWN]]
        while word:
            lengths = range(len(word), 0, -1)
            length = next((n for n in lengths if prefix + word[:n] in self._codes), 0)
            if not length:
                return [self._codes[UNKNOWN]]
            codes.append(self._codes[prefix + word[:length]])
            word, prefix = word[length:], CONTINUED
        return codes


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character).startswith("P")
