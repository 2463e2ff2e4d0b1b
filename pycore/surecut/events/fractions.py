"""The fractions of an unlabelled sample, from its bin counts and the labelled templates."""

from dataclasses import dataclass

import numpy as np

from surecut.errors import ContractError, RefusalError
from surecut.events.likelihood import bin_information, errors, inverse
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats
from surecut.numerics.optimise import minimise
from surecut.numerics.tails import chi_square_sf, normal_quantile
from surecut.steps import finish


@dataclass(frozen=True, eq=False)
class FractionEstimate:
    """The result of `estimate_fractions`.

    Attributes
    ----------
    classes, fractions
        Each class, and its estimated share of the `n_events`.
    covariance
        Counts the sample's size, the templates' size and the variations. If `n_donors` is above 1,
        it also counts the spread between that many labelled donors.
    chi_square, p_value
        How well the templates fit. A small `p_value` says that the sample is no mixture of them,
        which voids the errors. It is None with no more bins than classes, as any counts then fit.
    """

    classes: tuple[str, ...]
    fractions: Floats
    covariance: Floats
    p_value: float | None
    chi_square: float
    n_events: float
    n_donors: int = 1

    @property
    def intervals(self) -> Floats:
        """A 95% interval for each fraction, [classes, 2]."""
        reach: Floats = float(normal_quantile(0.975)) * self.errors[:, None] * np.array([-1, 1])
        return np.clip(self.fractions[:, None] + reach, 0, 1)

    @property
    def errors(self) -> Floats:
        return errors(self.covariance)


def estimate_fractions(templates: Templates, counts: object) -> FractionEstimate:
    """The maximum-likelihood fractions of the classes, none negative, in an unlabelled sample.

    Bin k's count is taken as Poisson with mean Σ_c n_c·Tₖ_c / Σₖ Tₖ_c, and the fractions are the
    fitted sizes n_c over their sum.

    Parameters
    ----------
    templates
        The labelled events of each class in each bin. Only their shapes are used.
    counts
        The sample's number of events in each bin.

    Examples
    --------
    >>> from surecut.events import Templates, estimate_fractions
    >>> templates = Templates.of({"T": [90, 10], "B": [20, 80]})
    >>> estimate_fractions(templates, [690, 310]).fractions.round(3)
    array([0.7, 0.3])
    """
    observed = templates.checked_counts(counts)
    if not observed.any():
        raise ContractError(
            f"counts holds 0 for each of the {templates.n_bins} bins. Give at least one event."
        )
    spare = templates.n_bins - len(templates.classes)
    if spare < 0:
        raise RefusalError(
            f"{templates.n_bins} bins cannot measure the fractions of {len(templates.classes)} "
            "classes. Fit the rule again with at least as many bins as classes."
        )
    shapes = _shapes(templates)
    sizes = _fitted_sizes(shapes, observed)
    noise = _noise(templates, sizes)
    misfit = _chi_square(shapes, observed, noise)
    return FractionEstimate(
        templates.classes,
        sizes / sizes.sum(),
        fraction_covariance(templates, sizes),
        float(chi_square_sf(misfit, spare)) if spare else None,
        misfit,
        float(observed.sum()),
    )


def fraction_covariance(templates: Templates, sizes: Floats) -> Floats:
    """The covariance of the estimated fractions, in a sample with `sizes` events of each class."""
    shapes = _shapes(templates)
    expected = _poisson_variance(shapes, sizes)
    sizes_by_counts = inverse(bin_information(shapes, expected)) @ (shapes.T / expected)
    fractions_by_sizes = (np.eye(len(sizes)) - sizes[:, None] / sizes.sum()) / sizes.sum()
    response = fractions_by_sizes @ sizes_by_counts
    covariance: Floats = response @ _noise(templates, sizes) @ response.T
    return covariance


def _shapes(templates: Templates) -> Floats:
    shapes: Floats = templates.yields / templates.yields.sum(axis=0)
    return shapes


def _poisson_variance(shapes: Floats, sizes: Floats) -> Floats:
    # A bin in which nothing is expected could still have held an event.
    return np.maximum(shapes @ sizes, min(1, sizes.sum() / len(shapes)))


def _noise(templates: Templates, sizes: Floats) -> Floats:
    """The covariance of the counts around the templates' prediction, [bins, bins]."""
    shapes, totals = _shapes(templates), templates.yields.sum(axis=0)
    noise = np.diag(_poisson_variance(shapes, sizes))
    shifts = np.zeros((templates.n_bins, len(templates.variations)))
    for label, size in enumerate(sizes):
        # Only a template's shape is used, so an error in its total does no harm.
        by_yields = (np.eye(templates.n_bins) - shapes[:, label, None]) * size / totals[label]
        noise += (by_yields * templates.variances[:, label]) @ by_yields.T
        shifts += by_yields @ templates.slopes[:, label]
    return noise + shifts @ shifts.T


def _fitted_sizes(shapes: Floats, counts: Floats) -> Floats:
    """Fits square roots, which keeps the sizes from going negative and evens their curvatures."""
    shares = counts / counts.sum()
    seen = shares > 0

    def deviance(roots: Floats) -> tuple[float, Floats]:
        expected = shapes @ roots**2 + 1e-300
        value = expected.sum() + shares[seen] @ np.log(shares[seen] / expected[seen])
        return float(value), 2 * roots * (shapes.T @ (1 - shares / expected))

    start = np.full(shapes.shape[1], shapes.shape[1] ** -0.5)
    roots = finish(minimise(deviance, start, tolerance=1e-16, max_iterations=2_000)).position
    sizes: Floats = roots**2 * counts.sum()
    return sizes


def _chi_square(shapes: Floats, counts: Floats, noise: Floats) -> float:
    """The least generalised squared distance between the counts and any sum of the templates."""
    whitened = np.linalg.solve(np.linalg.cholesky(noise), np.column_stack([shapes, counts]))
    design, target = whitened[:, :-1], whitened[:, -1]
    residuals = target - design @ np.linalg.lstsq(design, target)[0]
    return float(residuals @ residuals)
