"""CSV and its relatives. A clean file goes through `numpy.loadtxt`, any other through `csv`."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, TextIO

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from surecut.errors import ContractError
from surecut.steps import Progress, Steps
from surecut.tables.column import TEXT, Cells, Column, Origin
from surecut.tables.grid import CELLS_PER_STEP, assemble, table_from_rows
from surecut.tables.layout import HEAD_ROWS, Layout, Row, find_layout, find_separator
from surecut.tables.limits import MAX_CELL_CHARACTERS
from surecut.tables.table import Table, Verbatim
from surecut.tables.values import Given

# In order of preference: the library's own ranking can take valid UTF-8 for Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Past this many characters, a few of the first rows are evidence enough.
WIDE_HEAD = 200_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def as_utf8(content: bytes, name: str) -> bytes:
    if content.isascii() and b"\0" not in content:
        return content
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise ContractError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8)."
        )
    return str(match).encode()


@dataclass(frozen=True)
class Dialect:
    separator: str
    layout: Layout

    @classmethod
    def of(cls, lines: Iterable[str], name: str) -> "Dialect":
        head = list(islice(lines, HEAD_ROWS))
        if sum(map(len, head)) > WIDE_HEAD and '"' not in "".join(head):
            del head[HEAD_ROWS // 4 :]
        try:
            separator = find_separator(head)
            rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise _malformed(name, 1, error) from None
        return cls(separator, find_layout(rows, name, separator))

    def rows(self, lines: Iterable[str], name: str, first: int = 1) -> Iterator[Row]:
        """`first` is the number of the first row, for errors."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield row
                first += 1
        except csv.Error as error:
            raise _malformed(name, first, error) from None


@dataclass(frozen=True)
class Body:
    """Whole rows in UTF-8. The data begin after `skip` rows, at row `first` of the file."""

    content: bytes
    dialect: Dialect
    name: str
    skip: int
    first: int
    _texts: dict[int, Cells] = field(default_factory=dict, init=False)

    def table(self) -> Steps[Table]:
        table = yield from self._clean_table()
        if table is None:
            rows = self.dialect.rows(self._lines(), self.name, self.first)
            table = yield from table_from_rows(rows, self.dialect.layout, self.name, self.first)
        return table

    def _lines(self) -> TextIO:
        lines = text_lines(self.content)
        for _ in islice(csv.reader(lines, delimiter=self.dialect.separator), self.skip):
            pass
        return lines

    def _clean_table(self) -> Steps[Table | None]:
        """None unless every row is whole and every numeric column holds plain numbers."""
        layout = self.dialect.layout
        if layout.decimal_mark != "." or not any(layout.numeric):
            return None
        fields = yield from self._typed_columns()
        if fields is None:
            return None
        origin = Origin(self.name, self._row_number)
        columns = []
        for at, (title, values) in enumerate(zip(layout.names, fields, strict=True)):
            yield Progress(f"Reading {self.name}", 1)
            if layout.numeric[at]:
                source = Given(partial(self._text, at), numbers=values)
                columns.append(Column(title, origin, len(values), source))
            elif self._has_quotes and {'"', "\n"} & set("".join(values)):
                return None  # loadtxt would let an unclosed quote swallow the rows after it.
            else:
                columns.append(Column.of_text(title, origin, values.astype(TEXT)))
        table = assemble(columns, layout, self.name)
        if self.dialect.separator != "," or self._has_quotes:
            return table
        return replace(table, verbatim=Verbatim(tuple(columns), self._filled_lines))

    def _filled_lines(self) -> list[str]:
        return [*filter(None, self._lines().read().split("\n"))]

    def _typed_columns(self) -> Steps[list[NDArray[Any]] | None]:
        kinds = [np.float64 if numeric else object for numeric in self.dialect.layout.numeric]
        row_type = np.dtype([(str(at), kind) for at, kind in enumerate(kinds)])
        # Filling whole columns as blocks arrive spares holding every block and joining them.
        most_rows = min(self.content.count(b"\n") + 1, len(self.content) // len(kinds))
        fields = [np.empty(most_rows, kind) for kind in kinds]
        lines, step, n_rows = self._lines(), max(CELLS_PER_STEP // len(kinds), 256), 0
        while True:
            try:
                block = self._load(lines, dtype=row_type, max_rows=step)
                for at, values in enumerate(fields):
                    values[n_rows : n_rows + len(block)] = block[str(at)]
            except ValueError:
                return None
            n_rows += len(block)
            if len(block) < step:
                return [values[:n_rows] for values in fields] if n_rows <= most_rows else None
            yield Progress(f"Reading {self.name}", n_rows / most_rows)

    def _load(self, lines: Iterable[str], **options: Any) -> NDArray[Any]:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return np.loadtxt(
                lines,
                delimiter=self.dialect.separator,
                quotechar='"',
                comments=None,
                ndmin=1,
                **options,
            )

    def _text(self, position: int) -> Cells:
        """A numeric column as written. A caller that wants a third one is copying them all."""
        if position not in self._texts:
            numeric = np.flatnonzero(self.dialect.layout.numeric).tolist()
            wanted = numeric if len(self._texts) >= 2 else [position]
            lines, step = self._lines(), CELLS_PER_STEP // len(wanted) + 1
            blocks: list[Cells] = []
            while not blocks or len(blocks[-1]) == step:
                cells = self._load(lines, dtype=object, usecols=wanted, max_rows=step)
                blocks.append(cells.reshape(-1, len(wanted)).astype(TEXT))
            self._texts.update(zip(wanted, np.concatenate(blocks).T, strict=True))
        return self._texts[position]

    @cached_property
    def _has_quotes(self) -> bool:
        return b'"' in self.content

    def _row_number(self, position: int) -> int:
        rows = enumerate(csv.reader(self._lines(), delimiter=self.dialect.separator), self.first)
        return next(islice((number for number, row in rows if row), position, None))


def text_lines(content: bytes) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def read_delimited(content: bytes, name: str) -> Steps[Table]:
    yield Progress(f"Reading {name}")
    content = as_utf8(content, name)
    yield Progress(f"Reading {name}", 0)
    dialect = Dialect.of(text_lines(content), name)
    start = dialect.layout.start
    return (yield from Body(content, dialect, name, start, start + 1).table())


def _malformed(name: str, row: int, error: csv.Error) -> ContractError:
    return ContractError(
        f"{name}, row {row}: a quoted cell is not closed, or is too long ({error}). "
        'Close the quote, and write a quote inside a cell as "".'
    )
