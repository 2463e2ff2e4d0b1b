"""The terms of an additive model: ramps between quantiles of a number, indicators of a category."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.regression.inputs import BLANK

# Knots crowd towards the ends, where the error of a skewed quantity changes fastest.
OUTPUT_KNOTS = np.array([0.002, 0.02, 0.06, 0.14, 0.25, 0.4, 0.6, 0.75, 0.86, 0.94, 0.98, 0.998])
FEATURE_KNOTS = np.array([0.005, 0.06, 0.2, 0.4, 0.6, 0.8, 0.94, 0.995])
# A shorter distance counts as none, since its reciprocal could overflow.
LEAST_LENGTH = 1e-150
MOST_LEVELS = 24
LEAST_ROWS_OF_LEVEL = 8


@dataclass(frozen=True, eq=False)
class Basis:
    """Ramps, then indicators; term j reads the covariate `columns[j]`.

    Ramp j rises from 0 at `starts[j]` to 1 at `starts[j] + lengths[j]`, so a sum of ramps is
    piecewise linear, and flat beyond the outer knots. An indicator is 1 where its covariate
    equals `starts[j]`.
    """

    columns: Indices
    starts: Floats
    lengths: Floats

    @classmethod
    def of(cls, covariates: Floats, n_outputs: int, categorical: Sequence[bool]) -> Self:
        ramps: list[tuple[int, float, float]] = []
        levels: list[tuple[int, float]] = []
        for column, ordered in enumerate(np.sort(covariates, axis=1)):
            if column >= n_outputs and categorical[column - n_outputs]:
                levels += [(column, level) for level in _common_levels(ordered)]
                continue
            known = ordered[ordered.searchsorted(BLANK, "right") :]
            if min(len(known), len(ordered) - len(known)) >= LEAST_ROWS_OF_LEVEL:
                levels.append((column, BLANK))
            if len(known):
                shares = OUTPUT_KNOTS if column < n_outputs else FEATURE_KNOTS
                knots = sorted(set(known[(shares * len(known)).astype(np.intp)].tolist()))
                ramps += [(column, a, b - a) for a, b in pairwise(knots) if b - a > LEAST_LENGTH]
        terms = [*ramps, *levels]
        return cls(
            np.array([term[0] for term in terms], np.intp),
            np.array([term[1] for term in terms], np.float64),
            np.array([ramp[2] for ramp in ramps], np.float64),
        )

    def __len__(self) -> int:
        return len(self.columns)

    def only(self, kept: Bools) -> Self:
        ramps = kept[: len(self.lengths)]
        return type(self)(self.columns[kept], self.starts[kept], self.lengths[ramps])

    def expand(self, covariates: Floats) -> Floats:
        """Each term's value on each row, times its height: [terms, rows].

        Callers divide their few weights by `heights`, which spares a pass over all rows.
        """
        terms, n_ramps = covariates.take(self.columns, 0), len(self.lengths)
        ramps, levels = terms[:n_ramps], terms[n_ramps:]
        ramps -= self.starts[:n_ramps, None]
        ramps.clip(0.0, self.lengths[:, None], out=ramps)
        if len(levels):
            levels[:] = levels == self.starts[n_ramps:, None]
        return terms

    @property
    def heights(self) -> Floats:
        return np.concatenate([self.lengths, np.ones(len(self) - len(self.lengths))])


def _common_levels(ordered: Floats) -> list[float]:
    starts = [0, *((ordered[1:] != ordered[:-1]).nonzero()[0] + 1).tolist(), len(ordered)]
    common = sorted(pairwise(starts), key=lambda run: run[0] - run[1])[:MOST_LEVELS]
    return [float(ordered[a]) for a, b in common if LEAST_ROWS_OF_LEVEL <= b - a < len(ordered)]
