"""Which rows calibrate, certify and test. A row does more than one wherever that is valid.

The staircase covers every cut on a score that was fixed beforehand. A calibrator that keeps the
order of the confidences only renames those cuts, so it may see the rows that certify. Test rows
take no part in the promise, so they certify too, and are judged by cuts found without them.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Bools, Indices
from surecut.stats.splits import Design, count_groups, latest_rows, random_split, split_rows

FOLDS = 10
FEWEST_ROWS = 3
# Past this many rows, or scores, one fold of a fifth measures the rule well enough.
_MANY_ROWS, _MANY_CELLS = 20_000, 2_000_000


class Fold(NamedTuple):
    """Positions among the test rows, and which of the certifying rows find the cuts for them."""

    judged: Indices
    used: Bools


class Split(NamedTuple):
    """Sorted, non-empty sets of rows. Those that certify are independent of each other.

    The rows that calibrate are either those that certify, or apart from them. The rows that test
    are either among those that certify, or apart from them.
    """

    calibrate: Indices
    certify: Indices
    test: Indices

    @classmethod
    def of(
        cls,
        n_rows: int,
        calibrate: float,
        test: float,
        seed: int,
        design: Design,
        *,
        width: int = 2,
        latest: float = 0.2,
    ) -> Self:
        """Set aside these shares of the rows or, where there are any, of the groups.

        With a share of 0, a part has rows of its own only if the user's split marks some. If the
        rows have a time, the `latest` share of those that certify is then the test. `width` is the
        number of classes.
        """
        if calibrate + test >= 1:
            raise ContractError(
                f"calibrate_share and test_share add up to {calibrate + test:g}, which leaves no "
                "rows to certify with. Lower one of them.",
                setting="test_share",
            )
        parts = _parts_apart(n_rows, [calibrate, 1 - calibrate - test, test], seed, design)
        count = count_groups(design.groups, n_rows)
        if count < FEWEST_ROWS or 1 not in parts or not all(map(len, parts.values())):
            noun = "rows" if design.groups is None else "groups"
            raise RefusalError(
                f"It takes at least {FEWEST_ROWS} {noun} to calibrate, certify and test, and a few "
                f"hundred to certify a low risk, but these data have {count}. Add labelled {noun}."
            )
        certify = parts[1]
        if 2 not in parts:
            parts[2] = _tested(certify, design, latest, width, np.random.default_rng(seed))
        return cls(parts.get(0, certify), certify, parts[2])

    @property
    def shares_calibration(self) -> bool:
        """Whether the rows that certify also calibrate."""
        return bool(np.array_equal(self.calibrate, self.certify))

    @property
    def is_cross_fitted(self) -> bool:
        """Whether the test rows also certify."""
        return bool((self.certify == self.test[0]).any())

    def folds(self, count: int = FOLDS) -> list[Fold]:
        """The test rows in `count` folds if they are all the certifying rows, and else in one."""
        n, everything = len(self.certify), np.arange(len(self.test))
        if not self.is_cross_fitted:
            return [Fold(everything, np.ones(n, bool))]
        places, pieces = np.searchsorted(self.certify, self.test), [everything]
        if len(self.test) == n:
            pieces = random_split(n, [1] * min(count, n), np.random.default_rng(0))
        return [Fold(piece, np.bincount(places[piece], minlength=n) == 0) for piece in pieces]


def calibrating_share(format: ScoreFormat, calibration: str, abstention: str) -> float:
    """The share of the rows that this calibrator must have to itself.

    The grid covers only its own fixed cuts, and any calibrator moves those along the score.
    """
    if calibration == "none" or (format.keeps_order(calibration) and abstention != "grid"):
        return 0.0
    return 0.1 if calibration == "temperature" else 0.2


def _parts_apart(n_rows: int, shares: list[float], seed: int, design: Design) -> dict[int, Indices]:
    """The parts that have rows of their own, by their position in `Split`."""
    own, allowed = np.array(shares) > 0, design.allowed
    if allowed is not None:
        allowed = allowed & (own | ~allowed[:, [1]])
        own = np.asarray(allowed.any(axis=0))
        allowed = allowed[:, own]
    design = replace(design, time=design.time if own[2] else None, allowed=allowed)
    kept = np.flatnonzero(own).tolist()
    sizes = [max(shares[part], 1e-9) for part in kept]
    parts = split_rows(n_rows, sizes, seed, design, fitting=int(own[0]))
    return dict(zip(kept, parts, strict=True))


def _tested(
    rows: Indices, design: Design, latest: float, width: int, rng: np.random.Generator
) -> Indices:
    if design.time is not None:
        return rows[latest_rows(design.time[rows], latest, rng, None)[0]]
    if len(rows) > _MANY_ROWS or len(rows) * width > _MANY_CELLS:
        return rows[random_split(len(rows), [1, 4], rng)[0]]
    return rows
