"""Which character separates a text file's cells. What stands inside quotes has no say in it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from surecut.tables import spelling
from surecut.tables.layout import HEAD_ROWS
from surecut.tables.limits import MAX_CELL_CHARACTERS
from surecut.tables.options import NO_SEPARATOR

# In order of preference: text in a cell holds commas far more often than tabs.
SEPARATORS = "\t;,|"
# Stands for a quoted cell, in lines from which those have been taken out.
QUOTED = "\0"

_RECORD = re.compile(r'(?:[^"\r\n]++|(?<![^\r\n\t;,| ])"(?:[^"]|"")*+(?:"|\Z)|")++')
_QUOTED_CELL = re.compile(r'(?<![^\t;,| ])"(?:[^"]|"")*+(?:"|\Z)')
_LONE_NUMBER = re.compile(r"\s*[+-]?[\d.]+(,\d+)?(e[+-]?\d+)?\s*%?\s*", re.I)

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


class Dialect(NamedTuple):
    """With `padded`, the spaces after a separator are part of it. Otherwise cells keep theirs."""

    separator: str
    padded: bool

    @classmethod
    def of(cls, lines: Sequence[str], separator: str | None = None) -> "Dialect":
        """From a file's `masked_head`."""
        separator = separator or _separator(lines)
        before_quote = re.compile(f"{re.escape(separator)} +{QUOTED}")
        return cls(separator, separator == " " or any(map(before_quote.search, lines)))

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict
        )


def masked_head(text: str) -> list[str]:
    """The first rows that are not blank, with each quoted cell replaced by `QUOTED`."""
    records = (match[0] for match in _RECORD.finditer(text) if match[0].strip())
    return [_QUOTED_CELL.sub(QUOTED, record) for record in islice(records, HEAD_ROWS)]


def _separator(lines: Sequence[str]) -> str:
    """The one that gives the most rows one and the same width."""
    agreeing = {}
    for separator in SEPARATORS:
        widths = Counter(line.count(separator) for line in lines if separator in line)
        if widths and not _is_inside_values(lines, separator):
            agreeing[separator] = widths.most_common(1)[0][1]
    otherwise = " " if _is_spaced(lines) else NO_SEPARATOR
    return max(agreeing, key=agreeing.__getitem__, default=otherwise)


def _is_inside_values(lines: Sequence[str], separator: str) -> bool:
    """Whether this character is only the punctuation, or the decimal mark, of a single column."""
    split = [line for line in lines if separator in line]
    if separator in lines[0]:
        return len(lines) > 8 and 2 * len(split) < len(lines)
    below = lines[lines.index(split[0]) :]
    prose = [
        line
        for line in split
        if f"{separator} " in line and not any(map(spelling.is_number, line.split(separator)))
    ]
    return (
        2 * len(split) <= max(len(below), 2)
        or 2 * len(prose) > len(split)
        or (separator == "," and all(map(_LONE_NUMBER.fullmatch, below)))
    )


def _is_spaced(lines: Sequence[str]) -> bool:
    """As `numpy.savetxt` and R's `write.table` write: even rows, and a column of numbers."""
    rows = [line.split() for line in lines if not line.startswith("#")]
    if len(rows) < 2 or len(widths := set(map(len, rows[1:]))) > 1 or (width := widths.pop()) < 2:
        return False
    # R leaves its row names out of the header.
    has_row_names = len(rows[0]) == width - 1 and (width > 2 or rows[1][0] == QUOTED)
    return (len(rows[0]) == width or has_row_names) and any(
        spelling.mostly_numbers(cells) or set(cells) == {QUOTED}
        for cells in zip(*rows[1:], strict=True)
    )
