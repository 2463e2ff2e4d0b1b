"""A fit to labelled events as people read it."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from surecut.charts import Chart
from surecut.charts import events as charts
from surecut.errors import listed
from surecut.events import EventRule
from surecut.events.likelihood import errors
from surecut.events.study import NEAR_BEST, Binning, EventFit, Study
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.workflows.events.handover import template_table, template_values
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, finite, number, percent, target

METHODS = ("Surecut", "Equal width", "Equal count")
# Smaller differences between two uncertainties are not worth a sentence.
NOTICEABLE = 1.2
FEW_DONORS = 4
ASSUMPTIONS = (
    "Real events of each class look like the labelled ones, apart from the variations given. "
    "The classifier need not be right: the uncertainty is computed from labelled templates.",
    "The uncertainty is the asymptotic one of a binned Poisson fit, with the nuisances profiled. "
    "It is approximate when the bins that matter expect only a few events.",
    "A trained classifier never scores an event that it was trained on. Probabilities that are "
    "given must come from a classifier that was trained on other events.",
)


def events_view(
    study: Study, fit: EventFit, rule: EventRule, asked: int, notes: Sequence[Finding]
) -> View:
    names = [rule.classes[label] for label in rule.likelihood.interest]
    shown = _Shown(fit, rule, int(np.argmax(fit.uncertainties)), names)
    warnings = _warnings(study, shown, asked)
    return View(
        _headline(shown),
        _values(study, shown),
        _figures(study, shown),
        [*warnings, *_remarks(shown), *notes],
        lambda: _charts(study, shown),
        [_uncertainty_table(shown), template_table(rule.templates, fit.effective_events)],
        ASSUMPTIONS,
    )


class _Shown:
    """The class that the sentences speak of: the least well measured of those of interest."""

    def __init__(self, fit: EventFit, rule: EventRule, position: int, names: Sequence[str]) -> None:
        self.fit, self.rule, self.position, self.names = fit, rule, position, names
        self.fractions = rule.likelihood.fractions
        self.symbol = "σ(f)" if self.fractions else "σ(μ)"
        self.new_donor = None
        if rule.spread:
            covariance = rule.spread.covariance(rule.templates, rule.templates.yields.sum(axis=0))
            self.new_donor = errors(covariance)[list(rule.likelihood.interest)]

    def value(self, uncertainties: Floats) -> float:
        return float(uncertainties[self.position])

    def text(self, uncertainties: Floats) -> str:
        return number(self.value(uncertainties))


def _headline(shown: _Shown) -> str:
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
    if (full := shown.value(fit.with_simulation)) > NOTICEABLE * sigma:
        sentence += f" Counting the templates' own statistical error, ±{number(100 * full)}{unit}."
    if shown.rule.spread and shown.new_donor is not None:
        sentence += (
            f" That is the counting error. Going by {shown.rule.spread.n_donors} labelled donors, "
            f"a new one's is up to ±{number(100 * shown.new_donor.max())}{unit}."
        )
    elif shown.fractions:
        sentence += " That is a counting error: samples from different donors differ by more."
    return sentence


def _figures(study: Study, shown: _Shown) -> list[Figure]:
    fit, (low, high) = shown.fit, shown.fit.intervals[shown.position]
    _, equal_width, equal_count = fit.comparison
    return [
        Figure(
            f"{shown.symbol} of {shown.names[shown.position]}",
            shown.text(fit.uncertainties),
            f"From held-out labelled events. 95% bootstrap interval: {number(low)} to "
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


def _warnings(study: Study, shown: _Shown, asked: int) -> list[Finding]:
    fit, warnings = shown.fit, []
    if fit.templates.n_bins < asked:
        warnings.append(
            Finding(
                "fewer_bins",
                f"The rule has {counted(fit.templates.n_bins, 'bin')}, not {asked}: these events "
                f"fill no more distinct bins with {study.occupancy.minimum:g} effective events "
                "each and no negative template. Add events, or lower the min_events setting.",
                "caution",
                "min_events",
            )
        )
    if unsure := [*compress(shown.names, np.isinf(fit.intervals[:, 1]))]:
        warnings.append(
            Finding(
                "unbounded",
                f"The uncertainty for {listed(unsure)} has no upper bound. Add labelled events, or "
                "features that tell the classes apart.",
                "caution",
            )
        )
    elif _falls_short(fit):
        warnings.append(
            Finding(
                "overconfident_classifier",
                f"The classifier promises more than it delivers. Its probabilities claim "
                f"{shown.symbol} = {shown.text(fit.promised)}, and by them binning would keep "
                f"{percent(round(fit.binning_efficiency, 3))} of the information. Labelled events "
                f"bear out {percent(fit.d_efficiency)}. Trust the headline; a better classifier "
                "may lower it.",
                "caution",
            )
        )
    return warnings


def _falls_short(fit: EventFit) -> bool:
    """Whether the bins keep less than predicted, even at the hopeful end of the intervals."""
    luck = np.exp(2 * np.log(fit.uncertainties / fit.intervals[:, 0]).mean())
    return bool(fit.d_efficiency * luck * NOTICEABLE < fit.binning_efficiency)


def _remarks(shown: _Shown) -> list[Finding]:
    ours, *baselines = shown.fit.comparison
    remarks = [
        Finding(
            "baseline_better",
            f"{method} bins do better on these events ({percent(1 - other.typical / ours.typical)}"
            " lower). A gap that is small beside the interval is the templates' noise.",
        )
        for method, other in zip(METHODS[1:], baselines, strict=True)
        if other.typical < 0.995 * ours.typical
    ]
    if shown.value(shown.fit.with_simulation) > 2 * shown.value(ours.uncertainties):
        remarks.append(
            Finding(
                "few_labelled_events",
                "There are fewer labelled events than the fit expects to see, so their own error "
                "dominates. More of them would help more than other bins.",
            )
        )
    if shown.rule.spread and (count := shown.rule.spread.n_donors) < FEW_DONORS:
        remarks.append(
            Finding(
                "few_donors",
                f"{count} donors say little about the next, so the errors for a new one are wide. "
                "Each further labelled donor narrows them.",
                setting="group",
            )
        )
    return remarks


def _values(study: Study, shown: _Shown) -> dict[str, Any]:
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


def _uncertainty_table(shown: _Shown) -> Detail:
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


def _charts(study: Study, shown: _Shown) -> list[Chart]:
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
