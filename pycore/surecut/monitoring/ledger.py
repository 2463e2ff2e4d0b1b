"""The outcomes that an audit has counted so far, and the verdict on each promise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surecut.monitoring.seen import Keys, earlier_places
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive
from surecut.stats.promises import Promise, Rate
from surecut.stats.sequential import RateWatch, watch_rate

# Where a rule makes several promises, the headline's has this part of the level.
HEADLINE_SHARE = 0.8
_UNCOUNTED, _KEPT, _FAILED = range(3)


class Batch(NamedTuple):
    """One file of labelled rows, as arrays.

    Attributes
    ----------
    keys : array
        A hash of each row, by which it is recognised in a later file.
    labelled : array of bool
    sequence : array of int
        The rows that may count, in the order in which to count them: one for each group.
    groups : array or None
        A hash of each row's group, or 0 for a row that has none.
    days : array of float or None
        Each row's day since 1970.
    """

    name: str
    promises: Sequence[Promise]
    keys: Keys
    labelled: Bools
    sequence: Indices
    groups: Keys | None = None
    days: Floats | None = None


class Entry(NamedTuple):
    """What became of a batch: its `counted` rows in order, and how many were passed over.

    `numbers` gives each of its rows' place among all the rows that the ledger knows.
    """

    counted: Indices
    numbers: Indices
    seen: int
    regrouped: int


class Verdict(NamedTuple):
    """One promise's test. `steps` are the ledger's places of the outcomes that `watch` saw."""

    steps: Indices
    failed: Bools
    watch: RateWatch
    level: float

    def rate(self, start: int = 0) -> Rate:
        return Rate(int(self.failed[start:].sum()), len(self.failed[start:]))


@dataclass(frozen=True, eq=False)
class Ledger:
    """Every row that an audit has seen, at about five bytes each, and no cell of any.

    Attributes
    ----------
    files, ends : tuple
        Each file's name, and the number of rows known once it was read.
    keys, waiting : array
        For each row known: its hash, and whether it still has no label.
    groups : array
        The hashes of the groups that have been counted.
    rows, days, outcomes : array
        For each row counted, in order: its place in `keys`, its day (infinite if unknown), and
        for each promise whether it was not about that row, kept or failed.
    """

    outcomes: NDArray[np.uint8]
    files: tuple[str, ...] = ()
    ends: tuple[int, ...] = ()
    keys: Keys = field(default_factory=lambda: np.empty(0, np.uint32))
    waiting: Bools = field(default_factory=lambda: np.empty(0, bool))
    groups: Keys = field(default_factory=lambda: np.empty(0, np.uint32))
    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    days: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def empty(cls, n_promises: int) -> Self:
        return cls(np.empty((n_promises, 0), np.uint8))

    def add(self, batch: Batch) -> tuple["Ledger", Entry]:
        """Count a batch's rows, but none that was counted before and none of a group that was."""
        numbers = earlier_places(self.keys, self.ends, batch.keys)
        fresh = numbers < 0
        numbers[fresh] = len(self.keys) + np.arange(np.count_nonzero(fresh))
        waiting = np.append(self.waiting, np.ones(np.count_nonzero(fresh), bool))
        due = waiting[numbers] & batch.labelled
        waiting[numbers[due]] = False
        counted, groups = batch.sequence[due[batch.sequence]], self.groups
        if batch.groups is not None:
            counted = counted[~np.isin(batch.groups[counted], groups)]
            groups = np.setdiff1d(np.append(groups, batch.groups[counted]), np.zeros(1, np.uint32))
        outcomes = [(p.counted * (1 + p.failed))[counted].astype(np.uint8) for p in batch.promises]
        days = np.full(len(counted), np.nan) if batch.days is None else batch.days[counted]
        ledger = Ledger(
            np.hstack([self.outcomes, outcomes]),
            self.files + (batch.name,) * bool(fresh.any()),
            self.ends + (len(waiting),) * bool(fresh.any()),
            np.append(self.keys, batch.keys[fresh]),
            waiting,
            groups,
            np.append(self.rows, numbers[counted]),
            np.append(self.days, np.nan_to_num(days, nan=np.inf)),
        )
        seen = int(np.count_nonzero(batch.labelled & ~due))
        return ledger, Entry(counted, numbers, seen, int(np.count_nonzero(due)) - len(counted))

    def verdicts(self, limits: Sequence[float], level: float) -> list[Verdict]:
        """Test each promise. Their parts add up to `level`, however their outcomes are related."""
        others = len(limits) - 1
        shares = [HEADLINE_SHARE, *[(1 - HEADLINE_SHARE) / others] * others] if others else [1.0]
        found = []
        for outcomes, limit, share in zip(self.outcomes, limits, shares, strict=True):
            steps = np.flatnonzero(outcomes != _UNCOUNTED)
            failed, part = outcomes[steps] == _FAILED, level * share
            found.append(Verdict(steps, failed, watch_rate(failed, limit, part), part))
        return found

    def file_of(self, step: int) -> str:
        """The file that first held the row which was counted at this step."""
        return self.files[int(np.searchsorted(self.ends, self.rows[step], "right"))]

    def pack(self) -> Archive:
        arrays: dict[str, NDArray[Any]] = {
            "outcomes": self.outcomes,
            "keys": self.keys,
            "waiting": self.waiting.astype(np.uint8),
            "groups": self.groups,
            # Rows mostly count in their own order, and equal steps pack to nearly nothing.
            "row_steps": np.diff(self.rows, prepend=0),
            "days": self.days,
        }
        return Archive("ledger", {"files": self.files, "ends": self.ends}, arrays, version=2)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        files, ends = archive.texts("files"), tuple(map(int, archive.manifest["ends"]))
        keys, groups = archive.arrays["keys"], archive.arrays["groups"]
        outcomes = archive.indices("outcomes", None, None, below=_FAILED + 1).astype(np.uint8)
        known, counted = len(keys), outcomes.shape[1]
        rows = np.cumsum(archive.indices("row_steps", counted, least=-known, below=known))
        hashes = all(each.dtype == np.uint32 and each.ndim == 1 for each in (keys, groups))
        bounds = np.array([0, *ends])
        in_order = len(files) == len(ends) and (np.diff(bounds) > 0).all() and bounds[-1] == known
        if not (hashes and in_order and ((rows >= 0) & (rows < known)).all()):
            raise archive.damaged("its rows do not add up")
        waiting = archive.indices("waiting", known, below=2) == 1
        days = archive.floats("days", counted, infinite=True)
        return cls(outcomes, files, ends, keys, waiting, groups, rows, days)
