"""How people spell numbers, labels and missing values."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# "None" and "-" are missing among numbers, but are ordinary categories among words.
MISSING_TEXT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?", "\\n"})
MISSING_NUMBER = MISSING_TEXT | {"none", "-", "--", "–", "—", ".", "n.a.", "missing", "-nan"}

_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?|inf|infinity)", re.I | re.A)
_WHOLE = re.compile(r"([+-]?\d+)([.,]0*)?", re.A)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{groups}]\d{{3}})+({re.escape(mark)}\d*)?", re.A)
    for mark, groups in ((".", ", '"), (",", ". '"))
}
_TYPOGRAPHY = str.maketrans("−\xa0\u202f’０１２３４５６７８９．－％", "-  '0123456789.-%")
_CURRENCY = str.maketrans("", "", "$€£¥")


def fold(label: object) -> str:
    """The key that spellings of one name share: case, padding, Unicode form, `1` and `1.0`."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).split()).casefold()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value in a column of numbers or dates."""
    return cell.strip().lower() in MISSING_NUMBER


def parse_number(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`: NaN if missing, None if not a number."""
    if mark == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    if is_missing(cell):
        return math.nan
    if cell[:1].isalpha() and cell[0] not in "iI":
        return None
    text = cell.translate(_TYPOGRAPHY).strip()
    percent = text.endswith("%")
    text = text.removesuffix("%").translate(_CURRENCY).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if _GROUPED[mark].fullmatch(text):
        text = "".join(char for char in text if char.isdigit() or char in (mark, "-"))
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    if not _PLAIN.fullmatch(text):
        return None
    if not percent or "i" in text.lower():
        return float(text)
    # Moving the exponent gives the very float that the plain spelling would; dividing does not.
    digits, _, exponent = text.lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    values = (parse_number(cell, mark) for mark in ".,")
    return any(value is not None and not math.isnan(value) for value in values)


def is_word(cell: str) -> bool:
    return parse_number(cell, ".") is None and parse_number(cell, ",") is None


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Numbers far outnumber words, so that a stray word is an error and not a category."""
    numbers = words = 0
    for cell, count in Counter(cells).items():
        if is_number(cell):
            numbers += count
        elif is_word(cell):
            words += count
    return far_outnumber(numbers, words)


def far_outnumber(usual: int, strays: int) -> bool:
    return usual > 0 and (usual >= 9 * strays or (strays == 1 and usual > 1))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells can only be read with; None if no cell settles it."""
    lead = 0
    for cell in cells:
        if "." in cell or "," in cell:
            lead += (parse_number(cell, ",") is None) - (parse_number(cell, ".") is None)
            if abs(lead) > 20:
                break
    return None if lead == 0 else "." if lead > 0 else ","
