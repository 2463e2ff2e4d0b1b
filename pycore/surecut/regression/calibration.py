"""Split conformal prediction around a learned band."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surecut.errors import ContractError
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.regression.band import Blocks, ErrorBand
from surecut.regression.inputs import Inputs
from surecut.regression.planner import least_rows
from surecut.regression.settings import Settings
from surecut.regression.support import Support
from surecut.stats.conformal import conformal_ranks, coverage_range

CALIBRATING_SHARE = 0.3
CALIBRATING_SHARE_WITH_SEGMENTS = 0.5
LEAST_LEARNING_ROWS = 50
MOST_LEARNING_ROWS = 10_000
# Bounds move outwards by these shares of the half-width and of the centre. Without that, rounding
# could put a whole group of tied rows just outside the bound that their own score set.
WIDTH_SLACK, CENTRE_SLACK = 1e-9, 1e-15


class Bounds(NamedTuple):
    """The ends of one closed interval for each row."""

    lower: Floats
    upper: Floats


class Split(NamedTuple):
    learning: Indices
    calibrating: Indices


@dataclass(frozen=True, eq=False)
class Calibration:
    """A band, and for each segment the factor that stretches it to the coverage.

    The factor is the `ranks`-th smallest of the segment's `counts` scores, or infinite if it has
    fewer rows than that.
    """

    band: ErrorBand
    side: str
    support: Support
    factors: Floats
    ranks: Indices
    counts: Indices

    def bounds(self, inputs: Inputs, segments: Indices | None = None) -> Bounds:
        return self.stretched(self.band.by_block(inputs), len(inputs), segments)

    def stretched(self, blocks: Blocks, n_rows: int, segments: Indices | None = None) -> Bounds:
        """`bounds`, for rows whose band has been worked out."""
        factors = self.factors + WIDTH_SLACK * (np.abs(self.factors) + 1)
        ends = np.empty((2, n_rows))
        for rows, (centre, below, above) in blocks:
            factor = factors[0] if segments is None else factors[segments[rows]]
            lower, upper = ends[:, rows]
            slack = np.abs(centre, out=upper)
            slack *= CENTRE_SLACK
            np.add(slack, np.inf if self.side == "upper" else factor * below, out=lower)
            np.subtract(centre, lower, out=lower)
            upper += np.inf if self.side == "lower" else factor * above
            upper += centre
            self.support.narrow(ends[:, rows])
        return Bounds(*ends)

    def coverage_ranges(self, delta: float) -> Floats:
        """[segments, 2]: each true coverage is below the first, or above the second, with
        probability at most `delta`, which the segments share.
        """
        pairs = zip(self.ranks.tolist(), self.counts.tolist(), strict=True)
        return np.array([coverage_range(rank, n, delta / len(self.ranks)) for rank, n in pairs])


def learning_share(n_rows: int, n_groups: int, settings: Settings, n_segments: int = 1) -> float:
    """The share of the groups that learns the band; zero if the calibration needs them all."""
    share = CALIBRATING_SHARE if n_segments == 1 else CALIBRATING_SHARE_WITH_SEGMENTS
    wanted = max(share * n_groups, 5 * least_rows(settings, n_segments))
    learners = min(n_groups - wanted, MOST_LEARNING_ROWS)
    enough = learners * n_rows >= LEAST_LEARNING_ROWS * n_groups > 0
    return learners / n_groups if enough and settings.widths == "learned" else 0.0


def learn_band(inputs: Inputs, actual: Floats, rows: Indices, tail: float) -> ErrorBand:
    if not len(rows):
        return ErrorBand.flat()
    rows = rows[:: math.ceil(len(rows) / MOST_LEARNING_ROWS)]
    return ErrorBand.learn(inputs.take(rows), actual[rows], tail)


def calibrate(
    band: ErrorBand,
    inputs: Inputs,
    actual: Floats,
    split: Split,
    settings: Settings,
    segments: Indices | None = None,
    n_segments: int = 1,
    scores: Floats | None = None,
) -> Calibration:
    """Find each segment's factor: the conformal quantile of its calibrating rows' scores.

    Give those `scores` if they are known, in an array that may be written to.
    """
    in_any_order = scores is None and len(split.calibrating) == len(actual)
    rows = slice(None) if in_any_order else split.calibrating
    held = actual[rows]
    if scores is None:
        scores = conformity_scores(band.by_block(inputs.take(rows)), held, settings.side)
    support = _suggested_support(actual, split, settings)
    # A limit that no row breaks is applied, so a new row that is the first to break it is missed.
    # To keep rows exchangeable, a calibrating row that is alone in breaking it is a miss too.
    # Strict coverage needs a score that is fixed beforehand, so there every such row is.
    for broken in support.breaches(held):
        if settings.strict or np.count_nonzero(broken) == 1:
            scores[broken] = np.inf

    codes = None if segments is None else segments[rows]
    counts = (
        np.array([len(held)], np.intp)
        if codes is None
        else np.bincount(codes, minlength=n_segments)
    )
    factors, ranks = segment_quantiles(scores, codes, counts, settings)
    return Calibration(band, settings.side, support.kept_by(actual), factors, ranks, counts)


def segment_quantiles(
    scores: Floats, codes: Indices | None, counts: Indices, settings: Settings
) -> tuple[Floats, Indices]:
    """Each segment's conformal quantile and its rank. `counts` are those of the `codes`."""
    parts = (
        [scores] if codes is None else np.split(scores[np.argsort(codes)], np.cumsum(counts)[:-1])
    )
    delta = settings.delta / len(counts) if settings.strict else None
    ranks = conformal_ranks(counts, settings.coverage, delta)
    factors = [
        np.partition(part, rank - 1)[rank - 1] if rank <= len(part) else np.inf
        for part, rank in zip(parts, ranks.tolist(), strict=True)
    ]
    return np.array(factors), ranks


def conformity_scores(blocks: Blocks, actual: Floats, side: str) -> Floats:
    """The least factor by which the band must be stretched to hold each actual value."""
    scores = np.empty(len(actual))
    for rows, (centre, below, above) in blocks:
        errors = np.subtract(actual[rows], centre, out=scores[rows])
        if side == "both":
            np.maximum(errors / -below, np.divide(errors, above, out=errors), out=errors)
        else:
            errors /= above if side == "upper" else -below
    return scores


def _suggested_support(actual: Floats, split: Split, settings: Settings) -> Support:
    """The user's limits, and otherwise those of the learning rows."""
    unfounded = settings.strict and not len(split.learning)
    support = Support() if unfounded else Support.suggested_by(actual[split.learning])
    if settings.minimum is not None:
        support = replace(support, minimum=settings.minimum)
        _refuse_beyond(actual, actual < settings.minimum, "minimum", settings.minimum)
    if settings.maximum is not None:
        support = replace(support, maximum=settings.maximum)
        _refuse_beyond(actual, actual > settings.maximum, "maximum", settings.maximum)
    return support


def _refuse_beyond(actual: Floats, beyond: Bools, name: str, limit: float) -> None:
    if beyond.any():
        raise ContractError(
            f"The {name} is {limit:g}, but {beyond.sum():,} of the actual values lie beyond it, "
            f"such as {actual[beyond][0]:g}. Change the {name} setting, or fix those rows.",
            setting=name,
        )
