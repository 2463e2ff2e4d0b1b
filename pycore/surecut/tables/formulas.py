"""Text that a spreadsheet would run is written behind a `'`, which reading takes off again."""

import re

import numpy as np

from surecut.tables.spelling import is_number
from surecut.tables.values import Cells

_SIGNS = "=+-@"
# Text that only looks escaped is escaped too, so that it does not lose its own apostrophe.
_SIGNED = re.compile(r"'*\s*[=+@-]")
_SIGNED_IN_COLUMN = re.compile(r"\0(?!-\d+\.?\d*(?:e[+-]?\d+)?(?:\0|\Z))'*\s*[=+@-]")


def may_hold_formula(joined: str) -> bool:
    """`joined` has a NUL before each text: one search of it spares most columns any more work."""
    return any(sign in joined for sign in _SIGNS) and bool(_SIGNED_IN_COLUMN.search(joined))


def escaped(texts: list[str], joined: str) -> list[str]:
    """`joined` is as `may_hold_formula` takes it."""
    if may_hold_formula(joined):
        changed = {text: f"'{text}" for text in set(texts) if _needs_escape(text)}
        return [changed.get(text, text) for text in texts] if changed else texts
    return texts


def unescaped(cells: Cells) -> Cells:
    rows = np.flatnonzero(np.strings.startswith(cells, "'"))
    if len(rows):
        cells = cells.copy()
        cells[rows] = [text[1:] if _needs_escape(text[1:]) else text for text in cells[rows]]
    return cells


def _needs_escape(text: str) -> bool:
    """A number runs nothing, nor does a set of them such as `-1|1`, nor a lone sign."""
    bare = text.lstrip("'")
    return bool(_SIGNED.match(text)) and len(bare) > 1 and not all(map(is_number, bare.split("|")))
