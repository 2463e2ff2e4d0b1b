"""The words of a free text, in any script."""

import re
import unicodedata

# Thai, Japanese, Chinese, Lao, Burmese and Khmer put no spaces between words: there each
# character counts as one. A model of format version 1 was fitted knowing only the first three.
_UNSPACED_IN_VERSION_1 = "\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff"
UNSPACED = _UNSPACED_IN_VERSION_1 + "\u0e81-\u0edf\u1000-\u109f\u1780-\u17ff"
# Listing the separators, unlike \w, keeps vowel signs and emoji, in every version of Python.
_SEPARATORS = "\\s\x00-/:-@\\[-`{-\xbf\u2000-\u206f\u3000-\u303f\u060c\u061f\u0964"
_WORD = {
    version: re.compile(f"[{unspaced}]|[^{_SEPARATORS}{unspaced}]+")
    for version, unspaced in ((1, _UNSPACED_IN_VERSION_1), (2, UNSPACED))
}


def words(text: str, version: int = 2) -> list[str]:
    """The words of a text, in lower case and without punctuation."""
    return _WORD[version].findall(unicodedata.normalize("NFKC", text).casefold())
