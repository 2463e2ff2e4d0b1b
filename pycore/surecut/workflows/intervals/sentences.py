"""What is said about a set of intervals."""

from collections.abc import Iterator, Mapping

import numpy as np

from surecut.errors import listed, quoted
from surecut.findings import Finding
from surecut.regression.planner import least_rows
from surecut.regression.rule import IntervalRule
from surecut.stats.promises import Rate
from surecut.workflows.intervals.fitting import Fit
from surecut.workflows.intervals.reading import FEATURE, MINIMUM, SEGMENT
from surecut.workflows.relations import scope_clause
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, number, percent, target

_HOLDS = {
    "both": "inside its interval",
    "upper": "at or below its bound",
    "lower": "at or above its bound",
}


def promise(rule: IntervalRule) -> str:
    settings, segment = rule.settings, rule.inputs.segment
    opening = f"With {target(1 - settings.delta)} confidence" if settings.strict else "On average"
    served = np.isfinite(rule.calibration.factors)
    which = "" if served.all() else f"of {served.sum():,} of the {len(served):,} values of "
    each = f", for each {which}{quoted(segment)}" if segment else ""
    return (
        f"{opening}, {quoted(rule.truth_column)} is {_HOLDS[settings.side]} at least "
        f"{target(settings.coverage)} of the time{each}{scope_clause(rule.profile)}."
    )


def headline(rule: IntervalRule, width: float) -> str:
    side = rule.settings.side
    if side == "both":
        return f"{promise(rule)} The mean width is {number(width)}."
    way = "above" if (side == "upper") == (width >= 0) else "below"
    return f"{promise(rule)} The mean bound lies {number(abs(width))} {way} the prediction."


def too_few(fit: Fit) -> str:
    settings, counts = fit.rule.settings, fit.rule.calibration.counts
    has = int(counts.max())
    needed = max(least_rows(settings, len(counts)), has + 1)
    where = "a segment, and the largest has" if fit.rule.inputs.segment else "all, and there are"
    return (
        f"No interval can be certified. A coverage of {target(settings.coverage)} needs at least "
        f"{needed:,} independent calibrating rows in {where} {has:,}. Add rows, or lower "
        "the coverage."
    )


def assumptions(rule: IntervalRule) -> list[str]:
    average = [] if rule.settings.strict else [
        "The coverage is an average over the files that you might have brought. This rule's own "
        "may be a little higher or lower; strict coverage guards against lower."
    ]  # fmt: skip
    return [
        "The model was neither trained nor tuned on these rows.",
        "New rows come from the same source as these, with predictions from the same model.",
        "The coverage is a long-run rate over rows that get an interval, not one row's chance.",
        *average,
    ]


def segment_coverages(fit: Fit, most: int) -> dict[str, Rate]:
    """The misses among the test rows of the largest segments, by name."""
    if fit.parts.segments is None:
        return {}
    codes = fit.parts.segments[fit.tested]
    sizes, misses = np.bincount(codes), np.bincount(codes, ~fit.test_inside)
    largest = [k for k in np.argsort(-sizes, kind="stable")[:most].tolist() if sizes[k]]
    return {fit.parts.segment_names[k]: Rate(int(misses[k]), int(sizes[k])) for k in largest}


def findings(fit: Fit, n_unlabelled: int) -> Iterator[Finding]:
    rule, parts, support = fit.rule, fit.parts, fit.rule.calibration.support
    if fit.refutation:
        yield fit.refutation
    if n_unlabelled:
        message = (
            f"Left out {counted(n_unlabelled, 'row')} with a blank prediction or actual value."
        )
        yield Finding("unlabelled", message)
    if parts.n_unreadable:
        message = (
            f"Left out {counted(parts.n_unreadable, 'row')} with a blank or a value unlike the "
            "rest. New rows like that get a reason in place of an interval."
        )
        yield Finding(
            "unreadable_rows",
            message,
            "caution" if parts.n_unreadable > len(fit.actual) / 20 else "note",
        )
    if not len(fit.held_out):
        return
    usual = float(np.median(parts.inputs.prediction[fit.held_out]))
    if not fit.actual.min() <= usual <= fit.actual.max():
        message = (
            f"A typical prediction is {number(usual)}, but the actual values run from "
            f"{number(fit.actual.min())} to {number(fit.actual.max())}. If the two are in "
            "different units, convert the predictions: the intervals may get narrower."
        )
        yield Finding("units", message, "caution", quotes_data=True)
    if rule.settings.widths == "learned" and not len(parts.learning):
        yield Finding(
            "widths_not_learned",
            "There are too few rows to learn widths from, so all of them calibrate.",
        )
    if others := [*rule.inputs.spread, *rule.inputs.features]:
        message = (
            f"The widths also follow {listed(others)}. New rows need the same, known before the "
            "actual value."
        )
        yield Finding("features", message, setting=FEATURE.key)
    limits = [
        *(["whole numbers"] if support.whole else []),
        *([f"never below {support.minimum:g}"] if np.isfinite(support.minimum) else []),
        *([f"never above {support.maximum:g}"] if np.isfinite(support.maximum) else []),
    ]
    if limits:
        message = f"Like the actual values, the bounds are {', '.join(limits)}."
        yield Finding("limits", message, setting=MINIMUM.key)
    yield from _segment_findings(fit)


def applied_view(rule: IntervalRule, counts: Mapping[str, int]) -> View:
    """`counts` are those of the column `reason`."""
    total, given = sum(counts.values()), counts.get("", 0)
    stands = not rule.withdrawn and bool(np.isfinite(rule.calibration.factors).any())
    text = promise(rule) if stands else "This rule certified nothing."
    figure = Figure(
        "Given an interval",
        percent(given / total if total else None),
        "The other rows have a reason.",
    )
    return View(
        f"{given:,} of {counted(total, 'row')} got an interval. {text}",
        {"rows": total, "answered": given, "target": rule.settings.coverage},
        [figure],
        assumptions=assumptions(rule) if stands else (),
        certified=stands,
    )


def _segment_findings(fit: Fit) -> Iterator[Finding]:
    if rates := segment_coverages(fit, 8):
        each = (
            f"{quoted(name)} {percent(1 - rate.share, 0)} of {rate.counted:,}"
            for name, rate in rates.items()
        )
        yield Finding("segments", f"Test rows covered: {', '.join(each)}.", quotes_data=True)
    factors = fit.rule.calibration.factors
    if small := np.flatnonzero(np.isinf(factors)).tolist():
        needed = least_rows(fit.rule.settings, len(factors))
        message = (
            f"{len(small):,} of {len(factors):,} segments have too few calibrating rows, and get "
            f"no interval. Each needs at least {needed:,}: add rows, or merge segments."
        )
        yield Finding("small_segments", message, "caution", SEGMENT.key)
        names = listed(fit.parts.segment_names[k] for k in small)
        # Apart from the count, which a saved rule keeps.
        message = f"The small segments are {names}."
        yield Finding("small_segment_names", message, "caution", quotes_data=True)
