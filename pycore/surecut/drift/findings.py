"""What one test found, with a summary of both samples that is small enough to draw."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from surecut.numerics.arrays import Floats

Aspect: TypeAlias = Literal[
    "values", "categories", "missing", "length", "vocabulary", "confidence", "predictions"
]

_BINS = 20
_MOST_BARS = 10


@dataclass(frozen=True, eq=False)
class Spread:
    """Two sets of numbers. Each array's first row is the reference's and its second the batch's.

    `shares` [2, bins] fall between `edges`, the outer bins taking in the outliers. The samples
    differ most at `cut`, and `above` gives each one's share of values beyond it.
    """

    edges: Floats
    shares: Floats
    means: Floats
    cut: float
    above: Floats

    @classmethod
    def of(cls, reference: Floats, batch: Floats) -> Self:
        samples = np.sort(reference), np.sort(batch)
        marks = np.unique(
            [np.quantile(s, np.arange(1, 100) / 100, method="lower") for s in samples]
        )
        beyond = np.array([1 - np.searchsorted(s, marks, "right") / len(s) for s in samples])
        widest = np.argmax(np.abs(beyond[0] - beyond[1]))
        edges = _edges(marks)
        counts = [
            np.diff(np.searchsorted(s, edges[1:-1]), prepend=0, append=len(s)) for s in samples
        ]
        shares = np.array([count / count.sum() for count in counts])
        means = np.array([np.sum(sample / len(sample)) for sample in samples])
        return cls(edges, shares, means, float(marks[widest]), beyond[:, widest])


@dataclass(frozen=True, eq=False)
class Shares:
    """The categories that moved most, in that order, and their `shares` [2, categories]."""

    names: tuple[str, ...]
    shares: Floats

    @classmethod
    def of(cls, names: tuple[str, ...], counts: Floats) -> Self:
        shares = counts / counts.sum(axis=1, keepdims=True)
        order = np.argsort(-np.abs(shares[1] - shares[0]).round(12), kind="stable")
        shown = order[counts.sum(axis=0)[order] > 0][:_MOST_BARS]
        return cls(tuple(names[place] for place in shown), shares[:, shown])


@dataclass(frozen=True, eq=False)
class Finding:
    """One test of one `aspect` of a column.

    `effect` is the share of rows that would have to change for the samples to agree: the KS or
    total-variation distance. `adjusted_p` allows for every other test of the same batch. `new`
    lists the commonest categories or words that the reference lacks.
    """

    column: str
    aspect: Aspect
    effect: float
    p: float
    summary: Spread | Shares
    new: tuple[str, ...] = ()
    adjusted_p: float = 1.0


def _edges(marks: Floats) -> Floats:
    low, high = marks[0], marks[-1]
    if not (marks % 1).any() and high / 2 - low / 2 < 1e6:
        # Bins that hold unequal numbers of whole numbers would draw a comb.
        width = (high - low) // _BINS + 1
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    fractions = np.linspace(0, 1, _BINS + 1)
    return np.maximum.accumulate(low * (1 - fractions) + high * fractions)
