"""Where centres start: k-means++ seedings, and variations on partitions that are already good."""

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells, cell_means, nearest, planes_of
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul

# The spread of the log factor on each merge's cost, so that variations try different merges.
MERGE_NOISE = 0.5


def seed_centres(atoms: Atoms, n_bins: int, count: int, rng: np.random.Generator) -> Floats:
    """`count` independent k-means++ seedings, [count, n_bins, R]."""
    planes, norms = -2 * planes_of(atoms.points[:-1].T), atoms.squared_norms()
    chosen = np.empty((count, n_bins), np.intp)
    errors = np.full((count, atoms.size), 4 * norms.max())
    for cell in range(n_bins):
        chosen[:, cell] = _drawn(errors * atoms.weights, 1, rng)[:, 0]
        distances = matmul(planes[chosen[:, cell]], atoms.points) + norms
        np.minimum(errors, np.abs(distances), out=errors)
    return atoms.seeds(chosen, rng)


def split_and_merge(
    atoms: Atoms, sums: Floats, objective: Objective, count: int, rng: np.random.Generator
) -> Floats:
    """The planes of `count` variations on each of S partitions, [S, count, K, R + 1].

    Each merges two cells that are cheap to merge, and spends the freed centre on an atom drawn
    in proportion to its error. Lloyd steps cannot carry a centre that far.
    """
    means, parent = cell_means(sums), np.arange(len(sums))[:, None]
    metrics = objective.metric(between_cells(sums))
    planes = planes_of(means, metrics)
    offsets = atoms.points[:-1].T - means[parent, nearest(planes, atoms.points)]
    errors = np.abs(np.einsum("snr,snr->sn", matmul(offsets, metrics), offsets))
    sites = atoms.seeds(_drawn(errors * atoms.weights, count, rng), rng)

    costs = _merge_costs(sums, planes)
    noise = rng.lognormal(0, MERGE_NOISE, (len(sums), count, sums.shape[1]))
    freed = (costs.min(axis=2)[:, None] * noise).argmin(axis=2)
    partner, child = costs.argmin(axis=2)[parent, freed], np.arange(count)
    centres = np.repeat(means[:, None], count, axis=1)
    centres[parent, child, partner] = cell_means(sums[parent, partner] + sums[parent, freed])
    centres[parent, child, freed] = sites
    return planes_of(centres, metrics[:, None])


def _merge_costs(sums: Floats, planes: Floats) -> Floats:
    """Ward's cost of merging each pair of cells, [S, K, K], up to a factor."""
    closeness = matmul(planes[..., :-1], cell_means(sums).swapaxes(1, 2)) + planes[..., -1:]
    half_distances = np.abs(closeness + planes[:, None, :, -1])
    lightness = 1 / np.maximum(sums[..., -1], 1e-300)
    costs: Floats = half_distances / (lightness[:, :, None] + lightness[:, None, :])
    return costs + np.diag(np.full(sums.shape[1], np.inf))


def _drawn(masses: Floats, count: int, rng: np.random.Generator) -> Indices:
    """For each row of `masses`, `count` columns drawn in proportion to it."""
    totals = np.cumsum(masses, axis=1)
    marks = rng.random((len(masses), count, 1)) * totals[:, -1:, None]
    drawn: Indices = (totals[:, None, :] >= marks).argmax(axis=2)
    return drawn
