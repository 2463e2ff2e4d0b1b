"""CSV and its relatives, from a file or a pipe of any length, in batches of whole rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError
from surecut.findings import Finding
from surecut.steps import Progress, Steps
from surecut.tables import limits
from surecut.tables.decoding import Decoder, is_file
from surecut.tables.dialect import Dialect, masked_head
from surecut.tables.formulas import may_hold_formula, unescaped
from surecut.tables.grid import Batch, table_of
from surecut.tables.layout import HEAD_ROWS, Layout, Row, find_layout
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table
from surecut.tables.values import TEXT, Cells, Distinct

# Enough rows for a class to come round again, which shows that the first row is no header.
LAYOUT_ROWS = 1_000
# Past this many characters, a few of the first rows are evidence enough.
WIDE_HEAD = 200_000
# Where bad rows are passed over, a stray quote holds back at most this many lines.
QUOTED_LINES = 20
_TELLING_CELLS = 500

_LINE_END = re.compile(r"\r*\n|\r")
# What ends a table that was copied out of Markdown; the opening fence passes as a title.
_CLOSING_FENCE = re.compile(r"(?<=\n)```\s*\Z")


def read_delimited(stream: io.BufferedReader, name: str, options: ReadOptions) -> Steps[Table]:
    size, batches = stream.seek(0, io.SEEK_END), []
    stream.seek(0)
    yield Progress(f"Reading {name}", 0)
    for batch, _ in _batches(stream, name, options, limits.STEP_BYTES):
        batches.append(batch)
        yield Progress(f"Reading {name}", stream.tell() / size)
    return table_of(batches, name, is_whole=True)


def delimited_blocks(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Table]:
    """Blank rows wait for the next row that is not blank, so only the last block may have none."""
    batches, is_first = [], True
    for batch, is_last in _batches(stream, name, options, limits.BLOCK_BYTES):
        batches.append(batch)
        if is_last or len(batch.blank) < batch.size:
            yield table_of(batches, name, is_whole=is_first and is_last)
            batches, is_first = [], False


def _batches(
    stream: io.BufferedReader, name: str, options: ReadOptions, size: int
) -> Iterator[tuple[Batch, bool]]:
    """About `size` bytes at a time. The first rows settle the dialect and the header for all."""
    decoder, parser, text = Decoder(name, options), None, ""
    for piece, is_last in decoder.pieces(stream, size):
        text += _CLOSING_FENCE.sub("", piece) if "```" in piece[-20:] else piece
        findings = decoder.findings
        if is_last and options.growing and text.rstrip(" ")[-1:] not in "\r\n":
            text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1]
            message = (
                f"{name}: the last line has no line end, so it may be half written, and is left "
                "for the next run. If it is whole, end it and give it again."
            )
            findings += (Finding("unfinished_line", message, "caution"),)
            if options.on_bad_row:  # No block may follow to carry the finding.
                options.on_bad_row(ContractError(message))
        if parser is None:
            head = masked_head(text)
            is_enough = len(head) >= (HEAD_ROWS // 4 if is_file(stream) else 2)
            if not (is_enough or is_last):
                limits.check_row(len(text) // HEAD_ROWS, name)
                continue
            parser, text = _Parser.of(text, Dialect.of(head, options.delimiter), name, options)
        batch, text = parser.take_rows(text, is_last)
        limits.check_row(len(text), name)
        if batch.size or is_last:
            yield replace(batch, findings=findings), is_last


@dataclass
class _Parser:
    """`row` is the number that a spreadsheet would show for the next row."""

    name: str
    options: ReadOptions
    dialect: Dialect
    layout: Layout
    row: int
    doubled_returns: bool

    @classmethod
    def of(
        cls, text: str, dialect: Dialect, name: str, options: ReadOptions
    ) -> tuple["_Parser", str]:
        """The parser, and the text that follows the header."""
        # Python's `csv` ends its lines so on Windows, unless it is told otherwise.
        doubled_returns = (end := _LINE_END.search(text)) is not None and end[0] == "\r\r\n"
        text = text.replace("\r\r\n", "\r\n") if doubled_returns else text
        lines = io.StringIO(text, "")
        head: list[Row] = []
        ends = [0]
        try:
            for row in islice(dialect.reader(lines, strict=False), LAYOUT_ROWS):
                head.append(row[1:] if dialect.separator == " " and row[:1] == ["#"] else row)
                ends.append(lines.tell())
                if ends[-1] > WIDE_HEAD and len(head) >= HEAD_ROWS // 4:
                    break
        except csv.Error as error:
            raise _malformed(name, len(head) + 1, error) from None
        layout = find_layout(head, name, dialect.separator)
        layout = replace(layout, names=tuple(unescaped(np.array(layout.names, TEXT)).tolist()))
        if dialect.separator == " " and options.separator is None:
            message = f"{name} was split at its spaces, into {len(layout.names):,} columns."
            told = Finding("spaces", message, setting="separator")
            layout = replace(layout, findings=(*layout.findings, told))
        parser = cls(name, options, dialect, layout, layout.start + 1, doubled_returns)
        return parser, text[ends[layout.start] :]

    def take_rows(self, text: str, is_last: bool) -> tuple[Batch, str]:
        """The whole rows, and what is left: an open quote, or blank lines that may be the end."""
        if self.doubled_returns:
            text = text.replace("\r\r\n", "\r\n")
        filled = len(text.rstrip(" \r\n"))
        end = _LINE_END.search(text, filled)
        cut = filled and (end.end() if end else len(text))
        batch, rest = self._regular(text[:cut]), ""
        if batch is None:
            batch, rest = self._parsed(text[:cut], is_last)
        self.row += batch.size
        return batch, rest + text[cut:]

    def _parsed(self, text: str, is_last: bool) -> tuple[Batch, str]:
        lines = io.StringIO(text, "").readlines()
        rows, n_lines = self._rows(lines, is_last)
        width = len(self.layout.names)
        if is_last and rows and text[-1] not in "\r\n" and 0 < len(rows[-1]) < width:
            self.options.report(_cut_off(self.name, self.row + len(rows) - 1, len(rows[-1]), width))
            rows[-1] = []
        batch = Batch.of_rows(rows, self.layout, self.name, self.row, self.options)
        if "'" in text:
            written = batch.cells
            batch = replace(batch, cells=lambda at: unescaped(written(at)))
        return batch, "".join(lines[n_lines:])

    def _rows(self, lines: list[str], is_last: bool) -> tuple[list[Row], int]:
        """The rows, and how many of the lines they take up."""
        rows: list[Row] = []
        done = 0
        while done < len(lines):
            start, reader = done, self.dialect.reader(islice(lines, done, None))
            try:
                for row in reader:
                    rows.append(row)
                    done = start + reader.line_num
            except csv.Error as error:
                is_overdue = self.options.on_bad_row and len(lines) - done > QUOTED_LINES
                if start + reader.line_num == len(lines) and not (is_last or is_overdue):
                    break  # The quote may yet be closed.
                self.options.report(_malformed(self.name, self.row + len(rows), error))
                rows.append([])
                done += 1
        return rows, done

    def _regular(self, text: str) -> Batch | None:
        """Lines that are each a whole row with plain numbers, which NumPy converts in one go.

        This is only a short cut: it gives what `_parsed` would, or None.
        """
        separator, plain = self.dialect.separator, self.layout.plain
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not (text and any(plain)) or self.dialect.padded or not _simply_quoted(text, separator):
            return None

        def lines() -> list[str]:
            return text.removesuffix("\n").split("\n")

        def load(rows: list[str], **options: Any) -> NDArray[Any]:
            return np.loadtxt(
                rows, delimiter=separator, quotechar='"', comments=None, ndmin=1, **options
            )

        try:
            fields = [(str(at), float if is_plain else object) for at, is_plain in enumerate(plain)]
            block = load(rows := lines(), dtype=fields)
        except ValueError:
            return None
        if len(block) != len(rows):
            return None
        numbers = {at: block[str(at)].copy() for at, is_plain in enumerate(plain) if is_plain}
        words = {at: block[str(at)].tolist() for at, is_plain in enumerate(plain) if not is_plain}
        distinct = {at: found for at, column in words.items() if (found := _recurring(column))}
        texts = {at: unescaped(block[str(at)].astype(TEXT)) for at in words if at not in distinct}
        n_texts = len(texts)

        @cache
        def everything() -> Cells:
            return load(lines(), dtype=object).reshape(-1, len(plain)).astype(TEXT)

        def cells(at: int) -> Cells:
            if at in distinct:
                return distinct[at].cells()
            # A caller that wants a third column of numbers as written is copying them all.
            if at not in texts and len(texts) < n_texts + 2:
                texts[at] = load(lines(), dtype=object, usecols=at).astype(TEXT)
            return texts[at] if at in texts else everything()[:, at]

        spellings = (distinct[at].spellings if at in distinct else words[at] for at in words)
        joined = ("\0".join(["", *column]) for column in spellings)
        is_verbatim = (
            separator == "," and '"' not in text and not any(map(may_hold_formula, joined))
        )
        verbatim = lines if is_verbatim else None
        return Batch(self.layout, self.row, len(block), cells, numbers, verbatim, distinct=distinct)


def _recurring(texts: list[str]) -> Distinct | None:
    """A column such as the labels, if its first cells repeat and none may be an escaped formula."""
    if len(set(texts[:_TELLING_CELLS])) > _TELLING_CELLS / 2:
        return None
    found = Distinct.of(texts)
    return None if any(text.startswith("'") for text in found.spellings) else found


def _simply_quoted(text: str, separator: str) -> bool:
    """Whether every quote opens or closes a whole cell."""
    if '"' not in text:
        return True
    opening = text.startswith('"') + text.count('\n"') + text.count(f'{separator}"')
    closing = text.endswith('"') + text.count('"\n') + text.count(f'"{separator}')
    last_line = text[text.rfind("\n", 0, -1) + 1 :]
    return 2 * opening == 2 * closing == text.count('"') and last_line.count('"') % 2 == 0


def _malformed(name: str, row: int, error: csv.Error) -> ContractError:
    return ContractError(
        f"{name}, row {row}: a quoted cell is not closed, holds a lone quote, or is too long "
        f"({error}). "
        'Close the quote, and write a quote inside a cell as "".'
    )


def _cut_off(name: str, row: int, n_cells: int, width: int) -> ContractError:
    return ContractError(
        f"{name}, row {row}: the file ends after {n_cells} of this row's {width} cells, so it "
        "looks cut off. Copy or export it again, or remove the row."
    )
