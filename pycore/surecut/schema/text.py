"""The words of a free text, in any script."""

import re
import unicodedata

# Thai, Japanese and Chinese put no spaces between words: there each character counts as one.
UNSPACED = "\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff"
# Listing the separators, unlike \w, keeps vowel signs and emoji, in every version of Python.
_SEPARATORS = "\\s\x00-/:-@\\[-`{-\xbf\u2000-\u206f\u3000-\u303f\u060c\u061f\u0964"
_WORD = re.compile(f"[{UNSPACED}]|[^{_SEPARATORS}{UNSPACED}]+")


def words(text: str) -> list[str]:
    """The words of a text, in lower case and without punctuation."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
