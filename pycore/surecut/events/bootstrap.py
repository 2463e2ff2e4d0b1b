"""How far an expected uncertainty could be off, because the labelled sample is finite.

Rows are dealt at random into `GROUPS` groups whose templates are kept apart. Resampling the groups
is a bootstrap of whole events, with their weights, signs and variations, that needs only sums.
"""

from dataclasses import replace

import numpy as np

from surecut.events.likelihood import Likelihood, errors
from surecut.events.occupancy import Occupancy
from surecut.events.templates import VARIED, WEIGHT, Templates, effective_events
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.numerics.splitmix import Hashes, scrambled

GROUPS = 64
REPLICATES = 400
LEVEL = 0.95
# Resampling fewer effective events than this says little about a bin's background.
SPARSE = 5


def groups_of(keys: Hashes, seed: int) -> Indices:
    """Events with equal keys share a group."""
    # Another salt than the training sample's, which draws from the same positions.
    return (scrambled(keys, seed + 1) % np.uint64(GROUPS)).astype(np.intp)


def uncertainty_intervals(grouped: Templates, likelihood: Likelihood, seed: int) -> Floats:
    """A `LEVEL` interval for each expected uncertainty, [measured, 2], from [groups, bins, …] sums.

    Noise in the templates passes for separation between them, so it inflates the information
    1/σ². The replicates carry that bias twice, and it is taken off. An interval has no upper end
    when noise alone could explain what separation there is.
    """
    draws = np.random.default_rng(seed).multinomial(GROUPS, [1 / GROUPS] * GROUPS, REPLICATES)
    counts = np.vstack([np.ones(GROUPS), 1 + np.eye(GROUPS), draws])
    sums = matmul(counts, grouped.sums.reshape(GROUPS, -1)).reshape(-1, *grouped.sums.shape[1:])
    spreads = errors(likelihood.covariance(replace(grouped, sums=sums)))
    ratios = (spreads[0] / np.maximum(spreads[1:], 1e-3 * spreads[0])) ** 2
    doubled, resampled = ratios[:GROUPS], ratios[GROUPS:]
    high, middle, low = np.quantile(resampled, [(1 + LEVEL) / 2, 0.5, (1 - LEVEL) / 2], axis=0)
    bias = 2 * np.maximum(middle - 1, 0)
    # Rare heavy events that were drawn stretch `high`. Those that were not would stretch the
    # other end as far, so that end is at least `high` reflected.
    ends = np.column_stack([high - bias, np.minimum(low - bias, 1 / high)])
    # Even so, uneven weights leave that end short. By the rule of three, up to three more groups
    # could be as harmful as the one that loses the most information when it is counted twice.
    ends[:, 1] *= np.minimum(doubled.min(axis=0), 1) ** (3 * _unevenness(grouped))
    padded = errors(likelihood.covariance(_padded(replace(grouped, sums=sums[0]), likelihood)))
    ends[:, 1] *= np.minimum(spreads[0] / padded, 1) ** 2
    return np.where(ends > 0, spreads[0, :, None] / np.sqrt(np.maximum(ends, 1e-300)), np.inf)


def _padded(templates: Templates, likelihood: Likelihood) -> Templates:
    """With three more background events, of their class's usual weight, in every sparse bin."""
    occupancy = Occupancy.of(SPARSE, likelihood)
    totals, squares = templates.yields.sum(axis=0), templates.variances.sum(axis=0)
    counted = np.isin(np.arange(len(totals)), occupancy.counted) & (totals > 0)
    usual = squares / np.where(counted, totals, np.inf)
    added = 3 * np.outer(occupancy.effective_events(templates) < SPARSE, usual)
    sums = templates.sums.copy()
    sums[..., [WEIGHT, *range(VARIED, sums.shape[-1])]] += added[..., None]
    return replace(templates, sums=sums)


def _unevenness(grouped: Templates) -> float:
    """The largest share of a class's events that its weights waste: 0 if they are all equal."""
    whole = replace(grouped, sums=grouped.sums.sum(axis=(0, 1)))
    present = whole.rows > 0
    effective = effective_events(whole.yields, whole.variances)
    return float(1 - (effective[present] / whole.rows[present]).min())
