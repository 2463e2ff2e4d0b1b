"""The two passes over the rows that every solver is made of: nearest centre, and cell sums.

Points are stored as columns, [R + 1, rows], above a row of ones. A cell's sums [R + 1] therefore
end in its mass, and the nearest centre is the largest entry of one matrix product. Leading axes
of sums and labels hold independent candidates.
"""

import numpy as np

from surecut.binning.solvers.products import highest, own_and_rival
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY, Array, Backend, Namespace, blocks, matmul

# A cell that keeps less than this share of its mass is empty.
EMPTY = 1e-12


def as_points(rows: Floats) -> Floats:
    """[rows, R] in the solvers' layout."""
    points = np.ones((rows.shape[1] + 1, len(rows)))
    points[:-1] = rows.T
    return points


def cell_sums(points: Floats, weights: Floats, labels: Indices, n_bins: int) -> Floats:
    """Σ w·point over each cell, [..., n_bins, len(points)], for labels [..., rows]."""
    n_candidates = labels.size // labels.shape[-1]
    flat = labels.reshape(n_candidates, -1)
    if n_candidates > 1:
        flat = flat + n_bins * np.arange(n_candidates)[:, None]
    sums = np.zeros((n_candidates * n_bins, len(points)))
    for rows in blocks(len(weights), n_candidates):
        cells = flat[:, rows].ravel()
        moments = np.empty((n_candidates, len(cells) // n_candidates))
        for axis, values in enumerate(points):
            np.multiply(values[rows], weights[rows], out=moments)
            sums[:, axis] += np.bincount(cells, moments.ravel(), len(sums))
    return sums.reshape(*labels.shape[:-1], n_bins, len(points))


def transferred(sums: Floats, moments: Floats, sources: Indices, targets: Indices) -> Floats:
    """`sums` after rows with these weighted points have moved. Cells count through candidates."""
    width = len(moments)
    axes, values = np.arange(width)[:, None], moments.ravel()
    gained = np.bincount((targets * width + axes).ravel(), values, sums.size)
    lost = np.bincount((sources * width + axes).ravel(), values, sums.size)
    moved = sums + (gained - lost).reshape(sums.shape)
    # What an emptied cell keeps is rounding, which would give it a mean anywhere.
    moved[moved[..., -1] < EMPTY * sums[..., -1]] = 0.0
    return moved


def cell_means(sums: Floats) -> Floats:
    """[..., K, R]; zero for an empty cell."""
    masses = sums[..., -1:]
    return sums[..., :-1] / np.where(masses > 0, masses, np.inf)


def between_cells(sums: Floats) -> Floats:
    """The information that the cells keep, Σ t·tᵀ/W, [..., R, R]."""
    between: Floats = matmul(cell_means(sums).swapaxes(-1, -2), sums[..., :-1])
    return between


def planes_of(centres: Floats, metric: Floats | None = None) -> Floats:
    """[..., K, R + 1], such that planes @ point = (xᵀMx − squared distance to each centre) / 2."""
    normals = centres if metric is None else matmul(centres, metric)
    offsets = -0.5 * np.vecdot(normals, centres)[..., None]
    return np.concatenate([normals, offsets], axis=-1)


def nearest(planes: Floats, points: Floats, backend: Backend = NUMPY) -> Indices:
    """Each point's nearest centre, [..., rows]; the lowest on a tie."""
    labels = backend.mapped(highest, [planes], [points], planes.size // len(points))
    return np.ascontiguousarray(labels, np.intp)


def nearest_rows(planes: Floats, rows: Floats, backend: Backend = NUMPY) -> Indices:
    """As `nearest`, for [n, R] in the caller's layout, which is never copied whole."""
    labels = backend.mapped(_nearest_row, [planes], [rows.T], len(planes))
    return np.ascontiguousarray(labels, np.intp)


def leads(planes: Floats, points: Floats, labels: Indices, backend: Backend = NUMPY) -> Floats:
    """How far each point's own plane is above every other. Negative if it is in the wrong cell."""
    found: Floats = backend.mapped(_lead, [-planes], [points, labels], len(planes))
    return found


def strays(planes: Floats, points: Floats, labels: Indices) -> tuple[Floats, Indices, Indices]:
    """The `leads`, the points that are in the wrong cell, and the right cell for each of those."""
    slack = leads(planes, points, labels)
    wrong = np.flatnonzero(slack < 0)
    return slack, wrong, nearest(planes, points.take(wrong, axis=1))


def squared_errors(points: Floats, centres: Floats, labels: Indices) -> Floats:
    """Each point's squared distance from its centre."""
    errors = np.zeros(labels.shape)
    for values, coordinates in zip(points, centres.T, strict=False):
        errors += (values - coordinates[labels]) ** 2
    return errors


def _nearest_row(xp: Namespace, planes: Array, columns: Array) -> Array:
    if xp is np:
        return highest(np, planes, as_points(columns.T))
    return highest(xp, planes, xp.pad(columns, ((0, 1), (0, 0)), constant_values=1))


def _lead(xp: Namespace, negated: Array, points: Array, labels: Array) -> Array:
    own, rival = own_and_rival(xp, negated, points, labels)
    return rival - own
