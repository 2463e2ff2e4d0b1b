"""What a rule promises, measured on labelled rows. `audit`, `recertify` and `predict` read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from surecut.numerics.arrays import Bools, Indices
from surecut.numerics.tails import clopper_pearson_lower, clopper_pearson_upper

if TYPE_CHECKING:
    from surecut.tables import Column, Table

Measure: TypeAlias = Literal["error", "coverage", "recall", "fpr", "precision"]


class Rate(NamedTuple):
    """`failed` out of `counted` rows.

    Examples
    --------
    >>> rate = Rate(failed=12, counted=200)
    >>> rate.share, [round(end, 3) for end in rate.interval()]
    (0.06, [0.031, 0.102])
    """

    failed: int
    counted: int

    @property
    def share(self) -> float:
        """NaN if no row counted."""
        return self.failed / self.counted if self.counted else np.nan

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The exact two-sided interval of Clopper and Pearson (1934)."""
        tail = (1 - confidence) / 2
        return float(clopper_pearson_lower(*self, tail)), float(clopper_pearson_upper(*self, tail))


@dataclass(frozen=True, eq=False)
class Promise:
    """One promise on labelled rows: in the long run, at most `limit` of the counted rows fail.

    Attributes
    ----------
    measure : {"error", "coverage", "recall", "fpr", "precision"}
        The promise's name. Coverage, recall and precision are shown as one minus the failure rate.
    limit : float
        The failure rate that this very rule stays within, with its stated confidence. A coverage
        that holds only on average over calibration sets gives the lower end of its range here.
    counted, failed : array of bool, one for each row
        The rows that the promise is about, such as those answered, and those that broke it.
        `failed` is read only where `counted`.
    rows : str
        What a counted row is called, in the singular: "answer", "label set", "accepted pair".
    scope : str
        Empty, or the part of the rows that has a promise of its own: "class 'cat'".
    parts : mapping of str to array
        Ways to divide the rows in search of the fault: each row's "predicted class", for one.
    """

    measure: Measure
    limit: float
    counted: Bools
    failed: Bools
    rows: str
    scope: str = ""
    parts: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def rate(self, rows: Indices | slice = slice(None)) -> Rate:
        """The failures among all counted rows, or among those of `rows`."""
        counted = self.counted[rows]
        return Rate(
            int(np.count_nonzero(self.failed[rows] & counted)), int(np.count_nonzero(counted))
        )


@runtime_checkable
class Promising(Protocol):
    """A rule that makes promises."""

    def promises(self, table: "Table", truth: "Column") -> list[Promise]:
        """Each promise on these rows, the headline's first. The list is the same for any rows.

        A row whose truth is blank never counts. A truth that the rule does not know, such as a new
        class, counts as a failure. A rule that certified nothing leaves that promise out.
        """
