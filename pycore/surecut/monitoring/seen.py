"""Which rows of a new file were in an earlier one, when rows are known only by short hashes.

Equal rows need not be the same row: a model gives a confidence of exactly 1 to many inputs, nearly
all of which it gets right. Skipping those would raise the measured error, and with it false alarms.
So where ties are common, a row is taken as seen only as part of a run, or of a whole earlier file.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.splitmix import Hashes, scrambled

Keys: TypeAlias = NDArray[np.uint32]
Sketches: TypeAlias = NDArray[np.uint8]

# The chance that any run of new rows is mistaken for a seen one.
_MISTAKEN = 1e-3
# Rows are matched one by one if under this share could match by chance, and more than a few do.
_RARE, _FEW = 0.02, 2
_LONGEST_RUN = 200
# A file with this many rows that occur only once is not contained in another by chance.
_FEWEST_SINGLES = 20


def keys_of(columns: Sequence[Floats]) -> Keys:
    """A 32-bit hash of each row's numbers."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        bits = (np.where(np.isnan(column), np.inf, column) + 0.0).astype(np.float64).view(np.uint64)
        hashes = scrambled(hashes ^ bits, 0)
    return hashes.astype(np.uint32)


def earlier_places(known: Keys, ends: Sequence[int], new: Keys) -> Indices:
    """For each new row, its place among the `known` rows, or -1 if it is not one of them.

    Parameters
    ----------
    known : array
        The rows of earlier files, in order. `ends` says where each file's rows end.
    new : array

    Examples
    --------
    >>> known = np.arange(100, dtype=np.uint32)
    >>> earlier_places(known, [100], np.uint32([97, 98, 99, 500])).tolist()
    [97, 98, 99, -1]
    """
    places = places_in_runs(known, new)
    if not (len(known) and len(new)):
        return places
    tie = _tie(known, new)
    singly = np.where(places < 0, _places_of(new, known), -1)
    matched, by_chance = np.count_nonzero(singly >= 0), tie * len(known)
    if by_chance < _RARE and matched > min(_FEW + 10 * by_chance * len(new), len(new) / 2):
        return np.maximum(places, singly)
    for start, end in zip([0, *ends], ends, strict=False):
        _match_whole_file(known, np.arange(start, end), new, places)
    return places


def places_in_runs(known: Keys | Sketches, new: Keys | Sketches) -> Indices:
    """The same for rows that are part of a run too long to be found in both by chance."""
    places = np.full(len(new), -1, np.intp)
    if not (len(known) and len(new)):
        return places
    tie = _tie(known, new)
    length = max(math.ceil(math.log(_MISTAKEN / len(known) / len(new)) / math.log(tie)), 2)
    # Rows sorted by their score make the same runs in every file.
    shuffled = np.count_nonzero(new[1:] == new[:-1]) <= (1 - (1 - tie) * 0.8) * len(new)
    if shuffled and length <= min(len(known), len(new), _LONGEST_RUN):
        starts = _places_of(_runs(new, length), _runs(known, length))
        found = np.flatnonzero(starts >= 0)
        for offset in range(length):
            places[found + offset] = starts[found] + offset
    return places


def places_by_sketch(known: Sketches, new: Sketches) -> Indices:
    """Runs of rough scores, with the few rows between two parts of one run that rounding moved."""
    places, rows = places_in_runs(known, new), np.arange(len(new))
    found = np.flatnonzero(places >= 0)
    if not found.size:
        return places
    shifts, after = places[found] - found, np.searchsorted(found, rows).clip(1, len(found) - 1)
    between = (found[0] < rows) & (rows < found[-1]) & (shifts[after - 1] == shifts[after])
    return np.where(between & (places < 0), rows + shifts[after], places)


def places_by_identifier(known: tuple[Keys, Sketches], new: tuple[Keys, Sketches]) -> Indices:
    """The rows whose identifier is known, if they mostly have the rough score that they had.

    Otherwise the two files have given the same numbers to different rows. 0 is no identifier.
    """
    none = np.full(len(new[0]), -1, np.intp)
    if not (known[0].any() and new[0].any()):
        return none
    places = np.where(new[0] > 0, _places_of(new[0], known[0]), -1)
    found = places >= 0
    agree = np.count_nonzero(known[1][places[found]] == new[1][found])
    return places if agree > (1 + _tie(known[1], new[1])) / 2 * np.count_nonzero(found) else none


def _tie(known: Keys | Sketches, new: Keys | Sketches) -> float:
    """The chance that two different rows look the same."""
    pairs = sum(len(side) * (len(side) - 1.0) for side in (known, new))
    return min((_equal_pairs(known) + _equal_pairs(new) + 1) / max(pairs, 1), 0.999)


def _match_whole_file(known: Keys, file: Indices, new: Keys, places: Indices) -> None:
    """If all the rows of an earlier file are among the new ones, in any order, fill in `places`."""
    left, free = np.setdiff1d(file, places, assume_unique=False), np.flatnonzero(places < 0)
    if not 0 < len(left) <= len(free):
        return
    found = _places_of(_numbered(known[left]), _numbered(new[free]))
    singles = np.count_nonzero(np.unique(known[file], return_counts=True)[1] == 1)
    if found.min() >= 0 and (singles >= _FEWEST_SINGLES or len(file) == len(new)):
        places[free[found]] = left


def _equal_pairs(keys: Keys | Sketches) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts @ (counts - 1.0))


def _places_of(wanted: Keys | Hashes, among: Keys | Hashes) -> Indices:
    order = np.argsort(among, kind="stable")
    places = order[np.minimum(np.searchsorted(among[order], wanted), len(among) - 1)]
    return np.where(among[places] == wanted, places, -1)


def _runs(keys: Keys | Sketches, length: int) -> Hashes:
    """A hash of each run of `length` consecutive rows."""
    hashes = np.zeros(len(keys) - length + 1, np.uint64)
    for offset in range(length):
        hashes = scrambled(hashes ^ keys[offset : offset + len(hashes)], 0)
    return hashes


def _numbered(keys: Keys) -> Hashes:
    """Each key joined with how often it has occurred before, so that all differ."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys), np.uint64)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.asarray(keys.astype(np.uint64) << np.uint64(32) | earlier)
