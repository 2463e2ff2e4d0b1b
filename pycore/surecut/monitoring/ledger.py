"""The outcomes that an audit has counted so far, and the verdict on each promise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from surecut.monitoring import seen
from surecut.monitoring.seen import Keys, Sketches
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.rulefile import Archive
from surecut.stats.promises import Promise, Rate
from surecut.stats.sequential import RateWatch, watch_rate

# Where a rule makes several promises, the headline's has this part of the level.
HEADLINE_SHARE = 0.8
_MOSTLY = 0.5
_UNCOUNTED, _KEPT, _FAILED = range(3)


class Batch(NamedTuple):
    """One file of labelled rows, as arrays.

    Attributes
    ----------
    keys, sketches, identifiers : array
        Hashes by which each row is recognised in a later file: of its score and time, of its
        rough score alone, and of its identifier, or 0 if it has none.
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
    sketches: Sketches
    identifiers: Keys
    labelled: Bools
    sequence: Indices
    groups: Keys | None = None
    days: Floats | None = None


class Entry(NamedTuple):
    """What became of a batch: its `counted` rows in order, and how many were passed over.

    `numbers` gives each of its rows' place among all the rows that the ledger knows. Of the
    `regrouped`, the `returning` are new rows of a group that an earlier file had.
    """

    counted: Indices
    numbers: Indices
    seen: int
    regrouped: int
    returning: int
    corrected: int

    @property
    def unchecked(self) -> bool:
        """Whether most new rows were passed over because their groups had been counted."""
        return self.returning > _MOSTLY * (len(self.counted) + self.regrouped)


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
    """Every row that an audit has seen, at a few bytes each, and no cell of any.

    Attributes
    ----------
    files, ends : tuple
        Each file's name, and the number of rows known once it was read.
    keys, sketches, identifiers, waiting : array
        For each row known: its hashes, and whether it may yet count.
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
    sketches: Sketches = field(default_factory=lambda: np.empty(0, np.uint8))
    identifiers: Keys = field(default_factory=lambda: np.empty(0, np.uint32))
    waiting: Bools = field(default_factory=lambda: np.empty(0, bool))
    groups: Keys = field(default_factory=lambda: np.empty(0, np.uint32))
    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    days: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def empty(cls, n_promises: int) -> Self:
        return cls(np.empty((n_promises, 0), np.uint8))

    def add(self, batch: Batch) -> tuple["Ledger", Entry]:
        """Count a batch's rows, but none that was counted before and none of a group that was.

        A row that was counted before takes the outcome that it has now.
        """
        numbers = self._places(batch)
        fresh = numbers < 0
        numbers[fresh] = len(self.keys) + np.arange(np.count_nonzero(fresh))
        waiting = np.append(self.waiting, np.ones(np.count_nonzero(fresh), bool))
        due = waiting[numbers] & batch.labelled
        groups = np.zeros(len(due), np.uint32) if batch.groups is None else batch.groups
        returning = np.isin(groups, self.groups)
        # These would still count if the audit were run again without groups.
        due &= fresh | ~returning
        waiting[numbers[due & ~returning]] = False
        counted = batch.sequence[(due & ~returning)[batch.sequence]]
        now = np.array([p.counted * (1 + p.failed) for p in batch.promises], np.uint8)
        outcomes, corrected = self._corrected(batch, numbers, now)
        days = np.full(len(counted), np.nan) if batch.days is None else batch.days[counted]
        ledger = Ledger(
            np.hstack([outcomes, now[:, counted]]),
            self.files + (batch.name,) * bool(fresh.any()),
            self.ends + (len(waiting),) * bool(fresh.any()),
            np.append(self.keys, batch.keys[fresh]),
            np.append(self.sketches, batch.sketches[fresh]),
            np.append(self.identifiers, batch.identifiers[fresh]),
            waiting,
            np.setdiff1d(np.append(self.groups, groups[counted]), np.zeros(1, np.uint32)),
            np.append(self.rows, numbers[counted]),
            np.append(self.days, np.nan_to_num(days, nan=np.inf)),
        )
        return ledger, Entry(
            counted,
            numbers,
            seen=int(np.count_nonzero(batch.labelled & ~due)),
            regrouped=int(np.count_nonzero(due)) - len(counted),
            returning=int(np.count_nonzero(due & returning)),
            corrected=corrected,
        )

    def _places(self, batch: Batch) -> Indices:
        """Each row's place among those known, or -1. The surest sign comes first."""
        named = seen.places_by_identifier(
            (self.identifiers, self.sketches), (batch.identifiers, batch.sketches)
        )
        exact = seen.earlier_places(self.keys, self.ends, batch.keys)
        rough = seen.places_by_sketch(self.sketches, batch.sketches)
        places = self._on_the_same_days(named, batch.days)
        for found in (exact, self._on_the_same_days(rough, batch.days)):
            places = np.where((places < 0) & ~np.isin(found, places), found, places)
        return places

    def _on_the_same_days(self, places: Indices, days: Floats | None) -> Indices:
        """No places if most dates disagree: one product may get the same forecast every week."""
        if days is None:
            return places
        known = np.full(len(self.keys) + 1, np.inf)
        known[self.rows] = self.days
        dated = np.isfinite(known[places])
        moved = np.count_nonzero(dated & (known[places] != days))
        return np.full_like(places, -1) if moved > _MOSTLY * np.count_nonzero(dated) else places

    def _corrected(
        self, batch: Batch, numbers: Indices, now: NDArray[np.uint8]
    ) -> tuple[NDArray[np.uint8], int]:
        """The outcomes as the batch has them `now`, and the number of rows that have changed."""
        steps = np.full(len(self.keys) + len(numbers), -1)
        steps[self.rows] = np.arange(len(self.rows))
        # Rows that look the same may have been taken for each other.
        _, alike, counts = np.unique(
            batch.keys ^ batch.identifiers, return_inverse=True, return_counts=True
        )
        rows = np.flatnonzero((steps[numbers] >= 0) & batch.labelled & (counts[alike] == 1))
        outcomes, at = self.outcomes.copy(), steps[numbers[rows]]
        outcomes[:, at] = now[:, rows]
        return outcomes, int(np.count_nonzero((outcomes != self.outcomes).any(axis=0)))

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

    def place_of(self, step: int) -> tuple[str, int]:
        """The step's file, and its row among those that were new in that file."""
        at = int(np.searchsorted(self.ends, self.rows[step], "right"))
        return self.files[at], int(self.rows[step]) - (0, *self.ends)[at]

    def pack(self) -> Archive:
        arrays: dict[str, NDArray[Any]] = {
            "outcomes": self.outcomes,
            "keys": self.keys,
            "sketches": self.sketches,
            "identifiers": self.identifiers,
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
        sketches = archive.arrays.get("sketches", np.zeros(known, np.uint8))
        identifiers = archive.arrays.get("identifiers", np.zeros(known, np.uint32))
        hashes = (
            all(each.dtype == np.uint32 and each.ndim == 1 for each in (keys, groups, identifiers))
            and sketches.dtype == np.uint8
            and sketches.shape == identifiers.shape == keys.shape
        )
        bounds = np.array([0, *ends])
        in_order = len(files) == len(ends) and (np.diff(bounds) > 0).all() and bounds[-1] == known
        if not (hashes and in_order and ((rows >= 0) & (rows < known)).all()):
            raise archive.damaged("its rows do not add up")
        waiting = archive.indices("waiting", known, below=2) == 1
        days = archive.floats("days", counted, infinite=True)
        return cls(outcomes, files, ends, keys, sketches, identifiers, waiting, groups, rows, days)
