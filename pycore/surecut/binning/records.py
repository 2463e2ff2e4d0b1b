"""`to_dict` for every public value: plain JSON for diagnostics, not a format to store."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar

import numpy as np


class Record:
    """A dataclass whose `to_dict` gives its fields, less `_omitted`, plus the `_derived` ones."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _omitted: ClassVar[tuple[str, ...]] = ()
    _derived: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Any]:
        """Arrays become lists, and non-finite numbers "NaN", "Infinity" and "-Infinity"."""
        names = [field.name for field in fields(self) if field.name not in self._omitted]
        return {name: _plain(getattr(self, name)) for name in (*names, *self._derived)}

    def _settle(self, **values: object) -> None:
        """Replace fields of a frozen value by their checked forms, while it is being built."""
        for name, value in values.items():
            object.__setattr__(self, name, value)


def _plain(value: object) -> object:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        listed = value.tolist()
        return listed if value.dtype.kind != "f" or np.isfinite(value).all() else _plain(listed)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value if isinstance(value, str | int | float | None) else str(value)
