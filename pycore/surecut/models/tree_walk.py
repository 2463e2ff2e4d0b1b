"""Walking many rows down many trees at once, with as few array operations a level as can be."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Bools, Floats, Indices

LEVELS_BETWEEN_CHECKS = 3
# Paths that have reached a leaf are set aside once no more than this share of them is still going.
STILL_GOING = 0.6


@dataclass(frozen=True, eq=False)
class Walk:
    """Trees as tables over slots. The children of split i lie in slots 2i and 2i + 1.

    A slot's entry in `steps` is the slot of its left child, above 32 bits that hold how far its
    threshold is below the largest key. Adding a value's key carries into the upper bits just when
    the value exceeds the threshold, so one sum both compares and chooses. A leaf leads to itself.
    """

    columns: Indices
    roots: Indices
    places: Indices
    steps: NDArray[np.int64]
    is_split: Bools
    leaves: Indices

    @classmethod
    def of(cls, roots: Indices, features: Indices, thresholds: Floats, children: Indices) -> Self:
        """From the arrays of `Trees`."""
        nodes = np.append(children, roots).astype(np.intp)
        is_split, slots = nodes < len(thresholds), np.arange(len(nodes))
        splits = np.minimum(nodes, len(thresholds))
        columns, places = np.unique(np.append(features, 0), return_inverse=True)
        limits = _keys(_rounded_down(np.append(thresholds, np.inf)))[splits]
        steps = (np.where(is_split, 2 * nodes, slots).astype(np.int64) << 32) + (2**32 - 1 - limits)
        leaves = nodes - len(thresholds)
        return cls(columns, slots[children.size :], places[splits], steps, is_split, leaves)

    def keys(self, inputs: NDArray[np.float32]) -> NDArray[np.int64]:
        """What `reached` takes for `inputs` [rows, columns]. NaN exceeds no threshold."""
        return _keys(np.fmax(inputs, -np.inf))

    def reached(self, trees: slice, keys: NDArray[np.int64]) -> Indices:
        """The leaf that each row reaches in each of these trees, [trees, rows]."""
        roots, cells = self.roots[trees], keys.ravel()
        reached = slots = np.repeat(roots, len(keys))
        row_starts = np.tile(np.arange(0, keys.size, keys.shape[1]), len(roots))
        paths = np.arange(len(slots))
        while len(paths):
            # No index is out of range, and "wrap" is the mode that checks them fastest.
            for _ in range(LEVELS_BETWEEN_CHECKS):
                places = self.places.take(slots, mode="wrap")
                places += row_starts
                sums = self.steps.take(slots, mode="wrap")
                sums += cells.take(places, mode="wrap")
                sums >>= 32
                slots = sums.astype(np.intp, copy=False)
            going = self.is_split.take(slots, mode="wrap")
            if np.count_nonzero(going) <= STILL_GOING * len(paths):
                reached[paths] = slots
                kept = np.flatnonzero(going)
                paths, slots, row_starts = paths.take(kept), slots.take(kept), row_starts.take(kept)
        return self.leaves.take(reached).reshape(len(roots), -1)


def _keys(values: NDArray[np.float32]) -> NDArray[np.int64]:
    """Whole numbers in the order of `values`, and less than 2³² apart."""
    # Adding zero turns −0.0 into 0.0.
    bits = (values + np.float32(0)).view(np.int32)
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return bits.astype(np.int64)


def _rounded_down(thresholds: Floats) -> NDArray[np.float32]:
    """A single-precision value exceeds these just when it exceeds the `thresholds`."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        return np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
