"""The states of many series as one archive, with one array for each name however many they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surecut.online.state import Arrays
from surecut.rulefile import Archive

LENGTHS = "lengths/"


def stacked(states: Sequence[Archive]) -> Archive:
    """Numbers become vectors. Arrays are joined end to end, with `lengths/` to cut them."""
    arrays: Arrays = {}
    for key, first in states[0].arrays.items():
        parts = [state.arrays[key] for state in states]
        if first.ndim:
            arrays[key] = np.concatenate(parts)
            arrays[LENGTHS + key] = np.array([len(part) for part in parts], np.int64)
        else:
            arrays[key] = np.array(parts)
    return replace(states[0], arrays=arrays)


def unstacked(archive: Archive, count: int) -> tuple[Archive, ...]:
    """The inverse of `stacked`."""
    states: list[Arrays] = [{} for _ in range(count)]
    for key, joined in archive.arrays.items():
        if LENGTHS + key in archive.arrays:
            lengths = archive.indices(LENGTHS + key, count, below=len(joined) + 1)
            parts = np.split(joined, np.cumsum(lengths)[:-1])
        elif key.startswith(LENGTHS):
            continue
        else:
            parts = list(map(np.asarray, archive.floats(key, count)))
        for state, part in zip(states, parts, strict=True):
            state[key] = part
    return tuple(replace(archive, arrays=state) for state in states)
