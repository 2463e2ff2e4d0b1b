"""Saving an object's moving parts as named arrays, and putting them back."""

from array import array
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.rulefile import Archive

Arrays: TypeAlias = dict[str, NDArray[Any]]


class Stateful:
    """`saved` names every attribute that changes as the stream goes by.

    Each is a number, a list or NumPy array whose shape never changes, an `array.array` of any
    length, or another `Stateful`. A freshly built object therefore says what a file must hold, and
    `restore` refuses anything else.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self, prefix: str) -> Arrays:
        arrays: Arrays = {}
        for name in self.saved:
            value = getattr(self, name)
            if isinstance(value, Stateful):
                arrays |= value.state(f"{prefix}{name}/")
            else:
                kind = value.typecode if isinstance(value, array) else "d"
                arrays[prefix + name] = np.array(value, kind)
        return arrays

    def restore(self, archive: Archive, prefix: str) -> None:
        for name in self.saved:
            fresh, key = getattr(self, name), prefix + name
            if isinstance(fresh, Stateful):
                fresh.restore(archive, f"{key}/")
            elif isinstance(fresh, array):
                values = archive.floats(key, None).astype(fresh.typecode)
                setattr(self, name, array(fresh.typecode, values.tobytes()))
            elif isinstance(fresh, int):
                count = float(archive.floats(key))
                if count < 0 or count % 1:
                    raise archive.damaged(f"its array {key!r} is not a count")
                setattr(self, name, int(count))
            else:
                values = archive.floats(key, *np.shape(fresh))
                setattr(self, name, values if isinstance(fresh, np.ndarray) else values.tolist())
