"""A fit to labelled events as people read it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surecut.charts import Chart
from surecut.charts import events as charts
from surecut.events import EventRule
from surecut.events.reading.trained import CrossFitted
from surecut.events.study import NEAR_BEST, Binning, EventFit, Study
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.workflows.events.handover import template_table, template_values
from surecut.workflows.events.verdict import METHODS, Shown, remarks_on, warnings_of
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

ASSUMPTIONS = (
    "Real events of each class look like the labelled ones, apart from the variations given. "
    "The classifier need not be right: the uncertainty is computed from labelled templates.",
    "The uncertainty is the asymptotic one of a binned Poisson fit, with the nuisances profiled. "
    "It is approximate when the bins that matter expect only a few events.",
)
IF_TRAINED = "The classifier never scores an event that it was trained on."
IF_GIVEN = "The scores do not come from a classifier that was trained on these same events."
# The fit job counts the templates' own error, so the headline gives it wherever it shows.
WORTH_STATING = 1.03


def events_view(
    study: Study, fit: EventFit, rule: EventRule, asked: int, notes: Sequence[Finding]
) -> View:
    names = [rule.classes[label] for label in rule.likelihood.interest]
    shown = Shown(fit, rule, int(np.argmax(fit.uncertainties)), names)
    warnings = warnings_of(study, shown, asked)
    return View(
        _headline(shown),
        _values(study, shown),
        _figures(study, shown),
        [*warnings, *remarks_on(shown), *notes],
        lambda: _charts(study, shown),
        [_uncertainty_table(shown), template_table(rule, rule.templates, fit.effective_events)],
        (*ASSUMPTIONS, IF_TRAINED if isinstance(rule.classifier, CrossFitted) else IF_GIVEN),
    )


def _headline(shown: Shown) -> str:
    fit, name = shown.fit, shown.names[shown.position]
    bins, sigma = counted(fit.templates.n_bins, "bin"), shown.value(fit.uncertainties)
    noun = "fraction" if shown.fractions else "yield"
    if np.isinf(fit.intervals[shown.position, 1]):
        return (
            f"These events do not show that {bins} can measure the {noun} of {name!r}: noise in "
            "the templates could explain all that sets it apart."
        )
    subject = f"the {noun} of {name!r}"
    if len(shown.names) > 1:
        subject = f"each of {len(shown.names)} {noun}s"
    unit = " percentage points" if shown.fractions else "%"
    sentence = f"With {bins}, a fit should measure {subject} to ±{number(100 * sigma)}{unit}"
    sentence += " or better." if len(shown.names) > 1 else "."
    if (full := shown.value(fit.with_simulation)) > WORTH_STATING * sigma:
        sentence += f" Counting the templates' own statistical error, ±{number(100 * full)}{unit}."
    if shown.rule.spread and shown.new_donor is not None:
        sentence += (
            f" That is the counting error. Going by {shown.rule.spread.n_donors} labelled donors, "
            f"a new one's is up to ±{number(100 * shown.new_donor.max())}{unit}."
        )
    elif shown.fractions:
        sentence += " That is a counting error: samples from different donors differ by more."
    return sentence


def _figures(study: Study, shown: Shown) -> list[Figure]:
    fit, (low, high) = shown.fit, shown.fit.intervals[shown.position]
    _, equal_width, equal_count = fit.comparison
    return [
        Figure(
            f"{shown.symbol} of {shown.names[shown.position]}",
            shown.text(fit.uncertainties),
            f"From the labelled templates. 95% bootstrap interval: {number(low)} to "
            f"{number(high)}.",
        ),
        Figure(
            "With template error",
            shown.text(fit.with_simulation),
            "The same when the fit also allows for the limited number of labelled events.",
        ),
        Figure(
            "Equal-width bins",
            shown.text(equal_width.uncertainties),
            _baseline_help(equal_width, fit, "equal ranges"),
        ),
        Figure(
            "Equal-count bins",
            shown.text(equal_count.uncertainties),
            _baseline_help(equal_count, fit, "equally full bins"),
        ),
        Figure(
            "Information kept",
            percent(round(fit.d_efficiency, 4)),
            "The D-efficiency. These bins deliver more than the classifier promises, so it is "
            "what they keep of its output, or of the best bin count's information if that is less."
            if fit.beat_promise
            else "The D-efficiency: what the bins deliver on labelled events, of all that the "
            "classifier promises.",
        ),
        Figure(
            "Recommended bins",
            str(study.recommended_bins),
            f"The fewest that come within {target(NEAR_BEST)} of the lowest uncertainty found.",
        ),
    ]


def _baseline_help(baseline: Binning, fit: EventFit, cut: str) -> str:
    merged = f", merged into {baseline.n_bins} to be full enough"
    return (
        f"The same classifier's output in {cut}{merged * (baseline.n_bins < fit.templates.n_bins)}."
    )


def _values(study: Study, shown: Shown) -> dict[str, Any]:
    fit, names = shown.fit, shown.names

    def by_class(uncertainties: Floats) -> dict[str, float | None]:
        return dict(zip(names, map(finite, uncertainties), strict=True))

    rule, (_, equal_width, equal_count) = shown.rule, fit.comparison
    intervals = ([finite(low), finite(high)] for low, high in fit.intervals)
    return {
        "measure": "fractions" if rule.likelihood.fractions else "yields",
        "uncertainty": by_class(fit.uncertainties),
        "uncertainty_interval": dict(zip(names, intervals, strict=True)),
        "uncertainty_with_simulation": by_class(fit.with_simulation),
        "uncertainty_new_donor": None if shown.new_donor is None else by_class(shown.new_donor),
        "uncertainty_promised": by_class(fit.promised),
        "uncertainty_equal_width": by_class(equal_width.uncertainties),
        "uncertainty_equal_count": by_class(equal_count.uncertainties),
        "d_efficiency": fit.d_efficiency,
        "binning_efficiency": fit.binning_efficiency,
        "bins": rule.n_bins,
        "recommended_bins": study.recommended_bins,
        "uncertainty_by_bins": {
            str(count): finite(each.optimised.typical) for count, each in study.curve.items()
        },
        "effective_events": fit.effective_events.tolist(),
        "edges": None if rule.edges is None else rule.edges.tolist(),
        "classifier": rule.classifier.title,
        "features": list(rule.columns),
        "event_id": rule.event_id,
        **template_values(rule.templates),
    }


def _uncertainty_table(shown: Shown) -> Detail:
    fit = shown.fit
    columns = [fit.with_simulation, *(each.uncertainties for each in fit.comparison[1:])]
    rows = [
        (
            name,
            number(fit.uncertainties[at]),
            " to ".join(map(number, fit.intervals[at])),
            *(number(column[at]) for column in columns),
        )
        for at, name in enumerate(shown.names)
    ]
    meaning = (
        "f is a class's share of a sample as large as the templates' total."
        if shown.fractions
        else "μ is the measured yield over the expected one."
    )
    return Detail(
        "Expected uncertainties",
        ("Class", shown.symbol, "95% interval", "With template error", *METHODS[1:]),
        rows,
        f"{meaning} Classifier: {shown.rule.classifier.title.lower()}.",
    )


def _charts(study: Study, shown: Shown) -> list[Chart]:
    fit = shown.fit
    curve = dict(sorted({**study.curve, fit.templates.n_bins: fit.comparison}.items()))
    typical = np.array([[each.typical for each in comparison] for comparison in curve.values()])
    title = shown.symbol if len(shown.names) == 1 else f"Typical {shown.symbol}"
    by_method = np.array([each.uncertainties for each in fit.comparison])
    return [
        charts.bin_counts(list(curve), METHODS, typical, fit.templates.n_bins, title),
        charts.templates(fit.templates),
        charts.uncertainties(shown.names, METHODS, by_method, fit.intervals, shown.symbol),
        charts.effective_events(fit.effective_events, study.occupancy.minimum),
    ]
