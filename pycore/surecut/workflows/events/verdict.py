"""Which class a fit to labelled events speaks of, and what there is to warn or advise."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from surecut.errors import listed
from surecut.events import EventRule
from surecut.events.likelihood import errors
from surecut.events.study import EventFit, Study
from surecut.findings import Finding
from surecut.numerics.arrays import Floats
from surecut.workflows.wording import counted, number, percent

METHODS = ("Surecut", "Equal width", "Equal count")
# Smaller differences between two uncertainties are not worth a sentence.
NOTICEABLE = 1.2
FEW_DONORS = 4


class Shown:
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


def warnings_of(study: Study, shown: Shown, asked: int) -> list[Finding]:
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


def remarks_on(shown: Shown) -> list[Finding]:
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
