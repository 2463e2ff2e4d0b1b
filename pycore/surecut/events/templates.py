"""Templates: what each class is expected to put in each bin. They are sums, so they add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices, finite_floats

# The quantities summed for a bin and class. Each variation appends its up and its down weight.
ROWS, WEIGHT, SQUARE, VARIED = range(4)


@dataclass(frozen=True, eq=False)
class Templates:
    """The expected number of events of each class in each bin, with its error and variations.

    Attributes
    ----------
    classes, variations
        Their names, in the order of the arrays.
    sums
        [bins, classes, quantities], after any leading axes such as replicates. The quantities are
        the rows, Σw, Σw², then each variation's Σw at plus and at minus one standard deviation.

    Examples
    --------
    >>> from surecut.events import Templates
    >>> Templates.of({"signal": [1.0, 9.0], "background": [90.0, 10.0]}).yields.sum(axis=1)
    array([91., 19.])
    """

    classes: tuple[str, ...]
    variations: tuple[str, ...]
    sums: Floats

    @classmethod
    def of(cls, yields: Mapping[str, Sequence[float]]) -> Self:
        """Templates that are known exactly, from each class's expected count in each bin."""
        expected = finite_floats(list(yields.values()), "yields", 2).T
        return cls(tuple(yields), (), np.dstack([expected > 0, expected, 0 * expected]))

    @property
    def n_bins(self) -> int:
        return int(self.sums.shape[-3])

    @property
    def rows(self) -> Floats:
        """The number of labelled events, [bins, classes]."""
        return self.sums[..., ROWS]

    @property
    def yields(self) -> Floats:
        """The expected number of events, [bins, classes]."""
        return self.sums[..., WEIGHT]

    @property
    def variances(self) -> Floats:
        """The variance of `yields` that comes from the labelled sample's finite size."""
        return self.sums[..., SQUARE]

    @property
    def up(self) -> Floats:
        """The yields with each variation at plus one standard deviation, [bins, classes, J]."""
        return self.sums[..., VARIED::2]

    @property
    def down(self) -> Floats:
        return self.sums[..., VARIED + 1 :: 2]

    @property
    def slopes(self) -> Floats:
        """The change of the yields per standard deviation of each variation."""
        return (self.up - self.down) / 2

    def __add__(self, other: Self) -> Self:
        return replace(self, sums=self.sums + other.sums)

    def merged(self, bins: Indices) -> Self:
        """The templates after bin i has gone into bin `bins[i]`."""
        return replace(self, sums=merge_sums(self.sums, bins, axis=-3))

    def with_variation(self, name: str, up: Floats, down: Floats) -> Self:
        """These templates and one more variation, given by its yields."""
        sums = np.concatenate([self.sums, up[..., None], down[..., None]], axis=-1)
        return replace(self, variations=(*self.variations, name), sums=sums)

    def checked_counts(self, counts: object) -> Floats:
        """`counts` as an array, if they can be the observed counts of these bins."""
        observed = finite_floats(counts, "counts", 1)
        if len(observed) != self.n_bins or observed.min() < 0:
            raise ContractError(
                f"counts must hold a number for each of the {self.n_bins} bins, none negative, "
                f"but it holds {len(observed)}, of which {np.sum(observed < 0)} are negative."
            )
        return observed

    def columns(self) -> dict[str, Any]:
        """A table with one row per bin and class, ready for `pandas.DataFrame`."""
        columns = {
            "bin": np.repeat(np.arange(self.n_bins), len(self.classes)),
            "class": list(self.classes) * self.n_bins,
            "yield": self.yields.ravel(),
            "error": np.sqrt(self.variances).ravel(),
            "events": self.rows.ravel().astype(np.int64),
            "effective_events": effective_events(self.yields, self.variances).ravel(),
        }
        for position, name in enumerate(self.variations):
            columns[f"{name}_up"] = self.up[..., position].ravel()
            columns[f"{name}_down"] = self.down[..., position].ravel()
        return columns


def effective_events(yields: Floats, variances: Floats) -> Floats:
    """(Σw)²/Σw²: how many unweighted events would give the same relative error."""
    counts: Floats = np.maximum(yields, 0) ** 2 / np.where(variances > 0, variances, np.inf)
    return counts


def merge_sums(sums: Floats, bins: Indices, axis: int = 0) -> Floats:
    """Add up the entries along `axis` that share a bin. No bin may be left without one."""
    order = np.argsort(bins, kind="stable")
    starts = np.flatnonzero(np.diff(bins[order], prepend=-1))
    merged: Floats = np.add.reduceat(np.take(sums, order, axis), starts, axis)
    return merged
