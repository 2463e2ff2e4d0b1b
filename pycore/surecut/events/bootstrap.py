"""How far an expected uncertainty could be off, because the labelled sample is finite.

Rows are dealt at random into `GROUPS` groups whose templates are kept apart. Resampling the groups
is a bootstrap of whole events, with their weights, signs and variations, that needs only sums.
"""

from dataclasses import replace

import numpy as np

from surecut.events.hashing import position_hashes
from surecut.events.likelihood import Likelihood, errors
from surecut.events.templates import Templates
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul

GROUPS = 64
REPLICATES = 400
LEVEL = 0.95


def groups_of(first: int, count: int, seed: int) -> Indices:
    # Another salt than the training sample's, which draws from the same positions.
    return (position_hashes(first, count, seed + 1) % np.uint64(GROUPS)).astype(np.intp)


def uncertainty_intervals(grouped: Templates, likelihood: Likelihood, seed: int) -> Floats:
    """A `LEVEL` interval for each expected uncertainty, [measured, 2], from [groups, bins, …] sums.

    Noise in the templates passes for separation between them, so it inflates the information
    1/σ². The replicates carry that bias twice, and it is taken off. An interval has no upper end
    when noise alone could explain what separation there is.
    """
    draws = np.random.default_rng(seed).multinomial(GROUPS, [1 / GROUPS] * GROUPS, REPLICATES)
    counts = np.vstack([np.ones(GROUPS), draws])
    sums = matmul(counts, grouped.sums.reshape(GROUPS, -1)).reshape(-1, *grouped.sums.shape[1:])
    spreads = errors(likelihood.covariance(replace(grouped, sums=sums)))
    ratios = (spreads[0] / np.maximum(spreads[1:], 1e-3 * spreads[0])) ** 2
    high, middle, low = np.quantile(ratios, [(1 + LEVEL) / 2, 0.5, (1 - LEVEL) / 2], axis=0)
    bias = 2 * np.maximum(middle - 1, 0)
    # Rare heavy events that were drawn stretch `high`. Those that were not would stretch the
    # other end as far, so that end is at least `high` reflected.
    ends = np.column_stack([high - bias, np.minimum(low - bias, 1 / high)])
    return np.where(ends > 0, spreads[0, :, None] / np.sqrt(np.maximum(ends, 1e-300)), np.inf)
