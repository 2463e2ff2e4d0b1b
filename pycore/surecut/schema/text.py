"""The words of a free text, in any script."""

import re
import unicodedata
from functools import cache

# Thai, Japanese, Chinese, Lao, Burmese and Khmer put no spaces between words: there each
# character counts as one. A model of format version 1 was fitted knowing only the first three.
_UNSPACED_IN_VERSION_1 = "\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff"
UNSPACED = _UNSPACED_IN_VERSION_1 + "\u0e81-\u0edf\u1000-\u109f\u1780-\u17ff"
# Listing the separators, unlike \w, keeps vowel signs and emoji, in every version of Python.
_SEPARATORS = "\\s\x00-/:-@\\[-`{-\xbf\u2000-\u206f\u3000-\u303f\u060c\u061f\u0964"
_UNSPACED_BY_VERSION = {1: _UNSPACED_IN_VERSION_1, 2: UNSPACED}


def words(text: str, version: int = 2) -> list[str]:
    """The words of a text, in lower case and without punctuation."""
    return _word(version).findall(unicodedata.normalize("NFKC", text).casefold())


@cache
def _word(version: int) -> re.Pattern[str]:
    """Such wide ranges are slow to compile, and most tables hold no text."""
    unspaced = _UNSPACED_BY_VERSION[version]
    return re.compile(f"[{unspaced}]|[^{_SEPARATORS}{unspaced}]+")
