"""How far fractions are off in a sample from a new donor, judged by leaving each donor out."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from surecut.events.fractions import FractionEstimate, estimate_fractions, fraction_covariance
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats
from surecut.numerics.tails import beta_cdf, normal_quantile, student_quantile
from surecut.rulefile import Archive

# At this size, a class that is absent is given about the variance of one in a thousand.
NOMINAL_EVENTS = 1_000


@dataclass(frozen=True, eq=False)
class DonorSpread:
    """What the templates of the other donors got wrong, on average, in each of `n_donors`.

    A class's squared error is counted in its counting variance for one event, so that it carries
    over to other mixtures. Its entry in `ratios` is half its own mean and half that of all classes,
    as in a moderated t statistic (Smyth, 2004). `misfit` is the mean χ² per event and degree of
    freedom.
    """

    kind: ClassVar[str] = "donor spread"

    n_donors: int
    ratios: Floats
    misfit: float

    @classmethod
    def of(cls, total: Templates, by_donor: Templates) -> Self | None:
        """`by_donor` is [donors, bins, …]. None unless two donors can each be left out."""
        ratios, misfits = [], []
        for sums in by_donor.sums:
            donor, others = replace(total, sums=sums), replace(total, sums=total.sums - sums)
            sizes, counts = donor.yields.sum(axis=0), np.maximum(donor.yields.sum(axis=1), 0)
            if others.rows.sum(axis=0).min() < 1 or sizes.min() < 0 or not counts.any():
                continue
            others = replace(others, sums=np.maximum(others.sums, 0))
            estimate = estimate_fractions(others, counts)
            missed = estimate.fractions - sizes / sizes.sum()
            ratios.append(missed**2 / _one_event(others, sizes).diagonal())
            misfits.append(estimate.chi_square / max(_spare(total), 1) / counts.sum())
        if len(ratios) < 2:
            return None
        own = np.mean(ratios, axis=0)
        return cls(len(ratios), (own + own.mean()) / 2, float(np.mean(misfits)))

    @property
    def freedom(self) -> int:
        """No more than the donors give, since one shift of a marker moves every class at once."""
        return self.n_donors - 1

    def covariance(self, templates: Templates, sizes: Floats) -> Floats:
        """Counting and donor errors together, for `sizes` events of each class.

        The donors' part is widened by Student's t, so that ±1.96 errors is a 95% interval.
        """
        widening = student_quantile(0.975, self.freedom) / normal_quantile(0.975)
        scales = widening * np.sqrt(self.ratios)
        between = _one_event(templates, sizes) * np.outer(scales, scales)
        return fraction_covariance(templates, sizes) + between

    def widened(self, templates: Templates, estimate: FractionEstimate) -> FractionEstimate:
        """`estimate` with these errors, and its misfit judged against that between donors."""
        sizes, spare = estimate.fractions * estimate.n_events, _spare(templates)
        p_value = estimate.p_value
        if p_value is not None:
            usual = max(self.misfit * estimate.n_events, 1)
            share = self.freedom / (self.freedom + estimate.chi_square / usual)
            p_value = float(beta_cdf(share, self.freedom / 2, spare / 2))
        covariance = self.covariance(templates, sizes)
        return replace(estimate, covariance=covariance, p_value=p_value, n_donors=self.n_donors)

    def pack(self) -> Archive:
        manifest = {"donors": self.n_donors, "misfit": self.misfit}
        return Archive(self.kind, manifest, {"ratios": self.ratios}, version=2)

    @classmethod
    def unpack(cls, archive: Archive, n_classes: int) -> Self:
        ratios, entries = archive.floats("ratios", n_classes), archive.manifest
        spread = cls(int(entries["donors"]), ratios, float(entries["misfit"]))
        if not (2 <= spread.n_donors < 1e6 and ratios.min() >= 0 and 0 <= spread.misfit < np.inf):
            raise archive.damaged("its spread between donors is out of range")
        return spread


def _one_event(templates: Templates, sizes: Floats) -> Floats:
    """The fractions' counting covariance, times the number of events, for exact templates."""
    exact = Templates.of(dict(zip(templates.classes, templates.yields.T, strict=True)))
    covariance: Floats = fraction_covariance(exact, NOMINAL_EVENTS * sizes / sizes.sum())
    return NOMINAL_EVENTS * covariance


def _spare(templates: Templates) -> int:
    return templates.n_bins - len(templates.classes)
