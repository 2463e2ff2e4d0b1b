"""What one test found, with a summary of both samples that is small enough to draw."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from surecut.drift.encoded import is_hidden
from surecut.numerics.arrays import Floats

Aspect: TypeAlias = Literal[
    "values", "categories", "missing", "length", "vocabulary", "low values", "high values",
    "confidence", "doubt", "score", "predictions", "abstain",
]  # fmt: skip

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
    def of(cls, reference: Floats, batch: Floats, tail: float = 0) -> Self:
        """With `tail`, the cut lies in that share of the highest values, or lowest if < 0."""
        samples = np.sort(reference), np.sort(batch)
        marks = np.unique(
            [s[(np.arange(1, 100) / 100 * (len(s) - 1)).astype(int)] for s in samples]
        )
        beyond = np.array([1 - np.searchsorted(s, marks, "right") / len(s) for s in samples])
        gaps = np.abs(beyond[0] - beyond[1])
        if tail:
            outside = (beyond[0] if tail > 0 else 1 - beyond[0]) > abs(tail)
            gaps = np.sign(tail) * (beyond[1] - beyond[0]) - 2 * outside
        widest = np.argmax(gaps)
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
        written = (f"old value {at + 1}" if is_hidden(names[at]) else names[at] for at in shown)
        return cls(tuple(written), shares[:, shown])


@dataclass(frozen=True, eq=False)
class Comparison:
    """One test of one aspect of a column, or of a rule's output.

    Attributes
    ----------
    column : str
        Empty for a rule's output.
    aspect : str
        What was compared, such as "values", "missing" or "low values". "doubt" is the lowest
        fifth of a model's confidence.
    effect : float
        The share of rows that would have to change for the samples to agree: the
        Kolmogorov–Smirnov or total-variation distance.
    p, adjusted_p : float
        The test's own p-value, and one that allows for every other test of the same batch.
    summary : Spread or Shares
        Both samples, small enough to draw.
    new : tuple of str
        The commonest categories or words that the reference lacks.
    serial : bool
        Whether neighbouring rows were found to be related, which `p` then allows for.
    """

    column: str
    aspect: Aspect
    effect: float
    p: float
    summary: Spread | Shares
    new: tuple[str, ...] = ()
    serial: bool = False
    adjusted_p: float = 1.0


@dataclass(frozen=True)
class Fault:
    """A sign of a broken feed, which raises the alarm without a test.

    `problem` is "lost" for a column that the batch lacks, "stray" for words or infinities among
    numbers, "stuck" for a long run of one number, "undated" for rows without a date, "silent" for a
    long time without rows, "empty" for a batch of none, and "refused" if a rule cannot take the
    batch. `rows` counts the cells. `detail` quotes the first of them, or the refusal, or gives the
    days of the silence.
    """

    column: str
    problem: Literal["lost", "stray", "stuck", "undated", "silent", "empty", "refused"]
    rows: int = 0
    detail: str = ""


def _edges(marks: Floats) -> Floats:
    low, high = marks[0], marks[-1]
    if not (marks % 1).any() and high / 2 - low / 2 < 1e6:
        # Bins that hold unequal numbers of whole numbers would draw a comb.
        width = (high - low) // _BINS + 1
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    fractions = np.linspace(0, 1, _BINS + 1)
    return np.maximum.accumulate(low * (1 - fractions) + high * fractions)
