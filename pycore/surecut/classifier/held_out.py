"""Labelled scores, and their division into rows that calibrate, certify and test."""

from typing import NamedTuple, Self

import numpy as np

from surecut.classifier.rule import Segments
from surecut.classifier.scores import ScoreFormat
from surecut.errors import ContractError, RefusalError
from surecut.numerics.arrays import Floats, Indices
from surecut.stats.splits import one_per_group, random_split
from surecut.tables import Column

MAX_SEGMENTS = 1_000


class LabelledScores(NamedTuple):
    """Checked `values` in the given format, and each row's true class as a position in it."""

    format: ScoreFormat
    values: Floats
    labels: Indices


class Segmented(NamedTuple):
    """Each row's position among the segments' names."""

    segments: Segments
    codes: Indices

    @classmethod
    def of(cls, column: Column) -> Self:
        names, codes, _ = column.categories()
        if len(names) > MAX_SEGMENTS:
            raise ContractError(
                f"Column {column.name!r} has {len(names):,} different values, and cut-offs can be "
                f"kept for at most {MAX_SEGMENTS:,} segments. Choose a column with fewer."
            )
        return cls(Segments(column.name, names), codes)


class Split(NamedTuple):
    """Disjoint, non-empty sets of rows. Those that certify must be independent of each other."""

    calibrate: Indices
    certify: Indices
    test: Indices

    @classmethod
    def at_random(
        cls, n_rows: int, calibrate: float, test: float, seed: int, groups: Indices | None = None
    ) -> Self:
        """With `groups`, one random row stands for each group that certifies or tests."""
        if calibrate + test >= 1:
            raise ContractError(
                f"calibrate_share and test_share add up to {calibrate + test:g}, which leaves no "
                "rows to certify with. Lower one of them."
            )
        rng = np.random.default_rng(seed)
        first, *rest = random_split(n_rows, [calibrate, 1 - calibrate - test, test], rng, groups)
        split = cls(first, *(one_per_group(rows, groups, rng) for rows in rest))
        if not all(map(len, split)):
            count, noun = (n_rows, "rows") if groups is None else (len(set(groups)), "groups")
            raise RefusalError(
                f"It takes at least 3 {noun} to calibrate, certify and test, and a few hundred to "
                f"certify a low risk, but these data have {count}. Add labelled {noun}."
            )
        return split
