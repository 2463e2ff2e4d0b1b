"""The error bar on the retention of a frozen rule, from rows that it never saw."""

import math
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

LEVEL = 0.95
# With fewer independent rows or groups, their spread says too little about the error.
FEWEST_UNITS = 10
# A tail is well sampled if this many rows share the variance of the leverages.
WELL_SAMPLED = 50


@dataclass(frozen=True)
class RetentionUncertainty(Record):
    """The D-efficiency of a frozen rule on new rows, with its sampling error.

    Attributes
    ----------
    status
        Only "ok" gives all three numbers. "heavy_tails" and "too_few_rows" give the estimate
        alone, since no interval would cover. "insufficient_cells" (no more cells than parameters)
        and "singular_full_information" give nothing, "singular_retained_information" an estimate
        of 0, and "degenerate_variance" an error of 0.
    estimate, standard_error, confidence_interval
        The geometric mean of the shares kept, and its error.
    confidence_level, n_observations
        The interval's level, and the number of rows.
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
    *,
    level: float = LEVEL,
    rank_rtol: float | None = None,
    groups: Indices | None = None,
    tail_rows: Floats | None = None,
) -> RetentionUncertainty:
    """The retention of `labels` on rows drawn with their weights, and an interval for it.

    Each row's influence on the log retention gives a standard error; with `groups`, each group's
    total does. A sample that lacks the rare rows which the bins serve worst has both too high an
    estimate and too small an error. So the lower end of the Wald interval is lowered further, by
    −log(1 − level) times the most harmful influence seen: three times at 95%, the rule of three.
    The estimate's bias is taken off that end too.

    Heavy tails get no interval. They are looked for in `tail_rows`, if more scores are at hand.
    """
    rtol = tolerance("rank_rtol", rank_rtol, RANK_RTOL)

    def withheld(
        status: str, estimate: float | None = None, error: float | None = None
    ) -> RetentionUncertainty:
        return RetentionUncertainty(estimate, error, None, level, len(labels), status)

    if n_bins <= sample.dimension:
        return withheld("insufficient_cells")
    full = Unbinned.of(sample, rtol) if total_information(sample).any() else None
    if full is None or full.transform.dropped_directions:
        return withheld("singular_full_information")
    sums = full.whitened(score_sums(sample, labels, n_bins))
    kept = between_cells(sums)
    if is_singular(kept, rtol):
        return withheld("singular_retained_information", 0.0)

    objective = objective_for(criterion, full)
    estimate = float(objective.retention(kept))
    rows, means = full.transform.apply(sample.scores), cell_means(sums)[labels]
    metric, unbinned_metric = objective.metric(kept), objective.metric(np.eye(len(kept)))
    terms = sample.weights / objective.directions(len(kept)) * np.stack([
        2 * _products(rows, metric, means),
        -_products(means, metric, means),
        -_products(rows, unbinned_metric, rows),
    ])  # fmt: skip
    influences = terms.sum(axis=0)
    if np.linalg.norm(influences) <= RANK_RTOL * np.linalg.norm(np.abs(terms).sum(axis=0)):
        return withheld("degenerate_variance", estimate, 0.0)
    if groups is not None:
        influences = np.bincount(groups, influences)[np.bincount(groups) > 0]
    if len(influences) < FEWEST_UNITS:
        return withheld("too_few_rows", estimate)
    if has_heavy_tails(rows if tail_rows is None else full.transform.apply(tail_rows)):
        return withheld("heavy_tails", estimate)

    error = float(np.linalg.norm(influences))
    margin, downside = wald_margin(error, level), math.log(1 - level) * float(influences.min())
    # Noise in a cell's mean passes for information, which biases the estimate upwards.
    noise = _products(rows - means, metric, rows - means) * sample.weights**2
    bias = float((np.bincount(labels, noise, n_bins) / np.maximum(sums[:, -1], 1e-300)).sum())
    downside += bias / objective.directions(len(kept))
    interval = estimate * math.exp(-margin - downside), min(estimate * math.exp(margin), 1.0)
    return RetentionUncertainty(estimate, estimate * error, interval, level, len(labels), "ok")


def wald_margin(error: float, level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2) * error


def has_heavy_tails(whitened: Floats) -> bool:
    """Whether the rows' squared lengths may have no variance, which an error bar needs.

    Hill's estimator gives the shape of their upper tail, from the largest √n. The variance is
    finite if that shape is below 1/2, and the estimate must be a standard error below. A tail that
    is well sampled passes anyway, as that of a rare class does, whose scores are large but bounded.
    """
    lengths = np.einsum("nr,nr->n", whitened, whitened)
    squares = (lengths / lengths.max()) ** 2
    if squares.sum() ** 2 >= WELL_SAMPLED * (squares**2).sum():
        return False
    count = math.isqrt(len(lengths))
    next_largest, *largest = np.partition(lengths, -count - 1)[-count - 1 :]
    shape = np.log(largest / next_largest).mean() if next_largest else math.inf
    return bool(shape > (1 - 1 / math.sqrt(count)) / 2)


def _products(left: Floats, metric: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("nr,nr->n", matmul(left, metric), right)
    return products
