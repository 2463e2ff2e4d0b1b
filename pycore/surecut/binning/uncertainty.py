"""The error bar on the retention of a frozen rule, from rows that it never saw."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from surecut.binning.configs import RANK_RTOL, tolerance
from surecut.binning.criteria import Criterion
from surecut.binning.fitting.problem import objective_for
from surecut.binning.information import Unbinned, score_sums, total_information
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample
from surecut.binning.solvers.cells import between_cells, cell_means
from surecut.binning.transform import is_singular
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.parameters import share

CONFIDENCE = share(
    "confidence_level", "Confidence", default=0.95, low=0.5, high=0.99, step=0.01, help=""
)


@dataclass(frozen=True)
class RetentionUncertainty(Record):
    """Read `status` first. Only "ok" gives all three numbers.

    "insufficient_cells" (no more cells than parameters) and "singular_full_information" give
    none, "singular_retained_information" an estimate of 0, and "degenerate_variance" an error of 0.
    """

    estimate: float | None
    standard_error: float | None
    confidence_interval: tuple[float, float] | None
    confidence_level: float
    n_observations: int
    status: str


def held_out_retention(
    sample: ScoreSample,
    labels: Indices,
    n_bins: int,
    criterion: Criterion,
    level: float = CONFIDENCE.default,
    rank_rtol: float | None = None,
) -> RetentionUncertainty:
    """As `retention_uncertainty`, for rows drawn with their weights, and profiled if asked."""
    rtol = tolerance("rank_rtol", rank_rtol, RANK_RTOL)

    def outcome(
        status: str, estimate: float | None = None, error: float | None = None
    ) -> RetentionUncertainty:
        interval = None
        if estimate and error:
            margin = NormalDist().inv_cdf((1 + level) / 2) * error
            interval = (estimate - margin, estimate + margin)
        return RetentionUncertainty(estimate, error, interval, level, len(labels), status)

    if n_bins <= sample.dimension:
        return outcome("insufficient_cells")
    full = Unbinned.of(sample, rtol) if total_information(sample).any() else None
    if full is None or full.transform.dropped_directions:
        return outcome("singular_full_information")
    sums = full.whitened(score_sums(sample, labels, n_bins))
    kept = between_cells(sums)
    if is_singular(kept, rtol):
        return outcome("singular_retained_information", 0.0)

    objective = objective_for(criterion, full)
    estimate = float(objective.retention(kept))
    rows, means = full.transform.apply(sample.scores), cell_means(sums)[labels]
    metric, unbinned_metric = objective.metric(kept), objective.metric(np.eye(len(kept)))
    terms = sample.weights * np.stack([
        2 * _products(rows, metric, means),
        -_products(means, metric, means),
        -_products(rows, unbinned_metric, rows),
    ])  # fmt: skip
    spread = float(np.linalg.norm(terms.sum(axis=0)))
    if spread <= RANK_RTOL * np.linalg.norm(np.abs(terms).sum(axis=0)):
        return outcome("degenerate_variance", estimate, 0.0)
    return outcome("ok", estimate, estimate * spread / objective.directions(len(kept)))


def _products(left: Floats, metric: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("nr,nr->n", matmul(left, metric), right)
    return products
