"""Walking many rows down many trees at once, with as few array operations a level as can be."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Bools, Floats, Indices

LEVELS_BETWEEN_CHECKS = 4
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
    left: Indices
    limits: NDArray[np.float32]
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
        limits = _rounded_down(np.append(thresholds, np.inf))[splits]
        left = np.where(is_split, 2 * nodes, slots)
        steps = (left.astype(np.int64) << 32) + (2**32 - 1 - _keys(limits))
        starts, leaves = slots[children.size :], nodes - len(thresholds)
        return cls(columns, starts, places[splits], left, limits, steps, is_split, leaves)

    def keys(self, inputs: NDArray[np.float32]) -> NDArray[np.int64]:
        """What `reached` takes for `inputs` [rows, columns]. NaN exceeds no threshold."""
        return _keys(np.fmax(inputs, -np.inf))

    def reached(self, starts: Indices, keys: NDArray[np.int64]) -> Indices:
        """The leaf that each row reaches from each of the slots `starts`, [trees, rows]."""
        reached = slots = starts.ravel()
        row_starts = np.tile(np.arange(0, keys.size, keys.shape[1]), len(starts))
        paths, cells = None, keys.ravel()
        while len(slots):
            # No index is out of range, and "wrap" is the mode that checks them fastest.
            for _ in range(LEVELS_BETWEEN_CHECKS):
                places = self.places.take(slots, mode="wrap")
                places += row_starts
                sums = self.steps.take(slots, mode="wrap")
                sums += cells.take(places, mode="wrap")
                sums >>= 32
                slots = sums.astype(np.intp, copy=False)
            going = self.is_split.take(slots, mode="wrap")
            if np.count_nonzero(going) <= STILL_GOING * len(slots):
                kept = going.nonzero()[0]
                if paths is None:
                    reached, paths = slots, kept
                else:
                    reached[paths], paths = slots, paths.take(kept)
                slots, row_starts = slots.take(kept), row_starts.take(kept)
        return self.leaves.take(reached).reshape(starts.shape)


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
