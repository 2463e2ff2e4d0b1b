"""Split the rows, learn the band, try it on test rows, and calibrate the rule."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.regression.band import Band, Blocks, ErrorBand
from surecut.regression.calibration import (
    Bounds,
    Calibration,
    Split,
    calibrate,
    conformity_scores,
    learn_band,
    learning_share,
)
from surecut.regression.inputs import Inputs
from surecut.regression.metrics import covered
from surecut.regression.rule import MOST_DECIMALS, InputColumns, IntervalRule
from surecut.regression.settings import Settings
from surecut.rulefile.baseline import Baseline, Signals, counted_rows
from surecut.schema.column_profile import Role
from surecut.schema.profile import Profile
from surecut.stats.splits import split_rows
from surecut.steps import Progress, Steps
from surecut.tables import Column
from surecut.workflows.intervals.reading import Labelled
from surecut.workflows.relations import Relations
from surecut.workflows.request import Request

# At most this share of the rows is the test, and at most half of those that do not learn.
TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Parts:
    """The arrays, and the rows of each part that pass the profile's gate."""

    inputs: Inputs
    segments: Indices | None
    segment_names: dict[int, str]
    profile: Profile
    learning: Indices
    calibrating: Indices
    testing: Indices
    n_unreadable: int

    @cached_property
    def others(self) -> Indices:
        """The rows that do not learn."""
        return np.concatenate([self.calibrating, self.testing])

    def bounds(
        self, calibration: Calibration, blocks: Blocks, rows: Indices
    ) -> tuple[Bools, Bounds]:
        """Which of `rows` are in a segment with enough rows for an interval, and their bounds."""
        segments = None if self.segments is None else self.segments[rows]
        places = np.zeros(len(rows), np.intp) if segments is None else segments
        served = np.isfinite(calibration.factors)[places]
        bounds = calibration.stretched(blocks, len(rows), segments)
        return served, bounds if served.all() else Bounds(*(end[served] for end in bounds))


@dataclass(frozen=True, eq=False)
class Fit:
    """A rule and its evidence.

    The rows `held_out` did not shape the band; `bounds` are theirs. The rows `tested` did not set
    the factor either when `test_inside` was measured. `rising` orders `held_out` by prediction.
    """

    rule: IntervalRule
    parts: Parts
    actual: Floats
    held_out: Indices
    rising: Indices
    bounds: Bounds
    tested: Indices
    test_inside: Bools
    scope: tuple[Column, ...]
    refutation: Finding | None


def fit_rule(
    request: Request,
    labelled: Labelled,
    columns: InputColumns,
    relations: Relations,
    settings: Settings,
    truth: str,
) -> Steps[Fit]:
    actual, n_segments = labelled.actual, columns.n_segments
    share = learning_share(len(actual), relations.n_groups, settings, n_segments)
    parts = yield from request.stage(_divide, labelled, columns, relations, share, settings.seed)
    band = yield from request.stage(_learn, parts, actual, settings.tail)

    def calibrated(rows: Indices, scores: Floats) -> Calibration:
        split, known = Split(parts.learning, rows), scores[: len(rows)].copy()
        return calibrate(
            band, parts.inputs, actual, split, settings, parts.segments, n_segments, known
        )

    others, n_calibrating = parts.others, len(parts.calibrating)
    testing = yield from _blocks(band, parts.inputs.take(parts.testing))
    blocks = yield from _blocks(band, parts.inputs.take(parts.calibrating))
    blocks += [(_shifted(rows, n_calibrating), each) for rows, each in testing]
    scores = conformity_scores(blocks, actual[others], settings.side)
    trial = calibrated(parts.calibrating, scores)
    served, bounds = parts.bounds(trial, testing, parts.testing)
    tested = parts.testing[served]
    inside = covered(bounds, actual[tested])
    refutation = None
    if relations.time and len(tested):
        limits = 1 - trial.coverage_ranges(settings.delta)[:, 0]
        limit = float(
            limits[0] if parts.segments is None else limits[parts.segments[tested]].mean()
        )
        refutation = relations.refutation(
            tested, ~inside, limit, settings.delta, "intervals missed"
        )

    # Once they have been tried, the test rows calibrate too, unless the user set them apart.
    yield Progress("Calibrating the intervals")
    final = trial if relations.split else calibrated(others, scores)
    served, bounds = parts.bounds(final, blocks, others)
    held_out = others[served]
    baseline, counted, rising = yield from request.stage(_ranked, parts, labelled.prediction)
    if not served.all():
        rising = (np.cumsum(served) - 1)[rising[served[rising]]]
    yield Progress("Looking for errors that cluster")
    # A feature whose new values already get no interval needs no further limit.
    gated = (c.name for c in parts.profile.columns if c.known and not c.usual_share("unknown"))
    roles = {truth, columns.prediction, *columns.spread, columns.segment, *gated}
    candidates = [column for column in labelled.table.columns if column.name not in roles]
    scope = relations.scope(candidates, held_out, ~covered(bounds, actual[held_out]))
    group = relations.group.name if relations.group else None
    profile = replace(parts.profile, truth=truth, group=group, label_type="float").limited_to(scope)
    withdrawn = refutation is not None
    rule = IntervalRule(
        final, columns, settings, profile, _decimals(bounds, labelled.prediction[held_out]),
        withdrawn, baseline and baseline.recounted(counted[:0], ~served[counted] | withdrawn),
    )  # fmt: skip
    return Fit(rule, parts, actual, held_out, rising, bounds, tested, inside, scope, refutation)


def _blocks(band: ErrorBand, inputs: Inputs) -> Steps[list[tuple[slice, Band]]]:
    blocks = []
    for rows, block in band.by_block(inputs):
        blocks.append((slice(*rows.indices(len(inputs))), block))
        yield Progress("Working out the widths", blocks[-1][0].start / max(len(inputs), 1))
    return blocks


def _shifted(rows: slice, by: int) -> slice:
    return slice(rows.start + by, rows.stop + by)


def _ranked(parts: Parts, prediction: Floats) -> Steps[tuple[Baseline | None, Indices, Indices]]:
    """Of the rows that do not learn: their baseline, those that it counts, and their order."""
    yield Progress("Ranking the predictions")
    values, none = prediction[parts.others], np.zeros(len(parts.others), np.intp)
    baseline = Baseline.of(Signals("prediction", values, none, (), none > 0))
    yield Progress("Ranking the predictions")
    rising = np.argsort(parts.inputs.prediction[parts.others], kind="stable")
    return baseline, counted_rows(values), rising


def _divide(
    labelled: Labelled, columns: InputColumns, relations: Relations, share: float, seed: int
) -> Steps[Parts]:
    yield Progress("Dividing the rows")
    table, design = labelled.table, relations.design
    test = min(TEST_SHARE, (1 - share) / 2)
    shares = [share, 1 - share - test, test]
    if share:
        learning, *others = split_rows(table.n_rows, shares, seed, design)
    else:
        if (allowed := design.allowed) is not None:
            merged = np.column_stack([allowed[:, 0] | allowed[:, 1], allowed[:, 2]])
            design = replace(design, allowed=merged)
        learning = np.zeros(0, np.intp)
        others = split_rows(table.n_rows, shares[1:], seed, design, fitting=0)
    yield Progress("Reading the features")
    # Every segment is known to the rule, so the profile need not watch that column.
    roles: dict[str, Role] = {
        name: "categorical" if name in columns.categories else "numeric"
        for name in columns.names
        if name != columns.segment or name == columns.prediction
    }
    profile = Profile.of(table.take(learning) if len(learning) else table, roles)
    inputs, segments, reasons = columns.read(profile.screen(table))
    learning, calibrating, testing = (rows[~reasons.given[rows]] for rows in (learning, *others))
    unreadable = int(np.count_nonzero(reasons.given))
    names = {}
    if segments is not None and columns.segment:
        codes, first_rows = np.unique(segments, return_index=True)
        cells = table.column(columns.segment).at(first_rows)
        names = dict(zip(codes.tolist(), cells, strict=True))
    return Parts(inputs, segments, names, profile, learning, calibrating, testing, unreadable)


def _learn(parts: Parts, actual: Floats, tail: float) -> Steps[ErrorBand]:
    yield Progress("Learning the widths")
    return learn_band(parts.inputs, actual, parts.learning, tail)


def _decimals(bounds: Bounds, prediction: Floats) -> int:
    """Enough places for four digits of a small distance from a prediction to its bound."""
    distances = np.abs(np.array(bounds) - prediction)
    distances = distances[np.isfinite(distances) & (distances > 0)]
    if not distances.size:
        return MOST_DECIMALS
    return max(3 - math.floor(math.log10(np.quantile(distances, 0.05))), 0)
