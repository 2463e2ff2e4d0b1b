"""The best bins at every bin count, each judged on the labels of held-out events.

Bins are placed by the yields that the calibrated scores predict, and the labelled templates only
veto a bin that holds too little. Placing bins by those templates would reward their noise.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from surecut.binning.solvers.cells import between_cells
from surecut.errors import RefusalError
from surecut.events.bootstrap import uncertainty_intervals
from surecut.events.clusters import Clusters
from surecut.events.donors import DonorSpread
from surecut.events.fractions import fraction_covariance
from surecut.events.intervals import BestIntervals, ProfiledIntervals
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.events.tally import Survey
from surecut.events.templates import Templates, merge_sums
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

# The curve's bin counts, as steps above the fewest that can measure the parameters.
CURVE_STEPS = (0, 1, 2, 3, 4, 6, 8, 10, 14, 18, 22, 30)
# A bin count is enough once its uncertainty is within this share of the curve's lowest.
NEAR_BEST = 0.02

Search: TypeAlias = BestIntervals | ProfiledIntervals | Clusters


class Binning(NamedTuple):
    """The expected uncertainties of one binning, from its labelled templates."""

    n_bins: int
    uncertainties: Floats

    @property
    def typical(self) -> float:
        """The geometric mean of the uncertainties."""
        return float(np.exp(np.log(self.uncertainties).mean()))


class Comparison(NamedTuple):
    """Our bins, and the two usual histograms of the same classifier under the same occupancy."""

    optimised: Binning
    equal_width: Binning
    equal_count: Binning


@dataclass(frozen=True, eq=False)
class EventFit:
    """Each cell's bin, and what to expect of the bins for each class of interest.

    `uncertainties`, their `intervals` and `with_simulation` rest on labels alone. `promised` is
    what the classifier's own probabilities claim without binning. `d_efficiency` is the share of
    that claim which the bins deliver, and `binning_efficiency` counts only the loss to binning.
    A claim can be too modest, so `d_efficiency` is at most that, and at most these bins' share of
    the information at the best bin count. `beat_promise` says that the claim was too modest.
    """

    bins: Indices
    templates: Templates
    spread: DonorSpread | None
    comparison: Comparison
    intervals: Floats
    with_simulation: Floats
    promised: Floats
    d_efficiency: float
    binning_efficiency: float
    beat_promise: bool
    effective_events: Floats

    @property
    def uncertainties(self) -> Floats:
        return self.comparison.optimised.uncertainties


@dataclass(frozen=True, eq=False)
class Study:
    survey: Survey
    occupancy: Occupancy
    search: Search
    curve: dict[int, Comparison]

    @classmethod
    def of(cls, survey: Survey, minimum: float, most: int) -> Steps[Self]:
        """Prepare for any bin count up to `most`, with `minimum` effective events in a bin."""
        likelihood, modelled = survey.likelihood, survey.tally.modelled
        occupancy = Occupancy.of(minimum, likelihood)
        content = occupancy.content(survey.templates)
        search: Search
        if not survey.in_intervals:
            search = yield from Clusters.search(modelled, content, occupancy, likelihood)
        elif modelled.shape[1] == 3:
            search = yield from BestIntervals.search(modelled[:, :2], content, occupancy, most)
        else:
            search = yield from ProfiledIntervals.search(
                modelled, content, occupancy, likelihood, most
            )
        if search.most_bins < likelihood.n_free:
            raise _too_few_bins(survey, occupancy)
        study = cls(survey, occupancy, search, {})
        for step, n_bins in enumerate(likelihood.n_free + extra for extra in CURVE_STEPS):
            if 1 < n_bins <= search.most_bins or step == 0:
                yield Progress("Comparing bin counts", step / len(CURVE_STEPS))
                study.curve[n_bins] = study.compare(n_bins)
        return study

    @property
    def recommended_bins(self) -> int:
        """The fewest bins on the curve that come near its lowest uncertainty."""
        typical = {count: each.optimised.typical for count, each in self.curve.items()}
        enough = (1 + NEAR_BEST) * min(typical.values())
        return min(count for count, value in typical.items() if value <= enough)

    def compare(self, n_bins: int) -> Comparison:
        axis, on_grid = self.survey.axis, self.survey.tally.on_grid
        arguments = (n_bins, self.occupancy.content(on_grid), self.occupancy)
        return Comparison(
            self._judged(self.survey.templates.merged(self.search.bins(n_bins))),
            self._judged(on_grid.merged(axis.equal_width(*arguments))),
            self._judged(on_grid.merged(axis.equal_count(*arguments))),
        )

    def fit(self, n_bins: int) -> EventFit:
        """`n_bins` bins, or as many as the occupancy rule allows."""
        n_bins = min(n_bins, self.search.most_bins)
        tally, likelihood = self.survey.tally, self.survey.likelihood
        bins = self._ordered(self.search.bins(n_bins))
        templates = self.survey.templates.merged(bins)
        binned = between_cells(merge_sums(tally.modelled, bins))
        predicted, unbinned, promised = (
            likelihood.measured(information, templates)
            for information in (binned, tally.unbinned, tally.promised)
        )
        best = min(unbinned, promised, key=likelihood.log_variance)
        comparison = self.curve.get(n_bins) or self.compare(n_bins)
        delivered = likelihood.efficiency(likelihood.covariance(templates), best)
        binning = min(likelihood.efficiency(predicted, unbinned), 1)
        lowest = min(each.optimised.typical for each in self.curve.values())
        return EventFit(
            bins,
            templates,
            DonorSpread.of(templates, tally.by_donor.merged(bins)),
            comparison,
            uncertainty_intervals(tally.grouped.merged(bins), likelihood, self.survey.seed),
            with_simulation=self._with_simulation(templates),
            promised=errors(best),
            d_efficiency=min(delivered, binning, (lowest / comparison.optimised.typical) ** 2),
            binning_efficiency=binning,
            beat_promise=delivered > binning,
            effective_events=self.occupancy.effective_events(templates),
        )

    def _ordered(self, bins: Indices) -> Indices:
        """Clusters are numbered by the class of interest that they favour, then by its share."""
        if self.survey.in_intervals:
            return bins
        yields = self.survey.templates.merged(bins).yields
        shares = (yields / yields.sum(axis=1, keepdims=True))[:, self.survey.likelihood.interest]
        return np.argsort(np.lexsort((shares.max(axis=1), shares.argmax(axis=1))))[bins]

    def _judged(self, templates: Templates) -> Binning:
        likelihood = self.survey.likelihood
        if templates.n_bins < likelihood.n_free:
            return Binning(templates.n_bins, np.full(len(likelihood.interest), np.inf))
        return Binning(templates.n_bins, errors(likelihood.covariance(templates)))

    def _with_simulation(self, templates: Templates) -> Floats:
        likelihood = self.survey.likelihood
        if not likelihood.fractions:
            return errors(likelihood.covariance(templates, simulation=True))
        covariance = fraction_covariance(templates, templates.yields.sum(axis=0))
        return errors(covariance)[list(likelihood.interest)]


def _too_few_bins(survey: Survey, occupancy: Occupancy) -> RefusalError:
    whole = survey.templates.merged(np.zeros(survey.templates.n_bins, np.intp))
    return RefusalError(
        f"This fit needs {survey.likelihood.n_free} bins, one for each free yield, and these "
        f"events cannot fill that many distinct bins with {occupancy.minimum:g} effective events "
        f"each and no negative template: they hold {occupancy.effective_events(whole)[0]:,.1f} in "
        "all. Add events or features that tell the classes apart, lower the min_events setting, "
        "or constrain a yield with the normalisation setting.",
        setting="min_events",
    )
