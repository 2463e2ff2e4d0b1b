"""JSON Lines, and a JSON list of objects: each object is a row, and each key a column."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from surecut.errors import ContractError, listed
from surecut.json_text import from_json
from surecut.steps import Progress, Steps
from surecut.tables import limits
from surecut.tables.column import Column, Origin
from surecut.tables.decoding import Decoder
from surecut.tables.options import ReadOptions
from surecut.tables.table import Table

Record = tuple[int, dict[str, Any]]


def read_records(stream: io.BufferedReader, name: str, options: ReadOptions) -> Steps[Table]:
    decoder, records = Decoder(name, options), []
    for batch in _batches(stream, decoder, limits.STEP_BYTES):
        records += batch
        yield Progress(f"Reading {name}: {len(records):,} rows")
    return _table(records, _keys(records), decoder)


def record_blocks(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Table]:
    decoder, keys = Decoder(name, options), None
    for records in filter(None, _batches(stream, decoder, limits.BLOCK_BYTES)):
        keys = keys or _keys(records)
        if new := next((one for one in records if one[1].keys() - keys), None):
            raise ContractError(
                f"{name}, row {new[0]}: {listed(new[1].keys() - keys)} is in no earlier row, and "
                "the header is already written. Give the first row every key, with null if need be."
            )
        yield _table(records, keys, decoder)


def _batches(stream: io.BufferedReader, decoder: Decoder, size: int) -> Iterator[list[Record]]:
    pieces, first = (text for text, _ in decoder.pieces(stream, size)), 1
    for text in pieces:
        if first == 1 and text.lstrip().startswith("["):
            items = _parsed(text + "".join(pieces), decoder.name, None)
            yield [_record(item, decoder.name, number) for number, item in enumerate(items, 1)]
            return
        lines = io.StringIO(text, None).readlines()
        yield [
            _record(_parsed(line, decoder.name, number), decoder.name, number)
            for number, line in enumerate(lines, first)
            if line.strip()
        ]
        first += len(lines)


def _parsed(text: str, name: str, number: int | None) -> Any:
    try:
        value = from_json(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()  # Half of a character is no text.
    except ValueError as error:
        place = f"{name}, row {number}" if number else name
        raise ContractError(
            f"{place}: this is not valid JSON ({error}). Write one whole object on each line."
        ) from None
    return value


def _record(item: object, name: str, number: int) -> Record:
    if not isinstance(item, dict):
        raise ContractError(f'{name}, row {number}: a row must be an object, such as {{"x": 1}}.')
    return number, item


def _keys(records: Sequence[Record]) -> dict[str, None]:
    return dict.fromkeys(key for _, record in records for key in record)


def _table(records: Sequence[Record], keys: dict[str, None], decoder: Decoder) -> Table:
    name, numbers = decoder.name, [number for number, _ in records]
    limits.check_columns(len(keys), name)
    # Rows that each have keys of their own would fill the memory with blanks.
    limits.check_unpacked(8 * len(keys) * len(records), sum(len(r) for _, r in records), name)
    origin = Origin(name, numbers.__getitem__)
    columns = (Column.of_values(key, origin, [r.get(key) for _, r in records]) for key in keys)
    return Table(name, tuple(columns), findings=decoder.findings)
