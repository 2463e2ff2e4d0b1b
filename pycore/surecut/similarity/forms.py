"""The forms of text that a cut-off was certified on: their scripts, and whether they were cut.

An English encoder spells Russian out letter by letter, so that any two Russian texts seem alike. So
do two texts that differ only after the last piece that it reads.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from surecut.embedding import SentenceEncoder
from surecut.numerics.arrays import Bools

# A form that fewer of the texts have has too little weight in the certificate to be covered.
LEAST_SHARE = 0.02
CUT = "+cut"
# Japanese mixes these three in any proportion.
_SAME_SCRIPT = {"HIRAGANA": "CJK", "KATAKANA": "CJK"}


def text_forms(encoder: SentenceEncoder, texts: Sequence[str]) -> list[str]:
    """Each text's main script, such as LATIN, then `CUT` if it is too long. Empty if blank."""
    lengths, most = map(len, encoder.tokens(texts)), len(encoder.positions)
    return [
        _main_script(text) + CUT * (length == most) if length else ""
        for text, length in zip(texts, lengths, strict=True)
    ]


def usual_forms(forms: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(filter(None, forms))
    return tuple(sorted(form for form, n in counts.items() if n >= LEAST_SHARE * counts.total()))


def unusual_pairs(forms: Sequence[str], usual: Collection[str]) -> dict[str, Bools]:
    """By their reason, the pairs with a text of another form. All the left texts come first."""
    scripts = {form.removesuffix(CUT) for form in usual}
    foreign = [bool(form) and form.removesuffix(CUT) not in scripts for form in forms]
    long = [form.endswith(CUT) and form not in usual for form in forms]
    return {
        "a text is in another script than the labelled pairs": _either(foreign),
        "a text is longer than the encoder reads, unlike the labelled pairs": _either(long),
    }


def _either(texts: list[bool]) -> Bools:
    return np.asarray(np.array(texts, bool).reshape(2, -1).any(axis=0))


def _main_script(text: str) -> str:
    scripts = Counter(filter(None, map(_script, text[:1000])))
    return max(scripts, key=scripts.__getitem__, default="NONE")


@cache
def _script(character: str) -> str:
    """Unicode's name for a letter begins with its script. Anything but a letter has none."""
    letter = unicodedata.normalize("NFKC", character)[:1]
    script = unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else ""
    return _SAME_SCRIPT.get(script, script)
