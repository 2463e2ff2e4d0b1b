"""Saving an object's moving parts as named arrays, and putting them back."""

from typing import ClassVar

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.rulefile import Archive


class Stateful:
    """`saved` names every attribute that changes as the stream goes by.

    Each is a number, a list or array whose shape never changes, or another `Stateful`. A freshly
    built object therefore says what a file must hold, and `restore` refuses anything else.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self, prefix: str) -> dict[str, Floats]:
        arrays: dict[str, Floats] = {}
        for name in self.saved:
            value = getattr(self, name)
            if isinstance(value, Stateful):
                arrays |= value.state(f"{prefix}{name}/")
            else:
                arrays[prefix + name] = np.array(value, np.float64)
        return arrays

    def restore(self, archive: Archive, prefix: str) -> None:
        for name in self.saved:
            fresh = getattr(self, name)
            if isinstance(fresh, Stateful):
                fresh.restore(archive, f"{prefix}{name}/")
                continue
            array = archive.floats(prefix + name, *np.shape(fresh))
            if isinstance(fresh, int):
                if array < 0 or array % 1:
                    raise archive.damaged(f"its array {prefix + name!r} is not a count")
                setattr(self, name, int(array))
            else:
                setattr(self, name, array if isinstance(fresh, np.ndarray) else array.tolist())
