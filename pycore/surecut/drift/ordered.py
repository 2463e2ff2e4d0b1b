"""Two-sample tests for rows in time order, whose p-values allow for the design effect."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from surecut.drift.serial import (
    DesignEffect,
    design_effect,
    is_dependent,
    is_locally_dependent,
)
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.tails import normal_quantile

# A run of batches counts against the last one only if that is itself this unusual.
_SUSPECT = 0.1
_GRID = 1_024
_CATEGORIES_MEASURED = 4
_FEWEST_OF_A_CATEGORY = 8


@dataclass(frozen=True, eq=False)
class Stretches:
    """A column's values in the reference and in a batch. `ordered` says whose are in time order."""

    reference: Floats
    batch: Floats
    ordered: tuple[bool, bool]

    @classmethod
    def of_numbers(
        cls, reference: Floats, batch: Floats, ordered: tuple[bool, bool]
    ) -> Self | None:
        """None if the rows may be taken as independent."""
        in_time = ordered[0] and not _is_sorted(reference), ordered[1] and not _is_sorted(batch)
        found = in_time[0] and any(map(is_dependent, _level_and_spread(reference)))
        found = found or (in_time[1] and is_locally_dependent(next(_level_and_spread(batch))))
        return cls(reference, batch, in_time) if found else None

    @classmethod
    def of_codes(cls, reference: Floats, batch: Floats, ordered: tuple[bool, bool]) -> Self | None:
        """The same for categories."""
        in_time = ordered[0] and not _is_grouped(reference), ordered[1] and not _is_grouped(batch)
        found = in_time[0] and any(
            is_dependent((reference == code) * 1.0) for code in _commonest(reference)
        )
        found = found or (
            in_time[1]
            and any(is_locally_dependent((batch == code) * 1.0) for code in _commonest(batch))
        )
        return cls(reference, batch, in_time) if found else None

    def numbers_p(self, earlier: Floats) -> float:
        """A p-value for a change of level or spread, by Bonferroni's inequality over its parts.

        A slow series says little in one batch, so the level is also tested together with `earlier`,
        the values of the few batches before this one.
        """
        level, effect = self._level_p(self.batch)
        low, high = np.quantile(self.reference, [0.25, 0.75], method="lower")
        inside = [(side >= low) & (side <= high) for side in (self.reference, self.batch)]
        counts = inside[0].sum(keepdims=True), inside[1].sum(keepdims=True)
        root = _likelihood_root(*counts, len(self.reference), len(self.batch))
        spread = max(effect, self._effect(inside[0] * 1.0, inside[1] * 1.0)).p(root[0])
        parts = [level / 0.4, spread / 0.1, effect.p(self._leap()) / 0.1]
        if len(earlier) and level < _SUSPECT:
            parts.append(self._level_p(np.concatenate([earlier, self.batch]))[0] / 0.4)
        return min(*parts, 1.0)

    def tail_p(self, p: float, tail: float) -> float:
        """A one-sided `p` for independent rows, over the design effect of the level or the tail.

        `tail` is its share of the rows, negative for the lowest.
        """
        z = -float(normal_quantile(max(p, 1e-300)))
        scores = _normal_scores(self.reference, self.batch)
        edge = -float(normal_quantile(abs(tail)))
        beyond = (np.maximum(np.sign(tail) * side - edge, 0) for side in scores)
        return max(self._effect(*scores), self._effect(*beyond)).p(z) / 2 if z > 0 else 1.0

    def codes_p(self) -> float:
        """Each category's likelihood-ratio test over the design effect (Rao and Scott, 1981)."""
        old, new = self.reference.astype(np.intp), self.batch.astype(np.intp)
        codes = {*_commonest(self.reference), *_commonest(self.batch)}
        effect = max(self._effect((old == code) * 1.0, (new == code) * 1.0) for code in codes)
        span = max(old.max(), new.max()) + 1
        counts = np.bincount(old, minlength=span), np.bincount(new, minlength=span)
        present = np.count_nonzero(counts[0] + counts[1])
        root = _likelihood_root(*counts, len(old), len(new)).max()
        return min(effect.p(root) * (present if present > 2 else 1), 1.0)

    def _level_p(self, batch: Floats) -> tuple[float, DesignEffect]:
        """Van der Waerden's test. A series of rare bursts needs the larger of the two variances."""
        old, new = _normal_scores(self.reference, batch)
        effect = self._effect(old, new)
        deviation = max(old.std(), new.std()) if np.ptp(old) else np.concatenate([old, new]).std()
        error = deviation * np.sqrt(1 / len(old) + 1 / len(new))
        return (effect.p((new.mean() - old.mean()) / error) if error else 1.0), effect

    def _leap(self) -> float:
        """The shift of the median in ranges of the reference. Ranks cannot tell how far it went."""
        old, new = self.reference / 4, self.batch / 4
        shift, span = abs(float(np.median(new) - np.median(old))), float(np.ptp(old))
        return min(shift / span, 1e9) / np.sqrt(1 / len(old) + 1 / len(new)) if span else 0.0

    def _effect(self, reference: Floats, batch: Floats) -> DesignEffect:
        return design_effect(
            reference if self.ordered[0] else None,
            batch if self.ordered[1] else np.zeros(len(batch)),
            len(reference),
        )


def _is_sorted(values: Floats) -> bool:
    """A table that was sorted by a column says nothing of that column's course in time."""
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _is_grouped(codes: Floats) -> bool:
    runs = 1 + np.count_nonzero(codes[1:] != codes[:-1])
    return bool(runs <= codes.max() + 1 and runs == len(np.unique(codes)))


def _level_and_spread(values: Floats) -> Iterator[Floats]:
    """The values with their outer 2% pulled in, and then their distance from the middle."""
    sample = np.sort(values[:: len(values) // 2_000 + 1])
    low, middle, high = sample[np.multiply([0.02, 0.5, 0.98], len(sample)).astype(np.intp)]
    scale = max(abs(low), abs(high)) or 1.0
    level = np.clip(values, low, high) / scale - middle / scale
    yield level
    yield np.abs(level)


def _commonest(codes: Floats) -> list[int]:
    counts = np.bincount(codes.astype(np.intp))
    # The second of two categories only mirrors the first.
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) - 1]
    rarer = np.minimum(counts, len(codes) - counts)
    return [
        int(code) for code in order[:_CATEGORIES_MEASURED] if rarer[code] >= _FEWEST_OF_A_CATEGORY
    ]


def _normal_scores(reference: Floats, batch: Floats) -> tuple[Floats, Floats]:
    pooled = np.concatenate([reference, batch])
    _, places, counts = np.unique(pooled, return_inverse=True, return_counts=True)
    midranks = (np.cumsum(counts) - counts / 2) / len(pooled)
    scores = np.interp(midranks, *_normal_grid())[places]
    return scores[: len(reference)], scores[len(reference) :]


@cache
def _normal_grid() -> tuple[Floats, Floats]:
    shares = (np.arange(_GRID) + 0.5) / _GRID
    return shares, normal_quantile(shares)


def _likelihood_root(old: Indices, new: Indices, n_old: int, n_new: int) -> Floats:
    """√G for each of several 2 × 2 tables, given as the counts of one outcome."""
    observed = np.array([old, n_old - old, new, n_new - new], np.float64)
    rate = (old + new) / (n_old + n_new)
    expected = np.array([n_old * rate, n_old * (1 - rate), n_new * rate, n_new * (1 - rate)])
    ratio = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return np.asarray(np.sqrt(np.maximum(2 * (observed * np.log(ratio)).sum(axis=0), 0)))
