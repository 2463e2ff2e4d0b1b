"""The figures, charts and tables of a set of intervals."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surecut.charts import Chart
from surecut.charts import regression as draw
from surecut.findings import Finding
from surecut.numerics.arrays import Bools, Floats
from surecut.regression.band import Band
from surecut.regression.calibration import WIDTH_SLACK, Bounds, conformity_scores, segment_quantiles
from surecut.regression.metrics import covered, interval_score
from surecut.regression.planner import least_rows, rows_for_margin
from surecut.stats.promises import Rate
from surecut.workflows.intervals import sentences
from surecut.workflows.intervals.fitting import Fit
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

LEAST_ROWS_FOR_TENTHS = 100
DRAWN_ROWS = 250
DRAWN_SEGMENTS = 15
_BAND_ROWS = 10_000


def intervals_view(fit: Fit, findings: list[Finding], margin: float) -> View:
    rule, settings = fit.rule, fit.rule.settings
    rows = {
        "learn": len(fit.parts.learning),
        "calibrate": int(rule.calibration.counts.sum()),
        "test": len(fit.tested),
    }
    values = {
        "target": settings.coverage,
        "rows": rows,
        "rows_needed": rows_for_margin(settings, margin),
    }
    details = [_plan(fit, margin)]
    if not len(fit.held_out):
        values |= dict.fromkeys(("coverage", "mean_width"))
        return View(sentences.too_few(fit), values, (), findings, details=details, certified=False)

    actual, prediction = fit.actual[fit.held_out], fit.parts.inputs.prediction[fit.held_out]
    constant = _constant_bounds(fit, prediction, actual)
    width, plain = (_mean_width(each, prediction, settings.side) for each in (fit.bounds, constant))
    tested = Rate(int(np.count_nonzero(~fit.test_inside)), len(fit.tested))
    served = np.isfinite(rule.calibration.factors)
    ranges = rule.calibration.coverage_ranges(settings.delta)[served]
    low, high = float(ranges[:, 0].min()), float(ranges[:, 1].max())
    tenths = _by_tenth(fit, covered(fit.bounds, actual))
    plain_tenths = _by_tenth(fit, covered(constant, actual))
    both = settings.side == "both"
    values |= {
        "coverage": finite(1 - tested.share),
        "coverage_range": None if rule.withdrawn else [low, high],
        "mean_width": finite(width) if both else None,
        "mean_margin": None if both else finite(width),
        "interval_score": interval_score(*fit.bounds, actual, settings.coverage) if both else None,
        "coverage_by_tenth": tenths,
    }
    label = "Mean width" if both else "Mean margin"
    typical = float(np.median(_widths(fit.bounds, prediction, settings.side)))
    uneven = ""
    if tenths and plain < width and min(plain_tenths) < min(tenths):
        uneven = f", but cover only {percent(min(plain_tenths), 0)} of its worst tenth"
    figures = [
        Figure(
            "Coverage in the test",
            percent(1 - tested.share),
            f"Of {counted(tested.counted, 'test row')}, before they helped to calibrate.",
        ),
        Figure(
            label,
            number(width),
            f"Half are at most {number(typical)}. One width for all would be {number(plain)}"
            f"{uneven}.",
        ),
    ]
    if not rule.withdrawn:
        help = (
            f"Where this rule's long-run coverage lies. Each end has {target(1 - settings.delta)} "
            "confidence; ties can only raise it."
        )
        figures.append(Figure("True coverage", f"{percent(low)} to {percent(high)}", help))
    if tenths:
        help = f"Of the predictions. One width for all covers {percent(min(plain_tenths), 0)}."
        figures.append(Figure("Worst tenth", percent(min(tenths), 0), help))

    def charts() -> list[Chart]:
        evenness = [draw.tenths(tenths, plain_tenths, settings.coverage)] if tenths else []
        return [*_shape(fit, prediction, actual), *evenness, *_segments(fit), _price(fit, label)]

    headline = sentences.headline(rule, width)
    return View(
        headline,
        values,
        figures,
        findings,
        charts,
        details,
        sentences.assumptions(rule),
        certified=True,
    )


def _widths(bounds: Bounds, prediction: Floats, side: str) -> Floats:
    """From bound to bound, or from the prediction to a single bound."""
    lower = prediction if side == "upper" else bounds.lower
    return (prediction if side == "lower" else bounds.upper) - lower


def _mean_width(bounds: Bounds, prediction: Floats, side: str) -> float:
    return float(np.mean(_widths(bounds, prediction, side)))


def _constant_bounds(fit: Fit, prediction: Floats, actual: Floats) -> Bounds:
    """For comparison: the one margin with which the held-out rows certify the same promise."""
    settings, segments = fit.rule.settings, fit.parts.segments
    side, one = settings.side, np.ones(1)
    scores = conformity_scores([(slice(None), Band(prediction, one, one))], actual, side)
    codes = np.zeros(len(actual), np.intp) if segments is None else segments[fit.held_out]
    counts = np.bincount(codes, minlength=fit.rule.inputs.n_segments)
    margins, _ = segment_quantiles(scores, codes, counts, settings)
    margin = margins[counts > 0].max()
    reach = [-np.inf if side == "upper" else -margin, np.inf if side == "lower" else margin]
    # A hair wider, so that the row which set the margin stays inside in spite of rounding.
    ends = prediction + (1 + WIDTH_SLACK) * np.array(reach)[:, None]
    fit.rule.calibration.support.narrow(ends)
    return Bounds(*ends)


def _by_tenth(fit: Fit, inside: Bools) -> list[float]:
    if len(inside) < LEAST_ROWS_FOR_TENTHS:
        return []
    return [float(part.mean()) for part in np.array_split(inside[fit.rising], 10)]


def _shape(fit: Fit, prediction: Floats, actual: Floats) -> Iterator[Chart]:
    some = slice(None, None, len(actual) // DRAWN_ROWS + 1)
    lower, upper = fit.bounds
    inside = covered(fit.bounds, actual)
    yield draw.rows(prediction[some], actual[some], lower[some], upper[some], inside[some])
    if len(actual) >= LEAST_ROWS_FOR_TENTHS:
        side = fit.rule.settings.side
        ends = [prediction, (lower - prediction), (upper - prediction)]
        if side != "both":
            ends[1 if side == "upper" else 2] = np.zeros(len(actual))
        table = np.array(ends)[:, fit.rising[:: len(actual) // _BAND_ROWS + 1]]
        parts = np.array_split(table, 20, axis=1)
        yield draw.band(*np.array([np.median(part, axis=1) for part in parts]).T)


def _segments(fit: Fit) -> Iterator[Chart]:
    if found := sentences.segment_coverages(fit, DRAWN_SEGMENTS):
        yield draw.segments(
            list(found), [1 - rate.share for rate in found.values()], fit.rule.settings.coverage
        )


def _price(fit: Fit, label: str) -> Chart:
    calibration, settings = fit.rule.calibration, fit.rule.settings
    rows = fit.held_out[:: len(fit.held_out) // 3000 + 1]
    inputs = fit.parts.inputs.take(rows)
    blocks = list(calibration.band.by_block(inputs))
    scores = conformity_scores(blocks, fit.actual[rows], settings.side)
    coverages = np.linspace(min(0.5, settings.coverage), max(0.99, settings.coverage), 25)
    stretched = (
        replace(calibration, factors=np.array([k])) for k in np.quantile(scores, coverages)
    )
    widths = [
        _mean_width(each.stretched(blocks, len(rows)), inputs.prediction, settings.side)
        for each in stretched
    ]
    return draw.trade_off(coverages, np.array(widths), settings.coverage, label)


def _plan(fit: Fit, margin: float) -> Detail:
    settings, n_segments = fit.rule.settings, fit.rule.inputs.n_segments
    goals = {"Any interval at all": least_rows(settings, n_segments)} | {
        f"A true coverage within ±{target(each)} of its mean": rows_for_margin(settings, each)
        for each in sorted({0.05, 0.02, 0.01, margin}, reverse=True)
    }
    where = " in each segment; the smallest has" if n_segments > 1 else "; there are"
    return Detail(
        "Labels needed",
        ("Goal", "Calibrating rows"),
        [(goal, f"{rows:,}") for goal, rows in goals.items()],
        f"Independent rows{where} {int(fit.rule.calibration.counts.min()):,} now. The rows that "
        "learn the widths come on top.",
    )
