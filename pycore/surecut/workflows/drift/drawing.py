"""The charts of a checked series."""

from collections.abc import Sequence

import numpy as np

from surecut.charts import Chart
from surecut.charts import drift as charts
from surecut.drift import Comparison, DriftCheck
from surecut.drift.comparisons import Shares
from surecut.workflows.drift import sentences
from surecut.workflows.drift.sentences import title
from surecut.workflows.drift.series import Series
from surecut.workflows.drift.values import ranked_tests, series_p

_RANKED, _OVERLAID, _TRACED = 10, 3, 5
_QUANTITIES = {
    "length": "Words in the text",
    "vocabulary": "Share of the text's words that are unknown",
    "confidence": "Confidence",
    "doubt": "Confidence",
}


def drift_charts(
    series: Series, check: DriftCheck, classes: Sequence[str], level: float
) -> list[Chart]:
    ranked = ranked_tests(check)[:_RANKED]
    drawn = _series_charts(series, level) if len(series.checks) > 1 else []
    if not ranked:
        return drawn
    names, effects = [title(each) for each in ranked], [each.effect for each in ranked]
    drawn.append(charts.effect_ranking(names, effects, [check.fired(each) for each in ranked]))
    if shift := check.shift:
        mix = Shares.of(tuple(classes), np.array([shift.reference, shift.em]))
        caption = "The batch's shares are estimated without labels."
        drawn.append(charts.overlaid_shares("Class mix", caption, mix.names, mix.shares))
        ranked = [each for each in ranked if each.aspect != "predictions"]
    return drawn + [_overlay(check, each) for each in ranked[: _OVERLAID - bool(shift)]]


def _overlay(check: DriftCheck, test: Comparison) -> Chart:
    verdict = "Moved" if check.fired(test) else "Within chance"
    caption, summary = f"{verdict}: {sentences.change(test)}.", test.summary
    if isinstance(summary, Shares):
        return charts.overlaid_shares(title(test), caption, summary.names, summary.shares)
    quantity = _QUANTITIES.get(test.aspect, test.column or "Score")
    return charts.overlaid_numbers(title(test), caption, quantity, summary)


def _series_charts(series: Series, level: float) -> list[Chart]:
    names, checks = list(series.checks), list(series.checks.values())
    by_batch = [{title(t): t.effect for t in check.columns or check.outputs} for check in checks]
    tests = [(not c.fired(t), -t.effect, title(t)) for c in checks for t in c.columns or c.outputs]
    traced = [*dict.fromkeys(test for *_, test in sorted(tests))][:_TRACED]
    effects = {test: [found.get(test, 0.0) for found in by_batch] for test in traced}
    return [
        charts.timeline(
            names, [series_p(c.p, c, level) for c in checks], [c.alarm for c in checks], level
        ),
        charts.effects_over_time(names, effects),
    ]
