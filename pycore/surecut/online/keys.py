"""Pending keys as JSON, so that feedback still finds its prediction after a restart."""

from collections.abc import Callable, Hashable
from datetime import date, datetime
from typing import Any
from uuid import UUID

import numpy as np

from surecut.errors import ContractError, quoted

# A datetime is also a date, so it comes first.
_WRITTEN_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Hashable]]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
    "uuid": (UUID, str, UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "float": (float, float.hex, float.fromhex),
}


def key_to_json(key: Hashable) -> object:
    """Texts and integers as themselves, a tuple as a list, and the rest as {type: text}."""
    plain = key.item() if isinstance(key, np.number | np.bool_) else key
    if plain is None or isinstance(plain, str | int):
        return plain
    if isinstance(plain, tuple):
        return [key_to_json(part) for part in plain]
    for tag, (kind, write, read) in _WRITTEN_AS_TEXT.items():
        if isinstance(plain, kind) and read(write(plain)) == plain:
            return {tag: write(plain)}
    raise ContractError(
        f"The pending key {quoted(key)}, of type {type(key).__name__}, cannot be saved. "
        "Use numbers, texts, dates, UUIDs or tuples of them as keys."
    )


def key_from_json(written: Any) -> Hashable:
    if isinstance(written, list):
        return tuple(key_from_json(part) for part in written)
    if isinstance(written, dict):
        [(tag, text)] = written.items()
        return _WRITTEN_AS_TEXT[tag][2](text)
    key: Hashable = written
    return key
